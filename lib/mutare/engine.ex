defmodule Mutare.Engine do
  @moduledoc false
  # A run from the project's build to its results. `docs/architecture.md` describes the stages.

  alias Mutare.Engine.{Builder, Cache, Metamutant, Pool, Project, Sandbox, Session, Stages, VM}
  alias Mutare.{Error, Result, Run, Scan, Scope}

  @spec run(Path.t(), map(), (term() -> term())) :: Run.t()
  def run(root, options, emit) do
    Project.check!(root)
    started = System.monotonic_time(:microsecond)
    deadline = options.time_budget && div(started, 1000) + options.time_budget

    run =
      isolated(fn ->
        stages = Stages.new(emit)
        tests? = not (options.dry_run or options.check)
        # Its first VM boots while the project builds.
        pool = Pool.preboot(Session.pool(options), if(tests?, do: 1, else: 0))

        run =
          with_scan(root, options, stages, fn builder, scan, options ->
            session = %{stages: stages, options: options, deadline: deadline}

            builder
            |> listing(scan, options, emit)
            |> test(builder, scan, pool, session)
            |> note_edits()
          end)

        %{run | stages: Stages.times(stages)}
      end)

    %{run | duration_us: System.monotonic_time(:microsecond) - started}
  end

  @doc "The files in scope, scanned."
  @spec scan(Path.t(), map()) :: [map()]
  def scan(root, options) do
    Project.check!(root)
    isolated(fn -> with_scan(root, options, Stages.new(& &1), fn _, scan, _ -> scan.all end) end)
  end

  # One process owns every VM, so none outlives the run or its caller, and no message strays.
  defp isolated(fun) do
    caller = self()

    {pid, ref} = spawn_monitor(fn -> own(caller, fun) end)

    receive do
      {:DOWN, ^ref, _, ^pid, {:shutdown, {:ok, result}}} ->
        result

      {:DOWN, ^ref, _, ^pid, {:shutdown, {:error, reason, stack}}} ->
        :erlang.raise(:error, reason, stack)

      {:DOWN, ^ref, _, ^pid, reason} ->
        exit(reason)
    end
  end

  @dialyzer {:no_return, isolated: 1}
  @spec own(pid(), (-> term())) :: no_return()
  defp own(caller, fun) do
    owner = self()

    spawn_link(fn ->
      Process.monitor(caller)
      receive do: (_down -> Process.exit(owner, :kill))
    end)

    exit({:shutdown, {:ok, fun.()}})
  catch
    :error, reason -> exit({:shutdown, {:error, reason, __STACKTRACE__}})
  end

  defp with_scan(root, options, stages, fun) do
    Stages.begin(stages, "build")
    vm = VM.start()
    project = Project.build!(root)

    options =
      if project.focus && options.app == [], do: %{options | app: [project.focus]}, else: options

    in_scope = Scope.files(project, options)

    outputs =
      for path <- [options.events | Keyword.values(options.reporters)],
          path,
          do: Path.expand(path)

    Sandbox.open(project, outputs, fn sandbox ->
      Stages.begin(stages, "resolve")
      builder = Builder.new(vm, project, sandbox, Cache.open(Path.join(sandbox.home, "cache")))
      # Any file's compile may run the code in scope.
      paths =
        if options.dry_run or in_scope == [],
          do: in_scope,
          else: Enum.flat_map(project.apps, & &1.files)

      files = Enum.map(paths, &Builder.original(builder, &1))
      resolved = Map.new(Enum.zip(paths, Enum.zip(files, Builder.resolve(builder, files))))

      Stages.begin(stages, "scan")
      all = Scan.run(Enum.map(in_scope, &source(resolved[&1])), options)

      users =
        for path <- paths, {file, {:ok, %{runs_project?: true}}} <- [resolved[path]], do: file

      selected =
        for file <- Scope.select(project, all, options),
            do: Map.put(file, :hooked?, match?({_, {:ok, %{hooked?: true}}}, resolved[file.path]))

      fun.(builder, %{all: all, selected: selected, compile_users: users}, options)
    end)
  end

  defp source({file, {:ok, %{calls: calls}}}),
    do: %{path: file.path, text: file.text, calls: calls}

  defp source({file, _failure}), do: %{path: file.path, text: file.text, calls: nil}

  defp listing(builder, scan, options, emit) do
    files = Enum.filter(scan.selected, &(&1.mutants != []))

    if files == [] and options.since == nil and options.shard == nil,
      do: raise(nothing_to_mutate(scan.all))

    results =
      for file <- files,
          mutant <- file.mutants,
          do: %Result{
            mutant: mutant,
            status: if(mutant.ignored, do: :ignored, else: :pending),
            reason: mutant.ignored
          }

    emit.({:total, length(results)})
    for %{status: :ignored} = result <- results, do: emit.({:result, result})

    code =
      for {path, _} = file <- builder.sandbox.digests,
          Path.extname(path) in [".ex", ".exs"],
          not String.starts_with?(path, "tmp/"),
          do: file

    %Run{
      root: builder.project.root,
      seed: options.seed,
      files: Enum.map(files, &%{path: &1.path, source: &1.text}),
      results: results,
      notices: Scan.notices(scan.all),
      idle_ignores: Scan.idle_ignores(scan.all),
      digest:
        Base.encode16(:erlang.md5(for {path, digest} <- code, do: [path, <<digest::64>>]),
          case: :lower
        )
    }
  end

  defp nothing_to_mutate(scanned) do
    %Error{
      reason: :nothing_to_mutate,
      title: "There is nothing to mutate.",
      detail: Enum.join(["Files in scope: #{length(scanned)}." | Scan.notices(scanned)], "\n"),
      next:
        "Widen `--only`, `--exclude` or `--mutators`. `mix mutare --show-config` shows what is set."
    }
  end

  defp test(run, builder, scan, pool, %{options: options, stages: stages} = session) do
    if options.dry_run or not pending?(run) do
      run
    else
      Stages.begin(stages, "compile")
      metamutant = Metamutant.build(builder, scan.selected, scan.compile_users, options)
      VM.close(builder.vm)
      run = mark_poisoned(run, metamutant, stages.emit)
      parts = %{metamutant: metamutant, prepare_plain: fn -> prepare_plain(builder) end}

      session =
        session
        |> Map.merge(parts)
        |> Map.merge(Map.take(builder, [:project, :apps, :sandbox, :cache]))

      if options.check or not pending?(run), do: run, else: Session.decide(run, pool, session)
    end
  end

  defp pending?(run), do: Enum.any?(run.results, &(&1.status == :pending))

  defp prepare_plain(builder) do
    vm = VM.start()
    Metamutant.build_plain(%{builder | vm: vm})
    VM.close(vm)
  end

  defp mark_poisoned(run, metamutant, emit) do
    reasons = Map.new(metamutant.deliveries, &{&1.mutant.id, &1.poisoned})

    results =
      for result <- run.results do
        if reason = reasons[result.mutant.id],
          do: tap(%{result | status: :poisoned, reason: reason}, &emit.({:result, &1})),
          else: result
      end

    %{run | results: results}
  end

  defp note_edits(run) do
    edited =
      for file <- run.files,
          File.read(Path.join(run.root, file.path)) != {:ok, file.source},
          do: file.path

    notice = "Edited during the run, and reported as before the edit: #{Enum.join(edited, ", ")}."
    if edited == [], do: run, else: %{run | notices: run.notices ++ [notice]}
  end
end
