defmodule Mutare.Worker.Loader do
  @moduledoc false
  # Compiles test files, and notes what each compile did.

  alias Mutare.Worker.{Compiler, Excerpt, Recorder, Runner, Suite, Watch}

  @typedoc "`everywhere` are the mutants that ran for no one file."
  @type loaded :: %{
          units: [Suite.unit()],
          everywhere: [:mutare_rt.key()],
          cost: Watch.cost() | nil
        }
  @type failure :: {:failed, String.t()} | {:breach, Watch.breach()}

  @notes :mutare_compile_notes
  @stateful [Application, System, :application, :persistent_term, :ets, Agent, GenServer]
  @volatile [Date, DateTime, NaiveDateTime, Time, File, :os, :calendar, :erlang, :rand, :crypto]
  @options [docs: false, debug_info: false, infer_signatures: false, ignore_module_conflict: true]

  @doc "Compiles and loads the test files at `paths`, or all, unless they are loaded."
  @spec compile([Path.t()] | :rest, Watch.cost() | nil) :: {:ok, loaded()} | failure()
  def compile(:rest, limit), do: compile(Suite.unloaded(), limit)

  def compile(paths, limit) do
    start = Watch.now()
    paths = Enum.filter(Suite.unloaded(), &(&1 in paths))

    Enum.reduce_while(Suite.all(), {:ok, %{units: [], everywhere: [], cost: nil}}, fn suite,
                                                                                      {:ok, all} ->
      case units(suite, Enum.filter(suite.files, &(&1 in paths)), limit) do
        {:ok, units, extra} ->
          Suite.register(suite, units, extra)
          {:cont, {:ok, %{all | units: all.units ++ units, cost: Watch.since(start)}}}

        failure ->
          {:halt, failure}
      end
    end)
  end

  @doc "Compiles the rest as `compile/2` does, recording its calls into the project's `modules`."
  @spec record([module()]) :: {:ok, loaded()} | failure()
  def record(modules) do
    {{outcome, recordings}, loose} =
      :mutare_rt.by_unit(fn ->
        Recorder.start(modules)
        {compile(:rest, nil), Recorder.finish()}
      end)

    with {:ok, loaded} <- outcome do
      files = Enum.map(loaded.units, &Suite.absolute(&1.path))

      units =
        Enum.zip_with(loaded.units, files, &Map.merge(&1, Recorder.of(&2, recordings, loose)))

      {:ok,
       %{
         loaded
         | units: units,
           everywhere: loose |> Map.drop(files) |> Map.values() |> Enum.concat()
       }}
    end
  end

  @doc """
  Puts a new compile of a test file in place of the loaded one, and gives its cases. With a case
  and the lines of wanted tests and of all, only an excerpt is compiled.
  """
  @spec recompile(
          Path.t(),
          :whole | {Excerpt.kind(), module(), [integer()], [integer()]},
          Watch.cost()
        ) :: {:ok, [module()]} | failure()
  def recompile(path, :whole, limit) do
    unit = Suite.unit(path)
    Suite.substitute({:whole, Keyword.keys(unit.beams) -- unit.borrowed, []})

    with {:ok, [unit], _} <- units(Suite.of_file(path), [path], limit) do
      Suite.note_substitutes(
        {:whole, Keyword.keys(unit.beams) -- unit.borrowed, unit.beams},
        path
      )

      {:ok, unit.cases}
    end
  end

  def recompile(path, {kind, module, wanted, others}, limit) do
    file = Suite.absolute(path)
    ast = Excerpt.cut(parsed(file), kind, wanted, others)
    unit = Suite.unit(path)
    helpers = (Keyword.keys(unit.beams) -- unit.borrowed) -- unit.cases

    {scope, replaced} =
      if kind == :slice, do: {:whole, [module | helpers]}, else: {:excerpt, [module]}

    Suite.substitute({scope, replaced, []})

    excerpt = fn ->
      Compiler.inside(
        fn -> Code.with_diagnostics(fn -> Code.compile_quoted(ast, file) end) end,
        &Kernel.ParallelCompiler.compile/2
      )
    end

    with {:ok, modules, _notes, _cases} <- watch(Suite.of_file(path), excerpt, limit) do
      Suite.note_substitutes(
        {scope, replaced, Enum.map(modules, &Tuple.delete_at(&1, 0))},
        path
      )

      {:ok, [module]}
    end
  end

  defp parsed(file) do
    with nil <- Process.get({__MODULE__, file}) do
      options =
        [token_metadata: true, emit_warnings: false] ++ Code.get_compiler_option(:parser_options)

      tap(Code.string_to_quoted!(File.read!(file), options), &Process.put({__MODULE__, file}, &1))
    end
  end

  # Also gives the cases that belong to no file, as the test helper defined them.
  defp units(suite, paths, limit) do
    files = Enum.map(paths, &Suite.absolute/1)
    Code.unrequire_files(files)

    with {:ok, modules, notes, cases} <- watch(suite, fn -> require_all(files) end, limit) do
      beams = Enum.group_by(modules, &elem(&1, 0), &Tuple.delete_at(&1, 0))
      notes = Enum.group_by(notes, &elem(&1, 0), &elem(&1, 1))

      units =
        Enum.zip_with(
          paths,
          files,
          &unit(&1, Map.get(beams, &2, []), Map.get(notes, &2, []), cases)
        )

      {:ok, units, cases -- Enum.flat_map(units, & &1.cases)}
    end
  end

  defp unit(path, beams, notes, cases) do
    %{
      path: path,
      beams: beams,
      cases: for({module, _} <- beams, module in cases, uniq: true, do: module),
      borrowed: for({:borrowed, module} <- notes, do: module),
      calls: [],
      used: [],
      reads_state?: :reads_state in notes,
      volatile?: :reads_state in notes or :volatile in notes
    }
  end

  defp watch(suite, compile, limit) do
    :ets.new(@notes, [:public, :named_table, :bag])

    options =
      @options |> Keyword.merge(suite.elixirc_options) |> Keyword.put(:tracers, [__MODULE__])

    outcome =
      Suite.within(suite, fn ->
        Compiler.with_options(options, fn -> Watch.run(compile, limit) end)
      end)

    notes = :ets.tab2list(@notes)
    :ets.delete(@notes)
    cases = if elem(outcome, 0) != :breach, do: Runner.drain()

    case outcome do
      {:ok, {:ok, modules}} ->
        {:ok, modules, notes, cases}

      {:ok, {:error, errors}} ->
        {:failed, Enum.map_join(errors, "\n", &"#{&1.file}: #{&1.message}")}

      {:exit, reason} ->
        {:failed, Exception.format_exit(reason)}

      {:breach, kind, _, _} ->
        {:breach, kind}
    end
  end

  defp require_all([]), do: {:ok, []}

  defp require_all(files) do
    with {:ok, modules} <- Compiler.run(files, &Kernel.ParallelCompiler.require/2) do
      # The verifier is skipped, but its hooks may be the project's code.
      for {file, {:verify, {module, function}, verified}} <- :ets.tab2list(@notes) do
        Process.put(:mutare_unit, file)
        apply(module, function, [verified])
      end

      {:ok, modules}
    end
  end

  @spec trace(term(), Macro.Env.t()) :: :ok
  def trace(:start, env) do
    if Process.get(:mutare_files) == nil, do: Recorder.attach(env.file)
    enter([env.file | Process.get(:mutare_files, [])])
  end

  def trace(:stop, _env), do: enter(Enum.drop(Process.get(:mutare_files, []), 1))

  def trace({:on_module, _, _}, env) do
    if Process.get(:mutare_unit) == :required, do: note({:borrowed, env.module})
    Enum.each(Module.get_attribute(env.module, :after_verify), &note({:verify, &1, env.module}))
  end

  def trace({:remote_function, meta, module, _, _}, %{function: nil}) when module in @stateful do
    if meta[:column], do: note(:reads_state), else: :ok
  end

  def trace({:remote_function, meta, module, name, _}, %{function: nil})
      when module in @volatile do
    if meta[:column] && (module != :erlang or name in [:system_time, :monotonic_time]),
      do: note(:volatile),
      else: :ok
  end

  def trace(_event, _env), do: :ok

  # What runs inside a required file counts for no single test file, as any of them may use it.
  defp enter(files) do
    Process.put(:mutare_files, files)
    outermost = List.last(files)
    required? = Enum.any?(files, &(&1 != outermost and Path.extname(&1) in [".ex", ".exs"]))
    Process.put(:mutare_unit, if(required?, do: :required, else: outermost))
    :ok
  end

  defp note(note) do
    :ets.insert(@notes, {List.last(Process.get(:mutare_files, [])), note})
    :ok
  end
end
