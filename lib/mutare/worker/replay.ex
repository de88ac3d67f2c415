defmodule Mutare.Worker.Replay do
  @moduledoc false
  # Makes a compile's recorded calls again with a mutant on. Where a call has no side effect and
  # gives the same result, the code that was compiled from it still holds.

  alias Mutare.Worker.{Bench, Digest, Recorder, Watch}

  @typedoc "What a changed call makes stale: a `file`, or the `place` in it that takes the result."
  @type place :: term()
  @type call :: %{
          request: binary() | nil,
          result: binary() | nil,
          use: :doc | :code | :rescued,
          line: non_neg_integer() | nil,
          file: place(),
          place: place()
        }
  @typedoc """
  The stale places with the line to blame, and any file that no longer compiles. A project's file
  that `:raised` is only stale, as it may have been compiled against another stale one.
  """
  @type outcome :: {:stale, %{place() => non_neg_integer() | :raised | nil}, place() | nil}

  @calls :mutare_calls
  @writes [
    {:ets, :insert, 2},
    {:ets, :insert_new, 2},
    {:ets, :delete, 1},
    {:ets, :delete, 2},
    {:ets, :delete_all_objects, 1},
    {:ets, :take, 2},
    {:ets, :update_counter, 3},
    {:ets, :update_counter, 4},
    {:ets, :update_element, 3},
    {:ets, :new, 2},
    {:persistent_term, :put, 2},
    {:atomics, :put, 3},
    {:atomics, :add, 3},
    {:atomics, :add_get, 3},
    {:counters, :add, 3},
    {:persistent_term, :erase, 1},
    {:os, :putenv, 2},
    {:os, :unsetenv, 1}
  ]

  # After this many changed tests the mutant is very likely killed, so the rest count as changed.
  @most_changes 40

  @doc "`calls` are by position, and in the order that each file made them."
  @spec setup([call()], Watch.cost()) :: :ok
  def setup(calls, limit) do
    for function <- @writes, do: :erlang.trace_pattern(function, true, [:local])
    {outcome, _} = Bench.attempt(nil, fn -> watch(fn -> Enum.map(calls, &vet/1) end, limit) end)
    for function <- @writes, do: :erlang.trace_pattern(function, false, [:local])
    vetted = with {:ok, vetted} <- outcome, do: vetted
    vetted = if is_list(vetted), do: vetted, else: Enum.map(calls, &unsound/1)
    # From there, the calls' large arguments are read without a copy.
    :persistent_term.put(@calls, List.to_tuple(vetted))
  end

  @spec run(:mutare_rt.switch(), [non_neg_integer()]) ::
          outcome() | :unknown
  def run(switch, indexes) do
    calls = for index <- indexes, do: elem(:persistent_term.get(@calls), index)
    limit = Bench.limit_for(calls |> Enum.map(& &1.work) |> Enum.max())

    case Bench.attempt(switch, fn -> watch(fn -> compare(calls, %{}) end, limit) end) do
      {{:ok, outcome}, leftovers} when leftovers == %{} -> outcome
      {{:endless, {stale, file}}, _} -> {:stale, stale, file}
      _ -> :unknown
    end
  end

  defp watch(fun, limit) do
    case Watch.run(fun, limit, nil, fn place, _ -> {place, limit} end) do
      {{:breach, kind, pid, ref}, place} ->
        Process.exit(pid, :kill)

        receive do: ({:DOWN, ^ref, _, _, _} ->
                       {if(kind == :work and place, do: :endless, else: :exit), place})

      {outcome, _place} ->
        outcome
    end
  end

  # Past a changed call, a real compile may make other calls than were recorded. So those prove
  # nothing, not even by raising.
  defp compare([], stale), do: {:stale, stale, nil}

  defp compare([%{file: file, place: place} | rest], stale)
       when is_map_key(stale, file) or is_map_key(stale, place),
       do: compare(rest, stale)

  defp compare([call | rest], stale) do
    send(Mutare.Worker, {:event, {stale, call.file}})

    case judge(call, map_size(stale) >= @most_changes and call.place != call.file) do
      :same ->
        compare(rest, stale)

      :changed ->
        compare(rest, Map.put(stale, call.place, call.line))

      :unknown ->
        compare(rest, Map.put(stale, call.file, call.line))

      :raised when elem(call.file, 0) == :source ->
        compare(rest, Map.put(stale, call.file, :raised))

      :raised ->
        {:stale, stale, call.file}
    end
  end

  defp judge(%{request: nil}, _enough?), do: :unknown
  defp judge(%{request: {_, []}}, true), do: :changed

  defp judge(call, _enough?) do
    _ = :mutare_rt.ran?()

    case perform(call.request) do
      {{:ok, value}, :whole} -> if :mutare_rt.ran?(), do: weigh(value, call), else: :unknown
      {{:error, stack}, tape} when tape != :left -> blame(call, stack)
      _ -> :unknown
    end
  end

  defp weigh(value, call) do
    prose? = call.use == :doc and is_binary(value) and not Recorder.examples?(value)

    if prose? or value === call.value or Digest.of(value) == call.result,
      do: :same,
      else: :changed
  end

  # The module that was being compiled is closed now, so the real compile might not have raised.
  defp blame(call, stack) do
    compiler? = &(is_atom(&1) and "#{&1}" =~ ~r/^(Elixir.Module|elixir_(dispatch|module|def))$/)

    if call.use == :rescued or Enum.any?(stack, &compiler?.(elem(&1, 0))),
      do: :unknown,
      else: :raised
  end

  defp perform({{module, name, args}, tape}) do
    :mutare_tape.insert(tape, &Digest.same?/2)

    outcome =
      try do
        {:ok, apply(module, name, args)}
      rescue
        _ -> {:error, __STACKTRACE__}
      catch
        _, _ -> :unknown
      end

    followed = :mutare_tape.eject()
    {if(:erlang.erase() == [], do: outcome, else: :unknown), followed}
  end

  # A call is sound if, with no mutant on, it gives its recorded result and touches nothing.
  defp vet(%{request: nil} = call), do: unsound(call)

  defp vet(call) do
    tracer = self()
    request = :erlang.binary_to_term(call.request)

    {pid, ref} =
      spawn_monitor(fn ->
        :erlang.trace(self(), true, [:call, :arity, :send, :procs, {:tracer, tracer}])
        outcome = perform(request)
        :erlang.trace(self(), false, [:all])
        exit({:shutdown, {outcome, Process.info(self(), :reductions)}})
      end)

    reason = receive do: ({:DOWN, ^ref, _, _, reason} -> reason)
    delivered = :erlang.trace_delivered(pid)
    receive do: ({:trace_delivered, _, ^delivered} -> :ok)

    with true <- untouched?(true),
         {:shutdown, {{{:ok, value}, :whole}, {:reductions, work}}} <- reason,
         true <- Digest.across_vms(value) == call.result do
      Map.merge(call, %{request: request, value: value, result: Digest.of(value), work: work})
    else
      _ -> unsound(call)
    end
  end

  defp unsound(call), do: Map.merge(call, %{request: nil, work: 0})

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
end
