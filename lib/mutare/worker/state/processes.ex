defmodule Mutare.Worker.State.Processes do
  @moduledoc false
  # Named processes, and the state of those that run the project's code.

  @behaviour Mutare.Worker.State

  alias Mutare.Worker.State.Ownership

  @typep reading :: %{
           census: {non_neg_integer(), [{atom(), pid() | port() | nil}]},
           pids: [pid()],
           known: %{pid() => {term(), atom() | nil} | nil},
           states: map()
         }

  @patience 1000

  @impl true
  def read(previous) do
    names = for name <- Process.registered(), do: {name, Process.whereis(name)}
    census = {:erlang.system_info(:process_count), names}

    # Listing processes takes long, so it waits for a sign that they changed.
    {pids, known} =
      if previous && previous.census == census do
        {previous.pids, previous.known}
      else
        pids = Process.list()
        old = if previous, do: Map.take(previous.known, pids), else: %{}
        {pids, Map.new(pids, &{&1, identify(&1, old)})}
      end

    states = for {pid, {key, role}} <- known, into: %{}, do: {key, state(pid, role)}
    %{census: census, pids: pids, known: known, states: states}
  end

  # A name outlives a restart. A process that has none counts only if it holds the project's state.
  defp identify(pid, old) do
    case {Process.info(pid, :registered_name), old} do
      {{_, []}, %{^pid => known}} when known == nil or is_pid(elem(known, 0)) -> known
      {{_, name}, %{^pid => {name, _} = known}} -> known
      {{_, []}, _} -> if kept?(pid) and Ownership.role(pid) == :server, do: {pid, :server}
      {{_, name}, _} -> if Ownership.started_here?(pid), do: {name, Ownership.role(pid)}
      {nil, _} -> nil
    end
  end

  defp kept?(pid) do
    with {:parent, parent} when is_pid(parent) <- Process.info(pid, :parent),
         {:links, links} <- Process.info(pid, :links) do
      parent in links and node(parent) == node() and Process.alive?(parent)
    else
      _ -> false
    end
  end

  defp state(pid, :server) do
    {:server, :sys.get_state(pid, @patience)}
  catch
    :exit, _ -> :unresponsive
  end

  # A bare receive loop keeps its state on its stack.
  defp state(pid, :loop),
    do: {:loop, :erlang.phash2(Process.info(pid, [:backtrace, :dictionary]))}

  defp state(_pid, _role), do: :alive

  @impl true
  def entries(reading), do: reading.states

  @impl true
  def put(key, {:ok, {:server, state}}) do
    if alive_throughout?(state), do: :sys.replace_state(key, fn _ -> state end, @patience)
  end

  def put(key, :error) do
    with pid when is_pid(pid) <- GenServer.whereis(key),
         {:parent, parent} <- Process.info(pid, :parent),
         {:supervisor, _, _} <- :proc_lib.translate_initial_call(parent),
         {id, _, _, _} <- List.keyfind(Supervisor.which_children(parent), pid, 1) do
      :supervisor.terminate_child(parent, if(id == :undefined, do: pid, else: id))
      if id != :undefined, do: :supervisor.delete_child(parent, id)
    end
  end

  def put(_key, _unreadable), do: :error

  defp alive_throughout?(pid) when is_pid(pid), do: node(pid) != node() or Process.alive?(pid)
  defp alive_throughout?([head | tail]), do: alive_throughout?(head) and alive_throughout?(tail)
  defp alive_throughout?(tuple) when is_tuple(tuple), do: alive_throughout?(Tuple.to_list(tuple))
  defp alive_throughout?(map) when is_map(map), do: alive_throughout?(:maps.to_list(map))
  defp alive_throughout?(_term), do: true

  @spec born(reading(), reading()) :: [pid()]
  def born(before, now), do: Enum.reject(now.pids, &is_map_key(before.known, &1))

  @doc "Ends the new processes that belong to no application, and that nothing older is linked to."
  @spec reap(reading(), reading()) :: :ok
  def reap(before, now) do
    strays = Enum.filter(born(before, now), &(:application.get_application(&1) == :undefined))

    strays
    |> MapSet.new()
    |> unheld()
    |> Enum.map(fn pid -> tap(Process.monitor(pid), fn _ -> Process.exit(pid, :kill) end) end)
    |> Enum.each(fn ref -> receive do: ({:DOWN, ^ref, _, _, _} -> :ok) end)
  end

  defp unheld(strays) do
    held? = fn pid ->
      {:links, links} = Process.info(pid, :links) || {:links, []}

      Enum.any?(
        links,
        &(is_pid(&1) and &1 not in strays and node(&1) == node() and Process.alive?(&1))
      )
    end

    rest = MapSet.reject(strays, held?)
    if MapSet.size(rest) == MapSet.size(strays), do: rest, else: unheld(rest)
  end
end
