defmodule Mutare.Command do
  @moduledoc false
  # What the Mix tasks and the API share: starting a run, and ending with the right status.

  alias Mutare.{Engine, Native, Options, Progress, Report, Run}

  @doc "Calls `fun`, and turns Mutare's errors into a message and exit status 1."
  @spec run((-> term())) :: :ok
  def run(fun) do
    # Reports are UTF-8 even in the C locale, which many containers have.
    for device <- [:standard_io, :standard_error], do: :io.setopts(device, encoding: :unicode)
    fun.()
    :ok
  rescue
    error in [Mutare.Error, Mutare.InvariantError] -> Mix.raise(Exception.message(error))
  end

  @doc "Runs the engine, with progress and events."
  @spec test(Options.t()) :: Run.t()
  def test(options) do
    check_reports!(options)
    # The engine lists its modules, and Mix does not load a dependency to run one of its tasks.
    :ok = Application.ensure_loaded(:mutare)
    Progress.track(options, &Engine.run(options.root, options, &1))
  end

  @doc "While `fun` runs, Ctrl-C and SIGTERM end the VM with status 130 and 143."
  @spec exit_on_signals((-> result)) :: result when result: var
  def exit_on_signals(fun) do
    # An IEx session that runs the task keeps its own Ctrl-C.
    Native.exit_on_signals(Process.whereis(IEx.Config) == nil)
    fun.()
  after
    Native.exit_on_signals(false)
  end

  @doc "Refuses a report path that cannot be written, before a long run is spent on it."
  @spec check_reports!(Options.t()) :: :ok
  def check_reports!(options) do
    for {format, path} when path != nil <- options.reporters, why = obstacle(path) do
      raise Mutare.Error,
        reason: :cannot_write,
        title: "Cannot write the #{format} report to #{path}: #{why}."
    end

    :ok
  end

  defp obstacle(path),
    do: if(File.dir?(path), do: "it is a folder", else: folder_obstacle(Path.dirname(path)))

  defp folder_obstacle(folder) do
    case File.stat(folder) do
      {:ok, %{type: :directory, access: :read_write}} -> nil
      {:ok, _} -> "#{folder} is not a folder that can be written"
      {:error, :enoent} when folder != "." -> folder_obstacle(Path.dirname(folder))
      {:error, reason} -> :file.format_error(reason)
    end
  end

  @doc "Delivers the reports, then exits unless the audit and the gates hold."
  @spec conclude(Run.t(), Options.t()) :: :ok
  def conclude(run, options) do
    Report.deliver(run, options)

    with %{differences: [_ | _] = differences} <- run.audit do
      Mix.raise(Enum.join(["The audit contradicts these verdicts:" | differences], "\n  "))
    end

    gate(Report.gates(run, options))
  end

  @doc "Exits with status 2 if there is any failure."
  @spec gate([String.t()]) :: :ok
  def gate([]), do: :ok

  def gate(failures) do
    for failure <- failures, do: Mix.shell().error(failure)
    exit({:shutdown, 2})
  end
end
