defmodule Mutare.Worker.Runner do
  @moduledoc false
  # Runs chosen tests through ExUnit, within their limits, and stops at the first failure.

  alias Mutare.Worker.{Cost, Formatter, Suite, Watch}

  @type id :: Formatter.id()
  @typedoc "A failure outside any one test, as in `setup_all`, has `nil` for the test's name."
  @type failure :: {:failed, id(), String.t()} | {:breach, id(), Watch.breach()}
  @typedoc "`:stuck` follows a failure that left ExUnit unusable."
  @type result :: :passed | failure() | {:stuck, failure()}
  @type limits :: (id() -> Watch.cost() | nil)

  @abort_limit %{work: 200_000_000, cpu_ms: 1500, clock_us: 1_500_000}

  @doc "Runs exactly these tests, each case's in seed order."
  @spec tests([id()], limits()) :: result()
  def tests(ids, limits) do
    modules = ids |> Enum.map(&elem(&1, 0)) |> Enum.uniq()
    {result, finished} = run(modules, [], [only_test_ids: MapSet.new(ids)], limits)

    # ExUnit passes an id that it does not know, or that a filter excludes.
    case result == :passed and Enum.find(ids, &(&1 not in finished)) do
      {module, name} -> {:stuck, {:failed, {module, name}, "did not run"}}
      _ -> result
    end
  end

  @doc "Runs all the tests of `modules`, of which those `excused` may fail."
  @spec cases([module()], [id()], keyword(), limits()) :: result()
  def cases(modules, excused, config, limits) do
    modules |> run(excused, [max_failures: length(excused) + 1] ++ config, limits) |> elem(0)
  end

  defp run(modules, excused, config, limits) do
    state = %{limits: limits, excused: excused, running: [], finished: MapSet.new(), failure: nil}

    modules
    |> by_suite()
    |> Enum.reduce_while({:passed, state.finished}, fn {suite, modules}, {_, finished} ->
      {result, state} =
        Suite.within(suite, fn ->
          configure(suite, config)
          watch(modules, %{state | finished: finished, running: [{hd(modules), nil}]})
        end)

      {if(result == :passed, do: :cont, else: :halt), {result, state.finished}}
    end)
  end

  @doc "Groups cases by their suite, in order."
  @spec by_suite([module()]) :: [{map(), [module()]}]
  def by_suite(modules) do
    for [first | _] = chunk <- Enum.chunk_by(modules, &Suite.owner(&1).app),
        do: {Suite.owner(first), chunk}
  end

  @doc "Sets ExUnit up for one run. `:own` for a value stands for the project's setting."
  @spec configure(map() | nil, keyword()) :: :ok
  def configure(suite, config) do
    [
      formatters: [Formatter],
      after_suite: [],
      max_cases: 1,
      max_failures: 1,
      only_test_ids: nil,
      failures_manifest_path: nil,
      mutare_details: false,
      trace: false,
      slowest: 0,
      slowest_modules: 0,
      repeat_until_failure: 0
    ]
    |> Keyword.merge(config)
    |> Enum.map(fn {key, value} ->
      {key, if(value == :own, do: suite.config[key], else: value)}
    end)
    |> Enum.reject(fn {key, value} -> Application.fetch_env(:ex_unit, key) == {:ok, value} end)
    |> ExUnit.configure()
  end

  defp watch(modules, state) do
    limit = state.limits.({hd(modules), nil})

    case Watch.run(fn -> ExUnit.run(modules) end, limit, state, &event/2) do
      {{:ok, _}, state} ->
        {state.failure || :passed, state}

      {{:exit, reason}, state} ->
        failure = {:failed, hd(state.running), "ended the run: #{inspect(reason, limit: 5)}"}
        {{:stuck, state.failure || failure}, state}

      {{:breach, kind, pid, ref}, state} ->
        failure = state.failure || {:breach, hd(state.running), kind}
        {if(abort(pid, ref), do: failure, else: {:stuck, failure}), state}
    end
  end

  defp event({:case_started, module}, state), do: started({module, nil}, state)
  defp event({:test_started, id}, state), do: started(id, state)

  defp event({:test_finished, id, _line, failure}, state),
    do: finished(id, failure, %{state | finished: MapSet.put(state.finished, id)})

  defp event({:case_finished, module, failure}, state),
    do: finished({module, nil}, failure, state)

  defp event(_other, state), do: {state, :keep}

  defp started(id, state), do: limit(%{state | running: [id | state.running]})

  defp finished(id, failure, state) do
    failure = state.failure || if(failure && id not in state.excused, do: {:failed, id, failure})
    limit(%{state | running: List.delete(state.running, id), failure: failure})
  end

  # Any event is progress. Where tests run at once, the most generous of their limits holds.
  defp limit(state) do
    limits = Enum.map(state.running, state.limits)

    {state,
     if(nil in limits,
       do: nil,
       else: Cost.highest(limits)
     )}
  end

  # Killing the runner would leave the test alive. Killing the test lets ExUnit clean up after it.
  defp abort(runner, ref) do
    for module <- children(runner), test <- children(module), do: Process.exit(test, :kill)

    match?(
      {{:ok, _}, _},
      Watch.await(runner, ref, @abort_limit, nil, fn _, acc -> {acc, :keep} end)
    )
  end

  defp children(pid) do
    for {:monitors, monitors} <- [Process.info(pid, :monitors)],
        {:process, child} when is_pid(child) <- monitors,
        Process.info(child, :parent) == {:parent, pid},
        do: child
  end

  @doc "Empties ExUnit's queue, which every case joins as it compiles, and gives those cases."
  @spec drain() :: [module()]
  def drain do
    configure(nil, only_test_ids: MapSet.new())

    {{:ok, _}, modules} =
      Watch.run(&ExUnit.run/0, nil, [], fn
        {:case_started, module}, modules -> {[module | modules], :keep}
        _event, modules -> {modules, :keep}
      end)

    modules |> Enum.reverse() |> Enum.uniq()
  end
end
