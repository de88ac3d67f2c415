defmodule Mutare.Worker.Replay do
  @moduledoc false
  # Makes a compile's recorded calls again with a mutant on. Where a call has no side effect and
  # gives the same result, the code that was compiled from it still holds.

  alias Mutare.Worker.{Bench, Watch}

  @typedoc "The parts of a `t:Mutare.Worker.Recorder.call/0` that a replay needs."
  @type call :: %{request: binary() | nil, result: binary() | nil, use: :doc | :code | :rescued}
  @typedoc "The calls that may give another result, after any that raises or never ends."
  @type outcome ::
          {:changed, [non_neg_integer()]} | {:raised, non_neg_integer(), [non_neg_integer()]}

  @writes [
    {:ets, :insert, 2},
    {:ets, :insert_new, 2},
    {:ets, :delete, 2},
    {:ets, :update_counter, 3},
    {:ets, :update_counter, 4},
    {:ets, :update_element, 3},
    {:ets, :new, 2},
    {:persistent_term, :put, 2},
    {:atomics, :put, 3},
    {:atomics, :add, 3},
    {:atomics, :add_get, 3},
    {:counters, :add, 3},
    {:os, :putenv, 2}
  ]

  # After this many changed results the mutant is very likely killed, so the rest count as changed.
  @most_changes 40

  @doc "`calls` are by position."
  @spec setup([call()]) :: :ok
  def setup(calls) do
    Process.put(__MODULE__, List.to_tuple(calls))
    :ok
  end

  @spec run(:mutare_rt.switch(), [non_neg_integer()], Watch.cost()) ::
          {outcome(), worn? :: boolean()}
  def run(switch, indexes, limit) do
    calls = for index <- indexes, do: {index, elem(Process.get(__MODULE__), index)}
    vet(Enum.reject(calls, fn {index, _} -> vetted(index) end), limit)
    {unsound, sound} = Enum.split_with(calls, fn {index, _} -> vetted(index) == :unsound end)
    unsound = Enum.map(unsound, &elem(&1, 0))
    # The compile's own limit would let a loop run for seconds.
    dearest = sound |> Enum.map(&vetted(elem(&1, 0))) |> Enum.max(fn -> 0 end)
    limit = %{limit | work: Bench.work_limit(dearest)}

    case Bench.attempt(switch, fn -> watch(fn -> compare(sound, unsound) end, limit) end) do
      {{:ok, outcome}, leftovers} when leftovers == %{} -> {outcome, Bench.worn?()}
      {{:endless, index}, _} -> {{:raised, index, unsound}, Bench.worn?()}
      _ -> {{:changed, indexes}, Bench.worn?()}
    end
  end

  # The reductions that a sound call takes.
  defp vetted(index), do: Process.get({__MODULE__, index})

  defp watch(fun, limit) do
    case Watch.run(fun, limit, nil, fn index, _ -> {index, limit} end) do
      {{:breach, kind, pid, ref}, index} ->
        Process.exit(pid, :kill)

        receive do: ({:DOWN, ^ref, _, _, _} ->
                       {if(kind == :work and index, do: :endless, else: :exit), index})

      {outcome, _index} ->
        outcome
    end
  end

  defp compare(calls, unsound) do
    calls
    |> Enum.reduce_while({unsound, 0}, fn
      {index, _call}, {changed, @most_changes} ->
        {:cont, {[index | changed], @most_changes}}

      {index, call}, {changed, count} ->
        send(Mutare.Worker, {:event, index})

        case judge(call) do
          :same -> {:cont, {changed, count}}
          :changed -> {:cont, {[index | changed], count + 1}}
          :raised -> {:halt, {:raised, index, changed}}
        end
    end)
    |> then(&with({changed, _count} <- &1, do: {:changed, changed}))
  end

  defp judge(call) do
    _ = :mutare_rt.ran?()
    value = perform(call)

    cond do
      not :mutare_rt.ran?() or :erlang.erase() != [] -> :changed
      call.use == :doc and is_binary(value) and not examples?(value) -> :same
      digest(value) == call.result -> :same
      true -> :changed
    end
  rescue
    _ -> if call.use == :rescued or needs_compiler?(__STACKTRACE__), do: :changed, else: :raised
  catch
    _, _ -> :changed
  end

  # The module that was being compiled is closed now, so the real compile might not have raised.
  defp needs_compiler?(stack) do
    Enum.any?(stack, fn frame ->
      elem(frame, 0) == Module or
        (is_atom(elem(frame, 0)) and "#{elem(frame, 0)}" =~ ~r/^elixir_(dispatch|module|def)$/)
    end)
  end

  defp perform(call) do
    {module, name, args} = :erlang.binary_to_term(call.request)
    apply(module, name, args)
  end

  # A call is sound if, with no mutant on, it gives its recorded result and touches nothing.
  defp vet([], _limit), do: :ok

  defp vet(calls, limit) do
    Bench.once(:trace_writes, fn ->
      for function <- @writes, do: :erlang.trace_pattern(function, true, [:local])
    end)

    {outcome, _} =
      Bench.attempt(nil, fn -> watch(fn -> Map.new(calls, &try_out/1) end, limit) end)

    verdicts = with {:ok, verdicts} <- outcome, do: verdicts
    verdicts = if is_map(verdicts), do: verdicts, else: %{}

    Enum.each(calls, fn {index, _} ->
      Process.put({__MODULE__, index}, verdicts[index] || :unsound)
    end)
  end

  defp try_out({index, call}) do
    tracer = self()

    {pid, ref} =
      spawn_monitor(fn ->
        :erlang.trace(self(), true, [:call, :arity, :send, :procs, {:tracer, tracer}])
        value = try do: {:ok, perform(call)}, catch: (_, _ -> :error)
        :erlang.trace(self(), false, [:all])
        {:reductions, work} = Process.info(self(), :reductions)
        same? = value != :error and Process.get() == [] and digest(elem(value, 1)) == call.result
        exit({:shutdown, same? && work})
      end)

    work =
      receive do: ({:DOWN, ^ref, _, _, reason} -> with({:shutdown, work} <- reason, do: work))

    delivered = :erlang.trace_delivered(pid)

    receive do: ({:trace_delivered, _, ^delivered} ->
                   {index, untouched?(true) and is_integer(work) and work})
  end

  # Loading a module, and telling the compiler's trackers that are gone, are no side effects.
  defp untouched?(so_far) do
    receive do
      {:trace, _, :send, {:code_call, _, _}, _} -> untouched?(so_far)
      {:trace, _, :send_to_non_existing_process, _, _} -> untouched?(so_far)
      _trace -> untouched?(false)
    after
      0 -> so_far
    end
  end

  @doc "Whether a value is text that could hold, or end, a doctest."
  @spec examples?(term()) :: boolean()
  def examples?(value), do: is_binary(value) and value =~ ~r/^\s*iex(\(.*\))?>/m

  @doc "Identifies a result, apart from the numbers that keep a macro's variables distinct."
  @spec digest(term()) :: binary()
  def digest(value) do
    {canonical, _counters} = canonical(value, %{})
    :erlang.md5(:erlang.term_to_binary(canonical, [:deterministic]))
  end

  defp canonical({form, [{_, _} | _] = meta, args}, counters) do
    {meta, counters} =
      case List.keyfind(meta, :counter, 0) do
        {_, counter} ->
          counters = Map.put_new(counters, counter, map_size(counters))
          {List.keyreplace(meta, :counter, 0, {:counter, counters[counter]}), counters}

        _ ->
          {meta, counters}
      end

    canonical([:node, form, meta | args], counters)
  end

  defp canonical([head | tail], counters) do
    {head, counters} = canonical(head, counters)
    {tail, counters} = canonical(tail, counters)
    {[head | tail], counters}
  end

  defp canonical(%Regex{} = regex, counters),
    do: {{Regex, Regex.source(regex), Regex.opts(regex)}, counters}

  defp canonical(%Macro.Env{} = env, counters),
    do: {%{env | lexical_tracker: nil, tracers: []}, counters}

  defp canonical(tuple, counters) when is_tuple(tuple),
    do: canonical([:tuple | Tuple.to_list(tuple)], counters) |> tag()

  defp canonical(map, counters) when is_map(map),
    do: canonical([:map | Enum.sort(:maps.to_list(map))], counters) |> tag()

  defp canonical(term, counters), do: {term, counters}

  defp tag({parts, counters}), do: {{parts}, counters}
end
