defmodule Mutare.Engine.Trial do
  @moduledoc false
  # Walks every mutant through the steps of its plan, cheap lanes first, and gathers the results.

  alias Mutare.Engine.{Journal, Lanes, Metamutant, Plan, Pool, Probe, Slot}
  alias Mutare.{Mutation, Result}

  @typedoc """
  `exclusive` are the tests that only one worker at a time may run. `lines`, `early` and `helpers` come from
  `Mutare.Engine.Replays`.
  """
  @type setup :: %{
          lanes: Lanes.setup(),
          tests: [Probe.test()],
          lines: Mutare.Engine.Replays.lines(),
          early: MapSet.t(mfa()),
          helpers: [module()],
          exclusive: MapSet.t(non_neg_integer()),
          sources: %{Path.t() => binary()},
          journal: Journal.t(),
          saved: %{String.t() => Journal.entry()},
          emit: (term() -> term()),
          max_survivors: pos_integer() | nil,
          deadline: integer() | nil
        }
  @typedoc "`flaky` are tests that turned out so during the run."
  @type outcome :: %{
          results: %{String.t() => Result.t()},
          slowdowns: [Mutare.Run.slowdown()],
          flaky: list(),
          survivors: non_neg_integer()
        }

  @ranks %{warm: 0, reload: 1, expand: 1, fresh: 2, patch: 3}
  @built %{culprit: "the project's compile", why: "runs the mutated code"}
  @compile_time "It runs only while the project compiles. --compile-time tests it."

  @spec run(Pool.t(), [{Metamutant.delivery(), Plan.t()}], setup()) :: {Pool.t(), outcome()}
  def run(pool, planned, setup) do
    setup = Map.put(setup, :index, setup.tests |> Enum.with_index(&{&1.id, &2}) |> Map.new())
    cases = Map.new(planned, fn {delivery, _} = pair -> {delivery.key, pair} end)

    setup =
      Map.merge(setup, %{
        cases: cases,
        labels: setup.tests |> Enum.map(&Plan.label/1) |> List.to_tuple()
      })

    start = %{results: %{}, slowdowns: %{}, flaky: [], survivors: 0}

    {jobs, tally} =
      Enum.flat_map_reduce(planned, start, fn {delivery, plan}, tally ->
        case {setup.saved[delivery.mutant.id], plan.steps} do
          {nil, []} ->
            {[], settle(delivery.key, untested(plan), tally, setup)}

          {nil, steps} ->
            fence = if plan.fenced, do: setup.helpers, else: []
            job = %{key: delivery.key, us: 0, proved?: false, cause: plan.cause, fence: fence}
            {[job(Map.put(job, :stale?, false), steps, setup)], tally}

          {saved, _} ->
            {[], settle(delivery.key, saved, tally, setup)}
        end
      end)

    jobs = if enough?(tally, setup), do: [], else: jobs

    {pool, tally} =
      Pool.run(pool, jobs, work(setup.lanes), tally, &done(&1, &2, &3, setup), setup.deadline)

    slowdowns =
      for {{lane, cause}, count} <- Enum.sort_by(tally.slowdowns, &{-elem(&1, 1), elem(&1, 0)}),
          do: Map.merge(cause, %{lane: lane, mutants: count})

    {pool, %{tally | slowdowns: slowdowns, flaky: Enum.uniq(tally.flaky)}}
  end

  @doc "What a slot does with a job: the outcome, its microseconds, and the tests found flaky."
  @spec work(Lanes.setup()) :: (Slot.t(), Pool.job() ->
                                  {{Lanes.outcome(), integer(), list()}, Slot.t()})
  def work(lanes) do
    fn slot, job ->
      {us, {outcome, slot}} = :timer.tc(fn -> Lanes.take(slot, lanes, job) end)
      {{blame(outcome, Slot.notes(:crash)), us, Slot.notes(:flaky)}, slot}
    end
  end

  # An error in the worker's own code is no kill.
  defp blame({:detected, _, _, "ended the VM"}, [message | _]),
    do: {:error, String.slice(message, 0, 500)}

  defp blame(outcome, _crashes), do: outcome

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

  defp done(%{step: {lane, _}} = job, {outcome, us, flaky}, tally, setup) do
    job = %{job | us: job.us + us, proved?: job.proved? or outcome == :passed}
    tally = %{tally | flaky: flaky ++ tally.flaky}

    case advance(outcome, job, setup) do
      {:next, job} ->
        {:cont, [job], tally}

      verdict ->
        shown = if lane == :expand, do: :reload, else: lane

        entry =
          Map.merge(verdict, %{lane: shown, duration_us: job.us, cause: cause(lane, job, setup)})

        if entry.status != :harness_error,
          do: Journal.append(setup.journal, elem(setup.cases[job.key], 0).mutant.id, entry)

        tally = settle(job.key, entry, tally, setup)
        if enough?(tally, setup), do: {:halt, tally}, else: {:cont, [], tally}
    end
  end

  defp enough?(tally, setup),
    do: setup.max_survivors != nil and tally.survivors >= setup.max_survivors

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

  defp advance({:changed, functions}, %{step: {:expand, step}} = job, setup) do
    {_, plan} = setup.cases[job.key]

    cond do
      Enum.any?(functions, &(&1 in setup.early)) ->
        advance(:unknown, job, setup)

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
    hint = for index <- List.wrap(setup.index[id]), do: Enum.at(setup.tests, index).file
    hint = for {path, n} <- Enum.with_index(Tuple.to_list(setup.lanes.files)), path in hint, do: n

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

  defp settle(key, entry, tally, setup) do
    {delivery, plan} = setup.cases[key]
    survived? = entry.status == :survived
    explained? = survived? and delivery.weighed != nil and entry.lane == :warm

    result = %{
      struct(Result, entry)
      | mutant: delivery.mutant,
        covered_by: if(entry.status == :no_coverage, do: [], else: plan.covered_by),
        killed_by: killers(entry[:killer], setup),
        infection: if(explained?, do: if(plan.infected_by == [], do: :never, else: :unnoticed)),
        infected_by: if(explained?, do: plan.infected_by, else: [])
    }

    setup.emit.({:result, result})

    %{
      tally
      | results: Map.put(tally.results, delivery.mutant.id, result),
        slowdowns:
          if(entry[:cause],
            do: Map.update(tally.slowdowns, {entry.lane, entry.cause}, 1, &(&1 + 1)),
            else: tally.slowdowns
          ),
        survivors: tally.survivors + if(survived?, do: 1, else: 0)
    }
  end

  # A failure in `setup_all` fails every test of its case.
  defp killers({module, nil}, setup),
    do: Enum.sort(for {{^module, _}, index} <- setup.index, do: index)

  defp killers(id, setup), do: List.wrap(setup.index[id])
end
