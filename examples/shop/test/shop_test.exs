defmodule ShopTest do
  use ExUnit.Case, async: true

  @today ~D[2030-01-15]

  setup do
    %{cart: Shop.Cart.add(%{}, "teapot", 2_000, 2)}
  end

  test "the total includes shipping", %{cart: cart} do
    assert Shop.checkout(cart, :standard, nil, @today) == {:ok, 4_490}
  end

  test "a coupon lowers the total", %{cart: cart} do
    coupon = %{off: {:cents, 500}, expires: ~D[2030-01-31]}
    assert Shop.checkout(cart, :standard, coupon, @today) == {:ok, 3_990}
  end
end
