defmodule Shop do
  @moduledoc "Prices an order. All amounts are in cents."

  alias Shop.{Cart, Coupon, Shipping}

  @spec total(Cart.t(), Shipping.speed(), Coupon.t() | nil) :: non_neg_integer()
  def total(cart, speed, coupon \\ nil) do
    subtotal = Cart.subtotal(cart)
    goods = subtotal - Coupon.discount(coupon, subtotal)
    goods + Shipping.cost(goods, speed)
  end
end
