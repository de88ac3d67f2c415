defmodule Shop.Cart do
  @moduledoc "What a customer is about to buy: a price and a quantity for each product."

  @type t :: %{String.t() => {pos_integer(), pos_integer()}}

  @spec add(t(), String.t(), pos_integer(), pos_integer()) :: t()
  def add(cart, product, price, quantity) when quantity > 0 do
    Map.update(cart, product, {price, quantity}, fn {_, held} -> {price, held + quantity} end)
  end

  @spec remove(t(), String.t()) :: t()
  def remove(cart, product), do: Map.delete(cart, product)

  @spec subtotal(t()) :: non_neg_integer()
  def subtotal(cart) do
    cart
    |> Enum.map(fn {_product, {price, quantity}} -> price * quantity end)
    |> Enum.sum()
  end
end
