defmodule Mutare.OptionsTest do
  use ExUnit.Case, async: true

  alias Mutare.Options
  alias Mutare.Options.{Argv, ConfigFile, Table}

  @moduletag :tmp_dir

  defp load(root, line, config \\ "") do
    File.write!(Path.join(root, ".mutare.exs"), config)
    {given, []} = Argv.parse!(OptionParser.split(line))
    Options.load!(root, given)
  end

  defp refusal(root, line, config \\ "") do
    Mutare.Error |> assert_raise(fn -> load(root, line, config) end) |> Exception.message()
  end

  @everything """
  --only lib/a --only "lib/b c.ex" --exclude lib/gen/** --line lib/a.ex:3 --line lib/a.ex:4:9
  --since main --app a,b --app c --mutators "relational, integer" --skip-call My.Log.info/2
  --skip-call :timer.sleep --skip-call My.Trace.* --workers 3 --seed 0 --timeout-multiplier 2.5
  --time-budget 1h30m --shard 2/4 --min-score 87.5 --report json:out/a:b.json --quiet
  -- --exclude slow test/a_test.exs
  """
  @everything String.replace(@everything, "\n", " ")

  test "every option has a value without a file or flags", %{tmp_dir: root} do
    options = Options.load!(root, [])
    assert Enum.sort(Map.keys(options)) == Enum.sort([:root | Enum.map(Table.all(), & &1.key)])
    assert %{paths: [], workers: nil, full: false, seed: 1, reporters: [human: nil]} = options
    assert options.mutators == Enum.map(Mutare.Scan.families(), & &1.name)
  end

  test "flags become typed values", %{tmp_dir: root} do
    assert %{
             paths: ["lib/a", "lib/b c.ex"],
             exclude: ["lib/gen/**"],
             line: [{"lib/a.ex", 3, nil}, {"lib/a.ex", 4, 9}],
             since: "main",
             app: ["a", "b", "c"],
             mutators: ["relational", "integer"],
             call_routes: [
               {My.Log, :info, 2, :skip},
               {:timer, :sleep, :*, :skip},
               {My.Trace, :*, :*, :skip}
             ],
             workers: 3,
             seed: 0,
             timeout_multiplier: 2.5,
             time_budget: 5_400_000,
             shard: {2, 4},
             min_score: 87.5,
             reporters: [human: nil, json: "out/a:b.json"],
             quiet: true,
             test_args: ["--exclude", "slow", "test/a_test.exs"]
           } = load(root, @everything)
  end

  test "flags win over the file, and the file over defaults", %{tmp_dir: root} do
    config = ~s(\uFEFF[paths: ["lib/a"],\r\n\tfull: true, workers: 2, time_budget: "90s"]\r\n)

    assert %{paths: ["lib/b"], full: false, workers: 2, time_budget: 90_000} =
             load(root, "--only lib/b --no-full", config)
  end

  test "what --show-config prints gives the same options", %{tmp_dir: root} do
    options = load(root, @everything, "[call_routes: [{My.Dsl, :rule, 2, [:raw, :expression]}]]")
    assert load(root, "", ConfigFile.show(options)) == options
  end

  test "builtins can leave families out", %{tmp_dir: root} do
    all = Options.load!(root, []).mutators
    options = load(root, "", "[mutators: [{:builtins, except: [:atom, :string]}, :integer]]")
    assert all -- options.mutators == Enum.filter(all, &(&1 in ["atom", "string"]))
    assert options.mutators -- all == []
    assert ConfigFile.show(options) =~ "mutators: [builtins: [except: [:atom, :string]]]"
  end

  test "a machine format without a path takes standard output alone", %{tmp_dir: root} do
    assert load(root, "--report sarif --report html:a.html").reporters ==
             [sarif: nil, html: "a.html"]
  end

  test "a bad flag is named, with what to write instead", %{tmp_dir: root} do
    for {line, message} <- [
          {"--min-scor 3", "Unknown option --min-scor. Did you mean --min-score?"},
          {"--dry_run", "Did you mean --dry-run?"},
          {"--workers", "--workers needs a value, as in --workers N."},
          {"--quiet=3", "--quiet takes no value."},
          {"--workers 0", ~s(--workers: "0". Expected a whole number from 1)},
          {"--workers 1.5", "Expected a whole number"},
          {"--min-score 101", "from 0 to 100"},
          {"--time-budget 10", "a time with its unit"},
          {"--time-budget 1.5h", "a time with its unit"},
          {"--shard 5/4", "K from 1 to N"},
          {"--line lib/a.ex", "FILE:LINE"},
          {"--skip-call info/2", "Module.function/arity"},
          {"--partition-env A=B", "environment variable"},
          {"--report jsno:a.json", "Did you mean json?"},
          {"--report json --report sarif", "cannot share standard output"},
          {"--report json:a --report html:a", "both be written to a."},
          {"--mutators relatonal", "no mutator family relatonal. Did you mean relational?"},
          {"--include slow", "after --"},
          {"-- --cover", "--include TAG"},
          {"--no-keep-sandbox", "belongs to the other mutare package"}
        ] do
      assert refusal(root, line) =~ message
    end

    refute refusal(root, "--zzz") =~ "Did you mean"
  end

  test "a bad file is named, with what is wrong in it", %{tmp_dir: root} do
    for {config, message} <- [
          {"[min_scor: 1]", "min_scor in .mutare.exs. Did you mean min_score?"},
          {~s([only: ["lib"]]), "The key for --only is paths."},
          {"[full: 1]", "full in .mutare.exs: 1. Expected true or false."},
          {"[seed: 1, seed: 2]", "seed is given twice"},
          {"[mutators: []]", "leaves no mutator on"},
          {"[mutators: [{:builtins, except: [:nope]}]]", "no mutator family nope"},
          {"[mutators: [{:integer, step: 2}]]", ":integer does not take [step: 2]"},
          {"[call_routes: [{A, :b, 2, [:raw]}]]", "for each argument"},
          {"[macro_routes: []]", "call_routes"},
          {"%{seed: 1}", "must be a keyword list"},
          {"# a\r[seed: 2]\r", "CR line ends"},
          {"[seed: ", ".mutare.exs could not be read"},
          {<<"# caf", 0xE9, "\n[]">>, "not UTF-8"}
        ] do
      assert refusal(root, "", config) =~ message
    end
  end

  test "each range of values ends where it should", %{tmp_dir: root} do
    line = "--workers 1 --shard 3/3 --min-score 100 --timeout-multiplier 0.5 --partition-env DB_1"

    assert %{
             workers: 1,
             shard: {3, 3},
             min_score: 100,
             timeout_multiplier: 0.5,
             partition_env: "DB_1"
           } = load(root, line)

    assert load(root, "--time-budget 1s250ms").time_budget == 1250

    for bad <-
          ~w(--min-score=101 --min-score=-1 --timeout-multiplier=0 --max-no-coverage=-1 --partition-env=1x --since=),
        do: assert(refusal(root, bad) =~ hd(String.split(bad, "=")))
  end

  test "the last of a repeated flag wins, and a repeated report is made once", %{tmp_dir: root} do
    assert %{seed: 3, reporters: [json: nil]} =
             load(root, "--seed 2 --seed 3 --report json --report json")
  end

  test "the file may name apps and reports by atoms, and say nil for a default", %{tmp_dir: root} do
    assert %{app: ["web"], reporters: [json: nil], seed: 1} =
             load(root, "", "[app: [:web], reporters: [:json], seed: nil]")
  end

  test "a command with few options refuses the others" do
    assert {[min_score: 5], []} = Argv.parse!(~w(--min-score 5), [:min_score])
    assert_raise Mutare.Error, ~r/--workers/, fn -> Argv.parse!(~w(--workers 2), [:min_score]) end
  end

  test "the list of mutators lines up, and marks those that are off", %{tmp_dir: root} do
    options = load(root, "--mutators relational")
    rows = options |> Options.Mutators.list() |> String.split("\n", trim: true)
    assert [["relational" | _]] = for(row <- rows, not (row =~ "(off) "), do: String.split(row))

    assert [_one_column] =
             for(row <- rows, uniq: true, do: Regex.run(~r/^\w+ +/, row, return: :index))

    assert Options.Mutators.explain!("relational", options) =~ ">="
  end

  test "a module that is no mutator is named, with what it lacks", %{tmp_dir: root} do
    defmodule OnlyNamed, do: def(name, do: :only_named)
    assert refusal(root, "", "[mutators: [Enum]]") =~ "Enum is not a mutator: it has no name/0"
    assert refusal(root, "", "[mutators: [#{inspect(OnlyNamed)}]]") =~ "no mutate/1 or mutate/2"
  end
end
