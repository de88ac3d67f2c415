defmodule Mix.Tasks.Mutare.Merge do
  @shortdoc "Joins the JSON reports of a sharded run"

  @keys ~w(min_score max_no_coverage fail_on_poisoned fail_on_harness_error strict_ignores
           reporters verbose)a

  @moduledoc """
  Joins the JSON reports of `mix mutare --shard K/N`, and applies gates and reports to the whole.

      mix mutare.merge REPORT... [OPTIONS]

      mix mutare.merge shard-*.json --min-score 80 --report html:mutare.html

  It needs every shard once, all from the same sources, tests, seed, scope and version of Mutare.
  Options also come from the `.mutare.exs` in the current folder, and the exit statuses are those
  of `mix mutare`.

  #{Mutare.Options.Table.help(@keys)}
  """

  use Mix.Task

  alias Mutare.{Command, Native, Options, Report}

  @impl true
  def run(argv) do
    Command.run(fn ->
      {given, paths} = Options.Argv.parse!(argv, @keys)
      options = Options.load!(".", given)
      Command.check_reports!(options)
      {run, origin} = merge!(paths)

      # The shards may have run on other machines, with the project in another folder.
      run = if File.dir?(run.root), do: run, else: %{run | root: options.root}
      Command.conclude(run, Map.merge(options, %{origin: origin, shard: nil}))
    end)
  end

  defp merge!([]) do
    Options.invalid!("There are no reports to merge.", "Name them: mix mutare.merge shard-*.json")
  end

  defp merge!(paths) do
    case Native.report_merge(paths) do
      {:ok, merged} ->
        merged

      {:error, why} ->
        raise Mutare.Error,
          reason: :cannot_merge,
          title: Report.printable("Cannot merge: #{why}."),
          next: "Give one report for each K of: mix mutare --shard K/N --report json:shard-K.json"
    end
  end
end
