defmodule Mutare.Worker.Project do
  @moduledoc false
  # Drives Mix for the project in the current folder.

  @type app :: %{
          name: String.t(),
          dir: Path.t(),
          source_dirs: [Path.t()],
          files: [Path.t()],
          ebin: Path.t()
        }

  @unchecked ~w(--no-deps-check --no-archives-check --no-elixir-version-check)

  @doc "Arguments that keep a Mix task from checking what the first build has checked."
  @spec unchecked() :: [String.t()]
  def unchecked, do: @unchecked

  @doc "Does what `mix` does before it runs a task."
  @spec load() :: :ok
  def load do
    Mix.start()
    quickly(fn -> Mix.CLI.main(["loadconfig"]) end)
    # Helpers under `test/support` may use ExUnit as they compile.
    Application.ensure_loaded(:ex_unit)
    :ok
  end

  @doc "Puts the build on the code path as it is, and keeps later tasks from compiling."
  @spec use_build() :: :ok
  def use_build do
    quickly(fn ->
      Mix.Task.run("compile", ["--no-compile", "--no-validate-compile-env" | @unchecked])
    end)

    done = fn -> skip_tasks(["compile"], Mix.Project.get()) end
    done.()
    each_app(done)
    :ok
  end

  # Every boot compiles the mix.exs of the project and of each dependency.
  defp quickly(fun),
    do:
      Mutare.Worker.Compiler.with_options(
        [docs: false, debug_info: false, infer_signatures: false],
        fun
      )

  @doc "Marks tasks and aliases of a project as done. Mix runs none twice."
  @spec skip_tasks([String.t() | nil], module()) :: :ok
  def skip_tasks(names, project) do
    for name <- names, kind <- [:task, :alias], do: Mix.TasksServer.put({kind, name, project})
    :ok
  end

  @doc "The tasks in the current project's `test` alias, with `nil` for a function."
  @spec test_steps() :: [String.t() | nil]
  def test_steps do
    for step <- List.wrap(Mix.Project.config()[:aliases][:test]),
        do: if(is_binary(step), do: List.first(String.split(step)))
  end

  @doc "Calls `fun` in each app of an umbrella, or once in any other project."
  @spec each_app((-> result)) :: [result] when result: var
  def each_app(fun) do
    case Mix.Project.apps_paths() do
      nil -> [fun.()]
      apps -> for {app, dir} <- Enum.sort(apps), do: in_app(app, Path.expand(dir), fun)
    end
  end

  @spec in_app(atom(), Path.t(), (-> result)) :: result when result: var
  def in_app(app, dir, fun) do
    if Mix.Project.umbrella?(),
      do: Mix.Project.in_project(app, dir, fn _ -> fun.() end),
      else: fun.()
  end

  @doc "Builds the project as `mix test` would, and describes it. An umbrella's app names its root."
  @spec build() :: {:ok, map()} | {:umbrella, Path.t(), String.t()}
  def build do
    load()
    config = Mix.Project.config()
    parent = Path.expand("../..")

    if config[:build_path] && Path.expand(config[:build_path]) == Path.join(parent, "_build") &&
         File.regular?(Path.join(parent, "mix.exs")) do
      {:umbrella, parent, to_string(config[:app])}
    else
      Mix.Task.run("compile", [])
      {:ok, describe(config)}
    end
  end

  defp describe(config) do
    root = File.cwd!()
    apps = each_app(fn -> describe_app(root) end)
    borrowed = Enum.concat(each_app(&borrowed/0)) ++ borrowed()

    %{
      root: root,
      apps: apps,
      build: Mix.Project.build_path(),
      deps: Mix.Project.deps_path(),
      outside:
        for(
          path <- borrowed,
          ".." <> _ = outside <- [Path.relative_to(path, root, force: true)],
          uniq: true,
          do: outside
        ),
      config_dir: Path.dirname(Path.expand(config[:config_path]))
    }
  end

  # What the current project may find from its own folder, and so must find from a copy too.
  defp borrowed do
    config = Mix.Project.config()

    deps =
      for dep <- config[:deps],
          options = elem(dep, tuple_size(dep) - 1),
          is_list(options),
          do: options[:path]

    own = [
      config[:deps_path],
      config[:lockfile],
      Path.dirname(config[:config_path]) | config[:elixirc_paths]
    ]

    for path <- own ++ deps, path, do: Path.expand(path)
  end

  defp describe_app(root) do
    config = Mix.Project.config()
    relative = &Path.relative_to(Path.expand(&1), root, force: true)
    tests = Enum.map(config[:test_paths] || ["test"], &Path.expand/1)
    for_tests? = fn dir -> Enum.any?(tests, &String.starts_with?(dir <> "/", &1 <> "/")) end
    dirs = Enum.map(config[:elixirc_paths], &Path.expand/1)
    # Tests may sit beside the code, and then their folder is still source.
    own = Enum.reject(dirs, &(for_tests?.(&1) and &1 != Path.expand("lib")))

    %{
      name: to_string(config[:app]),
      dir: relative.("."),
      source_dirs: Enum.map(own -- (dirs -- dev_dirs(dirs)), relative),
      files: config[:elixirc_paths] |> Mix.Utils.extract_files([:ex]) |> Enum.map(relative),
      ebin: Path.relative_to(Mix.Project.compile_path(), Mix.Project.build_path())
    }
  end

  # A folder that only the test environment compiles is test support, wherever it lies.
  defp dev_dirs(test_dirs) do
    Mix.env(:dev)
    Enum.map(Mix.Project.get!().project()[:elixirc_paths] || ["lib"], &Path.expand/1)
  rescue
    _ -> test_dirs
  after
    Mix.env(:test)
  end
end
