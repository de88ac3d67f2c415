defmodule :mutare_rt do
  @moduledoc false
  # What a metamutant calls, and the switches that it reads. The short name keeps metamutants small.
  #
  # While probing, a file's switch holds `-base`, and `base + n` is the run-wide key of its mutant
  # or slot `n`.

  @type key :: pos_integer()
  @type numbers :: [pos_integer() | {pos_integer(), pos_integer()}]
  @type switch :: {atom(), integer()}
  @type take :: %{hits: %{key() => pos_integer()}, infected: [key()]}

  @log :mutare_log
  @records :mutare_records
  @counters :mutare_counters
  @ran :mutare_ran

  # A VM that a test starts has no switch. If it runs a metamutant, it leaves a mark to say so.
  @on_load :mark
  @mark ~c"MUTARE_MARK"

  @spec mark() :: :ok
  def mark do
    with path when is_list(path) <- :os.getenv(@mark), do: :prim_file.write_file(path, "")
    :ok
  end

  ## Called by metamutants

  @spec ran() :: :ok
  def ran, do: :atomics.put(:persistent_term.get(@ran), 1, 1)

  @spec hit(integer(), non_neg_integer(), numbers()) :: :ok
  def hit(switch, _slot, _numbers) when switch >= 0, do: :ok

  def hit(switch, slot, numbers) do
    case :persistent_term.get(@counters) do
      {hits, _infections} ->
        if :atomics.add_get(hits, slot - switch, 1) == 1 do
          :ets.insert(@log, {{:hit, slot - switch}})
          :ets.insert_new(@records, {slot - switch, -switch, numbers})
        end

      :compiling ->
        unit = unit(self())

        if unit != nil and Process.get(:mutare_recorded) == unit,
          do: __MODULE__.noted(-switch, numbers),
          else: :ets.insert(@log, {{:unit, unit, -switch, numbers}})
    end

    :ok
  end

  @doc "Puts a hit into the trace that `Mutare.Worker.Recorder` reads, between its calls."
  @spec noted(pos_integer(), numbers()) :: :ok
  def noted(_base, _numbers), do: :ok

  @spec enter(integer(), non_neg_integer(), numbers()) :: integer()
  def enter(0, _slot, _numbers), do: 0

  def enter(switch, slot, numbers) do
    cond do
      switch < 0 -> hit(switch, slot, numbers)
      listed?(numbers, switch) -> ran()
      true -> :ok
    end

    switch
  end

  @spec weigh(integer(), atom(), term(), term(), [{pos_integer(), atom()}]) :: :ok
  def weigh(switch, _op, _left, _right, _alternatives) when switch >= 0, do: :ok

  def weigh(switch, op, left, right, alternatives) do
    with {_hits, infections} <- :persistent_term.get(@counters) do
      for {number, alternative} <- alternatives,
          :atomics.get(infections, number - switch) == 0,
          differs?(op, alternative, left, right) do
        :atomics.put(infections, number - switch, 1)
        :ets.insert(@log, {{:infected, number - switch}})
      end
    end

    :ok
  end

  defp listed?([number | _], number), do: true
  defp listed?([{first, last} | _], number) when number in first..last//1, do: true
  defp listed?([_ | rest], number), do: listed?(rest, number)
  defp listed?([], _number), do: false

  defp differs?(:truthy, forced, value, _), do: !!value != forced

  defp differs?(op, alternative, left, right) do
    original = value(op, left, right)

    case alternative do
      :swap -> original !== value(op, right, left)
      forced when is_boolean(forced) -> original !== forced
      other -> original !== value(other, left, right)
    end
  rescue
    # Even where both raise, the stack traces differ.
    ArithmeticError -> true
  end

  defp value(:<=, left, right), do: left <= right
  defp value(:!=, left, right), do: left != right
  defp value(:===, left, right), do: left === right
  defp value(:!==, left, right), do: left !== right
  defp value(op, left, right), do: apply(:erlang, op, [left, right])

  # A compile's helper processes count towards the unit that started them.
  defp unit(pid) when pid == self(), do: Process.get(:mutare_unit) || inherited_unit(pid)

  defp unit(pid) do
    with true <- is_pid(pid) and node(pid) == node(),
         {:dictionary, dictionary} <- Process.info(pid, :dictionary) do
      :proplists.get_value(:mutare_unit, dictionary, nil) || inherited_unit(pid)
    else
      _ -> nil
    end
  end

  defp inherited_unit(pid) do
    with {:parent, parent} <- Process.info(pid, :parent), do: unit(parent)
  end

  ## Called by the worker

  @spec start() :: :ok
  def start do
    :ets.new(@log, [:public, :named_table, write_concurrency: true])
    :ets.new(@records, [:public, :named_table])
    :persistent_term.put(@ran, :atomics.new(1, []))
  end

  @spec flip(switch()) :: :ok
  def flip({name, value}), do: :persistent_term.put(name, value)

  @doc "Whether the active mutant's branch ran since the last call."
  @spec ran?() :: boolean()
  def ran?, do: :atomics.exchange(:persistent_term.get(@ran), 1, 0) == 1

  @doc "Asks VMs started from this one to create `path` if they run a metamutant."
  @spec mark_at(Path.t()) :: true
  def mark_at(path), do: :os.putenv(@mark, to_charlist(path))

  @doc "Starts counting hits, for keys up to `size`."
  @spec count(pos_integer()) :: :ok
  def count(size) do
    :persistent_term.put(@counters, {:atomics.new(size, []), :atomics.new(size, [])})
  end

  @doc "The slots hit and the mutants infected since the last call."
  @spec take() :: take()
  def take do
    {hits, infections} = :persistent_term.get(@counters)

    # An entry goes before its counter is reset, so that a hit in between is logged again.
    Enum.reduce(:ets.tab2list(@log), %{hits: %{}, infected: []}, fn {entry}, taken ->
      :ets.delete(@log, entry)

      case entry do
        {:hit, slot} ->
          put_in(taken.hits[slot], :atomics.exchange(hits, slot, 0))

        {:infected, key} ->
          :atomics.put(infections, key, 0)
          %{taken | infected: [key | taken.infected]}

        _unit ->
          taken
      end
    end)
  end

  @doc "The mutants that each slot hit so far stands for."
  @spec records() :: %{key() => [key()]}
  def records do
    Map.new(:ets.tab2list(@records), fn {slot, base, numbers} -> {slot, keys(base, numbers)} end)
  end

  @doc "Runs a compile, and gives the mutants reached under each `:mutare_unit` of its processes."
  @spec by_unit((-> result)) :: {result, %{term() => [key()]}} when result: var
  def by_unit(compile) do
    counters = :persistent_term.get(@counters, :compiling)
    :persistent_term.put(@counters, :compiling)
    result = compile.()
    :persistent_term.put(@counters, counters)
    entries = :ets.match(@log, {{:unit, :"$1", :"$2", :"$3"}})
    :ets.match_delete(@log, {{:unit, :_, :_, :_}})
    units = Enum.group_by(entries, &hd/1, fn [_, base, numbers] -> keys(base, numbers) end)
    {result, Map.new(units, fn {unit, keys} -> {unit, :lists.usort(Enum.concat(keys))} end)}
  end

  @spec keys(pos_integer(), numbers()) :: [key()]
  def keys(base, numbers) do
    Enum.flat_map(numbers, fn
      {first, last} -> Enum.to_list((base + first)..(base + last)//1)
      number -> [base + number]
    end)
  end
end
