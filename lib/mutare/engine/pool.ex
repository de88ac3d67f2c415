defmodule Mutare.Engine.Pool do
  @moduledoc false
  # Hands jobs to slots, one process each, and keeps as many busy as there are cores. A slot whose
  # worker only waits on a timer does not count, so the pool may grow.

  alias Mutare.Engine.Slot

  @typedoc "Lower ranks go first. Only one `exclusive?` job runs at a time."
  @type job :: %{:rank => integer(), :exclusive? => boolean(), optional(atom()) => term()}
  @typedoc "`patience` is how many reports of waiting are worth the boot of another worker."
  @type t :: %{
          slots: [pid()],
          used: non_neg_integer(),
          cores: pos_integer(),
          most: pos_integer(),
          patience: pos_integer(),
          memory_mb: pos_integer()
        }
  @type done(acc) :: (job(), term(), acc -> {:cont, [job()], acc} | {:halt, acc})

  @spec new(pos_integer()) :: t()
  def new(memory_mb),
    do: %{slots: [], used: 0, cores: 1, most: 1, patience: 1, memory_mb: memory_mb}

  @doc "Has the first `count` slots start booting their next VM."
  @spec preboot(t(), non_neg_integer()) :: t()
  def preboot(pool, count) do
    pool = Enum.reduce(length(pool.slots)..(count - 1)//1, pool, fn _, pool -> grow(pool) end)
    for slot <- Enum.take(pool.slots, count), do: send(slot, :preboot)
    pool
  end

  defp grow(pool) do
    slot = Slot.new(length(pool.slots) + 1, self(), pool.memory_mb)
    %{pool | slots: pool.slots ++ [spawn_link(fn -> serve(slot, nil) end)]}
  end

  defp serve(slot, work) do
    receive do
      {:work, work} ->
        serve(slot, work)

      {:job, job} ->
        {result, slot} = work.(slot, job)
        send(slot.pool, {:done, self(), result})
        serve(slot, work)

      :preboot ->
        serve(Slot.preboot(slot), work)

      :stop ->
        Slot.close(slot)
    end
  end

  @doc "Runs `fun` in the first slot."
  @spec call(t(), (Slot.t() -> {result, Slot.t()})) :: result when result: var
  def call(pool, fun) do
    job = %{rank: 0, exclusive?: false}

    {_pool, result} =
      run(%{pool | most: 1}, [job], fn slot, _ -> fun.(slot) end, nil, fn _, result, _ ->
        {:cont, [], result}
      end)

    result
  end

  @doc "Runs `work` on each job, and on those that `done` adds, until `deadline` in milliseconds."
  @spec run(
          t(),
          [job()],
          (Slot.t(), job() -> {term(), Slot.t()}),
          acc,
          done(acc),
          integer() | nil
        ) :: {t(), acc}
        when acc: var
  def run(pool, jobs, work, acc, done, deadline \\ nil) do
    for slot <- pool.slots, do: send(slot, {:work, work})
    queues = %{true => :gb_trees.empty(), false => :gb_trees.empty()}

    state = %{
      pool: pool,
      work: work,
      done: done,
      deadline: deadline,
      queues: queues,
      count: 0,
      running: %{},
      idle: %{},
      waits: 0
    }

    late? = deadline != nil and deadline <= System.monotonic_time(:millisecond)
    state |> enqueue(if(late?, do: [], else: jobs)) |> dispatch() |> await(acc)
  end

  defp enqueue(state, jobs) do
    Enum.reduce(jobs, state, fn job, state ->
      queues =
        Map.update!(
          state.queues,
          job.exclusive?,
          &:gb_trees.insert({job.rank, state.count}, job, &1)
        )

      %{state | queues: queues, count: state.count + 1}
    end)
  end

  defp dispatch(state) do
    with true <- map_size(state.running) - map_size(state.idle) < state.pool.cores,
         {job, queues} <- next(state),
         {slot, state} <- free_slot(state) do
      send(slot, {:job, job})
      used = max(state.pool.used, Enum.find_index(state.pool.slots, &(&1 == slot)) + 1)
      state = put_in(state.pool.used, used)
      dispatch(%{state | queues: queues, running: Map.put(state.running, slot, job)})
    else
      _ -> state
    end
  end

  # Exclusive jobs go first within a rank, or they would all be left for the end.
  defp next(state) do
    taken? = Enum.any?(state.running, fn {_, job} -> job.exclusive? end)

    for(
      kind <- [true, false],
      not (kind and taken?),
      not :gb_trees.is_empty(state.queues[kind]),
      do: {kind, :gb_trees.take_smallest(state.queues[kind])}
    )
    |> Enum.min_by(fn {_, {{rank, _}, _, _}} -> rank end, fn -> nil end)
    |> then(&with({kind, {_, job, rest}} <- &1, do: {job, %{state.queues | kind => rest}}))
  end

  defp free_slot(%{pool: pool} = state) do
    count = length(pool.slots)

    cond do
      slot = pool.slots |> Enum.take(pool.most) |> Enum.find(&(not is_map_key(state.running, &1))) ->
        {slot, state}

      count < pool.most and (count < pool.cores or state.waits >= pool.patience) ->
        pool = grow(pool)
        slot = List.last(pool.slots)
        send(slot, {:work, state.work})
        {slot, %{state | pool: pool, waits: 0}}

      true ->
        nil
    end
  end

  defp await(%{running: running} = state, acc) when running == %{}, do: {state.pool, acc}

  defp await(state, acc) do
    left =
      if state.deadline, do: state.deadline - System.monotonic_time(:millisecond), else: :infinity

    receive do
      {:idle, slot, true} when is_map_key(state.running, slot) ->
        await(
          dispatch(%{state | idle: Map.put(state.idle, slot, true), waits: state.waits + 1}),
          acc
        )

      {:idle, slot, _} ->
        await(%{state | idle: Map.delete(state.idle, slot)}, acc)

      {:done, slot, result} ->
        {job, running} = Map.pop!(state.running, slot)
        state = %{state | running: running, idle: Map.delete(state.idle, slot)}

        case state.done.(job, result, acc) do
          {:cont, jobs, acc} when left > 0 -> state |> enqueue(jobs) |> dispatch() |> await(acc)
          {:cont, _jobs, acc} -> {abandon(state), acc}
          {:halt, acc} -> {abandon(state), acc}
        end
    after
      max(left, 0) -> {abandon(state), acc}
    end
  end

  # A slot's place fixes its box, so once any is lost the pool starts over.
  defp abandon(state) do
    for {slot, _} <- state.running do
      Process.unlink(slot)
      Process.exit(slot, :kill)
    end

    stop(state.pool)
    flush()
    %{state.pool | slots: []}
  end

  defp flush do
    receive do
      {tag, _slot, _} when tag in [:done, :idle] -> flush()
    after
      0 -> :ok
    end
  end

  @spec stop(t()) :: :ok
  def stop(pool) do
    refs = for slot <- pool.slots, do: tap(Process.monitor(slot), fn _ -> send(slot, :stop) end)
    Enum.each(refs, fn ref -> receive do: ({:DOWN, ^ref, _, _, _} -> :ok) end)
  end
end
