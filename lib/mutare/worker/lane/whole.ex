defmodule Mutare.Worker.Lane.Whole do
  @moduledoc false
  # Runs tests once, in seed order, on a worker that has had its mutant from the start: behind the
  # switch in the fresh lane, and in the source in the patch lane.

  alias Mutare.Worker.{Bench, Runner, Suite}

  @doc "Runs some tests of the metamutant, or all. Also tells whether the mutant's branch ran."
  @spec fresh([non_neg_integer()] | :all) :: {Bench.verdict(), ran? :: boolean()}
  def fresh(:all) do
    cases = Enum.map(Suite.cases(), &elem(&1, 0))
    broken = Bench.with_habit([:broken])
    run = &Runner.cases(cases, broken ++ &1, [after_suite: :own], Bench.limits(:patient))
    {judge(run, cases), :mutare_rt.ran?()}
  end

  def fresh(tests) do
    ids = Enum.map(tests, &Bench.test(&1).id)
    {judge(fn _excused -> Runner.tests(ids, Bench.limits(:patient)) end, []), :mutare_rt.ran?()}
  end

  @doc "Runs the tests of `paths` as concurrently as `mix test` would."
  @spec plain([Path.t() | nil], keyword()) :: Bench.verdict()
  def plain(paths, config) do
    cases = for {module, path} <- Suite.cases(), path in paths, do: module
    judge(&Runner.cases(cases, &1, [max_cases: :own] ++ config, Bench.limits(:patient)), cases)
  end

  @doc "Gives the verdict of `run`, which is told the flaky tests among `cases` and excuses them."
  @spec judge(([Runner.id()] -> Runner.result()), [module()]) :: Bench.verdict()
  def judge(run, cases) do
    flaky = Enum.filter(Bench.with_habit([:flaky]), &(elem(&1, 0) in cases))

    case run.(flaky) do
      :passed ->
        id = Enum.find(flaky, fn id -> Bench.always_fails?(fn -> alone(id) end) end)
        if id, do: {:detected, :killed, id, "failed every time"}, else: :passed

      {:failed, id, _} = failure ->
        if repeatable?(id) and Bench.fails_again(id, fn -> alone(id) end) == :passed,
          do: {:doubt, id, "failed once under the mutant, and then passed"},
          else: Bench.detected(failure)

      failure ->
        if elem(failure, 0) == :stuck, do: Bench.wear()
        Bench.detected(failure)
    end
  end

  defp repeatable?(id),
    do: match?(%{habit: habit} when habit in [:clean, :leaky], Bench.fetch(id))

  defp alone(id), do: Runner.tests([id], Bench.limits(:patient))
end
