defmodule Mutare.Worker.Suite do
  @moduledoc false
  # The test files of each app, their modules, and the order in which `mix test` would run them.

  alias Mutare.Worker.{Compiler, Project, Recorder}

  @typedoc """
  A compiled test file, with `path` relative to the project. `cases` are its ExUnit modules.
  `borrowed` modules come from a file that it requires. `calls` and `used` are the recording of
  its compile, and `reads_state?` tells whether its module bodies read what a boot sets up.
  A `volatile?` file may compile to something else in another run.
  """
  @type unit :: %{
          path: Path.t(),
          beams: Compiler.beams(),
          cases: [module()],
          borrowed: [module()],
          calls: [Recorder.call()],
          used: [mfa()],
          reads_state?: boolean(),
          volatile?: boolean()
        }
  @typedoc "Modules that make way for another compile of a whole file or of an excerpt."
  @type substitutes :: {:whole | :excerpt, [module()], Compiler.beams()}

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
    root = if Mix.Project.umbrella?() or suites == [], do: File.cwd!(), else: hd(suites).dir

    suites =
      for suite <- suites do
        Map.merge(suite, %{files: Enum.map(suite.files, &Path.relative_to(&1, root)), extra: []})
      end

    put(%{root: root, suites: suites, units: %{}, owners: %{}, replaced: %{}, latest: nil})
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

  @spec all() :: [map()]
  def all, do: get().suites

  @spec of_file(Path.t()) :: map()
  def of_file(path), do: Enum.find(all(), &(path in &1.files))

  @spec unloaded() :: [Path.t()]
  def unloaded, do: files() -- Map.keys(get().units)

  @spec absolute(Path.t()) :: Path.t()
  def absolute(path), do: Path.expand(path, get().root)

  @doc "Takes in units that another worker compiled."
  @spec adopt([unit()]) :: :ok
  def adopt(units) do
    Compiler.load(units |> Enum.flat_map(& &1.beams) |> Enum.uniq_by(&elem(&1, 0)))

    Enum.each(all(), fn suite ->
      register(suite, Enum.filter(units, &(&1.path in suite.files)), [])
    end)
  end

  @doc "Adds loaded units to a suite, and `extra` cases that belong to no file."
  @spec register(map(), [unit()], [module()]) :: :ok
  def register(%{app: app} = suite, units, extra) do
    state = get()

    put(%{
      state
      | suites:
          Enum.map(
            state.suites,
            &if(&1.app == app, do: %{&1 | extra: &1.extra ++ extra}, else: &1)
          ),
        units: Enum.into(units, state.units, &{&1.path, &1}),
        owners: Enum.into(extra ++ Enum.flat_map(units, & &1.cases), state.owners, &{&1, suite})
    })
  end

  @doc "Loads other versions of some modules, until `reinstate/1`."
  @spec substitute(substitutes()) :: :ok
  def substitute({_kind, modules, beams} = substitutes) do
    reinstate(&(&2 == :whole and &1 not in modules))
    swap(modules, beams)
    mark_replaced(substitutes)
  end

  defp swap(modules, beams) do
    Compiler.unload(modules -- Keyword.keys(beams))
    Compiler.load(beams)
  end

  @doc "Takes note of substitutes that a compile of `path` has just loaded."
  @spec note_substitutes(substitutes(), Path.t()) :: :ok
  def note_substitutes({_kind, modules, _beams} = substitutes, path) do
    suite = of_file(path)
    put(%{get() | latest: substitutes, owners: Enum.into(modules, get().owners, &{&1, suite})})
    mark_replaced(substitutes)
  end

  defp mark_replaced({kind, modules, _beams}),
    do: put(%{get() | replaced: Enum.into(modules, get().replaced, &{&1, kind})})

  @spec latest_substitutes() :: substitutes() | nil
  def latest_substitutes, do: get().latest

  @doc "Loads the original modules again. That takes a while, so it waits until they are needed."
  @spec reinstate((module(), :whole | :excerpt -> boolean())) :: :ok
  def reinstate(needed? \\ fn _, _ -> true end) do
    case for({module, kind} <- get().replaced, needed?.(module, kind), do: module) do
      [] ->
        :ok

      modules ->
        beams =
          for {_, unit} <- get().units,
              {module, _} = beam <- unit.beams,
              module in modules,
              do: beam

        swap(modules, Enum.uniq_by(beams, &elem(&1, 0)))

        put(%{get() | replaced: Map.drop(get().replaced, modules)})
    end
  end
end
