defmodule Mutare.Engine.Builder do
  @moduledoc false
  # The VM that compiles the snapshot's files again, and the cache in front of it.

  alias Mutare.Engine.{Cache, Project, Sandbox, VM}
  alias Mutare.{Error, Worker}

  @type t :: %{
          vm: VM.t(),
          project: Project.t(),
          sandbox: Sandbox.t(),
          cache: Cache.t(),
          hashes: map(),
          apps: map()
        }
  @typedoc "`switch` names a metamutant's switch. A `wild?` file holds a live mutant."
  @type file :: %{
          :path => Path.t(),
          :text => binary(),
          :switch => atom() | nil,
          optional(:wild?) => true
        }
  @type built ::
          {:ok, %{beams: Worker.Compiler.beams(), reached: [pos_integer()]}}
          | Worker.Builder.failure()

  @spec new(VM.t(), Project.t(), Sandbox.t(), Cache.t()) :: t()
  def new(vm, project, sandbox, cache) do
    hashes = Enum.group_by(project.beams, & &1.source, & &1.hash)
    apps = for app <- project.apps, path <- app.files, into: %{}, do: {path, app}
    %{vm: vm, project: project, sandbox: sandbox, cache: cache, hashes: hashes, apps: apps}
  end

  @doc "A file of the snapshot, as it is."
  @spec original(t(), Path.t()) :: file()
  def original(builder, path) do
    %{
      path: path,
      text: File.read!(Path.expand(path, Sandbox.tree(builder.sandbox, 0))),
      switch: nil
    }
  end

  @spec resolve(t(), [file()]) :: [{:ok, Worker.Builder.resolution()} | Worker.Builder.failure()]
  def resolve(builder, files), do: cached(builder, :resolve, files)

  @spec build(t(), [file()]) :: [built()]
  def build(builder, files), do: cached(builder, :build, files)

  @doc "Like `build/2`, for trial versions of a file that are not worth keeping."
  @spec attempt(t(), [file()]) :: [built()]
  def attempt(builder, files), do: call(builder, :build, files, [])

  @doc "Makes later compiles use these versions of some modules."
  @spec load(t(), Worker.Compiler.beams()) :: :ok
  def load(builder, beams), do: call(builder, :load, [], [beams])

  @doc "See `Mutare.Worker.Builder.record/3`. `key` identifies `beams`."
  @spec record(t(), [file()], Worker.Compiler.beams(), [:mutare_rt.switch()], term()) ::
          {[{Worker.Recorder.recording(), Worker.Compiler.beams()}], [:mutare_rt.key()]}
  def record(_builder, [], _beams, _probes, _key), do: {[], []}

  def record(builder, files, beams, probes, key) do
    identify = &{:record, {&1, key, builder.hashes, builder.sandbox.dir, builder.sandbox.tree}}
    compute = fn _ -> [{:ok, call(builder, :record, files, [beams, probes])}] end
    [{:ok, recorded}] = Cache.fetch(builder.cache, [files], identify, compute)
    recorded
  end

  # A file's normal modules change with any macro or setting that its compile depends on.
  defp cached(builder, function, files) do
    identify = fn file ->
      hashes = Map.get(builder.hashes, file.path, builder.hashes)

      {{function, file.path, file.switch},
       {file.text, hashes, builder.sandbox.dir, builder.sandbox.tree}}
    end

    Cache.fetch(builder.cache, files, identify, &call(builder, function, &1, []))
  end

  defp call(%{vm: vm, sandbox: sandbox} = builder, function, files, args) do
    tree = Sandbox.tree(sandbox, 0)

    jobs =
      for file <- files,
          do: Map.merge(file, %{path: Path.expand(file.path, tree), app: builder.apps[file.path]})

    setup = %{
      dir: tree,
      env: Sandbox.env(sandbox, 0),
      modules: Project.modules(builder.project)
    }

    with {:ok, :ok} <- VM.call(vm, {Worker.Builder, :start, [setup]}),
         {:ok, answer} <- VM.call(vm, {Worker.Builder, function, [jobs | args]}) do
      answer
    else
      {:died, message} ->
        raise Error,
          reason: :compiler_died,
          title: "The VM that compiles the project's copy ended.",
          detail: Sandbox.unbox(sandbox, message),
          next: "If one file is the cause, leave it out with `--exclude`."
    end
  end
end
