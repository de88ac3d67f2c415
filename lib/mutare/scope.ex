defmodule Mutare.Scope do
  @moduledoc false
  # Narrows a run to the files and mutants that its options ask for. The rules are in
  # `native/mutare_core/src/scope`.

  alias Mutare.{Native, Options}
  alias Mutare.Options.Nearest

  @typedoc "Each app has a `name`, a `dir`, `source_dirs` and `files`, relative to `root`."
  @type project :: %{:root => Path.t(), :apps => [map()], optional(atom()) => term()}

  @doc "The paths to scan, relative to the project's root."
  @spec files(project(), Options.t()) :: [String.t()]
  def files(project, options),
    do: project.apps |> Native.scope_files(scope(project, options)) |> unwrap!(project)

  @doc "The scanned files, each with only its mutants in scope."
  @spec select(project(), [map()], Options.t()) :: [map()]
  def select(_project, scanned, %{line: [], since: nil, max_mutants: nil, shard: nil}),
    do: scanned

  def select(project, scanned, options) do
    sources = for %{mutants: [_ | _]} = file <- scanned, do: Map.take(file, [:text, :mutants])
    ids = sources |> Native.scope_select(scope(project, options)) |> unwrap!(project)
    ids = MapSet.new(ids)
    for file <- scanned, do: %{file | mutants: Enum.filter(file.mutants, &(&1.id in ids))}
  end

  defp scope(project, options) do
    relative = &relative(&1, options.root, project.root)

    options
    |> Map.take([:app, :max_mutants, :shard, :seed])
    |> Map.merge(%{
      paths: Enum.map(options.paths, relative),
      exclude: Enum.map(options.exclude, relative),
      line: for({file, line, column} <- options.line, do: {relative.(file), line, column}),
      changes: options.since && Mutare.Scope.Git.changes!(project.root, options.since)
    })
  end

  # A path starts at the folder that the user named, which may be one app of an umbrella. One that
  # exists only from the umbrella's root or the current folder, as reports print them, starts there.
  defp relative(path, named, root) do
    candidates = for base <- [named, root, File.cwd!()], do: Path.expand(path, base)
    candidates = candidates ++ Enum.map(candidates, &Mutare.Worker.Paths.real/1)
    found = Enum.find(candidates, &(String.starts_with?(&1, root <> "/") and File.exists?(&1)))
    Path.relative_to(found || hd(candidates), root)
  end

  defp unwrap!({:ok, value}, _project), do: value

  defp unwrap!({:error, error}, project) do
    {title, next} = explain(error, project.apps)
    raise Mutare.Error, reason: :invalid_scope, title: title, next: next
  end

  defp explain({:bad_glob, glob, why}, _apps), do: {"#{glob} is not a valid glob: #{why}.", nil}

  defp explain({:unknown_app, name}, apps) do
    names = Enum.map(apps, & &1.name)

    {"The project has no app #{name}." <> Nearest.hint(name, names),
     "Its apps are: #{Enum.join(names, ", ")}."}
  end

  defp explain({:unknown_path, path}, apps) do
    files = Enum.flat_map(apps, & &1.files)
    known = Enum.uniq(files ++ Enum.map(files, &Path.dirname/1))

    {"#{path} matches no file that the project compiles." <> Nearest.hint(path, known),
     "Paths start at the project's folder. To choose tests, put their paths after --."}
  end

  defp explain({:out_of_scope, path}, _apps) do
    {"--line names #{path}, which --only, --exclude or --app leaves out.",
     "mix mutare --show-config prints the options in effect."}
  end

  defp explain({:no_mutant_at, place, nearest}, _apps) do
    {"No mutant starts at #{place(place)}.",
     if(nearest == [],
       do: "That file has no mutants with these options.",
       else: "The nearest are at #{Enum.map_join(nearest, ", ", &place/1)}."
     )}
  end

  defp place({path, line, column}), do: Enum.join([path, line | List.wrap(column)], ":")
end
