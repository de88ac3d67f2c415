defmodule Mutare.Engine.Sandbox do
  @moduledoc false
  # The run's folders under `_build/mutare`. Box 0 is a snapshot of the project and its build. Each
  # worker's box is a copy of it, overlaid with one layer of recompiled modules.

  alias Mutare.Engine.{Cache, Project, Snapshot}
  alias Mutare.{Error, Native}

  @typedoc "`tree` and `build` are relative to a box. `digests` hash the snapshot's files."
  @type t :: %{
          home: Path.t(),
          dir: Path.t(),
          tree: Path.t(),
          build: Path.t(),
          custom_build?: boolean(),
          digests: [{Path.t(), non_neg_integer()}],
          deps: term()
        }
  @type layer :: :metamutant | :plain

  @doc "Runs `fun` with a snapshot of the project, which leaves out the files at `outputs`."
  @spec open(Project.t(), [Path.t()], (t() -> result)) :: result when result: var
  def open(project, outputs, fun) do
    inside = Path.relative_to(project.build, project.root)

    custom? =
      not String.starts_with?(inside, "_build/") or System.get_env("MIX_BUILD_PATH") != nil or
        System.get_env("MIX_BUILD_ROOT") != nil

    home = Path.join(project.root, "_build/mutare")
    File.mkdir_p!(home)
    lock = ok!(Native.sandbox_lock(Path.join(home, "lock"))) || raise busy(project)
    tree = tree(project)

    sandbox = %{
      home: home,
      # Named for its place, so that a run inside a run moves only its own paths.
      dir: Path.join(home, "run-" <> Base.encode16(binary_part(Cache.hash(home), 0, 2))),
      tree: tree,
      build: Path.join(tree, if(custom?, do: "_build/test", else: inside)),
      custom_build?: custom?,
      digests: [],
      deps: nil
    }

    try do
      clear(sandbox)
      sandbox = %{sandbox | deps: Snapshot.take(sandbox, project, outputs)}
      copy = tree(sandbox, 0)
      sandbox = %{sandbox | digests: ok!(Native.sandbox_digests(copy, Path.join(copy, "_build")))}
      Snapshot.clone_repository(sandbox, project)
      fun.(sandbox)
    after
      clear(sandbox)
      Native.sandbox_unlock(lock)
    end
  end

  defp busy(project) do
    %Error{
      reason: :busy,
      title: "Another Mutare run is using #{project.root}.",
      next: "Wait for it to end, or stop it."
    }
  end

  # Deep enough that each `../dependency` has its place inside the box.
  defp tree(project) do
    ups = for path <- project.outside, do: Enum.count(Path.split(path), &(&1 == ".."))
    ancestors = project.root |> Path.split() |> tl() |> Enum.take(-1 - Enum.max([0 | ups]))
    Path.join(["work" | ancestors])
  end

  # Mirroring nothing also removes what a mutant made read-only.
  defp clear(sandbox) do
    for "run-" <> _ = name <- File.ls!(sandbox.home) do
      Native.sandbox_mirror(mirror([], Path.join(sandbox.home, name), {"/", "/"}))
    end

    :ok
  end

  @spec box(t(), non_neg_integer()) :: Path.t()
  def box(sandbox, index), do: Path.join(sandbox.dir, "box-" <> number(index))

  @doc "The project's folder in a box."
  @spec tree(t(), non_neg_integer()) :: Path.t()
  def tree(sandbox, index), do: Path.join(box(sandbox, index), sandbox.tree)

  @spec build(t(), non_neg_integer()) :: Path.t()
  def build(sandbox, index), do: Path.join(box(sandbox, index), sandbox.build)

  defp number(index), do: String.pad_leading("#{index}", 3, "0")

  @doc "The environment of a VM in a box."
  @spec env(t(), non_neg_integer()) :: %{String.t() => String.t()}
  def env(sandbox, index) do
    env = %{
      "TMPDIR" => Path.join(box(sandbox, index), "tmp"),
      "PWD" => tree(sandbox, index),
      "GIT_CEILING_DIRECTORIES" => sandbox.dir
    }

    if sandbox.custom_build?, do: Map.put(env, "MIX_BUILD_PATH", build(sandbox, index)), else: env
  end

  @doc "Adds modules of `app` to a layer."
  @spec put_beams(t(), layer(), map(), [{module(), binary()}]) :: :ok
  def put_beams(sandbox, layer, app, beams) do
    ebin = Path.join([sandbox.dir, "#{layer}", sandbox.build, app.ebin])
    File.mkdir_p!(ebin)

    Enum.each(beams, fn {module, beam} ->
      File.write!(Path.join(ebin, "#{module}.beam"), beam, [:raw])
    end)
  end

  @doc "Makes box `index` new again."
  @spec reset(t(), pos_integer(), layer()) :: :ok
  def reset(sandbox, index, layer) do
    layers = Enum.filter([box(sandbox, 0), Path.join(sandbox.dir, "#{layer}")], &File.dir?/1)
    home = {box(sandbox, 0), box(sandbox, index)}
    mirror!(layers, box(sandbox, index), home, relocation: relocation(sandbox, index))
  end

  @doc "A module compiled in any box, as if it had been compiled in box `index`."
  @spec relocate(t(), pos_integer(), binary()) :: binary()
  def relocate(sandbox, index, beam),
    do: Native.sandbox_relocate(beam, relocation(sandbox, index))

  @doc "Puts the project's own paths back into a message from a box."
  @spec unbox(t(), String.t()) :: String.t()
  def unbox(sandbox, text) do
    String.replace(
      text,
      ~r/#{Regex.escape(sandbox.dir)}\/box-\d+\/#{Regex.escape(sandbox.tree)}\//,
      ""
    )
  end

  defp relocation(sandbox, index),
    do: %{marker: Path.basename(sandbox.dir) <> "/box-", number: number(index)}

  defp mirror(layers, to, home),
    do: %{layers: layers, to: to, skip: [], link: [], home: home, relocation: nil}

  @doc "Makes `to` equal to `layers`. `options` are the other fields of the NIF's `Mirror`."
  @spec mirror!([Path.t()], Path.t(), {Path.t(), Path.t()}, keyword()) :: :ok
  def mirror!(layers, to, home, options) do
    ok!(Native.sandbox_mirror(Enum.into(options, mirror(layers, to, home))))
    :ok
  end

  defp ok!({:ok, value}), do: value

  defp ok!({:error, message}) do
    raise Error,
      reason: :sandbox,
      title: "Mutare could not make its copy of the project.",
      detail: message,
      next: "Check that `_build` is writable and that the disk has room."
  end
end
