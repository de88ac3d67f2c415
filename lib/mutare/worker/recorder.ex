defmodule Mutare.Worker.Recorder do
  @moduledoc false
  # Records the calls that a compile makes into the project, and the mutants that each reaches, so
  # that `Mutare.Worker.Replay` can tell whether a mutant would change that compile.

  alias Mutare.Worker.{Outline, Replay}

  @typedoc """
  An outermost call. `request` is `nil` where there is nothing to replay. `within` is the one
  function that a macro's result goes into. `use` is `:doc` if the result only becomes
  documentation, and `:rescued` if the caller may rescue an error.
  """
  @type call :: %{
          request: binary() | nil,
          result: binary() | nil,
          keys: [:mutare_rt.key()],
          within: {module(), atom()} | nil,
          use: :doc | :code | :rescued
        }

  @table :mutare_recorders
  @attribute_writes [put_attribute: 3, delete_attribute: 2, register_attribute: 3]
  @with_outcome [{:_, [], [{:exception_trace}]}]
  # Larger arguments cost more to pass around than the compile that they might save.
  @most_bytes 2_000_000

  @spec start([module()]) :: :ok
  def start(modules) do
    :ets.new(@table, [:public, :named_table, :bag])
    _ = :code.ensure_modules_loaded([Module | modules])
    for module <- modules, do: :erlang.trace_pattern({module, :_, :_}, @with_outcome, [:global])

    for {name, arity} <- @attribute_writes,
        do: :erlang.trace_pattern({Module, name, arity}, true, [:global])

    :erlang.trace_pattern({:mutare_rt, :noted, 2}, true, [:global])
    :ok
  end

  @doc "Records the calling process as it compiles `path`, if recording was started."
  @spec attach(Path.t()) :: :ok
  def attach(path) do
    if :ets.whereis(@table) != :undefined and :erlang.trace_info(self(), :tracer) == {:tracer, []} do
      recorder = spawn(fn -> loop(%{path: path, depth: 0, open: nil, calls: [], loose: %{}}) end)
      :ets.insert(@table, {path, recorder})
      :erlang.trace(self(), true, [:call, {:tracer, recorder}])
      Process.put(:mutare_recorded, path)
    end

    :ok
  end

  @doc "Ends the recording, and gives the calls of each file."
  @spec finish() :: %{Path.t() => [call()]}
  def finish do
    ref = :erlang.trace_delivered(:all)
    receive do: ({:trace_delivered, _, ^ref} -> :ok)
    recorders = :ets.tab2list(@table)
    :ets.delete(@table)
    for {_, recorder} <- recorders, do: send(recorder, {:finish, self(), ref})
    for _ <- recorders, into: %{}, do: receive(do: ({^ref, path, calls} -> {path, calls}))
  end

  defp loop(state) do
    receive do
      {:trace, _, :call, call} -> loop(called(call, state))
      {:trace, _, :return_from, _, value} -> loop(ended({:ok, value}, state))
      {:trace, _, :exception_from, _, _} -> loop(ended(:raised, state))
      {:finish, from, ref} -> send(from, {ref, state.path, calls(state)})
    end
  end

  defp called({:mutare_rt, :noted, [base, numbers]}, %{depth: 0} = state),
    do: put_in(state.loose[{base, numbers}], true)

  defp called({:mutare_rt, :noted, [base, numbers]}, state),
    do: put_in(state.open.hits[{base, numbers}], true)

  defp called({Module, _, _}, %{depth: 0} = state), do: state
  defp called({Module, _, _}, state), do: put_in(state.open.writes?, true)

  defp called(call, %{depth: 0} = state),
    do: %{state | depth: 1, open: %{call: call, hits: %{}, writes?: false}}

  defp called(_nested, state), do: %{state | depth: state.depth + 1}

  defp ended(outcome, %{depth: 1, open: open} = state) do
    calls = if open.hits == %{}, do: state.calls, else: [close(open, outcome) | state.calls]
    %{state | depth: 0, open: nil, calls: calls}
  end

  defp ended(_outcome, state), do: %{state | depth: state.depth - 1}

  defp close(%{writes?: false, call: {module, name, args}} = open, {:ok, value}) do
    request = :erlang.term_to_binary({module, name, Enum.map(args, &detach/1)})
    request = if byte_size(request) < @most_bytes, do: request

    {name,
     %{
       opaque(open.hits)
       | request: request,
         result: Replay.digest(value),
         within: within(name, args)
     }, Replay.examples?(value)}
  end

  defp close(open, _outcome), do: {nil, opaque(open.hits), false}

  defp opaque(hits) do
    hd(
      unrecorded(
        Enum.flat_map(Map.keys(hits), fn {base, numbers} -> :mutare_rt.keys(base, numbers) end)
      )
    )
  end

  @doc "Stands for whatever reached the mutants `keys` outside any recorded call."
  @spec unrecorded([:mutare_rt.key()] | nil) :: [call()]
  def unrecorded(nil), do: []

  def unrecorded(keys),
    do: [%{request: nil, result: nil, keys: :lists.usort(keys), within: nil, use: :code}]

  # The processes and tracers that an environment names are gone by the time of a replay.
  defp detach(%Macro.Env{} = env), do: %{env | lexical_tracker: nil, tracers: []}
  defp detach(arg), do: arg

  defp within(name, [%Macro.Env{module: module, function: {function, _}} | _]) do
    if String.starts_with?(Atom.to_string(name), "MACRO-"), do: {module, function}
  end

  defp within(_name, _args), do: nil

  defp calls(%{calls: [], loose: loose}) when loose == %{}, do: []

  defp calls(state) do
    outline = Outline.read(state.path)

    calls =
      for {name, call, examples?} <- Enum.reverse(state.calls), uniq: true do
        cond do
          outline.rescues? -> %{call | use: :rescued}
          name in outline.doc_calls and not examples? -> %{call | use: :doc}
          true -> call
        end
      end

    if state.loose == %{}, do: calls, else: [opaque(state.loose) | calls]
  end
end
