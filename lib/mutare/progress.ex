defmodule Mutare.Progress do
  @moduledoc false
  # Shows a run's events on standard error and writes them to the `--events` file. It is a process
  # of its own, so that the clock moves while the engine is busy and the engine never waits for it.

  use GenServer

  alias Mutare.Progress.Status
  alias Mutare.Report

  @tick_ms 100
  @plain_every_ms 5_000

  @doc "Calls `fun` with the function that takes events. All are written before this returns."
  @spec track(Mutare.Options.t(), ((term() -> :ok) -> Mutare.Run.t())) :: Mutare.Run.t()
  def track(options, fun) do
    events = options.events && open!(options.events)
    {:ok, server} = GenServer.start(__MODULE__, {self(), options, events})

    try do
      run = fun.(&GenServer.cast(server, &1))
      GenServer.cast(server, {:finished, run})
      run
    after
      GenServer.stop(server)
      events && File.close(events)
    end
  end

  defp open!(path) do
    with :ok <- File.mkdir_p(Path.dirname(path)), {:ok, file} <- File.open(path, [:write]) do
      file
    else
      {:error, reason} ->
        raise Mutare.Error,
          reason: :cannot_write,
          title: "Cannot write events to #{path}: #{:file.format_error(reason)}."
    end
  end

  @impl true
  def init({caller, options, events}) do
    Process.monitor(caller)
    :timer.send_interval(@tick_ms, :tick)

    {:ok,
     %{
       mode: mode(options),
       verbose: options.verbose,
       # The human report ends with the notices, so they need not be shown twice.
       notices: {:human, nil} not in options.reporters,
       events: events,
       status: Status.new(now()),
       printed_at: now()
     }}
  end

  defp mode(%{quiet: true}), do: :quiet

  defp mode(_options) do
    terminal? = Process.whereis(:user) && :io.getopts(:user)[:stderr] == true
    if terminal? && System.get_env("TERM") != "dumb", do: :live, else: :plain
  end

  @impl true
  def handle_cast(event, state) do
    state.events && IO.binwrite(state.events, Report.event(event))

    {:noreply, show(event, %{state | status: Status.update(state.status, event, now())})}
  end

  @impl true
  def handle_info(:tick, %{mode: :live} = state) do
    # Wrapping is off for this line, as a wrapped line could not be drawn over.
    IO.write(:stderr, ["\r\e[?7l", Status.line(state.status, now()), "\e[K\e[?7h"])
    {:noreply, state}
  end

  def handle_info(:tick, state) do
    due? = now() - state.printed_at >= @plain_every_ms
    {:noreply, if(due?, do: print(state, Status.line(state.status, now())), else: state)}
  end

  def handle_info({:DOWN, _, :process, _, _}, state), do: {:stop, :normal, state}

  @impl true
  def terminate(_reason, %{mode: :live}), do: IO.write(:stderr, "\r\e[K")
  def terminate(_reason, _state), do: :ok

  defp show({:stage, _}, %{mode: :plain} = state),
    do: print(state, Status.line(state.status, now()))

  defp show({:notice, text}, %{notices: true} = state), do: print(state, text)
  defp show({:result, result}, %{verbose: true} = state), do: print(state, Status.verdict(result))
  defp show(_event, state), do: state

  defp print(%{mode: :quiet} = state, _text), do: state

  defp print(state, text) do
    IO.puts(:stderr, [if(state.mode == :live, do: "\r\e[K", else: ""), Report.printable(text)])
    %{state | printed_at: now()}
  end

  defp now, do: System.monotonic_time(:millisecond)
end
