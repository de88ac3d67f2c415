defmodule Mutare.Engine.Route do
  @moduledoc false
  # Takes one mutant through the steps of its plan: each outcome leads to a job or to the verdict.

  alias Mutare.Engine.{Journal, Lanes, Pool}
  alias Mutare.Mutation

  @typedoc "A `t:Mutare.Engine.Trial.setup/0`, with each mutant's `cases` and each test's `index` and `labels`."
  @type setup :: map()
  @type turn :: {:next, Pool.job()} | Journal.entry()

  @ranks %{warm: 0, reload: 1, expand: 1, fresh: 2, patch: 3}
  @built %{culprit: "the project's compile", why: "runs the mutated code"}
  @compile_time "It runs only while the project compiles. --compile-time tests it."

  @spec start(pos_integer(), setup()) :: turn()
  def start(key, setup) do
    {_, plan} = setup.cases[key]
    fence = if plan.fenced, do: setup.helpers, else: []
    # A `stale?` mutant changes some of the project's functions, which only a patch rebuilds.
    job = %{key: key, us: 0, proved?: false, stale?: false, cause: plan.cause, fence: fence}
    if plan.steps == [], do: untested(plan), else: {:next, job(job, plan.steps, setup)}
  end

  @spec follow(Lanes.outcome(), Pool.job(), setup()) :: turn()
  def follow(outcome, %{step: {lane, _}} = job, setup) do
    job = %{job | proved?: job.proved? or outcome == :passed}
    shown = if lane == :expand, do: :reload, else: lane

    with %{} = verdict <- advance(outcome, job, setup),
         do:
           Map.merge(verdict, %{lane: shown, duration_us: job.us, cause: cause(lane, job, setup)})
  end

  defp untested(%{foregone: :compile_time}), do: %{status: :ignored, reason: @compile_time}
  defp untested(%{foregone: :unreached}), do: %{status: :no_coverage}
  defp untested(%{foregone: :inert}), do: %{status: :survived, lane: :reload}

  defp untested(%{foregone: :breaks_build}),
    do: %{status: :poisoned, reason: "it raises or loops while the project compiles"}

  defp untested(%{foregone: :breaks_tests}),
    do: %{status: :killed, lane: :reload, reason: "the tests no longer compile"}

  defp job(job, [{lane, _} = step | rest], setup) do
    {%{mutant: mutant} = delivery, plan} = setup.cases[job.key]

    Map.merge(job, %{
      rank: @ranks[lane],
      exclusive?: exclusive?(step, plan, setup.exclusive),
      step: step,
      rest: rest,
      switch: delivery.switch,
      recompile: plan.recompile,
      lines: Map.get(setup.lines, job.key, %{}),
      patch:
        if(lane == :patch, do: {mutant.path, Mutation.patch(mutant, setup.sources[mutant.path])})
    })
  end

  defp exclusive?(step, plan, exclusive) do
    MapSet.size(exclusive) > 0 and
      case step do
        {:warm, %{tests: tests, groups: groups}} ->
          Enum.any?(Enum.concat([tests | groups]), &(&1 in exclusive))

        {:expand, _} ->
          false

        {:reload, _} ->
          Enum.any?(plan.covered_by, &(&1 in exclusive))

        {:fresh, %{tests: tests}} when tests != nil ->
          Enum.any?(tests, &(&1 in exclusive))

        _whole_suite ->
          true
      end
  end

  defp cause(:warm, _job, _setup), do: nil

  defp cause(:reload, %{step: {:reload, step}}, setup) do
    file =
      if step.files == [],
        do: Enum.at(setup.tests, hd(step.tests)).file,
        else: elem(setup.lanes.files, hd(step.files))

    %{culprit: file, why: "runs the mutated code as it compiles"}
  end

  defp cause(:expand, _job, _setup), do: @built
  defp cause(_lane, job, _setup), do: job.cause

  defp advance({:changed, functions, error}, %{step: {:expand, step}} = job, setup) do
    {_, plan} = setup.cases[job.key]

    cond do
      Enum.any?(functions, &(&1 in setup.early)) ->
        advance(:unknown, job, setup)

      error ->
        advance({:poisoned, error}, job, setup)

      plan.foregone == :breaks_tests or (functions == [] and job.rest == []) ->
        untested(plan)

      functions == [] ->
        {:next, job(%{job | proved?: true}, job.rest, setup)}

      true ->
        live = Enum.filter(job.rest, &(elem(&1, 0) in [:warm, :reload]))
        job = %{job | stale?: true, fence: functions ++ job.fence, cause: @built}
        {:next, job(job, live ++ [patch(step.first)], setup)}
    end
  end

  defp advance(:unknown, %{step: {:expand, step}} = job, setup),
    do: {:next, job(%{job | cause: @built}, [patch(step.first)], setup)}

  # The test that failed beyond the fence is the likeliest to fail after a real compile.
  defp advance({:fenced, id}, job, setup) do
    paths = for %{id: ^id, file: path} <- setup.tests, do: path

    hint =
      for {path, n} <- Enum.with_index(Tuple.to_list(setup.lanes.files)), path in paths, do: n

    steps =
      Enum.flat_map(job.rest, fn
        {:patch, %{first: [_ | _]} = step} ->
          [{:patch, %{step | first: Enum.uniq(hint ++ step.first)}}]

        {lane, _} = step ->
          if lane == :reload, do: [], else: [step]
      end)

    {:next, job(job, steps, setup)}
  end

  defp advance({:doubt, _, _}, %{stale?: true, rest: [_ | _]} = job, setup),
    do: advance({:fenced, nil}, job, setup)

  defp advance(passed, %{rest: [_ | _]} = job, setup) when passed in [:passed, :unreached],
    do: {:next, job(job, job.rest, setup)}

  defp advance(:unreached, %{proved?: false}, _setup), do: %{status: :no_coverage}

  defp advance(passed, _job, _setup) when passed in [:passed, :unreached],
    do: %{status: :survived}

  defp advance({:detected, status, id, reason}, _job, _setup),
    do: %{status: status, killer: id, reason: reason}

  defp advance({:poisoned, reason}, _job, _setup), do: %{status: :poisoned, reason: reason}
  defp advance({:error, reason}, _job, _setup), do: %{status: :harness_error, reason: reason}

  defp advance({:race, id}, job, setup) do
    cause = %{
      culprit: elem(setup.labels, setup.index[id]),
      why: "may hear another async test's events"
    }

    {:next, job(%{job | cause: cause}, [patch([])], setup)}
  end

  # Whatever a live worker cannot be trusted on goes to the whole suite on a new one.
  defp advance({:doubt, id, why}, job, setup) do
    culprit = if index = setup.index[id], do: elem(setup.labels, index), else: "a test"

    [reload, patch] =
      for lane <- [:reload, :patch], do: Enum.filter(job.rest, &(elem(&1, 0) == lane))

    steps = reload ++ [{:fresh, %{first: [], tests: nil}} | patch]
    {:next, job(%{job | cause: %{culprit: culprit, why: why}}, steps, setup)}
  end

  defp patch(first), do: {:patch, %{first: first, files: nil}}
end
