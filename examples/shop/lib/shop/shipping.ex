defmodule Shop.Shipping do
  @moduledoc "Delivery charges. Standard delivery is free for large orders."

  @type speed :: :standard | :express

  @free_from 5_000

  @spec cost(non_neg_integer(), speed()) :: non_neg_integer()
  def cost(_goods, :express), do: 1_200

  def cost(goods, :standard) do
    if goods >= @free_from, do: 0, else: 490
  end
end
