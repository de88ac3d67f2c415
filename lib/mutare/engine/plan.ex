defmodule Mutare.Engine.Plan do
  @moduledoc false
  # Hands the probe's findings to the planner, and to workers the tests and their limits.

  alias Mutare.Engine.{Baseline, Metamutant, Probe, Replays}
  alias Mutare.{Native, Worker}

  @type step ::
          {:expand, %{sources: [non_neg_integer()], first: [non_neg_integer()]}}
          | {:warm, %{tests: [non_neg_integer()], groups: [[non_neg_integer()]]}}
          | {:reload, %{tests: [non_neg_integer()], files: [non_neg_integer()]}}
          | {:fresh, %{first: [non_neg_integer()], tests: [non_neg_integer()] | nil}}
          | {:patch, %{first: [non_neg_integer()], files: [non_neg_integer()] | nil}}
  @type cause :: %{culprit: String.t(), why: String.t()}
  @type t :: %{
          steps: [step()],
          covered_by: [non_neg_integer()],
          infected_by: [non_neg_integer()],
          recompile: [non_neg_integer()],
          fenced: boolean(),
          foregone: :unreached | :compile_time | :inert | :breaks_build | :breaks_tests,
          cause: cause() | nil
        }

  @spec for_mutants(
          [Metamutant.delivery()],
          [Path.t()],
          Replays.findings(),
          Baseline.t(),
          [Probe.test()],
          map()
        ) ::
          [t()]
  def for_mutants(deliveries, sources, replays, baseline, tests, options) do
    positions = Map.new(Enum.with_index(sources))

    candidates =
      for %{mutant: mutant} = delivery <- deliveries do
        function =
          if not delivery.in_module_body?,
            do: :erlang.phash2({mutant.path, mutant.function}, 2 ** 32)

        %{
          key: delivery.key,
          source: positions[mutant.path],
          function: function,
          unhosted: delivery.unhosted,
          exact: delivery.weighed == :exact
        }
      end

    Native.plan(
      candidates,
      evidence(sources, replays, baseline, tests),
      Map.take(options, [:compile_time, :per_file, :full])
    )
  end

  defp evidence(sources, replays, baseline, tests) do
    files = baseline.units |> Enum.with_index(&{&1.path, &2}) |> Map.new()
    groups = tests |> Enum.with_index(&{elem(&1.id, 0), &2}) |> Map.new()

    %{
      tests: Enum.map(tests, &test_evidence(&1, files, groups, replays)),
      files: Enum.map(baseline.units, &file_evidence(&1, replays)),
      records:
        for(
          %{exam: %{records: records}} <- tests,
          reduce: baseline.survey.records,
          do: (all -> Map.merge(all, records))
        ),
      sources: Enum.map(sources, &Map.get(replays, {:source, &1}, [])),
      untraced: Map.get(replays, {:source, nil}, []),
      after_suite: baseline.survey.after_suite,
      everywhere: baseline.everywhere
    }
    |> Map.merge(
      Map.new(
        [:built, :fatal, :replayed, :breaking, :boot, :helper],
        &{&1, Map.get(replays, &1, [])}
      )
    )
  end

  defp test_evidence(test, files, groups, replays) do
    exam = test.exam || Worker.Exam.unknown()

    %{
      label: label(test),
      file: files[test.file],
      group: if(test.shares?, do: groups[elem(test.id, 0)]),
      us: test.cost.clock_us + test.setup.clock_us,
      habit: test.habit,
      opaque: test.opaque?,
      hits: test.hits,
      compiled: Map.get(replays, test.id, []),
      lost: exam.lost,
      late: exam.late,
      infected: :lists.usort(test.infected ++ exam.infected)
    }
  end

  defp file_evidence(unit, replays) do
    size = unit.beams |> Enum.map(&byte_size(elem(&1, 1))) |> Enum.sum()

    %{
      path: unit.path,
      size: size,
      reached: Map.get(replays, unit.path, []),
      reads_state: unit.reads_state?
    }
  end

  @spec label(Probe.test()) :: String.t()
  def label(%{id: {module, name}} = test),
    do: "#{test.file || inspect(module)}:#{test.line} (#{name})"

  @doc "Limits for something that cost `probed`: a test, or else a boot or a compile."
  @spec limits(Worker.Watch.cost(), boolean(), map()) :: %{
          quick: Worker.Watch.cost(),
          patient: Worker.Watch.cost()
        }
  def limits(probed, test?, options) do
    multiplier = options.timeout_multiplier && options.timeout_multiplier / 1
    Native.plan_limits(probed, test?, %{timeout_ms: options.timeout, multiplier: multiplier})
  end

  @doc "The arguments of `Mutare.Worker.Bench.setup/4` that describe the tests."
  @spec bench([Probe.test()], map()) :: {[Worker.Bench.test()], Worker.Bench.limits()}
  def bench(tests, options) do
    costs = Enum.flat_map(tests, &[{&1.id, &1.cost}, {{elem(&1.id, 0), nil}, &1.setup}])

    dearest =
      costs
      |> Enum.map(&elem(&1, 1))
      |> Worker.Cost.highest()

    limits =
      Map.new([{:unknown, dearest} | costs], fn {id, cost} ->
        {id, limits(cost, true, options)}
      end)
      |> Map.put(:least, limits(%{work: 0, cpu_ms: 0, clock_us: 0}, false, options))

    {tests |> Enum.with_index() |> Enum.map_reduce(%{}, &predecessors/2) |> elem(0), limits}
  end

  # Running code takes at least several reductions a microsecond.
  defp timed?(cost), do: cost.clock_us > 2000 and cost.work < cost.clock_us * 3

  # A test meets what the last test before it left under the same key, and all that earlier tests
  # did to a shared setup.
  defp predecessors({%{id: {module, _}} = test, index}, writers) do
    keys = if test.habit == :leaky, do: test.exam.leaves, else: []
    siblings = if test.shares?, do: Map.get(writers, module, []), else: []
    earlier = Enum.flat_map(keys, &Map.get(writers, &1, [])) ++ siblings
    writers = Enum.into(keys, writers, &{&1, [index]})

    writers =
      if test.shares? and test.habit in [:clean, :leaky],
        do: Map.put(writers, module, [index | siblings]),
        else: writers

    {test
     |> Map.take([:id, :file, :line, :habit])
     |> Map.merge(%{
       after: :lists.usort(earlier),
       us: test.cost.clock_us + test.setup.clock_us,
       listens?: :telemetry in test.resources,
       timed?: timed?(test.cost)
     }), writers}
  end
end
