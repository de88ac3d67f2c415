defmodule Mutare.Worker.Builder do
  @moduledoc false
  # Compiles the project's files again, each on its own and against the normal build: to learn
  # what their calls resolve to, to build metamutants, and to see what runs during a compile.

  alias Mutare.Worker.{Compiler, Project, Recorder, Shape}

  @typedoc "`path` is absolute. `switch`, if any, is probed while the file compiles."
  @type job :: %{
          :app => map(),
          :path => Path.t(),
          :text => binary(),
          :switch => atom() | nil,
          optional(atom()) => term()
        }
  @typedoc """
  A file's calls, whether compiling it runs any of the project's code, and whether an
  `@on_definition` hook may read its functions' heads.
  """
  @type resolution :: %{calls: [map()], runs_project?: boolean(), hooked?: boolean()}
  @type failure :: {:error, [non_neg_integer()], String.t()}

  @table :mutare_builder
  @bare [docs: false, debug_info: false]
  @wild_ms 120_000
  @wild_bytes 4_000_000_000
  @harmless_hooks [Module, Phoenix.Component.Declarative]
  @call_events %{
    remote_function: {:remote, false},
    remote_macro: {:remote, true},
    imported_function: {:imported, false},
    imported_macro: {:imported, true}
  }

  @doc "Loads the project, once."
  @spec start(%{dir: Path.t(), env: map(), modules: [module()]}) :: :ok
  def start(setup) do
    if :ets.whereis(@table) == :undefined do
      Mutare.Worker.enter(setup.dir, setup.env)
      Project.load()
      Project.use_build()
      :ets.new(@table, [:public, :named_table, :duplicate_bag, write_concurrency: true])
      :ets.insert(@table, Enum.map(setup.modules, &{:module, &1}))
    end

    :ok
  end

  @spec resolve([job()]) :: [{:ok, resolution()} | failure()]
  def resolve(jobs) do
    modules = modules()
    _ = :code.ensure_modules_loaded(modules)
    trace_exports(modules, true)

    results =
      each(jobs, [tracers: [__MODULE__]] ++ @bare, fn job ->
        watcher = spawn_link(fn -> watch(false) end)
        outcome = compile(Map.put(job, :watcher, watcher), :expand)
        ref = :erlang.trace_delivered(:all)
        receive do: ({:trace_delivered, _, ^ref} -> send(watcher, {:called?, self()}))
        called? = receive do: ({^watcher, called?} -> called?)
        calls = for {_, call} <- :ets.take(@table, {:calls, job.path}), uniq: true, do: call
        hooked? = :ets.take(@table, {:hooked, job.path}) != []

        with {:ok, _} <- outcome,
             do: {:ok, %{calls: calls, runs_project?: called?, hooked?: hooked?}}
      end)

    trace_exports(modules, false)
    results
  end

  # Functions that the compiler itself writes and asks hold no mutant.
  defp trace_exports(modules, on?) do
    for module <- modules, :erlang.module_loaded(module) do
      :erlang.trace_pattern({module, :_, :_}, on?, [:global])
    end
  end

  @reflection [:__info__, :__struct__, :__protocol__, :__impl__, :module_info, :behaviour_info]

  defp watch(called?) do
    receive do
      {:trace, _, :call, {_, name, _}} -> watch(called? or name not in @reflection)
      {:called?, from} -> send(from, {self(), called?})
    end
  end

  @spec trace(term(), Macro.Env.t()) :: :ok
  def trace({event, meta, module, name, arity}, env) when is_map_key(@call_events, event) do
    note_call(meta, @call_events[event], module, name, arity, env)
  end

  def trace({event, meta, name, arity}, env) when event in [:local_function, :local_macro] do
    note_call(meta, {:local, event == :local_macro}, env.module, name, arity, env)
  end

  def trace({:on_module, _, _}, env) do
    hooks = for {module, _} <- Module.get_attribute(env.module, :on_definition), do: module
    if hooks -- @harmless_hooks != [], do: :ets.insert(@table, {{:hooked, env.file}})
    :ok
  end

  def trace(_event, _env), do: :ok

  defp note_call(meta, {kind, macro?}, module, name, arity, env) do
    # Calls that a macro wrote have no column.
    if meta[:column] && meta[:line] && is_atom(module) do
      call = %{
        line: meta[:line],
        column: meta[:column],
        module: inspect(module),
        name: Atom.to_string(name),
        arity: arity,
        is_macro: macro?,
        kind: kind
      }

      :ets.insert(@table, {{:calls, env.file}, call})
    end

    :ok
  end

  @doc "Each file's modules, and the numbers of the mutants that its own macros reached."
  @spec build([job()]) :: [
          {:ok, %{beams: Compiler.beams(), reached: [pos_integer()]}} | failure()
        ]
  def build(jobs) do
    for %{switch: switch} <- jobs, switch, do: :mutare_rt.flip({switch, -1})
    jobs = Enum.with_index(jobs, &Map.put(&1, :unit, &2))

    {outcomes, units} =
      :mutare_rt.by_unit(fn ->
        each(jobs, [], &compile(&1, if(&1.switch, do: :taped, else: :shadow)))
      end)

    for {outcome, unit} <- Enum.with_index(outcomes) do
      with {:ok, beams} <- outcome do
        {:ok, %{beams: beams, reached: Enum.map(Map.get(units, unit, []), &(&1 - 1))}}
      end
    end
  end

  @doc """
  Records the compile of each job, given the metamutant's `beams`, with the job's modules that come
  out with switches, as a `defmodule` in a mutated function made them. Also gives the mutants that
  ran for no one job.
  """
  @spec record([job()], Compiler.beams(), [:mutare_rt.switch()]) ::
          {[{Recorder.recording(), Compiler.beams()}], [:mutare_rt.key()]}
  def record(jobs, beams, probes) do
    load([], beams)
    Enum.each(probes, &:mutare_rt.flip/1)

    {{outcomes, recordings}, loose} =
      :mutare_rt.by_unit(fn ->
        Recorder.start(modules())
        {each(jobs, [], &compile(&1, :expand)), Recorder.finish()}
      end)

    {Enum.zip_with(jobs, outcomes, &{Recorder.of(&1.path, recordings, loose), switched(&2)}),
     loose |> Map.drop(Enum.map(jobs, & &1.path)) |> Map.values() |> Enum.concat()}
  end

  @doc "Expands a file in any worker, with whatever mutant is on."
  @spec shapes(job()) :: {:ok, %{module() => Shape.t() | nil}} | failure()
  def shapes(job) do
    with {:ok, beams} <-
           within(job.app, [docs: true, debug_info: false], fn -> compile(job, :shape) end),
         do: {:ok, Map.new(beams, fn {module, beam} -> {module, Shape.read(beam)} end)}
  end

  defp switched({:ok, beams}) do
    Enum.filter(beams, fn {_module, beam} ->
      {:ok, {_, [imports: imports]}} = :beam_lib.chunks(beam, [:imports])
      Enum.any?(imports, &(elem(&1, 0) in [:mutare_rt, :mutare_site]))
    end)
  end

  defp switched(_failure), do: []

  @spec load([job()], Compiler.beams()) :: :ok
  def load([], beams),
    do: beams |> Enum.reject(&Mutare.Worker.own?(elem(&1, 0))) |> Compiler.load()

  defp modules, do: for({_, module} <- :ets.lookup(@table, :module), do: module)

  # Apps take turns, as each has its own folder and options. The largest file starts first.
  defp each(jobs, options, fun) do
    jobs
    |> Enum.with_index()
    |> Enum.group_by(fn {job, _} -> job.app end)
    |> Enum.flat_map(fn {app, jobs} ->
      within(app, options, fn ->
        # Versions of one file define the same modules, so they cannot compile at once.
        jobs
        |> Enum.group_by(fn {job, _} -> job.path end)
        |> Map.values()
        |> Enum.sort_by(fn [{job, _} | _] -> -byte_size(job.text) end)
        |> Task.async_stream(&for({job, index} <- &1, do: {index, fun.(job)}), timeout: :infinity)
        |> Enum.flat_map(fn {:ok, results} -> results end)
      end)
    end)
    |> List.keysort(0)
    |> Enum.map(&elem(&1, 1))
  end

  defp within(app, options, fun) do
    name = String.to_atom(app.name)

    Project.in_app(name, Path.expand(app.dir), fn ->
      Application.put_env(:logger, :compile_time_application, name)
      own = Mix.Project.config()[:elixirc_options] || []

      own
      |> Keyword.merge(options, fn :tracers, theirs, ours -> theirs ++ ours end)
      |> Keyword.merge(
        infer_signatures: false,
        ignore_module_conflict: true,
        ignore_already_consolidated: true,
        parser_options: Keyword.put(own[:parser_options] || [], :columns, true)
      )
      |> Compiler.with_options(fun)
    end)
  end

  defp compile(job, mode) do
    failures = :ets.new(:failures, [:public])

    # With a folder to write to, the compiler leaves the loaded modules alone. It never gets to write.
    compile = &Kernel.ParallelCompiler.compile_to_path(&1, System.tmp_dir!(), &2)
    outcome = Compiler.inside(fn -> compile_text(job, mode, failures) end, compile)

    failed = :ets.tab2list(failures)
    :ets.delete(failures)

    case {failed, outcome} do
      {[failure], _} -> failure
      {[], {:ok, modules}} -> {:ok, for({_file, module, beam} <- modules, do: {module, beam})}
      {[], {:error, [error | _]}} -> {:error, [], error.message}
    end
  end

  defp compile_text(job, mode, failures) do
    if job[:wild?], do: restrain()
    Compiler.put_mode(mode)
    Process.put(:mutare_unit, job[:unit] || job.path)
    Recorder.attach(job.path)

    if watcher = job[:watcher],
      do: :erlang.trace(self(), true, [:call, :arity, :set_on_spawn, {:tracer, watcher}])

    # Collecting diagnostics also keeps a metamutant's many warnings from being printed.
    {result, diagnostics} =
      Code.with_diagnostics(fn ->
        try do
          Code.compile_string(job.text, job.path)
        catch
          kind, reason -> {:error, Exception.format(kind, reason, __STACKTRACE__)}
        end
      end)

    with {:error, raised} <- result do
      errors = Enum.filter(diagnostics, &(&1.severity == :error))
      message = Enum.find_value(errors, raised, & &1.message)
      lines = Enum.map(errors, &line(&1.position)) ++ lines_in(raised, job.path)
      :ets.insert(failures, {:error, lines, message})
    end

    :ok
  end

  # A mutant in one of the file's own macros runs in this process.
  defp restrain do
    Process.flag(:max_heap_size, div(@wild_bytes, :erlang.system_info(:wordsize)))
    :timer.kill_after(@wild_ms)
  end

  defp line({line, _column}), do: line
  defp line(line), do: line

  defp lines_in(message, path) do
    pattern = ~r/#{Regex.escape(Path.basename(path))}:(\d+)/
    for [_, line] <- Regex.scan(pattern, message), do: String.to_integer(line)
  end
end
