defmodule Mutare.Worker.Lane.Reload do
  @moduledoc false
  # Compiles tests again with the mutant on, in a live worker, and runs them.

  alias Mutare.Worker.{Bench, Loader, Runner, Suite, Watch}
  alias Mutare.Worker.Lane.Whole

  @typedoc "A whole test file, or some tests of one of its cases."
  @type piece :: {Path.t(), :whole | [Runner.id()]}

  @remembered_killers 6

  @doc "`tests` are compiled apart from the rest of their files, a few at a time, before `paths`."
  @spec run(:mutare_rt.switch(), [non_neg_integer()], [Path.t()], Watch.cost()) ::
          {Bench.verdict(), worn? :: boolean()}
  def run(switch, tests, paths, limit) do
    _ = :mutare_rt.ran?()
    {likely, rest} = tests |> Enum.map(&Bench.test/1) |> Enum.split_with(&(&1.id in killers()))
    likely = likely |> Enum.sort_by(&rank(&1.id)) |> excerpts(1)
    # Tests of a file that is compiled whole are worth a try alone only while that is cheap.
    rest = Enum.reject(excerpts(rest, 2), fn {path, ids} -> path in paths and length(ids) > 8 end)
    wholes = for path <- Enum.sort_by(paths, &rank/1), do: {path, :whole}
    {hunt(switch, likely ++ rest ++ wholes, limit), Bench.worn?()}
  end

  defp killers, do: Process.get(__MODULE__, [])
  defp rank(killer), do: Enum.find_index(killers(), &(&1 == killer)) || @remembered_killers

  defp excerpts([], _size), do: []

  defp excerpts([%{id: {module, _}, file: path} | _] = tests, size) do
    {batch, rest} = tests |> Enum.take(size) |> Enum.split_while(&(elem(&1.id, 0) == module))
    [{path, Enum.map(batch, & &1.id)} | excerpts(rest ++ Enum.drop(tests, size), size * 4)]
  end

  defp hunt(_switch, [], _limit) do
    if :mutare_rt.ran?(), do: :passed, else: {:doubt, nil, "did not reach the mutant again"}
  end

  defp hunt(switch, [{path, part} = piece | rest], limit) do
    {verdict, leftovers} = Bench.attempt(switch, fn -> compile_and_run(piece, limit) end)

    cond do
      Bench.worn?() ->
        {:doubt, nil, "leaves state that cannot be undone"}

      verdict == :passed and usual_leftovers?(leftovers, piece, limit) ->
        hunt(switch, rest, limit)

      verdict == :passed ->
        {:doubt, nil, "leaves state for later tests"}

      match?({:detected, _, _, _}, verdict) and controlled?(verdict, piece, limit) ->
        killer = if part == :whole, do: path, else: elem(verdict, 2) || hd(part)

        Process.put(
          __MODULE__,
          Enum.take([killer | List.delete(killers(), killer)], @remembered_killers)
        )

        verdict

      part != :whole ->
        hunt(switch, [{path, :whole} | Enum.reject(rest, &(elem(&1, 0) == path))], limit)

      true ->
        {:doubt, nil, "cannot be compiled twice in one VM"}
    end
  end

  # Compiled the same way with the mutant off, the tests must have passed, and must still pass.
  defp controlled?({:detected, _, id, _}, {path, part}, limit) do
    known? = Bench.fetch(id) != nil
    piece = if known? and part != :whole, do: {path, [id]}, else: {path, part}

    case unmutated(piece, limit, 1) do
      {:passed, _, substitutes} ->
        Suite.substitute(substitutes)

        not known? or
          match?(
            {:passed, _},
            Bench.attempt(nil, fn -> Runner.tests([id], Bench.limits(:patient)) end)
          )

      _ ->
        false
    end
  end

  defp usual_leftovers?(leftovers, {path, part} = piece, limit) do
    expected? =
      Enum.any?(
        Bench.with_habit([:leaky]),
        &if(part == :whole, do: Bench.fetch(&1).file == path, else: &1 in part)
      )

    (leftovers == %{} and not expected?) or
      Bench.same_leftovers?(
        leftovers,
        {elem(unmutated(piece, limit, 1), 1), elem(unmutated(piece, limit, 2), 1)}
      )
  end

  defp unmutated(piece, limit, nth) do
    Bench.once({:reload, piece, nth}, fn ->
      {verdict, leftovers} = Bench.attempt(nil, fn -> compile_and_run(piece, limit) end)
      {verdict, leftovers, Suite.latest_substitutes()}
    end)
  end

  defp compile_and_run({path, part}, limit) do
    lines =
      if part == :whole,
        do: :whole,
        else: {elem(hd(part), 0), Enum.map(part, &Bench.fetch(&1).line), Bench.lines(path)}

    case Loader.recompile(path, lines, limit) do
      {:ok, cases} when part == :whole ->
        Whole.judge(&Runner.cases(cases, &1, [], Bench.limits(:patient)), cases)

      {:ok, cases} ->
        Whole.judge(&Runner.tests(part -- &1, Bench.limits(:patient)), cases)

      {:failed, _message} ->
        {:detected, :killed, nil, "#{path} no longer compiles"}

      {:breach, _kind} ->
        # The compile is still running.
        Bench.wear()
        :breach
    end
  end
end
