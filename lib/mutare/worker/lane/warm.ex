defmodule Mutare.Worker.Lane.Warm do
  @moduledoc false
  # Flips the switch in a live worker and runs the tests that reach the mutant.

  alias Mutare.Worker
  alias Mutare.Worker.{Bench, Formatter, Runner, Suite}

  # Confirming that a test is blocked takes seconds, so up to this many are set aside in the hope
  # of a plain failure. A loop is confirmed at once.
  @most_suspects 3
  @remembered_killers 12
  @cheap_us 1000
  @overhead_us 50
  # A test's first kill is checked by up to this many controls, within this time.
  @first_controls 8
  @first_controls_us 20_000

  @doc "`tests` run in growing batches, and then each of `groups` as one."
  @spec run(:mutare_rt.switch(), [non_neg_integer()], [[non_neg_integer()]]) ::
          Bench.verdict()
  def run(switch, tests, groups) do
    Suite.reinstate()
    _ = :mutare_rt.ran?()
    tests = tests |> Enum.map(&Bench.test/1) |> killers_first()
    groups = for group <- groups, do: Enum.map(group, &Bench.test(&1).id)
    state = %{switch: switch, pace: :quick, suspects: [], doubt: nil}
    hunt(batches(tests, 1) ++ groups, state)
  end

  @doc """
  For a mutant that spoiled or ended a worker: on a new one, each test passes with the mutant off
  before it runs with the mutant on.
  """
  @spec run_carefully(:mutare_rt.switch(), [non_neg_integer()], Runner.id() | nil) ::
          Bench.verdict()
  def run_carefully(switch, tests, suspect) do
    Suite.reinstate()
    ids = for index <- tests, test = Bench.test(index), test.habit != :flaky, do: test.id

    verdict =
      ids
      |> Enum.sort_by(&(&1 != suspect))
      |> Enum.find_value(fn id -> careful(switch, id) end)

    Bench.wear()
    verdict || {:doubt, suspect, "spoils the worker that runs it"}
  end

  defp careful(switch, id) do
    with {:passed, _} <- Bench.run(nil, [id], :patient),
         :ok <- Worker.tell({:note, {:running, id}}),
         {result, _} = Bench.run(switch, [id], :patient),
         :ok <- Worker.tell({:note, {:running, nil}}) do
      cond do
        result != :passed -> Bench.detected(result)
        Bench.worn?() -> {:doubt, id, "leaves state that cannot be undone"}
        true -> nil
      end
    else
      _ -> {:doubt, id, "does not pass alone"}
    end
  end

  # A recent killer goes ahead of other tests, but a dear one only once as much was spent on them.
  defp killers_first(tests) do
    ranks = killers() |> Enum.with_index() |> Map.new()
    {likely, rest} = Enum.split_with(tests, &is_map_key(ranks, &1.id))
    {rest, _} = Enum.map_reduce(rest, @cheap_us, &{{{&2, 0}, &1}, &2 + &1.us + @overhead_us})
    likely = for test <- likely, do: {{max(div(test.us, 2), @cheap_us) - 1, ranks[test.id]}, test}
    for {_, test} <- List.keysort(likely ++ rest, 0), do: test
  end

  # A test that leaves something runs alone, so that what it left can be compared.
  defp batches([], _size), do: []

  defp batches([%{habit: :clean} | _] = tests, size) do
    {batch, rest} = Enum.split(tests, size)
    {clean, others} = Enum.split_while(batch, &(&1.habit == :clean))
    [Enum.map(clean, & &1.id) | batches(others ++ rest, size * 3)]
  end

  defp batches([test | rest], size), do: [[test.id] | batches(rest, size)]

  defp hunt(batches, %{pace: :quick, suspects: [_ | _] = suspects} = state)
       when batches == [] or length(suspects) >= @most_suspects do
    hunt(Enum.reverse(suspects, batches), %{state | pace: :patient, suspects: []})
  end

  defp hunt([], state) do
    cond do
      state.doubt -> state.doubt
      :mutare_rt.ran?() -> :passed
      true -> {:doubt, nil, "did not reach the mutant again"}
    end
  end

  defp hunt([[] | rest], state), do: hunt(rest, state)

  defp hunt([batch | rest], state) do
    case Bench.run(state.switch, batch, state.pace) do
      {:passed, leftovers} ->
        if Bench.worn?(),
          do: {:doubt, hd(batch), "leaves state that cannot be undone"},
          else: hunt(rest, compare(batch, leftovers, state))

      {{:stuck, {_, id, _}}, _} ->
        {:spoiled, id}

      {{kind, id, detail} = failure, _} ->
        culprits = culprits(id, batch)
        rest = [batch -- culprits | rest]

        cond do
          Bench.worn?() ->
            {:spoiled, hd(culprits)}

          kind == :breach and detail == :work and state.pace == :quick ->
            hunt([culprits | rest] ++ state.suspects, %{state | pace: :patient, suspects: []})

          kind == :breach and detail == :clock and state.pace == :quick ->
            hunt(rest, %{state | suspects: [culprits | state.suspects]})

          detail == Formatter.no_message() and Bench.fetch(hd(culprits)).listens? ->
            # In a plain run, another test may send the event that this one waits for.
            hunt(rest, %{state | doubt: {:race, hd(culprits)}})

          true ->
            failure |> confirm(hd(culprits), batch, state.switch) |> go_on(rest, state)
        end
    end
  end

  # The patch lane settles a race and every other doubt with it.
  defp doubt(%{doubt: {:race, _}} = state, _doubt), do: state
  defp doubt(state, doubt), do: %{state | doubt: doubt}

  defp culprits({module, nil}, batch), do: Enum.filter(batch, &(elem(&1, 0) == module))
  defp culprits(id, _batch), do: [id]

  defp go_on(:excused, rest, state), do: hunt(rest, state)

  defp go_on({:doubt, _, _} = doubt, rest, state),
    do: if(Bench.worn?(), do: doubt, else: hunt(rest, doubt(state, doubt)))

  defp go_on(verdict, _rest, _state), do: verdict

  # Tests that do not reach the mutant may still read what it made this one leave.
  defp compare(batch, leftovers, state) do
    expected? = Enum.any?(batch, &(Bench.fetch(&1).habit != :clean))

    if (leftovers == %{} and not expected?) or
         Bench.same_leftovers?(leftovers, usual_leftovers(batch)),
       do: state,
       else: doubt(state, {:doubt, hd(batch), "leaves state for later tests"})
  end

  defp usual_leftovers(batch) do
    left = fn -> nil |> Bench.run(batch, :patient) |> elem(1) end
    Bench.once({:leftovers, batch}, fn -> {left.(), left.()} end)
  end

  defp confirm(failure, id, batch, switch) do
    certain? = elem(failure, 0) == :breach or (batch == [id] and plain_failure?(id))

    case control(id) do
      :failed ->
        {:spoiled, id}

      :flaky ->
        run = fn -> switch |> Bench.run([id], :patient) |> elem(0) end

        if elem(failure, 0) == :breach or Bench.always_fails?(run),
          do: kill(failure, id),
          else: :excused

      :passed when certain? ->
        kill(failure, id)

      :passed ->
        # Once more, and after the tests whose leftovers might hide the mutant in a plain run.
        earlier = Enum.map(Bench.fetch(id).after, &Bench.test(&1).id)

        case Bench.fails_again(id, fn -> elem(Bench.run(switch, earlier ++ [id], :patient), 0) end) do
          :passed ->
            {:doubt, id, "failed once under the mutant, and then passed"}

          again ->
            if earlier == [] or passes?(earlier ++ [id]),
              do: kill(again, id),
              else: {:spoiled, id}
        end
    end
  end

  # A test that has killed before was found steady then, and if it never waits, load cannot fail it.
  defp plain_failure?(id),
    do: id in killers() and match?(%{timed?: false, after: []}, Bench.fetch(id))

  defp passes?(ids), do: match?({:passed, _}, Bench.run(nil, ids, :patient))

  defp control(id) do
    flaky? = Bench.fetch(id).habit == :flaky

    cond do
      not flaky? and passes?([id]) and
          Bench.once({:steady, id}, fn -> steadiness(id) end) == :steady ->
        :passed

      Enum.any?(1..if(flaky?, do: @first_controls, else: 2), fn _ ->
        not Bench.worn?() and passes?([id])
      end) ->
        unless flaky?, do: Worker.tell({:note, {:flaky, id}})
        Bench.mark_flaky(id)
        :flaky

      true ->
        :failed
    end
  end

  defp steadiness(id) do
    deadline = System.monotonic_time(:microsecond) + @first_controls_us
    late? = fn -> System.monotonic_time(:microsecond) > deadline end

    if Enum.all?(2..@first_controls, fn _ -> late?.() or passes?([id]) end),
      do: :steady,
      else: :unsteady
  end

  # Neighbouring mutants tend to fall to the same test.
  defp kill(failure, id) do
    Process.put(__MODULE__, Enum.take([id | List.delete(killers(), id)], @remembered_killers))
    Bench.detected(failure)
  end

  defp killers, do: Process.get(__MODULE__, [])
end
