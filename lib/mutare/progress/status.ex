defmodule Mutare.Progress.Status do
  @moduledoc false
  # The counts of a run so far, and the line that tells them. Times are in milliseconds.

  @type t :: %__MODULE__{
          started_at: integer(),
          stage: String.t(),
          total: non_neg_integer() | nil,
          counts: %{Mutare.Result.status() => pos_integer()},
          testing_since: integer() | nil
        }

  defstruct [:started_at, :total, :testing_since, stage: "start", counts: %{}]

  # Only these took a test run, so only these say how fast the rest will go.
  @tested [:killed, :timeout, :survived]

  @spec new(integer()) :: t()
  def new(now), do: %__MODULE__{started_at: now}

  @spec update(t(), term(), integer()) :: t()
  def update(status, {:stage, name}, _now), do: %{status | stage: name}
  def update(status, {:total, total}, _now), do: %{status | total: total}
  def update(status, {other, _}, _now) when other in [:notice, :finished], do: status

  def update(status, {:result, %{status: verdict}}, now) do
    counts = Map.update(status.counts, verdict, 1, &(&1 + 1))

    %{
      status
      | counts: counts,
        testing_since: status.testing_since || if(verdict in @tested, do: now)
    }
  end

  @spec line(t(), integer()) :: String.t()
  def line(status, now) do
    done = status.counts |> Map.values() |> Enum.sum()
    parts = [status.stage | tally(status, done) ++ pace(status, done, now)]
    "[#{clock(now - status.started_at)}] #{Enum.join(parts, ", ")}"
  end

  @doc "One result on one line, for `--verbose`."
  @spec verdict(Mutare.Result.t()) :: String.t()
  def verdict(%{mutant: mutant, status: status}) do
    "#{String.pad_trailing("#{status}", 13)} #{mutant.path}:#{mutant.line}:#{mutant.column} #{mutant.family}"
  end

  defp tally(%{total: nil}, _done), do: []
  defp tally(%{total: 1}, 0), do: ["1 mutant"]
  defp tally(%{total: total}, 0), do: ["#{total} mutants"]

  defp tally(status, done) do
    [
      "#{done}/#{status.total} mutants",
      "#{count(status, [:killed, :timeout])} detected",
      "#{count(status, [:survived])} survived"
    ]
  end

  defp pace(%{testing_since: since, total: total} = status, done, now)
       when is_integer(since) and is_integer(total) and now - since >= 500 and done < total do
    rate = count(status, @tested) * 1000 / (now - since)
    shown = if rate < 10, do: Float.round(rate, 1), else: round(rate)
    ["#{shown}/s", "#{clock(ceil((total - done) / rate) * 1000)} left"]
  end

  defp pace(_status, _done, _now), do: []

  defp count(status, verdicts), do: Enum.sum_by(verdicts, &Map.get(status.counts, &1, 0))

  defp clock(milliseconds) do
    seconds = div(milliseconds, 1000)
    "#{div(seconds, 60)}:#{String.pad_leading("#{rem(seconds, 60)}", 2, "0")}"
  end
end
