defmodule Shop.Coupon do
  @moduledoc "Money off an order, until the end of a given day."

  @type t :: %{off: {:percent | :cents, pos_integer()}, expires: Date.t()}

  @spec check(t() | nil, Date.t()) :: :ok | {:error, :expired}
  def check(nil, _today), do: :ok

  def check(coupon, today) do
    if Date.diff(coupon.expires, today) >= 0, do: :ok, else: {:error, :expired}
  end

  @spec discount(t() | nil, non_neg_integer()) :: non_neg_integer()
  def discount(nil, _subtotal), do: 0
  def discount(%{off: {:cents, cents}}, subtotal), do: min(cents, subtotal)
  def discount(%{off: {:percent, percent}}, subtotal), do: div(subtotal * percent, 100)
end
