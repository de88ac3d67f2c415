defmodule Mutare.Mutation do
  @moduledoc """
  One mutant: the text edit that puts `replacement` in place of the bytes `from` to `to`
  (exclusive) of the file at `path`.

  `line` and `column` count from 1, and columns count UTF-16 code units. `id` stays the same when
  other files change. `ignored` holds the reason if a comment ignores the mutant.
  """

  @type enclosing :: %{module: String.t(), name: String.t(), arity: arity(), is_macro: boolean()}
  @type t :: %__MODULE__{
          id: String.t(),
          number: pos_integer(),
          path: String.t(),
          from: non_neg_integer(),
          to: non_neg_integer(),
          line: pos_integer(),
          column: pos_integer(),
          replacement: String.t(),
          family: String.t(),
          labels: [String.t()],
          function: enclosing() | nil,
          ignored: String.t() | nil
        }

  defstruct ~w(id number path from to line column replacement family labels function ignored)a

  @doc "The plain patch: the file's `source` with this one edit."
  @spec patch(t(), String.t()) :: String.t()
  def patch(mutant, source) do
    binary_part(source, 0, mutant.from) <>
      mutant.replacement <> binary_slice(source, mutant.to..-1//1)
  end
end
