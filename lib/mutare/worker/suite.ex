defmodule Mutare.Worker.Suite do
  @moduledoc false
  # The test files of each app, their modules, and the order in which `mix test` would run them.

  alias Mutare.Worker.{Compiler, Project, Runner, Watch}

  @typedoc """
  A compiled test file, with `path` relative to the project. `cases` are its ExUnit modules.
  `borrowed` modules come from a file that it requires. `reached` are the mutants that ran as it
  compiled, and `reads_state?` tells whether its module bodies read what a boot sets up.
  """
  @type unit :: %{
          path: Path.t(),
          beams: Compiler.beams(),
          cases: [module()],
          borrowed: [module()],
          reached: [:mutare_rt.key()],
          reads_state?: boolean()
        }
  @type loaded :: %{units: [unit()], everywhere: [:mutare_rt.key()], cost: Watch.cost()}
  @type failure :: {:failed, String.t()} | {:breach, Watch.breach()}

  @notes :mutare_compile_notes
  @stateful [Application, System, :application, :persistent_term, :ets, Agent, GenServer]

  @doc "Captures the app whose tests Mix is about to load."
  @spec describe([Path.t()], keyword()) :: map()
  def describe(files, elixirc_options) do
    config = Application.get_all_env(:ex_unit)

    %{
      app: Mix.Project.config()[:app],
      dir: File.cwd!(),
      files: files |> shuffle(config[:seed], config[:rand_algorithm]) |> Enum.map(&Path.expand/1),
      elixirc_options: elixirc_options,
      config: config,
      shell: Mix.shell()
    }
  end

  defp shuffle(files, 0, _algorithm), do: files

  defp shuffle(files, seed, algorithm) do
    :rand.seed(algorithm, {seed, seed, seed})
    Enum.shuffle(files)
  end

  @spec start([map()]) :: :ok
  def start(suites) do
    :ets.new(@notes, [:public, :named_table, :bag])
    root = if Mix.Project.umbrella?() or suites == [], do: File.cwd!(), else: hd(suites).dir

    suites =
      for suite <- suites do
        Map.merge(suite, %{files: Enum.map(suite.files, &Path.relative_to(&1, root)), extra: []})
      end

    put(%{root: root, suites: suites, units: %{}, owners: %{}})
  end

  defp get, do: Process.get(__MODULE__)

  defp put(state) do
    Process.put(__MODULE__, state)
    :ok
  end

  @spec files() :: [Path.t()]
  def files, do: Enum.flat_map(get().suites, & &1.files)

  @spec unit(Path.t()) :: unit()
  def unit(path), do: Map.fetch!(get().units, path)

  @doc "The loaded cases in the order of a plain run, each with its file."
  @spec cases() :: [{module(), Path.t() | nil}]
  def cases do
    %{suites: suites, units: units} = get()

    Enum.flat_map(suites, fn suite ->
      Enum.map(suite.extra, &{&1, nil}) ++
        for path <- suite.files, unit = units[path], module <- unit.cases, do: {module, path}
    end)
  end

  @doc "The suite that a case belongs to."
  @spec owner(module()) :: map()
  def owner(module), do: Map.fetch!(get().owners, module)

  @doc "Runs `fun` in a suite's folder and configuration."
  @spec within(map(), (-> result)) :: result when result: var
  def within(suite, fun) do
    if Mix.Project.umbrella?() do
      ExUnit.configure(suite.config)
      Mix.shell(suite.shell)
    end

    Project.in_app(suite.app, suite.dir, fun)
  end

  @doc "Takes in units that another worker compiled."
  @spec adopt([unit()]) :: :ok
  def adopt(units) do
    Compiler.load(units |> Enum.flat_map(& &1.beams) |> Enum.uniq_by(&elem(&1, 0)))
    register(units)
  end

  defp register(units) do
    state = get()
    paths = for suite <- state.suites, path <- suite.files, into: %{}, do: {path, suite}
    owners = for unit <- units, module <- unit.cases, do: {module, paths[unit.path]}

    put(%{
      state
      | units: Enum.into(units, state.units, &{&1.path, &1}),
        owners: Enum.into(owners, state.owners)
    })
  end

  @doc "Compiles and loads the test files at `paths`, or all that are not loaded yet."
  @spec compile([Path.t()] | :rest, Watch.cost() | nil) :: {:ok, loaded()} | failure()
  def compile(:rest, limit), do: compile(files() -- Map.keys(get().units), limit)

  def compile(paths, limit) do
    start = Watch.now()

    Enum.reduce_while(get().suites, {:ok, %{units: [], everywhere: []}}, fn suite, {:ok, all} ->
      case within(suite, fn -> compile(suite, Enum.filter(suite.files, &(&1 in paths)), limit) end) do
        {:ok, units, everywhere} ->
          register(units)
          {:cont, {:ok, %{units: all.units ++ units, everywhere: all.everywhere ++ everywhere}}}

        failure ->
          {:halt, failure}
      end
    end)
    |> then(&with({:ok, all} <- &1, do: {:ok, Map.put(all, :cost, Watch.since(start))}))
  end

  defp compile(suite, paths, limit) do
    files = Enum.map(paths, &Path.join(get().root, &1))
    Code.unrequire_files(files)

    defaults = [
      docs: false,
      debug_info: false,
      infer_signatures: false,
      ignore_module_conflict: true
    ]

    options =
      Keyword.merge(defaults, suite.elixirc_options) |> Keyword.put(:tracers, [__MODULE__])

    {outcome, reached} =
      :mutare_rt.by_unit(fn ->
        Compiler.with_options(options, fn -> Watch.run(fn -> require_all(files) end, limit) end)
      end)

    notes = :ets.tab2list(@notes)
    :ets.delete_all_objects(@notes)

    case outcome do
      {:ok, {:ok, modules}} ->
        {cases, modules} =
          {Runner.drain(), Enum.group_by(modules, &elem(&1, 0), &Tuple.delete_at(&1, 0))}

        units =
          Enum.zip_with(
            paths,
            files,
            &unit(&1, Map.get(modules, &2, []), cases, notes_of(notes, &2), reached[&2])
          )

        add_extra(suite, cases -- Enum.flat_map(units, & &1.cases))
        {:ok, units, reached |> Map.drop(files) |> Map.values() |> Enum.concat()}

      {:ok, {:error, errors}} ->
        _ = Runner.drain()
        {:failed, Enum.map_join(errors, "\n", &"#{Path.relative_to_cwd(&1.file)}: #{&1.message}")}

      {:exit, reason} ->
        _ = Runner.drain()
        {:failed, Exception.format_exit(reason)}

      {:breach, kind, _, _} ->
        {:breach, kind}
    end
  end

  defp notes_of(notes, file), do: for({^file, note} <- notes, do: note)

  defp unit(path, beams, cases, notes, reached) do
    %{
      path: path,
      beams: beams,
      cases: for({module, _} <- beams, module in cases, uniq: true, do: module),
      borrowed: for({:borrowed, module} <- notes, do: module),
      reached: reached || [],
      reads_state?: :reads_state in notes
    }
  end

  # Cases that the test helper defined belong to no test file.
  defp add_extra(_suite, []), do: :ok

  defp add_extra(suite, modules) do
    state = get()

    suites =
      for s <- state.suites,
          do: if(s.app == suite.app, do: %{s | extra: Enum.uniq(s.extra ++ modules)}, else: s)

    put(%{state | suites: suites, owners: Enum.into(modules, state.owners, &{&1, suite})})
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

  # What runs inside a required file counts for no single test file, as any of them may use it.
  @spec trace(term(), Macro.Env.t()) :: :ok
  def trace(:start, env) do
    Process.put(:mutare_files, [env.file | Process.get(:mutare_files, [])])
    mark_unit()
  end

  def trace(:stop, _env) do
    Process.put(:mutare_files, Enum.drop(Process.get(:mutare_files, []), 1))
    mark_unit()
  end

  def trace({:on_module, _, _}, env) do
    if Process.get(:mutare_unit) == :required, do: note({:borrowed, env.module})

    for hook <- Module.get_attribute(env.module, :after_verify),
        do: note({:verify, hook, env.module})

    :ok
  end

  def trace({:remote_function, meta, module, _, _}, %{function: nil}) when module in @stateful do
    if meta[:column], do: note(:reads_state), else: :ok
  end

  def trace(_event, _env), do: :ok

  defp mark_unit do
    case Process.get(:mutare_files) |> Enum.uniq() do
      [file] ->
        Process.put(:mutare_unit, file)

      [] ->
        :ok

      nested ->
        if Enum.any?(Enum.drop(nested, -1), &String.ends_with?(&1, [".ex", ".exs"])),
          do: Process.put(:mutare_unit, :required)
    end

    :ok
  end

  defp note(note) do
    :ets.insert(@notes, {List.last(Process.get(:mutare_files, [])), note})
    :ok
  end
end
