defmodule Mutare.Render.InvariantsTest do
  use ExUnit.Case, async: true

  alias Mutare.{Faithful, InvariantError, Mutation, Render}

  setup do
    job = Faithful.job(Faithful.source("def run(a, b), do: a ++ b"), mutators: [:list])
    [metamutant] = Render.run([job], %{})
    %{job: job, metamutant: metamutant}
  end

  defp verify!(%{job: job, metamutant: metamutant}, from, to, options \\ %{}) do
    assert metamutant.text =~ from
    damaged = %{metamutant | text: String.replace(metamutant.text, from, to)}
    assert_raise InvariantError, fn -> Render.verify!([job], [damaged], options) end
  end

  test "a breach names the file, the mutants and whose fault it is", context do
    error = verify!(context, "1 -> ", "7 -> ")

    assert [
             {:missing_branch, %Mutation{number: 1}},
             {:stray_branch, {7, nil}},
             {:nondeterministic_render, [_]}
           ] = error.violations

    assert error.file == "subject.ex"
    assert error.message =~ "nothing selects mutant 1 (list, subject.ex:2:22)"
    assert error.message =~ "not in your project"
  end

  test "Elixir's parser says what is wrong with the syntax", context do
    error = verify!(context, " end)", ")")
    assert [{:unparseable_metamutant, "line 2: " <> _} | _] = error.violations
  end

  test "under verify_invariants it also finds what only Elixir rejects", context do
    error = verify!(context, "a -- b", "[f a, b]", %{verify_invariants: true})
    assert [{:unparseable_metamutant, _} | _] = error.violations
  end

  test "a number that the file does not have is refused", %{job: job} do
    assert_raise ArgumentError, fn -> Render.run([%{job | numbers: [2]}], %{}) end
  end
end
