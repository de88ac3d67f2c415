defmodule Mutare.Worker.Lane.Reload do
  @moduledoc false
  # Compiles test files again with the mutant on, in a live worker, and runs their tests.

  alias Mutare.Worker.{Bench, Compiler, Runner, Suite, Watch}
  alias Mutare.Worker.Lane.Whole

  @spec run(:mutare_rt.switch(), [Path.t()], Watch.cost()) ::
          {Bench.verdict(), worn? :: boolean()}
  def run(switch, paths, limit) do
    _ = :mutare_rt.ran?()
    {hunt(switch, killers_first(paths), limit), Bench.worn?()}
  end

  defp killers_first(paths), do: Enum.sort_by(paths, &(&1 != Process.get(__MODULE__)))

  defp hunt(_switch, [], _limit) do
    if :mutare_rt.ran?(), do: :passed, else: {:doubt, nil, "did not reach the mutant again"}
  end

  defp hunt(switch, [path | rest], limit) do
    {verdict, leftovers} = attempt(switch, path, limit)

    cond do
      Bench.worn?() ->
        {:doubt, nil, "leaves state that cannot be undone"}

      verdict == :passed and usual_leftovers?(leftovers, path, limit) ->
        hunt(switch, rest, limit)

      verdict == :passed ->
        {:doubt, nil, "leaves state for later tests"}

      match?({:detected, _, _, _}, verdict) and controlled?(verdict, path, limit) ->
        Process.put(__MODULE__, path)
        verdict

      true ->
        {:doubt, nil, "cannot be compiled twice in one VM"}
    end
  end

  defp controlled?({:detected, _, id, _}, path, limit) do
    match?({:passed, _}, unmutated(path, limit, 1)) and
      (Bench.fetch(id) == nil or match?({:passed, _}, Bench.run(nil, [id], :patient)))
  end

  defp usual_leftovers?(leftovers, path, limit) do
    cases = Suite.unit(path).cases
    expected? = Enum.any?(Bench.with_habit([:leaky]), &(elem(&1, 0) in cases))

    (leftovers == %{} and not expected?) or
      Bench.same_leftovers?(
        leftovers,
        {elem(unmutated(path, limit, 1), 1), elem(unmutated(path, limit, 2), 1)}
      )
  end

  defp unmutated(path, limit, nth),
    do: Bench.once({:reload, path, nth}, fn -> attempt(nil, path, limit) end)

  defp attempt(switch, path, limit) do
    original = Suite.unit(path)
    Compiler.unload(own_modules(original))
    outcome = Bench.attempt(switch, fn -> compile_and_run(path, limit) end)
    Compiler.unload(own_modules(Suite.unit(path)))
    Suite.adopt([original])
    outcome
  end

  defp own_modules(unit), do: Keyword.keys(unit.beams) -- unit.borrowed

  defp compile_and_run(path, limit) do
    case Suite.compile([path], limit) do
      {:ok, %{units: [unit]}} ->
        Whole.judge(
          fn excused -> Runner.cases(unit.cases, excused, [], Bench.limits(:patient)) end,
          unit.cases
        )

      {:failed, _message} ->
        {:detected, :killed, nil, "#{path} no longer compiles"}

      {:breach, _kind} ->
        # The compile is still running.
        Bench.wear()
        :breach
    end
  end
end
