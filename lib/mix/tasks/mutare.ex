defmodule Mix.Tasks.Mutare do
  @shortdoc "Finds the changes to your code that no test notices"

  @moduledoc """
  Runs mutation testing: makes small edits to a project's code, runs the tests against each, and
  reports the edits that no test noticed.

      mix mutare [PROJECT] [OPTIONS] [-- MIX_TEST_ARGS]

      mix mutare
      mix mutare --only lib/cart.ex
      mix mutare --since main --min-score 80
      mix mutare --report html:mutare.html -- --exclude slow

  `PROJECT` is the folder of another Mix project, which need not depend on Mutare. Scope paths
  start at the project, and report paths at the current folder.

  Each option is also, with underscores, a key of the keyword list in the project's `.mutare.exs`.
  Flags win, and `--no-FLAG` turns off a switch that the file turns on.

  #{Mutare.Options.Table.help()}
  ## Exit status

    * 0 - the run finished and its gates hold
    * 1 - it could not run, or `--audit` found a difference
    * 2 - a gate failed
    * 130, 143 - it was stopped by Ctrl-C or SIGTERM
  """

  # There are no `@requirements`: the project is built in other VMs, and never in this one.
  use Mix.Task

  alias Mutare.{Command, Engine, Options, Report, Scan}

  @version Mix.Project.config()[:version]

  @impl true
  def run(argv) do
    Command.run(fn ->
      {given, arguments} = Options.Argv.parse!(argv)

      # The version is asked for when things are broken, so it must not need a valid configuration.
      if given[:version],
        do: dispatch(%{version: true}),
        else: arguments |> root!() |> Options.load!(given) |> dispatch()
    end)
  end

  defp root!([]), do: "."

  defp root!([path]) do
    File.regular?(Path.join(path, "mix.exs")) ||
      raise Mutare.Error,
        reason: :not_a_project,
        title: "#{path} is not a Mix project: there is no #{Path.join(path, "mix.exs")}.",
        next: "To mutate part of this project, use --only PATH. To choose tests, use -- PATH."

    path
  end

  defp root!(arguments) do
    Options.invalid!(
      "Expected one project folder at most, and got: #{Enum.join(arguments, " ")}",
      "Repeat --only or --exclude for each path, and quote globs so that the shell leaves them alone."
    )
  end

  defp dispatch(%{version: true}), do: IO.puts("Mutare #{@version}")
  defp dispatch(%{show_config: true} = options), do: IO.write(Options.ConfigFile.show(options))
  defp dispatch(%{list_mutators: true} = options), do: IO.write(Options.Mutators.list(options))

  defp dispatch(%{explain: name} = options) when name != nil,
    do: IO.write(Options.Mutators.explain!(name, options))

  defp dispatch(%{list_ignores: true} = options) do
    scanned = Engine.scan(options.root, options)
    IO.write(Scan.list_ignores(scanned))
    Command.gate(if options.strict_ignores, do: Scan.idle_ignores(scanned), else: [])
  end

  defp dispatch(options) do
    run = Command.exit_on_signals(fn -> Command.test(options) end)

    cond do
      options.dry_run -> preview(run, options, Report.listing(run))
      options.check -> preview(run, options, Report.check(run))
      true -> Command.conclude(run, options)
    end
  end

  # The text stands in for the human report. Gates on verdicts have nothing to judge yet.
  defp preview(run, options, text) do
    if {:human, nil} in options.reporters, do: IO.write(text)
    reporters = List.delete(options.reporters, {:human, nil})
    Command.conclude(run, %{options | reporters: reporters, min_score: nil, max_no_coverage: nil})
  end
end
