defmodule Mutare.Report.Settings do
  @moduledoc false
  # What the reports need to know of the command, the current folder and the terminal.

  @type origin :: %{selection: [String.t()], since: String.t() | nil, rerun_args: [String.t()]}
  @type t :: %{
          project: String.t() | nil,
          origin: origin(),
          shard: {pos_integer(), pos_integer()} | nil,
          color: boolean(),
          rest: String.t() | nil
        }

  # The options that choose mutants or tests. Shards that differ in one are not parts of one run.
  @selecting ~w(paths exclude line since app mutators call_routes max_mutants compile_time test_args)a

  @spec new(Mutare.Run.t(), Mutare.Report.options()) :: t()
  def new(run, options) do
    %{
      project: project(Path.relative_to_cwd(run.root)),
      origin: origin(options),
      shard: options[:shard],
      color: false,
      rest: nil
    }
  end

  @doc "The options behind the run. A merged run has those of its shards, under `:origin`."
  @spec origin(Mutare.Report.options()) :: origin()
  def origin(%{origin: origin}), do: origin

  def origin(options) do
    %{
      selection: selection(options),
      since: options[:since],
      rerun_args: compile_time(options[:compile_time]) ++ test_args(options[:test_args])
    }
  end

  @doc "With colour, if stdout is a terminal and `NO_COLOR` is not set."
  @spec colored(t()) :: t()
  def colored(settings) do
    %{settings | color: IO.ANSI.enabled?() and System.get_env("NO_COLOR", "") == ""}
  end

  defp project("."), do: nil
  defp project("-" <> _ = folder), do: "./" <> folder
  defp project(folder), do: folder

  defp compile_time(true), do: ["--compile-time"]
  defp compile_time(_), do: []

  defp test_args([_ | _] = args), do: ["--" | args]
  defp test_args(_), do: []

  defp selection(options) do
    whole = [limit: :infinity, printable_limit: :infinity, custom_options: [sort_maps: true]]

    for key <- @selecting,
        options[key] not in [nil, false, []],
        do: "#{key}: #{inspect(options[key], whole)}"
  end
end
