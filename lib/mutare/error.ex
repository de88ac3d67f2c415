defmodule Mutare.Error do
  @moduledoc """
  Why Mutare could not run: a `reason` to match on, what went wrong, the evidence, and what to do
  next.
  """

  @type t :: %__MODULE__{
          reason: atom(),
          title: String.t(),
          detail: String.t() | nil,
          next: String.t() | nil
        }

  defexception [:reason, :title, :detail, :next]

  @impl true
  def message(error) do
    [error.title, error.detail, error.next]
    |> Enum.reject(&(&1 in [nil, ""]))
    |> Enum.join("\n\n")
  end
end
