defmodule Mutare.Worker.Survey do
  @moduledoc false
  # The probe's first pass: the whole suite in seed order, one test at a time, on a new worker.
  # It is the baseline, and it records what each test reaches, uses and costs.

  alias Mutare.Worker.{Cost, Deletes, Effects, Formatter, Runner, State, Suite, Watch}

  @typedoc """
  What a test did, or a case outside its tests. `opaque?` means that it ran the project's code in
  another VM, and `shares?` that a case's `setup_all` left state for its tests to share.
  """
  @type entry :: %{
          id: Runner.id(),
          line: non_neg_integer(),
          cost: Watch.cost(),
          hits: %{:mutare_rt.key() => pos_integer()},
          infected: [:mutare_rt.key()],
          resources: [Effects.resource()],
          opaque?: boolean(),
          shares?: boolean(),
          failure: String.t() | nil
        }

  @spec run(Path.t()) :: {:ok, map()} | {:failed, String.t()}
  def run(mark) do
    Mutare.Worker.use_one_core()
    :mutare_rt.mark_at(mark)
    # Doctests read documentation as they compile, which is not what running tests do.
    _ = Effects.resources()
    Effects.watch_telemetry()
    before = State.snapshot()
    cases = Suite.cases()
    state = %{mark: mark, entries: [], at: Watch.now(), start: nil, setup: nil, snapshot: nil}

    with {:ok, state} <- suites(Runner.by_suite(Enum.map(cases, &elem(&1, 0))), state) do
      {:ok,
       %{
         entries: Enum.reverse(state.entries),
         files: Map.new(cases),
         after_suite: Map.keys(:mutare_rt.take().hits),
         records: :mutare_rt.records(),
         deletes: Deletes.recorded(),
         leaves?: State.grew?(before, State.snapshot(before)),
         memory: Watch.peak()
       }}
    end
  end

  defp suites([], state), do: {:ok, state}

  defp suites([{suite, modules} | rest], state) do
    Suite.within(suite, fn ->
      Runner.configure(suite, max_failures: :infinity, after_suite: :own, mutare_details: true)

      # The runner waits for its cases, which leaves time to hold its events up.
      run = fn ->
        Process.register(self(), __MODULE__)
        task = ExUnit.async_run()
        receive do: (:held -> :ok)
        Process.unregister(__MODULE__)
        Enum.each(modules, &ExUnit.Server.add_module(&1, &1.__ex_unit__(:config)))
        ExUnit.await_run(task)
      end

      Watch.run(run, nil, state, &{event(&1, &2), :keep})
    end)
    |> case do
      {{:ok, _}, state} -> suites(rest, state)
      {{:exit, reason}, _} -> {:failed, Exception.format_exit(reason)}
      {{:breach, kind, _, _}, _} -> {:failed, "The tests passed the limit on #{kind}."}
    end
  end

  defp event({:formatter, formatter}, state) do
    # From another process, as the supervisor may already be waiting for this one.
    spawn(fn -> with :ok <- Formatter.hold(formatter), do: send(__MODULE__, :held) end)
    state
  end

  defp event({:barrier, from}, state) do
    state = %{at_barrier(state) | at: Watch.now()}
    GenServer.reply(from, :ok)
    state
  end

  defp event({:case_starting, setup_all?}, state),
    do: %{state | snapshot: if(setup_all?, do: State.snapshot())}

  defp event({:case_started, module}, state), do: %{state | setup: {module, state.at, []}}
  defp event({:test_started, _id}, state), do: %{end_setup(state) | start: state.at}

  defp event({:test_finished, id, line, failure}, state) do
    entry = %{entry(id, state.start, state) | line: line, failure: failure}
    %{state | entries: [entry | state.entries]}
  end

  defp event({:case_finished, module, failure}, state) do
    state = end_setup(state)

    %{
      state
      | entries: [%{entry({module, nil}, state.at, state) | failure: failure} | state.entries]
    }
  end

  # Until a test starts, whatever runs is the case's `setup_all`.
  defp at_barrier(%{setup: {module, start, entries}} = state) do
    entry = entry({module, nil}, start, %{state | at: Watch.now()})

    shares? =
      state.snapshot != nil and State.grew?(state.snapshot, State.snapshot(state.snapshot))

    %{state | setup: {module, Watch.now(), [%{entry | shares?: shares?} | entries]}}
  end

  defp at_barrier(state), do: state

  defp end_setup(%{setup: {_, _, entries}} = state),
    do: %{state | setup: nil, entries: entries ++ state.entries}

  defp end_setup(state), do: state

  defp entry(id, start, state) do
    opaque? = :prim_file.read_link_info(state.mark) != {:error, :enoent}
    if opaque?, do: File.rm(state.mark)

    Map.merge(:mutare_rt.take(), %{
      id: id,
      line: 0,
      cost: Cost.subtract(state.at, start),
      # Only a test that runs beside others can hear their events.
      resources:
        Effects.resources() --
          if(elem(id, 0).__ex_unit__(:config).async?, do: [], else: [:telemetry]),
      opaque?: opaque?,
      shares?: false,
      failure: nil
    })
  end
end
