defmodule Mutare.Worker.Lane.Whole do
  @moduledoc false
  # Runs tests once, in seed order, on a worker that has had its mutant from the start: behind the
  # switch in the fresh lane, and in the source in the patch lane.

  alias Mutare.Worker.{Bench, Runner, State, Suite}

  @doc """
  Runs some tests of the metamutant, or all, after a try of the likely ones in `first`. Also tells
  whether the mutant's branch ran. `:tainted` means that the try may have swayed the rest.
  """
  @spec fresh([non_neg_integer()], [non_neg_integer()] | :all) ::
          {Bench.verdict() | :tainted, ran? :: boolean()}
  def fresh([], tests), do: {run(tests), :mutare_rt.ran?()}

  def fresh(first, tests) do
    State.anchor()

    verdict =
      with :passed <- run(first) do
        clean? = State.restore() == {:restored, %{}}
        tried = Enum.map(first, &Bench.test(&1).id)

        case clean? && run(tests) do
          false -> :tainted
          :passed -> :passed
          {:detected, _, id, _} = detected -> if id in tried, do: :tainted, else: detected
          doubt -> doubt
        end
      end

    {verdict, :mutare_rt.ran?()}
  end

  defp run(:all) do
    cases = Enum.map(Suite.cases(), &elem(&1, 0))
    broken = Bench.with_habit([:broken])
    run = &Runner.cases(cases, broken ++ &1, [after_suite: :own], Bench.limits(:patient))
    judge(run, cases)
  end

  defp run(tests) do
    ids = Enum.map(tests, &Bench.test(&1).id)
    judge(fn _excused -> Runner.tests(ids, Bench.limits(:patient)) end, [])
  end

  @doc "Runs the tests of `paths`, or all that have not run, as concurrently as `mix test` would."
  @spec plain([Path.t()] | :rest) :: Bench.verdict()
  def plain(:rest),
    do: plain([nil | Suite.files()] -- Process.get(__MODULE__, []), after_suite: :own)

  def plain(paths) do
    Process.put(__MODULE__, paths ++ Process.get(__MODULE__, []))
    plain(paths, [])
  end

  defp plain(paths, config) do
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
