defmodule Mutare.Report do
  @moduledoc """
  Scores, gates and reports for a `Mutare.Run`.

      {:ok, run} = Mutare.run(".", [])
      Mutare.Report.score(run).score
      File.write!("mutare.html", Mutare.Report.render(run, :html))

  `options` is a map of the options of `mix mutare`, with underscores. Any may be left out.
  """

  alias Mutare.{Error, Native, Result, Run}
  alias Mutare.Report.{Event, Settings}

  @type options :: %{optional(atom()) => term()}

  @typedoc "The scores are percentages, or `nil` if there is no mutant to base them on."
  @type score :: %{
          :score => float() | nil,
          :covered_score => float() | nil,
          :total => non_neg_integer(),
          Result.status() => non_neg_integer()
        }

  @doc "The formats that `render/3` knows."
  @spec formats() :: [atom()]
  def formats, do: Enum.map(Native.report_formats(), &String.to_atom/1)

  @doc "The score, the score on covered code, and the number of mutants with each status."
  @spec score(Run.t()) :: score()
  def score(run), do: Native.report_score(statuses(run))

  @doc "A line for each gate in `options` that the run fails."
  @spec gates(Run.t(), options()) :: [String.t()]
  def gates(run, options) do
    Native.report_gates(statuses(run), %{
      min_score: options[:min_score] && options.min_score / 1,
      max_no_coverage: options[:max_no_coverage],
      fail_on_poisoned: options[:fail_on_poisoned] == true,
      fail_on_harness_error: options[:fail_on_harness_error] == true,
      strict_ignores: options[:strict_ignores] == true,
      preview: options[:dry_run] == true or options[:check] == true,
      since: Settings.origin(options).since,
      cut_short: run.cut_short,
      idle_ignores: run.idle_ignores
    })
  end

  @doc "The whole report in `format`, without colour."
  @spec render(Run.t(), atom(), options()) :: binary()
  def render(run, format, options \\ %{}) do
    render!(load(run), Settings.new(run, options), format)
  end

  @doc """
  Prints or writes each `{format, path}` in `options.reporters`.

  A file is written whole or not at all, and one that fails does not stop the others. A format
  with no path is printed. If that is a machine format, the human report goes to stderr.
  """
  @spec deliver(Run.t(), options()) :: :ok
  def deliver(run, options) do
    loaded = load(run)
    settings = Settings.new(run, options)
    {printed, files} = Enum.split_with(options.reporters, &match?({_, nil}, &1))

    failures =
      for {format, path} <- files,
          {:error, why} <- [write(loaded, settings, format, path)],
          do: "#{path}: #{why}"

    for {format, nil} <- printed do
      cond do
        format != :human -> IO.write(render!(loaded, settings, format))
        length(printed) > 1 -> IO.write(:stderr, for_terminal(run, loaded, settings, options))
        true -> IO.write(for_terminal(run, loaded, Settings.colored(settings), options))
      end
    end

    if failures != [] do
      raise Error,
        reason: :report,
        title: "A report could not be written.",
        detail: Enum.join(failures, "\n"),
        next: "Give --report FORMAT:PATH a file that you may write."
    end

    :ok
  end

  @doc "One mutant as the terminal report shows it."
  @spec mutant(Run.t(), Result.t()) :: String.t()
  def mutant(run, result), do: view(%{run | results: [result]}, :mutants)

  @doc "What `--dry-run` prints."
  @spec listing(Run.t()) :: String.t()
  def listing(run), do: view(run, :listing)

  @doc "What `--check` prints."
  @spec check(Run.t()) :: String.t()
  def check(run), do: view(run, :check)

  @doc false
  @spec event(Event.t()) :: String.t()
  defdelegate event(emitted), to: Event, as: :line

  @doc false
  @spec printable(binary()) :: String.t()
  def printable(text), do: text |> String.replace_invalid() |> Native.report_printable()

  @doc false
  @spec headline(Run.t()) :: {counts :: String.t(), scores :: String.t()}
  def headline(run), do: Native.report_headline(statuses(run))

  # Long lists are cut only if the reader can find the rest without running everything again.
  defp for_terminal(run, loaded, settings, options) do
    rest = Path.join(run.root, "_build/mutare/report.txt")

    if options[:verbose] != true and
         match?({:ok, _}, write(loaded, %{settings | color: false}, :human, rest)),
       do: render!(loaded, %{settings | rest: Path.relative_to_cwd(rest)}, :human),
       else: render!(loaded, settings, :human)
  end

  defp write(loaded, settings, format, path) do
    Native.report_write(loaded, settings, to_string(format), Path.expand(path))
  end

  defp render!(loaded, settings, format) do
    loaded |> Native.report_render(settings, to_string(format)) |> unwrap!()
  end

  defp view(run, view) do
    settings = run |> Settings.new(%{}) |> Settings.colored()
    run |> load() |> Native.report_view(settings, view) |> unwrap!()
  end

  defp unwrap!({:ok, text}), do: text

  defp unwrap!({:error, why}) do
    raise Error, reason: :report, title: "The report could not be made.", detail: why
  end

  defp statuses(run), do: Enum.map(run.results, & &1.status)

  # Tests and compilers can print any bytes, and a file that was refused can hold any.
  defp load(%Run{} = run) do
    paths = MapSet.new(run.results, & &1.mutant.path)

    Native.report_load(%{
      run
      | files: Enum.filter(run.files, &(&1.path in paths)),
        notices: Enum.map(run.notices, &String.replace_invalid/1),
        results: Enum.map(run.results, &with_valid_reason/1)
    })
  end

  defp with_valid_reason(%Result{reason: nil} = result), do: result
  defp with_valid_reason(result), do: %{result | reason: String.replace_invalid(result.reason)}
end
