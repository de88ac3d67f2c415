defmodule Mutare.Report.Event do
  @moduledoc false
  # The JSON Lines of `--events`.

  alias Mutare.{Report, Result, Run}

  @type t ::
          {:stage, String.t()}
          | {:total, non_neg_integer()}
          | {:result, Result.t()}
          | {:notice, String.t()}
          | {:finished, Run.t()}

  @spec line(t()) :: String.t()
  def line({kind, subject}) do
    JSON.encode!(Map.put(fields(kind, subject), :event, kind)) <> "\n"
  end

  defp fields(:stage, name), do: %{name: name}
  defp fields(:total, count), do: %{mutants: count}
  defp fields(:notice, text), do: %{text: String.replace_invalid(text)}

  defp fields(:result, result) do
    result.mutant
    |> Map.take(~w(id path line column family replacement)a)
    |> Map.merge(Map.take(result, ~w(status lane infection duration_us)a))
    |> Map.put(:reason, result.reason && String.replace_invalid(result.reason))
  end

  defp fields(:finished, run) do
    Map.merge(Report.score(run), Map.take(run, ~w(cut_short duration_us)a))
  end
end
