defmodule Mutare.Worker.Recorder do
  @moduledoc false
  # Records the calls that a compile makes into the project, and the mutants that each reaches, so
  # that `Mutare.Worker.Replay` can tell whether a mutant would change that compile.

  alias Mutare.Worker.Transcript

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
      recorder = spawn(Transcript, :follow, [path])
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

  @doc "Stands for whatever reached the mutants `keys` outside any recorded call."
  @spec unrecorded([:mutare_rt.key()] | nil) :: [call()]
  def unrecorded(nil), do: []

  def unrecorded(keys),
    do: [
      %{request: nil, result: nil, keys: :lists.usort(keys), within: nil, line: nil, use: :code}
    ]

  @doc "Whether a value is text that could hold, or end, a doctest."
  @spec examples?(term()) :: boolean()
  def examples?(value), do: is_binary(value) and value =~ ~r/^\s*iex(\(.*\))?>/m
end
