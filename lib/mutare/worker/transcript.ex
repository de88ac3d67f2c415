defmodule Mutare.Worker.Transcript do
  @moduledoc false
  # Turns the trace of one file's compile into its `t:Mutare.Worker.Recorder.recording/0`.

  alias Mutare.Worker.{Digest, Outline, Recorder}

  # Larger arguments cost more to pass around than the compile that they might save.
  @most_bytes 2_000_000

  @doc "Reads trace messages until the recorder asks for the result."
  @spec follow(Path.t()) :: term()
  def follow(path) do
    loop(%{
      path: path,
      depth: 0,
      open: nil,
      asked: nil,
      line: nil,
      calls: [],
      loose: %{},
      used: %{}
    })
  end

  defp loop(state) do
    receive do
      {:trace, _, :call, call} ->
        loop(called(call, state))

      {:trace, _, :call, call, caller} ->
        loop(called(call, %{state | line: line(call, caller, state)}))

      {:trace, _, :return_from, _, value} ->
        loop(ended({:ok, value}, state))

      {:trace, _, :exception_from, _, _} ->
        loop(ended(:raised, state))

      {:finish, from, ref} ->
        # A call may never return, as when a task of the project runs `mix test`.
        state =
          if state.open, do: update_in(state.loose, &Map.merge(&1, state.open.hits)), else: state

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
     Recorder.examples?(value)}
  end

  defp close(open, _outcome), do: {nil, unreplayable(open), false}

  defp unreplayable(%{call: {_, name, args}} = open),
    do: %{opaque(open.hits) | within: within(name, args), line: open.line}

  defp opaque(hits) do
    keys = Enum.flat_map(Map.keys(hits), fn {base, numbers} -> :mutare_rt.keys(base, numbers) end)
    hd(Recorder.unrecorded(keys))
  end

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
