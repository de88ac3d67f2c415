defmodule Mutare.Engine.Sandbox do
  @moduledoc false
  # The run's folders under `_build/mutare`. Box 0 is a snapshot of the project and its build. Each
  # worker's box is a copy of it, overlaid with one layer of recompiled modules.

  alias Mutare.Engine.{Cache, Project}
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
      fun.(snapshot(sandbox, project, outputs))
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

  defp snapshot(sandbox, project, outputs) do
    {tree, build} = {tree(sandbox, 0), build(sandbox, 0)}
    home = {project.root, tree}
    own = Enum.map(project.apps, & &1.name)

    deps =
      for name <- Enum.sort(File.ls!(Path.join(project.build, "lib"))) -- own,
          do: Path.join([project.build, "lib", name])

    skip = [Path.join(project.root, "_build"), project.build | outputs]

    mirror!(%{mirror([project.root], tree, home) | skip: skip, link: [project.deps]})
    mirror!(%{mirror([project.build], build, home) | link: deps})
    File.mkdir_p!(Path.join(box(sandbox, 0), "tmp"))
    Enum.each(project.outside, &link_outside(&1, home))
    Enum.each(own, &move_manifests(Path.join([build, "lib", &1, ".mix"]), home))

    stamps =
      for dep <- deps,
          {:ok, stat} <- [
            File.stat(Path.join(dep, "ebin"), time: :posix),
            File.stat(Path.join(dep, ".mix/compile.elixir"), time: :posix)
          ],
          do: {dep, stat.size, stat.mtime}

    %{
      sandbox
      | digests: ok!(Native.sandbox_digests(tree, Path.join(tree, "_build"))),
        deps: stamps
    }
  end

  defp link_outside(path, {root, tree}) do
    link = Path.expand(path, tree)
    # The project may lie inside its dependency, as an example does.
    if String.starts_with?(tree, link <> "/") do
      for name <- File.ls!(Path.expand(path, root)),
          do: File.ln_s(Path.expand(Path.join(path, name), root), Path.join(link, name))
    else
      File.mkdir_p!(Path.dirname(link))
      File.ln_s(Path.expand(path, root), link)
    end
  end

  # Mix compiles everything again once its manifest names another folder.
  defp move_manifests(dir, home) do
    for {:ok, names} <- [File.ls(dir)],
        name <- names,
        path = Path.join(dir, name),
        {:ok, <<131, _::binary>> = bytes} <- [File.read(path)] do
      %{mtime: mtime} = File.stat!(path, time: :posix)

      File.write!(
        path,
        bytes |> :erlang.binary_to_term() |> move(home) |> :erlang.term_to_binary()
      )

      File.touch!(path, mtime)
    end
  end

  defp move(text, {root, tree}) when is_binary(text) do
    if String.starts_with?(text <> "/", root <> "/"),
      do: String.replace_prefix(text, root, tree),
      else: text
  end

  defp move([head | tail], home), do: [move(head, home) | move(tail, home)]

  defp move(tuple, home) when is_tuple(tuple),
    do: tuple |> Tuple.to_list() |> move(home) |> List.to_tuple()

  defp move(map, home) when is_map(map),
    do: map |> :maps.to_list() |> move(home) |> :maps.from_list()

  defp move(term, _home), do: term

  @spec box(t(), non_neg_integer()) :: Path.t()
  def box(sandbox, index), do: Path.join(sandbox.dir, "box-" <> number(index))

  @doc "The project's folder in a box."
  @spec tree(t(), non_neg_integer()) :: Path.t()
  def tree(sandbox, index), do: Path.join(box(sandbox, index), sandbox.tree)

  defp build(sandbox, index), do: Path.join(box(sandbox, index), sandbox.build)
  defp number(index), do: String.pad_leading("#{index}", 3, "0")

  @doc "The environment of a VM in a box."
  @spec env(t(), non_neg_integer()) :: %{String.t() => String.t()}
  def env(sandbox, index) do
    env = %{"TMPDIR" => Path.join(box(sandbox, index), "tmp"), "PWD" => tree(sandbox, index)}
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
    mirror!(%{mirror(layers, box(sandbox, index), home) | relocation: relocation(sandbox, index)})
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

  defp mirror!(mirror) do
    ok!(Native.sandbox_mirror(mirror))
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
