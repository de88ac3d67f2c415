defmodule Mutare.Engine.Audit do
  @moduledoc false
  # Checks a sample of verdicts against the plain patch and the whole suite.

  alias Mutare.Engine.{Pool, Trial}
  alias Mutare.{Mutation, Result, Run}

  @expected %{
    killed: :detected,
    timeout: :detected,
    survived: :undetected,
    no_coverage: :undetected,
    poisoned: :uncompilable
  }

  @spec run(Pool.t(), [Result.t()], Trial.setup(), pos_integer(), integer()) ::
          {Pool.t(), Run.audit()}
  def run(pool, results, setup, count, seed) do
    jobs =
      for %{mutant: mutant} = result <- sample(results, count, seed) do
        %{
          rank: 0,
          exclusive?: MapSet.size(setup.exclusive) > 0,
          step: {:patch, %{first: [], files: nil}},
          patch: {mutant.path, Mutation.patch(mutant, setup.sources[mutant.path])},
          result: Map.take(result, [:mutant, :status])
        }
      end

    done = fn job, {outcome, _us, _flaky}, differences ->
      {:cont, [], difference(job.result, outcome) ++ differences}
    end

    {pool, differences} = Pool.run(pool, jobs, Trial.work(setup.lanes), [], done)
    {pool, %{checked: length(jobs), differences: Enum.sort(differences)}}
  end

  # Each status takes its turn, so that the rare ones are checked too.
  defp sample(results, count, seed) do
    results
    |> Enum.filter(&is_map_key(@expected, &1.status))
    |> Enum.sort_by(&:erlang.phash2({seed, &1.mutant.id}))
    |> Enum.group_by(& &1.status)
    |> Enum.flat_map(fn {_status, results} -> Enum.with_index(results) end)
    |> List.keysort(1)
    |> Enum.take(count)
    |> Enum.map(&elem(&1, 0))
  end

  defp difference(%{mutant: mutant, status: status}, outcome) do
    found =
      case outcome do
        :passed -> :undetected
        {:detected, _, _, _} -> :detected
        {:poisoned, _} -> :uncompilable
        {:error, reason} -> "undecided (#{reason})"
      end

    place = "#{mutant.path}:#{mutant.line}:#{mutant.column}"

    if found == @expected[status],
      do: [],
      else: ["#{place} #{mutant.family}: reported #{status}, but its plain patch is #{found}"]
  end
end
