defmodule Mutare.Progress.StatusTest do
  use ExUnit.Case, async: true

  alias Mutare.Progress.Status

  defp line(events, now) do
    events
    |> Enum.reduce(Status.new(0), fn {at, event}, status -> Status.update(status, event, at) end)
    |> Status.line(now)
  end

  defp results(at, status, count),
    do: List.duplicate({at, {:result, %Mutare.Result{status: status}}}, count)

  test "shows the clock and the stage before any mutant is known" do
    assert line([{0, {:stage, "compile"}}], 61_900) == "[1:01] compile"
    assert line([{0, {:total, 40}}], 0) == "[0:00] start, 40 mutants"
  end

  test "takes the rate from tested mutants only, since the first of them" do
    events =
      [{0, {:stage, "run"}}, {0, {:total, 1_000}}] ++
        results(1_000, :no_coverage, 100) ++
        results(8_000, :killed, 70) ++
        results(9_000, :timeout, 5) ++ results(9_000, :survived, 25)

    assert line(events, 10_000) ==
             "[0:10] run, 200/1000 mutants, 75 detected, 25 survived, 50/s, 0:16 left"

    refute line(events, 8_100) =~ "left"
  end

  test "a single mutant, a slow rate and one verdict read well" do
    assert line([{0, {:total, 1}}, {0, {:notice, "ignored"}}], 0) == "[0:00] start, 1 mutant"
    assert line([{0, {:total, 9}} | results(0, :killed, 3)], 2_000) =~ ", 1.5/s, 0:04 left"
    mutant = %Mutare.Mutation{path: "a.ex", line: 2, column: 3, family: "atom"}

    assert Status.verdict(%Mutare.Result{mutant: mutant, status: :killed}) ==
             "killed        a.ex:2:3 atom"
  end
end
