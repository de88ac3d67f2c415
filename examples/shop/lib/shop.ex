defmodule Shop do
  @moduledoc "Prices an order. All amounts are in cents."

  alias Shop.{Cart, Coupon, Shipping}

  @spec checkout(Cart.t(), Shipping.speed(), Coupon.t() | nil, Date.t()) ::
          {:ok, non_neg_integer()} | {:error, :expired}
  def checkout(cart, speed, coupon, today) do
    with :ok <- Coupon.check(coupon, today) do
      subtotal = Cart.subtotal(cart)
      goods = subtotal - Coupon.discount(coupon, subtotal)
      {:ok, goods + Shipping.cost(goods, speed)}
    end
  end
end
