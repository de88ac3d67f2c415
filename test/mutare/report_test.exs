defmodule Mutare.ReportTest do
  # Some tests capture stderr or set the environment.
  use ExUnit.Case

  import ExUnit.CaptureIO

  alias Mutare.{Report, SampleRun}

  @moduletag :tmp_dir

  setup %{tmp_dir: dir} do
    File.mkdir!(Path.join(dir, ".git"))
    %{run: SampleRun.new(dir)}
  end

  defp here(run, format, options \\ %{}),
    do: File.cd!(run.root, fn -> Report.render(run, format, options) end)

  defp printed(run, options), do: capture_io(fn -> Report.deliver(run, options) end)

  describe "the terminal report" do
    test "goes from the files to the survivors to the score", %{run: run} do
      assert here(run, :human) == ~S"""
             File               Score  Detected  Survived  No coverage
             lib/my page, 1.ex   0.0%         0         1            0
             lib/cart.ex        33.3%         2         2            2

             Functions in which no mutant was detected
               Shop.Cart.refund/1  lib/cart.ex:11       2 not covered
               Shop.Cart.label/1   lib/cart.ex:8        1 survived
               Shop.Page.text/0    lib/my page, 1.ex:2  1 survived

             Survivors

             Shop.Cart.label/1  1 survivor
               lib/cart.ex:8:30  arithmetic, survived
                 - def label(n), do: {"😀 é", n + 1}
                                                ^
                 + def label(n), do: {"😀 é", n - 1}
                                                ^
                 The value changed, and no assertion noticed. Strengthen one.
                 Changed in 1 test:
                   test/cart_test.exs:9  test labels
                 mix mutare --line lib/cart.ex:8:30 --mutators arithmetic

             Shop.Page.text/0  1 survivor
               lib/my page, 1.ex:2:16  string, survived
                 - def text, do: "</script><!-- <img src=x onerror=alert(1)> ``` %0A ::error ##\[error] | \u{1b}[2J"
                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
                 + def text, do: ""
                 Reached by 1 test:
                   test/page_test.exs  test </script><!-- <img src=x onerror=alert(1)> ``` %0A ::error ##\[error] | \u{1b}[2J
                 mix mutare --line 'lib/my page, 1.ex:2:16' --mutators string

             Shop.Cart.shipping/1  1 survivor
               lib/cart.ex:5:14  relational, survived
                 - if total >= 100, do: 0, else: 5
                            ^^
                 + if total > 100, do: 0, else: 5
                            ^
                 No test gives inputs that tell the two apart. Add a case that does.
                 Reached by 1 test:
                   test/cart_test.exs:4  test ships free
                 mix mutare --line lib/cart.ex:5:14 --mutators relational

             Lines with mutants that no test reaches
               lib/cart.ex  11-12

             Left out of the score: poisoned
               lib/cart.ex:5:35  5 → 6
                 bad byte �

             Notices
               * lib/big.ex was refused
                 It is too large.

             Lanes
               warm   4 mutants    6 ms
               fresh   1 mutant  400 ms
               test/page_test.exs sent 1 mutant to the fresh lane: passes once

             9 mutants: 1 killed, 1 timeout, 3 survived, 2 no coverage, 1 ignored, 1 poisoned
             1.5 s with 3 tests, 2 workers and seed 7
             Score 28.5% (2 of 7 detected), 40.0% on covered code
             """
    end

    test "gives places and commands that work from the current folder", %{run: run} do
      options = %{compile_time: true, test_args: ["--only", "a b"]}
      text = here(run, :human, options) <> Report.render(%{run | root: "/my shop"}, :human)
      assert text =~ "--mutators relational --compile-time -- --only 'a b'\n"
      assert text =~ "  /my shop/lib/cart.ex:5:14  relational"
      assert text =~ "mix mutare '/my shop' --line lib/cart.ex:5:14 --mutators relational\n"
    end

    test "says once what the survivors of one place share", %{run: run} do
      survive = &%{&1 | status: :survived, killed_by: []}
      run = %{run | results: run.results |> Enum.slice(1..3) |> Enum.map(survive)}

      assert here(run, :human) =~ """
               lib/cart.ex:5:14  relational, 2 survived
                 - if total >= 100, do: 0, else: 5
                            ^^
                 + if total > 100, do: 0, else: 5
                            ^
                 No test gives inputs that tell the two apart. Add a case that does.
                 + if total <= 100, do: 0, else: 5
                            ^^
                 Reached by 1 test:
                   test/cart_test.exs:4  test ships free
                 mix mutare --line lib/cart.ex:5:14 --mutators relational
               lib/cart.ex:5:17  integer, survived
                 - if total >= 100, do: 0, else: 5
                               ^^^
                 + if total >= 101, do: 0, else: 5
                               ^^^
                 Reached by the same test.
             """
    end

    test "tells of the audit, a shard and a run cut short", %{run: run} do
      run = %{run | cut_short: "time ran out", audit: %{checked: 5, differences: ["a differs"]}}
      text = here(run, :human, %{shard: {2, 3}})
      assert text =~ "Audit: 4 of 5 verdicts agree with a plain patch and mix test\n  a differs\n"
      assert text =~ "This is shard 2 of 3."
      assert text =~ "The run was cut short: time ran out."
    end

    test "is cut so that every function has a turn, and points to the rest", %{run: run} do
      label = Enum.find(run.results, &(&1.infection == :unnoticed))
      run = update_in(run.results, &(&1 ++ List.duplicate(label, 37)))
      survivors = &length(Regex.scan(~r/^ +\+ /m, &1))

      text = printed(run, %{reporters: [human: nil]})
      assert survivors.(text) == 15
      assert text =~ "Shop.Cart.shipping/1  1 survivor"
      assert [_, rest] = Regex.run(~r/… and 25 more in (.*)/, text)
      assert survivors.(File.read!(rest)) == 40
      assert survivors.(printed(run, %{reporters: [human: nil], verbose: true})) == 40
    end

    test "has colour on a terminal, unless NO_COLOR is set", %{run: run} do
      {ansi, no_color} = {IO.ANSI.enabled?(), System.get_env("NO_COLOR")}

      on_exit(fn ->
        Application.put_env(:elixir, :ansi_enabled, ansi)
        System.put_env([{"NO_COLOR", no_color}])
      end)

      for {terminal, value, colored} <- [
            {true, nil, true},
            {true, "1", false},
            {false, nil, false}
          ] do
        Application.put_env(:elixir, :ansi_enabled, terminal)
        System.put_env([{"NO_COLOR", value}])
        text = printed(run, %{reporters: [human: nil]})
        assert text =~ "\e[1;7;31m>=\e[0m" == colored
        assert text =~ "\e" == colored
      end
    end
  end

  test "the JSON gives spans in UTF-16, the tests, the lanes and the cause", %{run: run} do
    report = JSON.decode!(here(run, :json, %{shard: {1, 2}}))
    mutant = Enum.find(report["files"]["lib/cart.ex"]["mutants"], &(&1["replacement"] == "n - 1"))

    assert %{
             "location" => %{
               "start" => %{"line" => 8, "column" => 30},
               "end" => %{"line" => 8, "column" => 35}
             },
             "mutatorName" => "arithmetic",
             "status" => "Survived",
             "statusReason" => "The value changed" <> _,
             "infection" => "unnoticed",
             "coveredBy" => ["0", "1"],
             "infectedBy" => ["1"]
           } = mutant

    assert [_, %{"id" => "1", "name" => "test labels"}] =
             report["testFiles"]["test/cart_test.exs"]["tests"]

    assert %{
             "seed" => 7,
             "shard" => %{"index" => 1, "count" => 2},
             "lanes" => %{"warm" => %{"mutants" => 4, "us" => 6000}},
             "stages" => [%{"name" => "run", "us" => 900_000}]
           } = report["config"]

    assert report["files"]["lib/my page, 1.ex"]["source"] =~ SampleRun.hostile()
  end

  test "each annotation is one command, with a path from the top of the repository", %{run: run} do
    run = %{run | root: Path.join(run.root, "shop")}

    assert [summary, _, page, _, uncovered] =
             String.split(Report.render(run, :github), "\n", trim: true)

    assert summary =~ ~r/^::notice title=Mutare::Score 28.5%25 /
    assert ["", properties, message] = String.split(page, "::", parts: 3)
    assert properties =~ ~r"^warning file=shop/lib/my page%2C 1.ex,line=2,endLine=2,col=16,"
    assert message =~ "``` %250A ::error"
    assert uncovered =~ ~r"^::notice file=shop/lib/cart.ex,line=11,endLine=12,"
  end

  test "SARIF has a result for each survivor and uncovered stretch", %{run: run} do
    assert %{"runs" => [%{"results" => results}]} = JSON.decode!(here(run, :sarif))
    assert Enum.map(results, & &1["ruleId"]) == ~w(arithmetic string relational no-coverage)
    assert [%{"message" => %{"text" => text}}, %{"locations" => [place]} | _] = results
    assert text =~ ~S|+ def label(n), do: {{"😀 é", n - 1}}|
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "lib/my%20page%2C%201.ex"
  end

  test "Markdown fences code with more backticks than it holds", %{run: run} do
    text = here(run, :markdown)
    assert text =~ "| `lib/cart.ex` | 33.3% | 2 | 2 | 2 | 11-12 |\n"

    assert text =~
             ~r/\n````diff\n- def text, do: "<\/script>.* ``` .*\n\+ def text, do: ""\n````\n/
  end

  test "no format passes on a control character, and each takes an empty run", %{run: run} do
    for format <- Report.formats() do
      refute here(run, format) =~ ~r/[\e\r]/
      assert here(%{run | results: []}, format) =~ ~r/No score|"score":null/
    end
  end

  test "events are lines of JSON", %{run: run} do
    poisoned = Enum.find(run.results, &(&1.status == :poisoned))
    emitted = [stage: "scan", total: 9, notice: "a\nb", result: poisoned, finished: run]
    lines = emitted |> Enum.map_join(&Report.event/1) |> String.split("\n", trim: true)

    assert [
             %{"event" => "stage", "name" => "scan"},
             %{"event" => "total", "mutants" => 9},
             %{"event" => "notice", "text" => "a\nb"},
             %{
               "event" => "result",
               "status" => "poisoned",
               "line" => 5,
               "reason" => "bad byte �"
             },
             %{"event" => "finished", "covered_score" => 40.0, "survived" => 3}
           ] = Enum.map(lines, &JSON.decode!/1)
  end

  describe "delivery" do
    test "a machine format has stdout to itself", %{run: run} do
      {json, human} =
        with_io(:stderr, fn -> printed(run, %{reporters: [human: nil, json: nil]}) end)

      assert %{"schemaVersion" => "2"} = JSON.decode!(json)
      assert human =~ "Score 28.5%"
    end

    test "a file that cannot be written does not cost the others", %{run: run} do
      good = Path.join(run.root, "new/a.json")
      options = %{reporters: [html: run.root, json: good]}
      error = assert_raise Mutare.Error, fn -> Report.deliver(run, options) end
      assert error.detail =~ run.root <> ": "
      assert File.ls!(Path.dirname(good)) == ["a.json"]
      assert File.read!(good) == Report.render(run, :json)
    end

    test "a link is written through", %{run: run} do
      [link, target] = for name <- ~w(link target), do: Path.join(run.root, name)
      File.write!(target, "old")
      File.ln_s!(target, link)
      Report.deliver(run, %{reporters: [markdown: link]})
      assert File.read!(target) =~ "## Mutation testing"
    end

    test "a mutant that lies outside its source is an error", %{run: run} do
      assert_raise Mutare.Error, ~r/does not fit the source of lib/, fn ->
        Report.render(%{run | files: []}, :json)
      end
    end
  end

  test "gates read the options and the run", %{run: run} do
    assert Report.gates(run, %{min_score: 28, max_no_coverage: 2, strict_ignores: true}) == []

    assert Report.gates(%{run | idle_ignores: ["idle"]}, %{min_score: 29, strict_ignores: true}) ==
             ["--min-score 29: the score is 28.5%", "--strict-ignores: idle"]

    assert Report.gates(%{run | results: []}, %{min_score: 80, since: "main"}) == []
  end

  test "the views for --dry-run, --check and IEx", %{run: run} do
    killed = Enum.find(run.results, &(&1.status == :killed))
    plain = &String.replace(&1, ~r/\e\[[\d;]*m/, "")

    assert plain.(Report.listing(run)) =~ "lib/cart.ex:2:10  integer  3 → 4  (ignored: tuning)\n"
    assert plain.(Report.check(run)) =~ "9 mutants in 2 files, 1 ignored, 1 poisoned."
    assert plain.(Report.mutant(run, killed)) =~ ~r/\+ if total <= 100.*Killed by 1 test:/s
    assert inspect(killed) == ~s(#Mutare.Result<killed lib/cart.ex:5:14 relational "<=">)
    assert inspect(run) =~ ~r/^#Mutare.Run<9 mutants: 1 killed, .* 40.0% on covered code>$/
  end
end
