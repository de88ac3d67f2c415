defmodule Mix.Tasks.MutareTest do
  use ExUnit.Case, async: true

  alias Mutare.Shop

  @moduletag :tmp_dir
  @moduletag timeout: 300_000
  @moduletag :end_to_end
  @shipping "lib/shop/shipping.ex"

  setup %{tmp_dir: folder} do
    %{root: Shop.copy!(folder)}
  end

  defp verdicts(json) do
    Map.new(Shop.mutants(json), &{&1["id"], String.replace(&1["status"], "Timeout", "Killed")})
  end

  defp lines(json) do
    Enum.uniq(for m <- Shop.mutants(json), do: {m["path"], m["location"]["start"]["line"]})
  end

  test "a run reports and gates, and three merged shards give its verdicts", %{root: root} do
    line = "mutare --report json:out/all.json --events out/events.jsonl --min-score 100"
    assert %{status: 2, out: out, err: err} = Shop.mix(root, line)
    assert out =~ "#{@shipping}:12:14"
    assert err =~ ~r/\A\[0:0\d\] /
    assert err =~ "--min-score 100: the score is"
    refute err =~ "\e"

    whole = verdicts(File.read!(Path.join(root, "out/all.json")))
    assert Enum.sort(Enum.uniq(Map.values(whole))) == ~w(Killed NoCoverage Survived)

    events = root |> Path.join("out/events.jsonl") |> File.stream!() |> Enum.map(&JSON.decode!/1)

    assert Enum.sort(for %{"event" => "result"} = e <- events, do: e["id"]) ==
             Enum.sort(Map.keys(whole))

    assert %{"event" => "finished"} = List.last(events)

    for k <- 1..3 do
      assert %{status: 0} = Shop.mix(root, "mutare --shard #{k}/3 --report json:#{k}.json")
    end

    merge = "mutare.merge 1.json 2.json 3.json --min-score 50 --report json"
    assert %{status: 0, out: merged} = Shop.mix(root, merge)
    assert verdicts(merged) == whole
  end

  test "--since tests the changed lines, and passes its gate when there are none", %{root: root} do
    Shop.write!(root, ".gitignore", "_build\n")
    for args <- [~w(init -b main), ~w(add .), ~w(commit -m shop)], do: Shop.git!(root, args)
    assert %{status: 0} = Shop.mix(root, "mutare --since main --min-score 100")

    Shop.edit!(root, @shipping, "do: 1_200", "do: 1200 # 12 €")
    line = "mutare --since main --min-score 100 --report json --quiet"
    assert %{status: 0, out: json} = Shop.mix(root, line, [{"LC_ALL", "C"}])
    assert lines(json) == [{@shipping, 9}]
    assert JSON.decode!(json)["files"][@shipping]["source"] =~ "12 €"
  end

  test "another project's scope starts at it, and reports at this folder", %{root: root} do
    elsewhere = Path.join(root, "elsewhere")
    File.mkdir!(elsewhere)
    line = "mutare .. --line #{@shipping}:12 --report json:line.json -- test/shop/cart_test.exs"
    assert %{status: 0} = Shop.mix(elsewhere, line)

    json = File.read!(Path.join(elsewhere, "line.json"))
    assert lines(json) == [{@shipping, 12}]
    assert Enum.uniq(Map.values(verdicts(json))) == ["NoCoverage"]
  end

  test "looking runs no test, and still applies the gate on ignores", %{root: root} do
    Shop.write!(root, "test/test_helper.exs", ~s|raise "tests were loaded"|)
    Shop.edit!(root, @shipping, "do: 1_200", "do: 1_200 # mutare:ignore[string]")

    assert %{status: 0, out: out} = Shop.mix(root, "mutare --dry-run --min-score 100")
    assert out =~ "#{@shipping}:12:14"
    assert %{status: 0} = Shop.mix(root, "mutare --check --fail-on-poisoned")
    assert %{status: 2, out: out} = Shop.mix(root, "mutare --list-ignores --strict-ignores")
    assert out =~ "#{@shipping}:9"
  end

  test "a run that cannot start exits with 1, and says why", %{root: root} do
    Shop.edit!(root, @shipping, "490", "590")
    assert %{status: 1, out: "", err: err} = Shop.mix(root, "mutare")
    assert err =~ "a small order pays for standard delivery"
  end

  test "mistakes on the command line are caught before anything is built", %{root: root} do
    for {argv, message} <- [
          {[Path.join(root, "lib")], ~r/not a Mix project.*--only PATH/s},
          {[root, "lib"], ~r/one project folder at most/},
          {[root, "--report", "json:#{root}"], ~r/it is a folder/},
          {[root, "--report", "json:#{root}/mix.exs/a.json"], ~r/mix.exs is not a folder/},
          {[root, "--events", root], ~r/Cannot write events/},
          {[root, "--explain", "regexp"], ~r/Did you mean regex\?/}
        ] do
      assert_raise Mix.Error, message, fn -> Mix.Tasks.Mutare.run(argv) end
    end

    refute File.exists?(Path.join(root, "_build"))
  end

  test "options that only look print and return", %{root: root} do
    print = &ExUnit.CaptureIO.capture_io(fn -> Mix.Tasks.Mutare.run([root | &1]) end)
    assert print.(["--version"]) == "Mutare #{Application.spec(:mutare, :vsn)}\n"
    assert print.(~w(--show-config --workers 3)) =~ "workers: 3,"
    assert print.(~w(--explain relational)) =~ "mutare:ignore[relational]"
    assert print.(~w(--list-mutators --mutators list)) =~ ~r/^map +\(off\).*/m
    refute print.(~w(--list-mutators --mutators list)) =~ ~r/^list +\(off\)/m
  end

  for {signal, status} <- [INT: 130, TERM: 143] do
    test "SIG#{signal} stops a run with status #{status}", %{root: root} do
      port =
        Port.open({:spawn_executable, System.find_executable("elixir")}, [
          :exit_status,
          :binary,
          :stderr_to_stdout,
          args: Shop.with_mutare(~w(-S mix mutare)),
          cd: root,
          line: 1_000
        ])

      assert_receive {^port, {:data, {:eol, "[0:0" <> _}}}, 60_000
      {:os_pid, pid} = Port.info(port, :os_pid)
      {_, 0} = System.shell("kill -#{unquote(signal)} #{pid}")
      assert_receive {^port, {:exit_status, unquote(status)}}, 60_000
      assert_received {^port, {:data, {:eol, "Mutare was stopped. Add --resume" <> _}}}
    end
  end
end
