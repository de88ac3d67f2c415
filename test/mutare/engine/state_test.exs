defmodule Mutare.Engine.StateTest do
  use Mutare.FixtureCase, async: true

  @application """
  defmodule App do
    use Application

    def start(_, _) do
      :ets.new(:flags, [:named_table, :public])
      agent = %{id: 1, start: {Agent, :start_link, [fn -> 0 end, [name: Counter]]}}
      Supervisor.start_link([agent], strategy: :one_for_one, max_restarts: 0)
    end
  end
  """

  test "what a test left in an earlier run hides no mutant", %{root: root} do
    write!(root, [
      {:application, "mod: {App, []}"},
      {"lib/app.ex", @application},
      {"lib/flags.ex",
       """
       defmodule Flags do
         def env, do: once(fn -> Application.put_env(:subject, :on, 1) end, true) #=> killed warm
         def term, do: once(fn -> :persistent_term.put(:on, 1) end, true) #=> killed warm
         def table, do: once(fn -> :ets.insert(:flags, {:on}) end, true) #=> killed warm
         def agent, do: once(fn -> Agent.update(Counter, fn _ -> 1 end) end, true) #=> killed warm
         def file, do: once(fn -> File.write!("on", "") end, true) #=> killed warm
         def named, do: once(fn -> Agent.start(fn -> 1 end, name: Left) end, true) #=> killed warm
         defp once(fun, on?), do: if(on?, do: fun.())
       end
       """},
      {"test/flags_test.exs",
       tests("FlagsTest", """
       test "env", do: Flags.env() && nil || assert(Application.get_env(:subject, :on))
       test "term", do: Flags.term() && nil || assert(:persistent_term.get(:on, nil))
       test "table", do: Flags.table() && nil || assert(:ets.member(:flags, :on))
       test "agent", do: Flags.agent() && nil || assert(Agent.get(Counter, & &1) == 1)
       test "file", do: Flags.file() && nil || assert(File.exists?("on"))
       test "named", do: assert({:ok, _} = Flags.named())
       """)}
    ])

    before = tree(root)
    assert root |> assert_verdicts() |> notice("leaving state behind") =~ "(test agent)"
    assert tree(root) == before
  end

  test "a file that a test writes and requires can be required again", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 #=> killed warm\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       @tag :tmp_dir
       test "raises", %{tmp_dir: dir} do
         File.write!(Path.join(dir, "script.exs"), "raise to_string(Sums.add(1))")
         assert_raise RuntimeError, "2", fn -> Code.require_file("script.exs", dir) end
       end
       """)}
    ])

    assert_verdicts(root)
  end

  test "what a mutant breaks is not blamed on the next one", %{root: root} do
    write!(root, [
      {:application, "mod: {App, []}"},
      {"lib/app.ex", @application},
      {"data.txt", "data"},
      {"lib/damage.ex",
       """
       defmodule Damage do
         def agent, do: harm(fn -> Agent.update(Counter, &{&1}) end, false) #=> killed
         def table, do: harm(fn -> :ets.insert(:flags, {:bad}) end, false) #=> killed
         def file, do: harm(fn -> File.write!("data.txt", "") end, false) #=> killed
         def tree, do: harm(fn -> Process.exit(Process.whereis(Counter), :kill) end, false) #=> killed
         def unseen(n), do: n + 1 #=> survived warm
         defp harm(fun, on?), do: if(on?, do: fun.())
       end
       """},
      {"test/damage_test.exs",
       tests("DamageTest", """
       test "does harm" do
         for name <- [:agent, :table, :file, :tree], do: apply(Damage, name, [])
         Process.sleep(5)
       end

       test "finds it, and reaches another mutant" do
         Damage.unseen(1)
         assert Agent.get(Counter, & &1) == 0
         assert :ets.tab2list(:flags) == []
         assert File.read!("data.txt") == "data"
       end
       """)}
    ])

    assert_verdicts(root, seed: 0, workers: 1)
  end

  test "a cache that a weak test fills reaches the strong test", %{root: root} do
    write!(root, [
      {"lib/cache.ex",
       """
       defmodule Cache do
         def seen(n), do: memo(:seen, fn -> n + 1 end) #=> killed
         def hidden(n), do: memo(File, fn -> n + 2 end) #=> killed fresh
         def both(n), do: n + 3 #=> survived fresh

         def memo(key, fun) do
           with nil <- :persistent_term.get({key}, nil), do: tap(fun.(), &:persistent_term.put({key}, &1))
         end
       end
       """},
      {"test/cache_test.exs",
       tests("CacheTest", """
       test "weak", do: assert(Cache.seen(1) && Cache.hidden(1) && Cache.memo(Enum, fn -> Cache.both(1) end))
       test "strong", do: assert({Cache.seen(1), Cache.hidden(1)} == {2, 3})
       test "compares", do: assert(Cache.memo(Enum, nil) == Cache.both(1))
       """)}
    ])

    assert_verdicts(root, seed: 0)
  end

  test "tests that pass once, or only after others, slow down only their own mutants", %{
    root: root
  } do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def task(n), do: n + 1 #=> killed fresh
         def idle(n), do: n + 2 #=> survived fresh
         def needy(n), do: n + 3 #=> killed fresh
         def plain(n), do: n + 4 #=> killed warm
       end

       defmodule Mix.Tasks.Sum do
         use Mix.Task
         def run(_), do: {Sums.task(1), Sums.idle(1)}
       end
       """},
      {"test/test_helper.exs",
       "ExUnit.start()\nExUnit.after_suite(fn _ -> Application.put_env(:subject, :over, 1) end)"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "once", do: assert({2, _} = Mix.Task.run("sum"))
       test "gives", do: Application.put_env(:subject, :n, 1)
       test "needs", do: assert(Sums.needy(Application.fetch_env!(:subject, :n)) == 4)

       test "plain" do
         defmodule Inside, do: def(n, do: 1)
         refute Application.get_env(:subject, :over)
         assert Sums.plain(apply(Inside, :n, [])) == 5
       end
       """)}
    ])

    run = assert_verdicts(root, seed: 0)
    assert notice(run, "only once") =~ "(test once)"
    assert notice(run, "after other tests") =~ "(test needs)"
    assert Enum.any?(run.slowdowns, &(&1.culprit =~ "(test once)" and &1.mutants == 2))
  end

  test "a flaky test kills only what it always fails on", %{root: root, folder: folder} do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def checked(n), do: n + 1 #=> killed
         def unchecked(n), do: n + 2 #=> survived
       end
       """},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "every other time" do
         File.write!(#{inspect(Path.join(folder, "runs"))}, ".", [:append])
         Sums.unchecked(1)
         assert Sums.checked(1) == 2
         assert rem(File.stat!(#{inspect(Path.join(folder, "runs"))}).size, 2) == 0
       end
       """)}
    ])

    assert root |> assert_verdicts() |> notice("flaky") =~ "(test every other time)"
  end

  test "an event that another async test sends hides a mutant, as in a plain run", %{root: root} do
    write!(root, [
      {"lib/events.ex",
       """
       defmodule :telemetry do
         def attach_many(_id, _events, _function, _config), do: Process.register(self(), Listener)
       end

       defmodule Events do
         def emit(on?), do: if(pid = on? && Process.whereis(Listener), do: send(pid, :event))
         def heard, do: emit(true) #=> survived patch
       end
       """},
      {"test/events_test.exs",
       tests(
         "ListenerTest",
         """
         test "listens" do
           :telemetry.attach_many(nil, [], nil, nil)
           Events.heard()
           assert_receive :event, 1000
         end
         """,
         ", async: true"
       ) <>
         tests(
           "SenderTest",
           ~s[test "sends", do: for(_ <- 1..20, do: Process.sleep(20) && Events.emit(true))\n],
           ", async: true"
         )}
    ])

    assert_verdicts(root)
  end

  test "setup_all, parameters and doctests count", %{root: root} do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def prepared(n), do: n + 1 #=> killed warm
         def crashes(n), do: 2 = n + 1 #=> killed warm
         def cleaned(n), do: 2 = n + 1 #=> killed warm
         def stored(n), do: n + 1 #=> killed
         def by_parameter(n), do: 2 + n #=> killed warm

         @doc "    iex> Sums.documented(1)\\n    2"
         def documented(n), do: n + 1 #=> killed warm
         def skipped(n), do: n + 1 #=> no_coverage
       end
       """},
      {"test/sums_test.exs",
       tests("SetupTest", """
       doctest Sums

       setup_all do
         on_exit(fn -> Sums.cleaned(1) end)
         %{sum: Sums.prepared(1), other: Sums.crashes(1)}
       end

       test "first", do: :ok
       test "later", context, do: assert(context.sum == 2)
       @tag :skip
       test "skipped", do: assert(Sums.skipped(1) == 2)
       """) <>
         tests("SharedTest", """
         setup_all do: %{agent: start_supervised!({Agent, fn -> 2 end})}
         test "writes", context, do: Agent.update(context.agent, fn _ -> Sums.stored(1) end)
         test "reads", context, do: assert(Agent.get(context.agent, & &1) == 2)
         """) <>
         tests(
           "ParameterTest",
           ~s[test "sum", %{n: n}, do: assert(Sums.by_parameter(n) == 2 + n)\n],
           ", parameterize: [%{n: 0}, %{n: 1}]"
         )}
    ])

    assert_verdicts(root, seed: 0)
  end
end
