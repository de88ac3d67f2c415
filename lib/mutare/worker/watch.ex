defmodule Mutare.Worker.Watch do
  @moduledoc false
  # Runs a function in its own process, within a budget of work, a clock and a cap on memory.

  alias Mutare.Worker

  @typedoc "Reductions and CPU time do not depend on the machine's load. The clock does."
  @type cost :: %{work: non_neg_integer(), cpu_ms: non_neg_integer(), clock_us: non_neg_integer()}
  @type breach :: :work | :clock | :memory
  @type outcome :: {:ok, term()} | {:exit, term()} | {:breach, breach(), pid(), reference()}
  @typedoc "Handles an event. A new limit starts the count again, and `:keep` does not."
  @type handler(acc) :: (term(), acc -> {acc, cost() | nil | :keep})

  @poll_ms 2
  @idle_us 20_000

  @spec cap_memory(pos_integer() | nil) :: :ok
  def cap_memory(bytes) do
    Process.put({__MODULE__, :cap}, bytes)
    :ok
  end

  @doc "The most memory seen so far, in bytes."
  @spec peak() :: pos_integer()
  def peak, do: max(Process.get({__MODULE__, :peak}, 0), :erlang.memory(:total))

  @doc "Whether so much is used up that the next mutant could be blamed for the rest."
  @spec depleted?() :: boolean()
  def depleted? do
    cap = Process.get({__MODULE__, :cap})

    :erlang.system_info(:atom_count) * 2 > :erlang.system_info(:atom_limit) or
      (cap != nil and peak_near?(cap) and :erlang.memory(:total) * 2 > cap)
  end

  defp peak_near?(cap), do: Process.get({__MODULE__, :peak}, 0) * 2 > cap

  @doc "How many times a worker reports that it is idle in this many microseconds."
  @spec reports_in(non_neg_integer()) :: pos_integer()
  def reports_in(us), do: div(us, @idle_us) + 1

  @spec now() :: cost()
  def now do
    {work, _} = :erlang.statistics(:reductions)
    {cpu_ms, _} = :erlang.statistics(:runtime)
    %{work: work, cpu_ms: cpu_ms, clock_us: System.monotonic_time(:microsecond)}
  end

  @spec since(cost()) :: cost()
  def since(start), do: Worker.Cost.subtract(now(), start)

  @spec run((-> term()), cost() | nil) :: outcome()
  def run(fun, limit), do: fun |> run(limit, nil, fn _, acc -> {acc, :keep} end) |> elem(0)

  @spec run((-> term()), cost() | nil, acc, handler(acc)) :: {outcome(), acc} when acc: var
  def run(fun, limit, acc, handler) do
    owner = self()
    {pid, ref} = spawn_monitor(fn -> finish(owner, fun.()) end)
    await(pid, ref, limit, acc, handler)
  end

  @doc "Ends the watch on the calling process, which may live on."
  @spec finish(pid() | atom(), term()) :: :ok
  def finish(owner, result) do
    send(owner, {:finished, self(), result})
    :ok
  end

  @doc "Goes on watching after a breach."
  @spec await(pid(), reference(), cost() | nil, acc, handler(acc)) :: {outcome(), acc}
        when acc: var
  def await(pid, ref, limit, acc, handler) do
    start = now()
    watch = %{pid: pid, ref: ref, handler: handler, limit: limit, start: start, polls: 0}
    {outcome, acc, watch} = loop(Map.merge(watch, %{sample: start, idle?: false}), acc)
    if watch.idle?, do: Worker.tell({:note, {:idle, false}})
    {outcome, acc}
  end

  defp loop(%{pid: pid, ref: ref} = watch, acc) do
    receive do
      {:event, event} ->
        case watch.handler.(event, acc) do
          {acc, :keep} -> loop(watch, acc)
          {acc, limit} -> loop(%{watch | limit: limit, start: now()}, acc)
        end

      {:finished, ^pid, result} ->
        Process.demonitor(ref, [:flush])
        {{:ok, result}, acc, watch}

      {:DOWN, ^ref, _, _, reason} ->
        {{:exit, reason}, acc, watch}
    after
      if(watch.idle?, do: div(@idle_us, 1000), else: @poll_ms) ->
        case breach(watch) do
          nil -> loop(sample(%{watch | polls: watch.polls + 1}), acc)
          :loading -> loop(%{watch | start: %{now() | clock_us: watch.start.clock_us}}, acc)
          kind -> {{:breach, kind, pid, ref}, acc, watch}
        end
    end
  end

  defp breach(%{limit: limit} = watch) do
    spent = since(watch.start)

    cond do
      rem(watch.polls, 4) == 3 and over_cap?() ->
        :memory

      limit == nil ->
        nil

      spent.clock_us > limit.clock_us ->
        :clock

      spent.work > limit.work or spent.cpu_ms > limit.cpu_ms ->
        if loading?(), do: :loading, else: :work

      true ->
        nil
    end
  end

  # A test may be the first to need modules that others had loaded for it in the probe.
  defp loading? do
    count = length(:erlang.loaded())
    Process.put({__MODULE__, :loaded}, count) != count
  end

  defp over_cap? do
    used = :erlang.memory(:total)
    Process.put({__MODULE__, :peak}, max(used, Process.get({__MODULE__, :peak}, 0)))
    cap = Process.get({__MODULE__, :cap})
    cap != nil and used > cap
  end

  # The host gives the core to another worker while this one only waits.
  defp sample(watch) do
    spent = since(watch.sample)

    if spent.clock_us < @idle_us do
      watch
    else
      idle? =
        spent.work < spent.clock_us and :erlang.statistics(:total_active_tasks_all) <= 1 and
          spent.cpu_ms * 1000 < spent.clock_us / 5

      # Also a sign of life.
      Worker.tell({:note, {:idle, idle?}})
      # What an idle VM spends is this watch's own polling.
      start =
        if idle?,
          do: Map.update!(watch.start, :cpu_ms, &min(&1 + spent.cpu_ms, now().cpu_ms)),
          else: watch.start

      %{watch | sample: now(), idle?: idle?, start: start}
    end
  end
end
