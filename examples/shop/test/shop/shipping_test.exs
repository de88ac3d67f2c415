defmodule Shop.ShippingTest do
  use ExUnit.Case, async: true

  alias Shop.Shipping

  test "a small order pays for standard delivery" do
    assert Shipping.cost(1_000, :standard) == 490
  end

  test "a large order ships free" do
    assert Shipping.cost(9_000, :standard) == 0
  end

  test "express delivery is never free" do
    assert Shipping.cost(9_000, :express) == 1_200
  end
end
