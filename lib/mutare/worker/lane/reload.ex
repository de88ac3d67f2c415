defmodule Mutare.Worker.Lane.Reload do
  @moduledoc false
  # Compiles tests again with the mutant on, in a live worker, and runs them.

  alias Mutare.Worker.{Bench, Loader, Runner, Suite, Watch}
  alias Mutare.Worker.Lane.Whole

  @typedoc "A whole test file, or a `t:Mutare.Worker.Excerpt.kind/0` with some tests of one case."
  @type piece :: {Path.t(), :whole | {Mutare.Worker.Excerpt.kind(), [Runner.id()]}}

  @remembered_killers 8
  @slice_tests 8

  @doc """
  `tests` are compiled apart from the rest of their files, a few at a time, and then `files` whole.
  Each of those comes with the first line that the mutant changes, if that is known.
  """
  @spec run(
          :mutare_rt.switch(),
          [non_neg_integer()],
          [{Path.t(), non_neg_integer() | nil}],
          Watch.cost()
        ) :: Bench.verdict()
  def run(switch, tests, files, limit) do
    _ = :mutare_rt.ran?()
    paths = files |> Enum.map(&elem(&1, 0)) |> Enum.sort_by(&rank/1)
    tests = tests |> Enum.map(&Bench.test/1) |> Enum.reject(&(&1.file in paths))
    {likely, rest} = Enum.split_with(tests, &(&1.id in killers()))
    likely = for test <- Enum.sort_by(likely, &rank(&1.id)), do: {test.file, {:tests, [test.id]}}
    wholes = for path <- paths, do: {path, :whole}
    pieces = likely ++ slices(Enum.filter(files, &sliceable?(elem(&1, 0)))) ++ excerpts(rest, 2)
    hunt(switch, pieces ++ wholes, limit)
  end

  defp killers, do: Process.get(__MODULE__, [])
  defp rank(killer), do: Enum.find_index(killers(), &(&1 == killer)) || @remembered_killers

  defp excerpts([], _size), do: []

  defp excerpts([%{id: {module, _}, file: path} | _] = tests, size) do
    {batch, rest} = tests |> Enum.take(size) |> Enum.split_while(&(elem(&1.id, 0) == module))
    rest = rest ++ Enum.drop(tests, size)
    [{path, {:tests, Enum.map(batch, & &1.id)}} | excerpts(rest, size * 4)]
  end

  # A guess at the tests that will fail: those below the changed line, and the recent killers.
  defp slices(files) do
    for {path, line} <- Enum.sort_by(files, &rank(elem(&1, 0))) |> Enum.take(3),
        tests = Enum.filter(Bench.in_file(path), &(&1.habit == :clean and &1.after == [])),
        below = if(line, do: Enum.filter(tests, &(&1.line >= line)), else: []),
        guess <- [Enum.take(below, @slice_tests), Enum.filter(tests, &(&1.id in killers()))],
        [{module, _} | _] = ids <- [Enum.map(guess, & &1.id)],
        uniq: true,
        do: {path, {:slice, Enum.filter(ids, &(elem(&1, 0) == module))}}
  end

  # A slice holds all the file's other modules, so it pays only where the tests are most of it.
  defp sliceable?(path) do
    unit = Suite.unit(path)
    {cases, others} = Enum.split_with(unit.beams, &(elem(&1, 0) in unit.cases))
    size = &Enum.sum_by(&1, fn {_, beam} -> byte_size(beam) end)
    length(Bench.in_file(path)) > 3 * @slice_tests and size.(cases) > 2 * size.(others)
  end

  defp hunt(_switch, [], _limit) do
    if :mutare_rt.ran?(), do: :passed, else: {:doubt, nil, "did not reach the mutant again"}
  end

  defp hunt(switch, [{path, part} = piece | rest], limit) do
    {verdict, leftovers} = Bench.attempt(switch, fn -> compile_and_run(piece, limit) end)

    cond do
      Bench.worn?() ->
        {:doubt, nil, "leaves state that cannot be undone"}

      verdict == :passed and match?({:slice, _}, part) ->
        hunt(switch, rest, limit)

      verdict == :passed and usual_leftovers?(leftovers, piece, limit) ->
        hunt(switch, rest, limit)

      verdict == :passed ->
        {:doubt, nil, "leaves state for later tests"}

      match?({:detected, _, _, _}, verdict) and controlled?(verdict, piece, limit) ->
        recent = Enum.uniq(List.wrap(elem(verdict, 2)) ++ [path | killers()])
        Process.put(__MODULE__, Enum.take(recent, @remembered_killers))
        verdict

      match?({:slice, _}, part) ->
        hunt(switch, rest, limit)

      part != :whole ->
        hunt(switch, [{path, :whole} | Enum.reject(rest, &(elem(&1, 0) == path))], limit)

      true ->
        {:doubt, nil, "cannot be compiled twice in one VM"}
    end
  end

  # Compiled the same way with the mutant off, the tests must have passed, and must still pass.
  defp controlled?({:detected, _, id, _}, {path, part}, limit) do
    known? = Bench.fetch(id) != nil

    piece =
      if known? and match?({:tests, _}, part), do: {path, {:tests, [id]}}, else: {path, part}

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
        &if(part == :whole, do: Bench.fetch(&1).file == path, else: &1 in elem(part, 1))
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
      with {kind, [{module, _} | _] = ids} <- part do
        all = Enum.map(Bench.in_file(path), & &1.line)
        {kind, module, Enum.map(ids, &Bench.fetch(&1).line), all}
      end

    case Loader.recompile(path, lines, limit) do
      {:ok, cases} when part == :whole ->
        Whole.judge(&Runner.cases(cases, &1, [], Bench.limits(:patient)), cases)

      {:ok, cases} ->
        run = &Runner.tests(elem(part, 1) -- &1, Bench.limits(:patient))
        if Enum.all?(elem(part, 1), &declared?/1), do: Whole.judge(run, cases), else: :lacking

      {:failed, _message} ->
        {:detected, :killed, nil, "#{path} no longer compiles"}

      {:breach, _kind} ->
        # The compile is still running.
        Bench.wear()
        :breach
    end
  end

  # A test that a macro or another file declares may not come through the cut.
  defp declared?({module, name}), do: function_exported?(module, name, 1)
end
