defmodule Mutare.Worker.State.Tables do
  @moduledoc false
  # The ETS tables that the project's processes own.

  @behaviour Mutare.Worker.State

  alias Mutare.Worker.State.Ownership

  # Copying more rows than this around every test would cost more than a new worker does.
  @most_rows 5000

  @impl true
  def read(previous) do
    tables = :ets.all()
    old = if previous, do: previous.watched, else: %{}
    watched = Map.new(tables, &{&1, Map.get_lazy(old, &1, fn -> watched?(&1) end)})

    %{
      watched: watched,
      rows: for({table, true} <- watched, rows = rows(table), do: {table, rows})
    }
  end

  defp watched?(table) do
    owner = :ets.info(table, :owner)
    is_pid(owner) and Ownership.role(owner) != nil
  end

  defp rows(table) do
    if :ets.info(table, :protection) == :private or :ets.info(table, :size) > @most_rows,
      do: {:opaque, :ets.info(table, :size), :ets.info(table, :memory)},
      else: {:rows, Enum.sort(:ets.tab2list(table))}
  rescue
    # It went away meanwhile.
    ArgumentError -> nil
  end

  @impl true
  def entries(reading) do
    # A table that its owner made again after a restart is the same table.
    for {table, rows} <- reading.rows,
        is_atom(table) or rows != {:rows, []},
        into: %{},
        do: {table, rows}
  end

  @impl true
  def put(table, :error) when is_atom(table), do: as_owner(table, fn -> :ets.delete(table) end)
  def put(table, :error), do: put(table, {:ok, {:rows, []}})

  def put(table, {:ok, {:rows, rows}}) do
    as_owner(table, fn ->
      :ets.delete_all_objects(table)
      :ets.insert(table, rows)
    end)
  end

  def put(_table, _opaque), do: :error

  defp as_owner(table, fun) do
    owner = :ets.info(table, :owner)

    cond do
      :ets.info(table, :protection) == :public ->
        fun.()

      Ownership.role(owner) == :server ->
        :sys.replace_state(owner, &tap(&1, fn _ -> fun.() end), 1000)

      true ->
        :error
    end
  end
end
