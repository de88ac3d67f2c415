defmodule Mutare.Engine.Session do
  @moduledoc false
  # The part of a run that needs workers: the baseline, the probe, the plan and the verdicts.

  alias Mutare.Engine.{Audit, Baseline, Cache, Journal, Metamutant, Notices, Plan, Pool, Probe}
  alias Mutare.Engine.{Project, Replays, Sharing, Stages, TestCache, Trial}
  alias Mutare.{Result, Run}

  @typedoc "`prepare_plain` makes the patch lane's layer."
  @type t :: %{
          project: Project.t(),
          apps: %{Path.t() => Mutare.Worker.Project.app()},
          sandbox: Mutare.Engine.Sandbox.t(),
          cache: Cache.t(),
          metamutant: Metamutant.t(),
          stages: Stages.t(),
          options: map(),
          deadline: integer() | nil,
          prepare_plain: (-> :ok)
        }

  @megabyte 1024 * 1024
  @least_cap_mb 1024
  @hard_limit_mb 8192
  # Workers that only wait cost memory and no time.
  @slots_per_core 4
  # Boxes are numbered in three digits.
  @most_cores 900

  @doc "A pool for the run. The system's limit on memory lies well above the cap that workers keep."
  @spec pool(map()) :: Pool.t()
  def pool(options),
    do:
      Pool.new(if(options.max_heap_mb, do: 2 * options.max_heap_mb + 2048, else: @hard_limit_mb))

  @doc "Decides the pending results of `run`."
  @spec decide(Run.t(), Pool.t(), t()) :: Run.t()
  def decide(run, pool, %{options: options, metamutant: metamutant, stages: stages} = session) do
    recipe = recipe(session)
    {journal, saved, resumed} = Journal.open(session.sandbox, session.cache, options)
    Stages.begin(stages, "tests")
    # The survey keeps one core busy, so the next workers boot meanwhile.
    pool = Pool.preboot(pool, min(cores(options), 2))
    baseline = baseline(pool, recipe, session)
    recipe = learn(recipe, baseline, options)
    bottleneck = Sharing.bottleneck(recipe.partition, baseline.boot)
    pool = size(pool, baseline, bottleneck, options)
    contended? = &Sharing.contended?(&1, recipe.partition, baseline.boot)

    exams = %{
      probes: metamutant.probes,
      limit: &Plan.limits(&1, true, %{options | timeout: nil}).patient,
      deadline: session.deadline,
      contended?: contended?
    }

    {pool, recipe, tests} = Probe.examine(pool, recipe, baseline, Probe.tests(baseline), exams)

    Stages.begin(stages, "plan")
    lanes = lanes(recipe, baseline, tests, session)

    {pool, replays} =
      Replays.run(pool, lanes, metamutant, baseline, tests, session.deadline)

    deliveries = Enum.filter(metamutant.deliveries, &(&1.poisoned == nil))

    plans =
      Plan.for_mutants(
        deliveries,
        sources(metamutant),
        replays.findings,
        baseline,
        tests,
        options
      )

    races? = Enum.any?(tests, &(:telemetry in &1.resources))

    patches? = &(List.keymember?(&1.steps, :patch, 0) or List.keymember?(&1.steps, :expand, 0))

    if options.audit || races? || Enum.any?(plans, patches?),
      do: session.prepare_plain.()

    setup = %{
      lanes: lanes,
      tests: tests,
      lines: replays.lines,
      early: replays.early,
      helpers: replays.helpers,
      exclusive: exclusive(tests, lanes, contended?),
      sources: Map.new(run.files, &{&1.path, &1.source}),
      journal: journal,
      saved: saved,
      emit: stages.emit,
      max_survivors: options.max_survivors,
      deadline: session.deadline
    }

    Stages.begin(stages, "run")
    {pool, tally} = Trial.run(pool, Enum.zip(deliveries, plans), setup)
    :ok = File.close(journal)
    results = Enum.map(run.results, &Map.get(tally.results, &1.mutant.id, &1))
    workers = pool.used
    {pool, audit} = audit(pool, results, setup, session)
    Pool.stop(pool)
    databases = Sharing.databases(recipe.partition, baseline.boot, pool.used)

    %{
      run
      | results: results,
        tests: Enum.map(tests, &describe/1),
        notices:
          run.notices ++
            resumed ++
            List.wrap(bottleneck) ++
            Notices.databases(databases) ++ Notices.tests(tests, tally.flaky),
        slowdowns: tally.slowdowns,
        workers: workers,
        audit: audit,
        cut_short: cut_short(results, tally, options)
    }
  end

  defp recipe(%{options: options} = session) do
    %{
      sandbox: session.sandbox,
      boot: %{
        modules: Project.modules(session.project),
        args: ["--seed", "#{options.seed}" | options.test_args],
        keys: session.metamutant.keys,
        deletes: :record,
        record?: false,
        memory: options.max_heap_mb && options.max_heap_mb * @megabyte,
        limit: nil
      },
      partition: Sharing.partition(session.project, options),
      units: [],
      uncached: [],
      compile_limit: nil
    }
  end

  defp baseline(pool, recipe, %{metamutant: metamutant, stages: stages} = session) do
    build = {session.project.beams, session.options.seed}

    Baseline.run!(pool, recipe, %{
      probes: metamutant.probes,
      cache: TestCache.new(session.cache, session.sandbox, metamutant, build),
      on_stage: &Stages.begin(stages, &1),
      prepare_plain: session.prepare_plain
    })
  end

  # From here on, workers are held to what the baseline needed.
  defp learn(recipe, baseline, options) do
    boot = %{
      recipe.boot
      | deletes: baseline.survey.deletes,
        memory: recipe.boot.memory || max(@least_cap_mb * @megabyte, 3 * baseline.survey.memory),
        limit: Plan.limits(baseline.boot.cost, false, options).patient
    }

    %{
      recipe
      | boot: boot,
        units: baseline.units,
        compile_limit: Plan.limits(baseline.compile_cost, false, options).patient
    }
  end

  defp cores(options), do: min(options.workers || System.schedulers_online(), @most_cores)

  defp size(pool, baseline, bottleneck, options) do
    cores = if bottleneck, do: 1, else: cores(options)
    fixed? = bottleneck != nil or options.workers != nil or baseline.boot.repos != []
    patience = Mutare.Worker.Watch.reports_in(baseline.boot.cost.clock_us + 300_000)

    %{
      pool
      | cores: cores,
        most: if(fixed?, do: cores, else: min(cores * @slots_per_core, cores + 16)),
        patience: patience
    }
  end

  defp lanes(recipe, baseline, tests, %{options: options} = session) do
    # The size of a build stands in for the cost of compiling all of it, which was never measured.
    bytes = session.project.beams |> Enum.map(& &1.size) |> Enum.sum()
    scale_boot = &Plan.limits(&1, false, options).patient
    source = &{&1, %{session.apps[&1] | files: []}}
    compile = %{work: bytes * 200, cpu_ms: div(bytes, 300), clock_us: bytes * 5}

    %{
      recipe: recipe,
      bench: Plan.bench(tests, options),
      switches: Keyword.keys(session.metamutant.probes),
      files: baseline.units |> Enum.map(& &1.path) |> List.to_tuple(),
      sources: session.metamutant |> sources() |> Enum.map(source) |> List.to_tuple(),
      calls: [],
      scale_boot: scale_boot,
      patch_limit: scale_boot.(Mutare.Worker.Cost.add(baseline.boot.cost, compile))
    }
  end

  defp sources(metamutant), do: for({path, [_ | _]} <- metamutant.calls, path, do: path)

  # A test's kill is confirmed after the tests whose leftovers it meets, so theirs count as its own.
  defp exclusive(tests, %{bench: {bench, _limits}}, contended?) do
    own =
      for {test, index} <- Enum.with_index(tests),
          Enum.any?(test.resources, contended?),
          into: MapSet.new(),
          do: index

    for {test, index} <- Enum.with_index(bench),
        Enum.any?(test.after, &(&1 in own)),
        into: own,
        do: index
  end

  defp audit(pool, _results, _setup, %{options: %{audit: nil}}), do: {pool, nil}

  defp audit(pool, results, setup, %{options: options} = session) do
    Stages.begin(session.stages, "audit")
    Audit.run(pool, results, setup, options.audit, options.seed)
  end

  defp describe(%{id: {module, name}} = test),
    do: %{
      module: inspect(module),
      name: Atom.to_string(name),
      file: test.file || "",
      line: test.line
    }

  defp cut_short(results, tally, options) do
    cond do
      not Enum.any?(results, &match?(%Result{status: :pending}, &1)) ->
        nil

      options.max_survivors && tally.survivors >= options.max_survivors ->
        "--max-survivors was reached"

      true ->
        "--time-budget ran out"
    end
  end
end
