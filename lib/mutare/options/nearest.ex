defmodule Mutare.Options.Nearest do
  @moduledoc false
  # What the user probably meant by a name that does not exist.

  @doc "A sentence to append to a message, or `\"\"` if no candidate is close."
  @spec hint(String.Chars.t(), [String.Chars.t()]) :: String.t()
  def hint(name, candidates) do
    name = to_string(name)
    candidates = Enum.map(candidates, &to_string/1)
    nearest = Enum.max_by(candidates, &likeness(name, &1), fn -> name end)

    if nearest != name and likeness(name, nearest) >= 0.7,
      do: " Did you mean #{nearest}?",
      else: ""
  end

  # Dashes are in every flag, so they must not make two flags look alike.
  defp likeness(left, right), do: String.jaro_distance(letters(left), letters(right))

  defp letters(name), do: name |> String.downcase() |> String.replace(["-", "_"], "")
end
