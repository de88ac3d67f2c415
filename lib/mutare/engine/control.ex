defmodule Mutare.Engine.Control do
  @moduledoc false
  # Controls for runs that use up their worker: the same run, with no mutant, on another.

  alias Mutare.Engine.{Lanes, Slot}

  @type run :: (Slot.t() -> {Lanes.outcome(), Slot.t()})

  # A control stands for this many times its own duration.
  @lifetime 15
  # A test that fails after others and passes alone counts once it has done so this often.
  @repeats 3
  @most_runs 8

  @doc "The outcome of `mutated`, unless `unmutated`, which `name` identifies, fails too."
  @spec run(Slot.t(), term(), run(), run()) :: {Lanes.outcome(), Slot.t()}
  def run(slot, name, mutated, unmutated), do: run(slot, {name, mutated, unmutated}, [])

  defp run(slot, _runs, doubted) when length(doubted) == @most_runs,
    do: {{:error, "a different test failed each time"}, slot}

  defp run(slot, {name, mutated, _} = runs, doubted) do
    start = System.monotonic_time(:millisecond)

    case mutated.(slot) do
      {{:doubt, id, _}, slot} ->
        if Enum.count(doubted, &(&1 == id)) + 1 < @repeats do
          run(slot, runs, [id | doubted])
        else
          slot = %{slot | memo: Map.delete(slot.memo, {:control, name})}
          confirm({:detected, :killed, id, "failed after other tests"}, slot, runs, doubted)
        end

      {{:detected, :timeout, _, "blocked" <> _}, slot} when doubted == [] ->
        # The machine may have stalled.
        run(slot, runs, [nil])

      {outcome, slot} when elem(outcome, 0) in [:detected, :poisoned] ->
        confirm(outcome, slot, runs, doubted)

      {passed, slot} when passed in [:passed, :unreached] ->
        # This run had every other mutant off, so it is their control.
        {passed, stand(slot, name, start)}

      failure ->
        failure
    end
  end

  defp confirm(outcome, slot, runs, doubted) do
    known = flaky(slot)

    with {:ok, slot} <- control(slot, runs, @repeats) do
      if elem(outcome, 0) == :detected and elem(outcome, 2) in (flaky(slot) -- known),
        do: run(slot, runs, [nil | doubted]),
        else: {outcome, slot}
    end
  end

  defp control(slot, {name, _, unmutated} = runs, tries) do
    now = System.monotonic_time(:millisecond)

    case if(Map.get(slot.memo, {:control, name}, now) > now,
           do: :standing,
           else: unmutated.(slot)
         ) do
      :standing ->
        {:ok, slot}

      {passed, slot} when passed in [:passed, :unreached] ->
        {:ok, stand(slot, name, now)}

      {{:doubt, id, _}, slot} when tries > 1 ->
        Slot.note({:flaky, id}, slot)
        control(put_in(slot.memo[:flaky], [id | flaky(slot)]), runs, tries - 1)

      {_failure, slot} when tries > 1 ->
        control(slot, runs, tries - 1)

      {failure, slot} ->
        reason = elem(failure, tuple_size(failure) - 1)
        {{:error, "the tests fail without the mutant too: #{reason}"}, slot}
    end
  end

  defp stand(slot, name, start) do
    until = start + @lifetime * (System.monotonic_time(:millisecond) - start)
    put_in(slot.memo[{:control, name}], until)
  end

  @doc "The tests that a slot's controls have shown to be flaky."
  @spec flaky(Slot.t()) :: [Mutare.Worker.Runner.id()]
  def flaky(slot), do: Map.get(slot.memo, :flaky, [])
end
