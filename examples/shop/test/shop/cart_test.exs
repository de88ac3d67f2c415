defmodule Shop.CartTest do
  use ExUnit.Case, async: true

  alias Shop.Cart

  test "the subtotal counts every product" do
    cart = %{} |> Cart.add("mug", 800, 3) |> Cart.add("tea", 450, 1)
    assert Cart.subtotal(cart) == 2_850
  end

  test "adding a product again raises its quantity" do
    cart = %{} |> Cart.add("mug", 800, 1) |> Cart.add("mug", 800, 2)
    assert Cart.subtotal(cart) == 2_400
  end

  test "a quantity of zero is refused" do
    assert_raise FunctionClauseError, fn -> Cart.add(%{}, "mug", 800, 0) end
  end
end
