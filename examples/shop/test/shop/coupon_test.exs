defmodule Shop.CouponTest do
  use ExUnit.Case, async: true

  alias Shop.Coupon

  @coupon %{off: {:percent, 10}, expires: ~D[2030-01-31]}

  test "a coupon works before it expires" do
    assert Coupon.check(@coupon, ~D[2030-01-15]) == :ok
  end

  test "a coupon is refused after it expires" do
    assert Coupon.check(@coupon, ~D[2030-02-01]) == {:error, :expired}
  end

  test "a percentage takes something off" do
    assert Coupon.discount(@coupon, 4_000) in 1..3_999
  end

  test "a fixed amount never exceeds the subtotal" do
    assert Coupon.discount(%{@coupon | off: {:cents, 500}}, 300) == 300
  end
end
