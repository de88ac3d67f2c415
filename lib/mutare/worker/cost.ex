defmodule Mutare.Worker.Cost do
  @moduledoc false
  # Arithmetic on costs and limits, one measure at a time.

  alias Mutare.Worker.Watch

  @spec add(Watch.cost(), Watch.cost()) :: Watch.cost()
  def add(one, other), do: Map.merge(one, other, fn _, a, b -> a + b end)

  @spec subtract(Watch.cost(), Watch.cost()) :: Watch.cost()
  def subtract(one, other), do: Map.merge(one, other, fn _, a, b -> a - b end)

  @spec highest([Watch.cost(), ...]) :: Watch.cost()
  def highest(costs), do: Enum.reduce(costs, &Map.merge(&1, &2, fn _, a, b -> max(a, b) end))
end
