defmodule Mutare.Worker.Recorder do
  @moduledoc false
  # Records the calls that a compile makes into the project, and the mutants that each reaches, so
  # that `Mutare.Worker.Replay` can tell whether a mutant would change that compile.

  alias Mutare.Worker.{Digest, Outline}

  @typedoc """
  An outermost call. `request` is `nil` where there is nothing to replay. `within` is the module,
  and any function, that a macro's result goes into. `use` is `:doc` if the result only becomes
  documentation, and `:rescued` if the caller may rescue an error.
  """
  @type call :: %{
          request: binary() | nil,
          result: binary() | nil,
          keys: [:mutare_rt.key()],
          within: {module(), atom() | nil} | nil,
          line: non_neg_integer() | nil,
          use: :doc | :code | :rescued
        }

  @typedoc "A file's calls, and all the exported functions that ran as it compiled."
  @type recording :: %{calls: [call()], used: [mfa()]}

  @table :mutare_recorders
  @attribute_writes [put_attribute: 3, delete_attribute: 2, register_attribute: 3]
  @with_outcome [{:_, [], [{:exception_trace}, {:message, {:caller_line}}]}]
  # Larger arguments cost more to pass around than the compile that they might save.
  @most_bytes 2_000_000

  @spec start([module()]) :: :ok
  def start(modules) do
    :ets.new(@table, [:public, :named_table, :bag])
    _ = :code.ensure_modules_loaded([Module | modules])
    for module <- modules, do: :erlang.trace_pattern({module, :_, :_}, @with_outcome, [:global])

    for {name, arity} <- @attribute_writes,
        do: :erlang.trace_pattern({Module, name, arity}, true, [:global])

    :erlang.trace_pattern({:mutare_tape, :ask, 2}, @with_outcome, [:global])
    :erlang.trace_pattern({:mutare_rt, :noted, 2}, true, [:global])
    # It follows every process until `attach/1` gives one its own.
    others = spawn(fn -> note_uses(%{}) end)
    :ets.insert(@table, {:others, others})
    :erlang.trace(:processes, true, [:call, :arity, {:tracer, others}])
    :ok
  end

  @doc "As a compiler tracer, it treats each new module as one of the project's."
  @spec trace(term(), Macro.Env.t()) :: :ok
  def trace({:on_module, _, _}, env) do
    :erlang.trace_pattern({env.module, :_, :_}, @with_outcome, [:global])
    :ets.insert(@table, {:module, env.module})
    :ok
  end

  def trace(_event, _env), do: :ok

  @doc "The modules that `trace/2` has seen."
  @spec defined() :: [module()]
  def defined, do: for({_, module} <- :ets.take(@table, :module), do: module)

  @doc "Records the calling process as it compiles `path`, if recording was started."
  @spec attach(Path.t()) :: :ok
  def attach(path) do
    if :ets.whereis(@table) != :undefined and Process.get(:mutare_recorded) == nil do
      :erlang.trace(self(), false, [:all])
      state = %{path: path, depth: 0, open: nil, asked: nil, line: nil}
      state = Map.merge(state, %{calls: [], loose: %{}, used: %{}})
      recorder = spawn(fn -> loop(state) end)
      :ets.insert(@table, {path, recorder})
      :erlang.trace(self(), true, [:call, {:tracer, recorder}])
      Process.put(:mutare_recorded, path)
    end

    :ok
  end

  @doc "Ends the recording."
  @spec finish() :: %{term() => recording()}
  def finish do
    ref = :erlang.trace_delivered(:all)
    receive do: ({:trace_delivered, _, ^ref} -> :ok)
    recorders = :ets.tab2list(@table)
    :ets.delete(@table)
    for {_, recorder} <- recorders, do: send(recorder, {:finish, self(), ref})
    for _ <- recorders, into: %{}, do: receive(do: ({^ref, path, calls} -> {path, calls}))
  end

  @doc "One file's recording, with what other processes used, and reached by `loose`."
  @spec of(term(), %{term() => recording()}, %{term() => [:mutare_rt.key()]}) :: recording()
  def of(path, recordings, loose) do
    [own, others] = for name <- [path, :others], do: recordings[name] || %{calls: [], used: []}
    %{calls: unrecorded(loose[path]) ++ own.calls, used: Enum.uniq(own.used ++ others.used)}
  end

  defp note_uses(used) do
    receive do
      {:trace, _, :call, function, _caller} ->
        note_uses(Map.put(used, function, true))

      {:finish, from, ref} ->
        :erlang.trace(:processes, false, [:call, :arity])
        send(from, {ref, :others, %{calls: [], used: Map.keys(used)}})

      _return ->
        note_uses(used)
    end
  end

  defp loop(state) do
    receive do
      {:trace, _, :call, call} ->
        loop(called(call, state))

      {:trace, _, :call, call, caller} ->
        loop(
          called(
            call,
            if(state.open, do: state, else: %{state | line: line(call, caller, state)})
          )
        )

      {:trace, _, :return_from, _, value} ->
        loop(ended({:ok, value}, state))

      {:trace, _, :exception_from, _, _} ->
        loop(ended(:raised, state))

      {:finish, from, ref} ->
        send(from, {ref, state.path, %{calls: calls(state), used: Map.keys(state.used)}})
    end
  end

  # Code that a macro wrote may name the macro's file.
  defp line({_, _, [{line, _, %Macro.Env{}} | _]}, _caller, _state), do: line

  defp line(_call, {_, _, _, {file, line}}, state),
    do: if(String.ends_with?(state.path, to_string(file)), do: line)

  defp line(_call, _unknown, _state), do: nil

  defp called({:mutare_rt, :noted, [base, numbers]}, %{depth: 0} = state),
    do: put_in(state.loose[{base, numbers}], true)

  defp called({:mutare_rt, :noted, [base, numbers]}, state),
    do: put_in(state.open.hits[{base, numbers}], true)

  defp called({:mutare_tape, :ask, [function, args]}, state),
    do: %{state | asked: {function, args}}

  # A write that does not go through the tape cannot be replayed.
  defp called({Module, _, _}, %{asked: nil, open: %{}} = state), do: put_in(state.open.tape, nil)
  defp called({Module, _, _}, state), do: state

  defp called({module, name, args} = call, state) do
    open = state.open || %{call: call, line: state.line, hits: %{}, tape: []}
    used = Map.put(state.used, {module, name, length(args)}, true)
    %{state | depth: state.depth + 1, open: open, used: used}
  end

  defp ended(outcome, %{asked: {function, args}} = state) do
    case {outcome, %{state | asked: nil}} do
      {_, %{open: nil} = state} ->
        state

      {{:ok, answer}, state} ->
        update_in(state.open.tape, &(&1 && [{function, args, answer} | &1]))

      {:raised, state} ->
        put_in(state.open.tape, nil)
    end
  end

  defp ended(outcome, %{depth: 1, open: open} = state) do
    calls = if open.hits == %{}, do: state.calls, else: [close(open, outcome) | state.calls]
    %{state | depth: 0, open: nil, calls: calls}
  end

  defp ended(_outcome, state), do: %{state | depth: state.depth - 1}

  defp close(%{tape: tape, call: {module, name, args}} = open, {:ok, value}) when tape != nil do
    call = {module, name, Enum.map(args, &detach/1)}
    request = :erlang.term_to_binary({call, Enum.reverse(tape)})
    request = if byte_size(request) < @most_bytes, do: request

    {name, %{unreplayable(open) | request: request, result: Digest.across_vms(value)},
     examples?(value)}
  end

  defp close(open, _outcome), do: {nil, unreplayable(open), false}

  defp unreplayable(%{call: {_, name, args}} = open),
    do: %{opaque(open.hits) | within: within(name, args), line: open.line}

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
    do: [
      %{request: nil, result: nil, keys: :lists.usort(keys), within: nil, line: nil, use: :code}
    ]

  # The processes and tracers that an environment names are gone by the time of a replay.
  defp detach(%Macro.Env{} = env), do: %{env | lexical_tracker: nil, tracers: []}
  defp detach({line, state, %Macro.Env{} = env}), do: {line, state, detach(env)}
  defp detach(arg), do: arg

  # A macro's first argument is what `__CALLER__` is made from.
  defp within(name, [{_line, _state, %Macro.Env{module: module} = env} | _]) when module != nil do
    if String.starts_with?(Atom.to_string(name), "MACRO-"),
      do: {module, env.function && elem(env.function, 0)}
  end

  defp within(_name, _args), do: nil

  @doc "Whether a value is text that could hold, or end, a doctest."
  @spec examples?(term()) :: boolean()
  def examples?(value), do: is_binary(value) and value =~ ~r/^\s*iex(\(.*\))?>/m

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
