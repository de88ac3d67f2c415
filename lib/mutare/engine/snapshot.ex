defmodule Mutare.Engine.Snapshot do
  @moduledoc false
  # Fills box 0 with a copy of the project and its build that works where it lies.

  alias Mutare.Engine.{Project, Sandbox}
  alias Mutare.Worker.Paths

  @doc "Leaves out the files at `outputs`. Gives stamps that change with any dependency's build."
  @spec take(Sandbox.t(), Project.t(), [Path.t()]) :: term()
  def take(sandbox, project, outputs) do
    {box, tree, build} =
      {Sandbox.box(sandbox, 0), Sandbox.tree(sandbox, 0), Sandbox.build(sandbox, 0)}

    home = {project.root, tree}
    own = Enum.map(project.apps, & &1.name)

    deps =
      for name <- Enum.sort(File.ls!(Path.join(project.build, "lib"))) -- own,
          do: Path.join([project.build, "lib", name])

    skip = [project.build | Enum.map(["_build", ".git"], &Path.join(project.root, &1))] ++ outputs

    Sandbox.mirror!([project.root], tree, home, skip: skip, link: [project.deps])
    Sandbox.mirror!([project.build], build, home, link: deps)
    File.mkdir_p!(Path.join(box, "tmp"))
    Enum.each(project.outside, &link_outside(&1, home))
    for app <- project.apps, file <- app.files, do: copy_in(Path.expand(file, tree), box, home)
    Enum.each(own, &move_manifests(Path.join([build, "lib", &1, ".mix"]), home))

    for dep <- deps,
        name <- ["ebin", ".mix/compile.elixir"],
        {:ok, stat} <- [File.stat(Path.join(dep, name), time: :posix)],
        do: {dep, stat.size, stat.mtime}
  end

  # The patch lane writes to source files, so none may lie behind a link out of the box.
  defp copy_in(file, box, home) do
    folders =
      file
      |> Path.dirname()
      |> Path.relative_to(box)
      |> Path.split()
      |> Enum.scan(box, &Path.join(&2, &1))

    for folder <- folders,
        match?({:ok, _}, File.read_link(folder)),
        not Paths.within?(folder, box) do
      original = Paths.real(folder)
      File.rm!(folder)
      Sandbox.mirror!([original], folder, home, skip: [elem(home, 0)])
    end
  end

  @doc """
  Git in a box must not find the user's repository above it. A project that runs git gets a clone
  that shares the repository's objects, and has no way to write back.
  """
  @spec clone_repository(Sandbox.t(), Project.t()) :: :ok
  def clone_repository(sandbox, project) do
    tree = Sandbox.tree(sandbox, 0)
    git = &System.cmd("git", &1, cd: &2, stderr_to_stdout: true)

    code =
      for {path, _} <- sandbox.digests,
          Path.extname(path) in [".ex", ".exs"],
          do: Path.join(tree, path)

    with true <-
           Enum.any?(code, &String.contains?(File.read!(&1), [~s("git"), ~s("git ), "'git "])),
         true <- System.find_executable("git") != nil,
         {top, 0} <- git.(~w(rev-parse --show-toplevel), project.root),
         {_, 0} <-
           git.(
             ~w(clone --quiet --shared --bare --template= --) ++ [String.trim(top), ".git"],
             tree
           ) do
      for args <- [~w(config core.bare false), ~w(remote remove origin), ~w(reset --quiet)],
          do: git.(args, tree)
    end

    :ok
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
end
