defmodule Mutare do
  @moduledoc """
  Mutation testing for Elixir. `mix mutare` is the usual way in; this module is for IEx and
  scripts.

      {:ok, run} = Mutare.run(".", paths: ["lib/cart.ex"])
      [survivor | _] = Mutare.survivors(run, family: :relational)
      Mutare.print(run, survivor)
      # Write the missing test, then:
      {:ok, %{status: :killed}} = Mutare.rerun(run, survivor)

  Options are the keys of `.mutare.exs`, and override that file; `mix help mutare` lists them. The
  project is built and tested in other VMs, so a session keeps its modules, environment and working
  directory.
  """

  alias Mutare.{Command, Mutation, Options, Report, Result, Run}

  @type error :: Mutare.Error.t() | Mutare.InvariantError.t()

  @doc """
  Tests the mutants of the Mix project in `root`.

  Progress goes to standard error unless `quiet: true`. Reports and events are written only if
  `options` itself has `:reporters` or `:events`, so that a narrow run does not overwrite the files
  that `.mutare.exs` names. Gates are left to the caller.
  """
  @spec run(Path.t() | keyword(), keyword()) :: {:ok, Run.t()} | {:error, error()}
  def run(root \\ ".", options \\ [])
  def run(options, []) when is_list(options), do: run(".", options)

  def run(root, given) do
    options = Options.load!(root, given)
    options = if given[:events], do: options, else: %{options | events: nil}
    options = if given[:reporters], do: options, else: %{options | reporters: []}
    run = Command.test(options)
    Report.deliver(run, options)
    {:ok, run}
  rescue
    error in [Mutare.Error, Mutare.InvariantError] -> {:error, error}
  end

  @doc "Lists the mutants in scope, ignored ones included, without running any."
  @spec mutants(Path.t() | keyword(), keyword()) :: {:ok, [Mutation.t()]} | {:error, error()}
  def mutants(root \\ ".", options \\ [])
  def mutants(options, []) when is_list(options), do: mutants(".", options)

  def mutants(root, options) do
    with {:ok, run} <- run(root, Keyword.merge(options, dry_run: true, quiet: true)),
         do: {:ok, Enum.map(run.results, & &1.mutant)}
  end

  @doc """
  The metamutant of some source, and its mutants. Raises `Mutare.Error` if it cannot be read.

  There is no project to resolve calls against, so this assumes Kernel's defaults and reads no
  `.mutare.exs`. `:mutators`, `:call_routes` and `:skip_call` apply. The metamutant's shape is
  internal, and may change in any version.
  """
  @spec transform_string(String.t(), keyword()) :: {String.t(), [Mutation.t()]}
  def transform_string(source, options \\ []),
    do: Mutare.Render.string(source, Options.new!(File.cwd!(), [], options))

  @doc """
  The results of the mutants that survived and that match every filter.

    * `path: "lib/cart"` - in this file or folder
    * `line: 12` or `line: 10..20`
    * `family: :relational`
    * `function: :total`
  """
  @spec survivors(Run.t(), keyword()) :: [Result.t()]
  def survivors(%Run{results: results}, filters \\ []) do
    filters = Keyword.validate!(filters, [:path, :line, :family, :function])

    for %Result{status: :survived, mutant: mutant} = result <- results,
        Enum.all?(filters, &matches?(mutant, &1)),
        do: result
  end

  defp matches?(mutant, {:path, path}),
    do: List.starts_with?(Path.split(mutant.path), Path.split(path) -- ["."])

  defp matches?(mutant, {:line, line}) when is_integer(line), do: mutant.line == line
  defp matches?(mutant, {:line, lines}), do: mutant.line in lines
  defp matches?(mutant, {:family, family}), do: mutant.family == to_string(family)
  defp matches?(mutant, {:function, name}), do: mutant.function[:name] == to_string(name)

  @doc "Prints one of a run's results as the terminal report shows it."
  @spec print(Run.t(), Result.t()) :: :ok
  def print(%Run{} = run, %Result{} = result), do: IO.write(Report.mutant(run, result))

  @doc """
  Decides one of a run's mutants again, against the tests as they are now.

  It uses the run's seed and `.mutare.exs`. Pass again any other option that the verdict needs,
  such as `:test_args`. If the mutant's own file has changed, this is an error.
  """
  @spec rerun(Run.t(), Result.t(), keyword()) :: {:ok, Result.t()} | {:error, error()}
  def rerun(%Run{} = run, %Result{mutant: mutant}, options \\ []) do
    only_there = [
      line: [{mutant.path, mutant.line, mutant.column}],
      paths: [],
      exclude: [],
      since: nil,
      shard: nil,
      max_mutants: nil,
      max_survivors: nil
    ]

    options = [seed: run.seed] |> Keyword.merge(options) |> Keyword.merge(only_there)
    %{source: source} = Enum.find(run.files, &(&1.path == mutant.path))

    with true <- File.read(Path.join(run.root, mutant.path)) == {:ok, source},
         {:ok, again} <- run(run.root, options),
         %Result{} = result <- Enum.find(again.results, &(&1.mutant.id == mutant.id)) do
      {:ok, result}
    else
      {:error, error} -> {:error, error}
      false -> gone("#{mutant.path} has changed since the run.", "Call Mutare.run/2 again.")
      nil -> gone("These options do not make that mutant.", "Pass the first run's :mutators.")
    end
  end

  defp gone(title, next),
    do: {:error, %Mutare.Error{reason: :mutant_gone, title: title, next: next}}
end
