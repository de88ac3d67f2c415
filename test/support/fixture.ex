defmodule Mutare.Fixture do
  @moduledoc false
  # Small projects written by a test, whose lines say what their mutants' verdicts must be.

  import ExUnit.Assertions

  alias Mutare.Shop

  @doc "Writes a project. `files` are by path, and `:project` and `:application` add to mix.exs."
  def write!(root, files) do
    {settings, files} = Enum.split_with(files, &is_atom(elem(&1, 0)))
    defaults = [{"mix.exs", mix_exs(settings)}, {"test/test_helper.exs", "ExUnit.start()"}]
    for {path, text} <- defaults ++ files, do: Shop.write!(root, path, text)
    root
  end

  def mix_exs(settings) do
    app = settings[:app] || :subject

    """
    defmodule #{Macro.camelize("#{app}")}.MixProject do
      use Mix.Project
      def project, do: [app: #{inspect(app)}, version: "1.0.0"] ++ [#{settings[:project]}]
      def application, do: [#{settings[:application]}] ++ [extra_applications: [:logger]]
    end
    """
  end

  @doc "A test module."
  def tests(name, body, options \\ ""),
    do: "defmodule #{name} do\n  use ExUnit.Case#{options}\n#{body}end\n"

  @doc "Runs the families that make one mutant a site, unless `options` name others."
  def run(root, options \\ []) do
    Mutare.run(root, Keyword.merge([mutators: [:arithmetic, :boolean], quiet: true], options))
  end

  @doc """
  Runs, and holds every mutant to the comment on its line: `#=> STATUS`, or `#=> STATUS LANE`.
  `detected` is killed or timed out.
  """
  def assert_verdicts(root, options \\ []) do
    assert {:ok, run} = run(root, options)

    marks =
      for file <- run.files,
          {text, line} <- Enum.with_index(String.split(file.source, "\n"), 1),
          [_, mark] <- [Regex.run(~r/#=> (.*)/, text)],
          into: %{},
          do: {{file.path, line}, String.split(mark)}

    found =
      for %{mutant: mutant} = result <- run.results, uniq: true do
        mark = Map.get(marks, {mutant.path, mutant.line}, [])
        detected? = "detected" in mark and result.status in [:killed, :timeout]
        words = [if(detected?, do: "detected", else: "#{result.status}"), "#{result.lane}"]
        {{mutant.path, mutant.line}, Enum.take(words, max(length(mark), 1))}
      end

    assert Enum.sort(found) == Enum.sort(marks), explain(run)
    run
  end

  defp explain(run) do
    lines =
      for %{mutant: mutant} = result <- run.results do
        "#{mutant.path}:#{mutant.line} #{result.status} #{result.lane} #{result.reason}"
      end

    Enum.join(lines ++ run.notices ++ Enum.map(run.slowdowns, &inspect/1), "\n")
  end

  def notice(run, text), do: Enum.find(run.notices, "", &(&1 =~ text))

  @doc "Every file, link and folder of a project, apart from its build."
  def tree(root) do
    for path <- Path.wildcard(Path.join(root, "**"), match_dot: true),
        not String.starts_with?(Path.relative_to(path, root), "_build") do
      stat = File.lstat!(path)
      {path, stat.type, stat.mode, File.read_link(path), File.read(path)}
    end
  end
end
