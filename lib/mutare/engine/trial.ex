defmodule Mutare.Engine.Trial do
  @moduledoc false
  # Runs the jobs that `Mutare.Engine.Route` asks for, and gathers the results.

  alias Mutare.Engine.{Journal, Lanes, Metamutant, Plan, Pool, Probe, Replays, Route, Slot}
  alias Mutare.Result

  @typedoc """
  `exclusive` are the tests that only one worker at a time may run. `lines`, `early` and
  `helpers` come from `Mutare.Engine.Replays`.
  """
  @type setup :: %{
          lanes: Lanes.setup(),
          tests: [Probe.test()],
          lines: Replays.lines(),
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
      Enum.flat_map_reduce(planned, start, fn {delivery, _plan}, tally ->
        case setup.saved[delivery.mutant.id] || Route.start(delivery.key, setup) do
          {:next, job} -> {[job], tally}
          verdict -> {[], settle(delivery.key, verdict, tally, setup)}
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

  defp done(job, {outcome, us, flaky}, tally, setup) do
    tally = %{tally | flaky: flaky ++ tally.flaky}

    case Route.follow(outcome, %{job | us: job.us + us}, setup) do
      {:next, job} ->
        {:cont, [job], tally}

      entry ->
        if entry.status != :harness_error,
          do: Journal.append(setup.journal, elem(setup.cases[job.key], 0).mutant.id, entry)

        tally = settle(job.key, entry, tally, setup)
        if enough?(tally, setup), do: {:halt, tally}, else: {:cont, [], tally}
    end
  end

  defp enough?(tally, setup),
    do: setup.max_survivors != nil and tally.survivors >= setup.max_survivors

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
