defmodule Mutare.Engine.Probe do
  @moduledoc false
  # Turns the survey into a list of tests, and examines how each behaves when it runs again.

  alias Mutare.Engine.{Baseline, Pool, Slot, TestCache}
  alias Mutare.Worker

  @typedoc "What a test's `setup_all` did counts as the test's. `exam` is `nil` if it needed none."
  @type test :: %{
          id: Worker.Runner.id(),
          file: Path.t() | nil,
          line: non_neg_integer(),
          cost: Worker.Watch.cost(),
          setup: Worker.Watch.cost(),
          hits: [pos_integer()],
          infected: [pos_integer()],
          resources: [Worker.Effects.resource()],
          opaque?: boolean(),
          shares?: boolean(),
          habit: Worker.Exam.habit() | :broken,
          exam: Worker.Exam.t() | nil
        }
  @type setup :: %{
          probes: [:mutare_rt.switch()],
          deadline: integer() | nil,
          limit: (Worker.Watch.cost() -> Worker.Watch.cost()),
          contended?: (Worker.Effects.resource() -> boolean())
        }

  # Past this much repeated `setup_all`, a case's tests are examined together.
  @heavy_setup_us 1_000_000

  @doc "The surveyed tests, in the order of a plain run."
  @spec tests(Baseline.t()) :: [test()]
  def tests(%{survey: survey} = baseline) do
    by_id =
      survey.entries
      |> Enum.group_by(& &1.id)
      |> Map.new(fn {id, all} -> {id, Enum.reduce(all, &merge/2)} end)

    for {module, name} = id <- survey.entries |> Enum.map(& &1.id) |> Enum.uniq(), name do
      setup = by_id[{module, nil}]
      entry = merge(setup, by_id[id])
      among? = &(id in &1 or {module, nil} in &1)

      habit =
        cond do
          among?.(baseline.broken) -> :broken
          among?.(baseline.flaky) -> :flaky
          true -> :clean
        end

      entry
      |> Map.take([:line, :infected, :resources, :opaque?, :shares?])
      |> Map.merge(%{id: id, file: survey.files[module], cost: by_id[id].cost, setup: setup.cost})
      |> Map.merge(%{hits: Map.keys(entry.hits), habit: habit, exam: nil})
    end
  end

  defp merge(other, entry) do
    %{
      entry
      | cost: Worker.Cost.add(entry.cost, other.cost),
        hits: Map.merge(entry.hits, other.hits),
        infected: Enum.uniq(entry.infected ++ other.infected),
        resources: Enum.uniq(entry.resources ++ other.resources),
        opaque?: entry.opaque? or other.opaque?,
        shares?: entry.shares? or other.shares?
    }
  end

  @doc """
  Examines the tests that reach a mutant, and the others too if any test may affect another. Also
  gives the recipe for workers that pass what the first one passed.
  """
  @spec examine(Pool.t(), Slot.recipe(), Baseline.t(), [test()], setup()) ::
          {Pool.t(), Slot.recipe(), [test()]}
  def examine(pool, recipe, baseline, tests, setup) do
    compiled_in = for unit <- baseline.units, unit.calls != [], do: unit.path
    matters? = &(&1.hits != [] or &1.file in compiled_in or baseline.survey.leaves?)
    known = TestCache.exams(baseline.cache)

    tests =
      Enum.map(
        tests,
        &if(&1.hits == [] and &1.habit == :clean, do: apply_exam(&1, known[&1.id]), else: &1)
      )

    {pool, tests} = examine_where(pool, recipe, tests, setup, &(matters?.(&1) and &1.exam == nil))
    entangled? = Enum.any?(tests, &(&1.habit != :clean or &1.shares?))
    {pool, tests} = examine_where(pool, recipe, tests, setup, &(entangled? and &1.exam == nil))
    # Kept from here, a test that needs its file compiled again is found anew each time.
    TestCache.keep_exams(baseline.cache, tests)
    recompile_needy(pool, recipe, tests, setup)
  end

  # A test may seem to need its neighbours only because compiling some file had an effect.
  defp recompile_needy(pool, recipe, tests, setup) do
    needy? = &(&1.habit == :needy)
    files = for test <- tests, needy?.(test), test.file, uniq: true, do: test.file
    {pool, again} = examine_where(pool, %{recipe | uncached: files}, tests, setup, needy?)

    cured =
      for {was, now} <- Enum.zip(tests, again),
          needy?.(was) and not needy?.(now),
          uniq: true,
          do: now.file

    {pool, %{recipe | uncached: cured}, again}
  end

  defp examine_where(pool, recipe, tests, setup, chosen?) do
    jobs =
      for group <- tests |> Enum.filter(&(&1.habit != :broken and chosen?.(&1))) |> groups() do
        %{
          # The longest go first, so that no worker is left with one at the end.
          rank: -div(Enum.sum(Enum.map(group, & &1.cost.clock_us)), 50_000),
          exclusive?: Enum.any?(group, &Enum.any?(&1.resources, setup.contended?)),
          ids: Enum.map(group, & &1.id),
          hits: group |> Enum.flat_map(& &1.hits) |> :lists.usort(),
          limit: setup.limit.(Enum.reduce(group, hd(group).setup, &Worker.Cost.add(&1.cost, &2)))
        }
      end

    done = fn job, exam, exams -> {:cont, [], Enum.into(job.ids, exams, &{&1, exam})} end
    probes = setup.probes
    {pool, exams} = Pool.run(pool, jobs, &exam(&1, recipe, probes, &2), %{}, done, setup.deadline)
    {pool, Enum.map(tests, &apply_exam(&1, exams[&1.id]))}
  end

  defp groups(tests) do
    tests
    |> Enum.chunk_by(&elem(&1.id, 0))
    |> Enum.flat_map(fn [first | _] = tests ->
      if first.setup.clock_us * (length(tests) - 1) > @heavy_setup_us,
        do: [tests],
        else: Enum.map(tests, &[&1])
    end)
  end

  defp apply_exam(test, nil), do: test
  defp apply_exam(%{habit: :flaky} = test, exam), do: %{test | exam: exam}
  defp apply_exam(test, exam), do: %{test | habit: exam.habit, exam: exam}

  @doc "What a worker that served the exams was prepared for."
  @spec purpose(Slot.recipe()) :: term()
  def purpose(recipe), do: {:exam, recipe.uncached}

  defp exam(slot, recipe, probes, job) do
    used? = slot.ready == purpose(recipe)

    {ready, slot} =
      Slot.ensure(slot, recipe, purpose(recipe), &Slot.call(&1, Worker.Exam, :start, [probes]))

    case with(
           :ok <- ready,
           do: Slot.call(slot, Worker.Exam, :run, [job.ids, job.hits, job.limit])
         ) do
      %{habit: habit} = exam when habit in [:clean, :leaky] -> {exam, slot}
      # An earlier test may have left something that goes unseen.
      %{habit: :needy} when used? -> exam(Slot.retire(slot), recipe, probes, job)
      %{habit: _} = exam -> {exam, Slot.retire(slot)}
      _failure -> {Worker.Exam.unknown(), Slot.retire(slot)}
    end
  end
end
