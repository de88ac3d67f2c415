# The cost of each report format on a very large run.
#
#     mix run bench/reports.exs FOLDER
#
# The mutants are the first 30,000 of the Elixir files under FOLDER. Nothing is run: verdicts are
# dealt out in turn, and each covered mutant gets 2,000 tests.

alias Mutare.{Options, Report, Result, Run, Scan}

[folder] = System.argv()
root = Path.expand(folder)

sources =
  for path <- Path.wildcard(Path.join(root, "**/*.ex")),
      do: %{path: Path.relative_to(path, root), text: File.read!(path), calls: nil}

mutants = sources |> Scan.run(Options.load!(".", [])) |> Enum.flat_map(& &1.mutants)
statuses = Stream.cycle(List.duplicate(:killed, 6) ++ [:survived, :survived, :no_coverage])
positions = Enum.to_list(0..1999)

results =
  for {mutant, status} <- mutants |> Enum.take(30_000) |> Enum.zip(statuses) do
    covered_by = if status == :no_coverage, do: [], else: positions
    %Result{mutant: mutant, status: status, lane: :warm, covered_by: covered_by}
  end

run = %Run{
  root: root,
  seed: 1,
  files: for(source <- sources, do: %{path: source.path, source: source.text}),
  tests: for(n <- positions, do: %{module: "T", name: "test #{n}", file: "t.exs", line: n + 1}),
  results: results
}

IO.puts("#{length(results)} mutants")
path = Path.join(Mix.Project.build_path(), "bench-report")

for format <- Report.formats() do
  {before, _} = :erlang.statistics(:runtime)
  Report.deliver(run, %{reporters: [{format, path}]})
  {now, _} = :erlang.statistics(:runtime)
  IO.puts("#{format}: #{now - before} ms of CPU, #{div(File.stat!(path).size, 1000)} kB")
  File.rm!(path)
end
