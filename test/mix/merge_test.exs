defmodule Mix.Tasks.Mutare.MergeTest do
  # The task reads the current folder's configuration and writes to stderr.
  use ExUnit.Case

  import ExUnit.CaptureIO

  alias Mutare.{Report, SampleRun}

  @moduletag :tmp_dir

  setup %{tmp_dir: dir} do
    run = SampleRun.new(dir)
    %{run: run, shards: for(k <- 1..3, do: shard(run, k))}
  end

  defp shard(run, k, options \\ %{}) do
    path = Path.join(run.root, "shard-#{System.unique_integer([:positive])}.json")
    run = %{run | results: Enum.slice(run.results, (k - 1) * 3, 3)}
    File.write!(path, Report.render(run, :json, Map.merge(%{shard: {k, 3}}, options)))
    path
  end

  defp merge(argv), do: capture_io(fn -> Mix.Tasks.Mutare.Merge.run(argv) end)
  defp refusal(argv), do: assert_raise(Mix.Error, fn -> merge(argv) end).message

  test "shards in any order give the report of one run", %{run: run, shards: shards} do
    merged = JSON.decode!(merge(Enum.reverse(shards) ++ ~w(--report json)))
    whole = JSON.decode!(Report.render(run, :json))
    assert Map.delete(merged, "config") == Map.delete(whole, "config")

    same = ~w(seed shard summary lanes notices durationUs)
    assert Map.take(merged["config"], same) == Map.take(whole["config"], same)

    assert %{"stages" => [%{"us" => 2_700_000}], "slowdowns" => [%{"mutants" => 3}]} =
             merged["config"]
  end

  test "tests are matched by name, not by position", %{run: run, shards: [a, b, _]} do
    results =
      for result <- run.results,
          do: %{result | covered_by: Enum.map(result.covered_by, &(2 - &1))}

    reversed = shard(%{run | tests: Enum.reverse(run.tests), results: results}, 3)
    merged = JSON.decode!(merge([a, b, reversed, "--report", "json"]))
    assert [%{"id" => id}] = merged["testFiles"]["test/page_test.exs"]["tests"]
    assert [%{"coveredBy" => [^id]}] = merged["files"]["lib/my page, 1.ex"]["mutants"]
  end

  test "gates judge the whole", %{run: run, shards: [a, b, _] = shards} do
    assert merge(shards ++ ~w(--min-score 28)) =~ "Score 28.5%"

    failure = fn argv ->
      capture_io(:stderr, fn -> assert catch_exit(merge(argv)) == {:shutdown, 2} end)
    end

    assert failure.(shards ++ ~w(--min-score 29)) =~ "the score is 28.5%"
    cut = shard(%{run | cut_short: "time ran out"}, 3)
    assert failure.([a, b, cut, "--min-score", "0"]) =~ "cut short (time ran out)"
  end

  test "the shards' options carry over", %{run: run} do
    shards = for k <- 1..3, do: shard(run, k, %{test_args: ~w(--include slow)})
    assert merge(shards) =~ "--mutators relational -- --include slow"

    empty = for k <- 1..3, do: shard(%{run | results: []}, k, %{since: "main"})
    assert merge(empty ++ ~w(--min-score 80)) =~ "No score"
  end

  test "every shard is needed once", %{run: run, shards: [a, b, c]} do
    assert refusal([]) =~ "no reports"
    assert refusal([a, c]) =~ "shard 2 of 3 is missing"
    assert refusal([a, b]) =~ "shard 3 of 3 is missing"
    assert refusal([a, b, b, c]) =~ "are both shard 2"
    assert refusal([shard(run, 1, %{shard: nil})]) =~ "made without --shard"
  end

  test "shards of different runs are refused", %{run: run, shards: [a, b, _]} do
    edited = for file <- run.files, do: %{file | source: file.source <> "\n"}

    for {other, why} <- [
          {shard(%{run | files: edited}, 3), "the source of lib/cart.ex"},
          {shard(%{run | digest: "d2"}, 3), "the project's sources or tests"},
          {shard(%{run | seed: 8}, 3), "the seed"},
          {shard(run, 3, %{shard: {3, 4}}), "the number of shards"},
          {shard(run, 3, %{mutators: ["integer"]}), "the option mutators"},
          {shard(run, 2, %{shard: {3, 3}}), "their lists of mutants"}
        ] do
      assert refusal([a, b, other]) =~ "they differ in " <> why
    end
  end

  test "a missing or damaged file is named", %{shards: [a, b, c]} do
    assert refusal([a, b, c <> "x"]) =~ c <> "x"
    text = File.read!(c)

    for damaged <- [
          binary_part(text, 0, 99),
          "{}",
          String.replace(text, ~s("line":11), ~s("line":99))
        ] do
      File.write!(c, damaged)
      assert refusal([a, b, c]) =~ c <> " cannot be read as a JSON report of Mutare"
    end
  end
end
