defmodule Mutare.Worker.Bench do
  @moduledoc false
  # What every lane works with: the probed tests with their limits, and a run of some of them with
  # the mutant on or off that leaves the VM as it found it.

  alias Mutare.Worker.{Fence, Runner, State, Watch}

  @typedoc """
  `after` are earlier tests whose leftovers this one may meet in a plain run. A `timed?` test
  spends its time waiting, so a busy machine may fail it. One that `listens?` can hear the events of
  tests that run beside it.
  """
  @type test :: %{
          id: Runner.id(),
          file: Path.t() | nil,
          line: non_neg_integer(),
          habit: atom(),
          us: non_neg_integer(),
          timed?: boolean(),
          listens?: boolean(),
          after: [non_neg_integer()]
        }
  @typedoc "`:quick` finds suspects, and only `:patient` makes a timeout count."
  @type pace :: :quick | :patient
  @type limits :: %{(Runner.id() | :unknown | :least) => %{pace() => Watch.cost() | nil}}
  @type verdict ::
          :passed
          | {:detected, :killed | :timeout, Runner.id() | nil, String.t()}
          | {:doubt, Runner.id() | nil, String.t()}
          | {:race, Runner.id()}
          | {:spoiled, Runner.id() | nil}

  # A test that fails this often in a row is not failing by chance.
  @flaky_runs 16
  # Nor is one that failed after waiting this long.
  @long_wait_ms 300
  @most_code_growth 1.3

  @doc "`resting` are switches to turn off, as they were probing."
  @spec setup([test()], limits(), [atom()], [Runner.id()]) :: :ok
  def setup(tests, limits, resting, flaky) do
    Enum.each(resting, &:mutare_rt.flip({&1, 0}))
    by_id = Map.new(tests, &{&1.id, &1})
    Process.put(__MODULE__, %{tests: List.to_tuple(tests), by_id: by_id, limits: limits})
    Enum.each(flaky, &mark_flaky/1)
  end

  defp get, do: Process.get(__MODULE__)

  @spec test(non_neg_integer()) :: test()
  def test(index), do: elem(get().tests, index)

  @spec fetch(Runner.id()) :: test() | nil
  def fetch(id), do: get().by_id[id]

  @spec with_habit([atom()]) :: [Runner.id()]
  def with_habit(habits), do: for({id, test} <- get().by_id, test.habit in habits, do: id)

  @doc "A file's tests, from its top."
  @spec in_file(Path.t()) :: [test()]
  def in_file(path) do
    once({:in_file, path}, fn ->
      Enum.sort_by(for({_, %{file: ^path} = test} <- get().by_id, do: test), & &1.line)
    end)
  end

  @spec mark_flaky(Runner.id()) :: :ok
  def mark_flaky(id) do
    if fetch(id), do: Process.put(__MODULE__, put_in(get().by_id[id].habit, :flaky))
    :ok
  end

  @spec limits(pace()) :: Runner.limits()
  def limits(pace) do
    limits = get().limits
    &Map.get(limits, &1, limits.unknown)[pace]
  end

  @doc "The limit for a call that takes `work` reductions when unmutated."
  @spec limit_for(non_neg_integer()) :: Watch.cost()
  def limit_for(work) do
    # A reduction takes far less than a microsecond.
    more = %{work: 10 * work, cpu_ms: div(work, 1000), clock_us: work}
    Mutare.Worker.Cost.add(get().limits.least.patient, more)
  end

  @doc "Applies a live lane's function inside `fence`. Also tells whether to replace the worker."
  @spec serve(Fence.t(), {module(), atom(), list()}) :: {term(), replace? :: boolean()}
  def serve(fence, {module, function, args}) do
    outcome = Fence.around(fence, fn -> apply(module, function, args) end)
    {outcome, worn?() or aged?()}
  end

  # Each compile leaves entries in the VM's tables of code, and each load copies those tables.
  defp aged? do
    atoms = :erlang.system_info(:atom_count)

    Process.put({__MODULE__, :atoms}, atoms) != atoms and
      :erlang.memory(:code) > @most_code_growth * once(:code, fn -> :erlang.memory(:code) end)
  end

  @doc "Runs `fun` with `switch` on, or with none for `nil`, and then undoes what it left."
  @spec attempt(:mutare_rt.switch() | nil, (-> result)) :: {result, State.leftovers()}
        when result: var
  def attempt(nil, fun), do: clean_up(fun.())

  def attempt({name, _} = switch, fun) do
    Fence.watch(fn ->
      :mutare_rt.flip(switch)
      result = fun.()
      :mutare_rt.flip({name, 0})
      clean_up(result)
    end)
  end

  defp clean_up(result) do
    if match?({:stuck, _}, result) do
      wear()
      {result, %{}}
    else
      {state, leftovers} = State.restore()
      if state == :stuck, do: wear()
      {result, leftovers}
    end
  end

  @spec run(:mutare_rt.switch() | nil, [Runner.id()], pace()) ::
          {Runner.result(), State.leftovers()}
  def run(switch, ids, pace), do: attempt(switch, fn -> Runner.tests(ids, limits(pace)) end)

  @spec wear() :: :ok
  def wear do
    Process.put({__MODULE__, :worn}, true)
    :ok
  end

  @doc "Whether this worker must be replaced."
  @spec worn?() :: boolean()
  def worn?, do: Process.get({__MODULE__, :worn}, false) or Watch.depleted?()

  @doc "Remembers what `fun` gave for `key`."
  @spec once(term(), (-> value)) :: value when value: var
  def once(key, fun) do
    with nil <- Process.get({__MODULE__, key}) do
      tap(fun.(), &Process.put({__MODULE__, key}, &1))
    end
  end

  @doc "Runs a failed test again, until it passes or chance is ruled out. Gives the last result."
  @spec fails_again(Runner.id(), (-> Runner.result())) :: Runner.result()
  def fails_again(id, run) do
    deadline = System.monotonic_time(:millisecond) + @long_wait_ms

    Enum.reduce_while(1..if(fetch(id).timed?, do: 3, else: 1), nil, fn _, _ ->
      result = run.()
      again? = match?({:failed, _, _}, result) and System.monotonic_time(:millisecond) < deadline
      {if(again?, do: :cont, else: :halt), result}
    end)
  end

  @doc "Whether a flaky test fails every time that `run` runs it."
  @spec always_fails?((-> Runner.result())) :: boolean()
  def always_fails?(run),
    do: Enum.all?(1..@flaky_runs, fn _ -> match?({:failed, _, _}, run.()) end)

  @doc """
  Whether a mutant left what two unmutated runs left. Names that differ between those runs, as of
  temporary files, are ones that no later test can ask for.
  """
  @spec same_leftovers?(State.leftovers(), {State.leftovers(), State.leftovers()}) :: boolean()
  def same_leftovers?(mutated, {one, other}) do
    {stable, varying} = Map.split(one, Map.keys(other))
    varying_kinds = for {{kind, _}, _} <- varying, do: kind
    {compared, extra} = Map.split(mutated, Map.keys(stable))
    compared === stable and Enum.all?(extra, fn {{kind, _}, _} -> kind in varying_kinds end)
  end

  @spec detected(Runner.failure() | {:breach, nil, Watch.breach()} | {:stuck, Runner.failure()}) ::
          verdict()
  def detected({:stuck, failure}), do: detected(failure)
  def detected({:failed, id, message}), do: {:detected, :killed, id, message}
  def detected({:breach, id, :memory}), do: {:detected, :killed, id, "passed the memory cap"}
  def detected({:breach, id, :work}), do: {:detected, :timeout, id, "ran past its budget of work"}

  def detected({:breach, id, :clock}),
    do: {:detected, :timeout, id, "blocked until its time ran out"}
end
