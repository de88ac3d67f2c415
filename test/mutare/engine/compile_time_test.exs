defmodule Mutare.Engine.CompileTimeTest do
  use Mutare.FixtureCase, async: true

  # A line that counts each compile of the code around it.
  defp count(root), do: ":file.write_file(#{inspect(root <> ".count")}, ~s(.), [:append])\n"
  defp compiles(root), do: File.stat!(root <> ".count").size

  test "code that runs while test files compile", %{root: root} do
    write!(root, [
      {"lib/lib.ex",
       """
       defmodule Lib do
         def wanted(n), do: n + 1 #=> survived reload
         def raises(n), do: 2 = n + 1 #=> killed reload
         def same(n), do: 1 + n #=> killed warm
         def registered(module), do: Module.put_attribute(module, :sum, Enum.count([1]) + 1) #=> killed reload
         defmacro checked(n), do: n + 1 #=> killed reload
         defmacro unchecked(n), do: n + 1 #=> survived reload
       end
       """},
      {"test/wanted_test.exs",
       tests("WantedTest", """
       @want Lib.wanted(1)
       test "both sides change", do: assert(Lib.wanted(1) == @want)
       """)},
      {"test/lib_test.exs",
       tests("LibTest", """
       require Lib
       defmodule Helper, do: def(two, do: 2)
       Lib.raises(1)
       Lib.registered(__MODULE__)
       @one Lib.same(0)
       @tag :skip
       test "skipped", do: flunk()
       test "checked", do: assert(Lib.checked(1) == Helper.two())
       test "unchecked", do: assert(Lib.unchecked(1))
       test "same", do: assert(Lib.same(1) == @one + 1)
       test "registered", do: assert(@sum == 2)
       """)}
    ])

    run = assert_verdicts(root)

    assert Enum.any?(
             run.slowdowns,
             &(&1.lane == :reload and &1.culprit == "test/wanted_test.exs")
           )
  end

  test "code that runs while the project compiles", %{root: root} do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def tabled(n), do: n + 1 #=> survived patch
         def only_built(n), do: n + 1 #=> ignored
         def strict(n), do: 2 = n + 1 #=> poisoned
         def text(n), do: Integer.to_string(n + 1) #=> killed warm
       end
       """},
      {"lib/table.ex",
       ~S'''
       defmodule Table do
         @moduledoc "Up to #{Sums.text(1)}."
         @table {Sums.tabled(1), Sums.only_built(1), Sums.strict(1)}
         def get(index), do: elem(@table, index)
       end
       '''},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "table", do: assert(Table.get(0) == Sums.tabled(1) and Table.get(1) == 2)
       test "others", do: assert(Sums.strict(1) && Sums.text(1) == "2")
       """)}
    ])

    assert %{reason: reason} = root |> assert_verdicts() |> Map.fetch!(:results) |> Enum.at(1)
    assert reason =~ "--compile-time"

    assert {:ok, %{results: [%{status: :killed, lane: :patch}]}} =
             run(root, compile_time: true, line: "lib/sums.ex:3")
  end

  test "a kill counts live only if its test calls nothing that the mutant would have built", %{
    root: root
  } do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def direct(n), do: n + 1 #=> killed warm
         def both_sides(n), do: n + 1 #=> survived patch
         def built_in(n), do: n + 1 #=> killed patch
         def chained(n), do: n + 1 #=> survived patch
         def dropped(n), do: n + 1 #=> survived warm
         def variable(n), do: Macro.var(:"v\#{n + 1}", nil) #=> poisoned
         defmacro now(name), do: apply(Sums, name, [1])
       end
       """},
      {"lib/table.ex",
       """
       defmodule Table do
         require Sums
         _ = Sums.dropped(1)
         def direct, do: Sums.now(:direct)
         def both_sides, do: private()
         defp private, do: Sums.now(:both_sides)
         def built_in, do: Sums.now(:built_in)
         def chained, do: Sums.now(:chained)
         def variable(v2), do: Sums.now(:variable)
       end
       """},
      {"lib/later.ex", "defmodule Later do\n  @n Table.chained()\n  def n, do: @n\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "direct", do: assert(Sums.direct(1) == 2 and Sums.dropped(1) && Sums.variable(1))
       test "both sides", do: assert(Table.both_sides() == Sums.both_sides(1))
       test "built in", do: assert(Sums.built_in(1) && Table.built_in() == 2)
       test "chained", do: assert(Later.n() == Sums.chained(1))
       """)}
    ])

    assert_verdicts(root)
  end

  test "calls that use the open module are replayed, and one test is compiled alone", %{
    root: root
  } do
    write!(root, [
      {"lib/dsl.ex",
       """
       defmodule Dsl do
         def same(module), do: Module.put_attribute(module, :same, Module.get_attribute(module, :n) * 2 > 0) #=> survived reload
         def make(n), do: n + 1 #=> survived reload
         def check(n), do: true = n == make(1)
         defmacro two, do: 1 + 1 #=> killed reload
       end
       """},
      {"test/dsl_test.exs",
       tests("DslTest", """
       require Dsl
       #{count(root)}
       @n 3
       Dsl.same(__MODULE__)
       test "same", do: assert(@same)
       """)},
      {"test/made_test.exs",
       tests("MadeTest", ~s[Dsl.check(Dsl.make(1))\ntest "made", do: :ok\n])},
      {"test/two_test.exs",
       tests("TwoTest", """
       require Dsl
       defmodule Other do
         #{count(root)}
       end
       test "two", do: assert(Dsl.two() == 2)
       """)}
    ])

    assert_verdicts(root, mutators: [:arithmetic])
    assert compiles(root) == 2
  end

  test "a slice of a long test file keeps the modules that change with it", %{root: root} do
    filler = Enum.map_join(1..60, &~s[test "filler #{&1}", do: assert(abs(#{&1}) > 0)\n])

    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def both_sides(n), do: n + 1 #=> survived reload
         def one_side(n), do: n + 1 #=> killed reload
       end
       """},
      {"test/sums_test.exs",
       tests("SumsTest", """
       describe "others" do
         defmodule Built do
           @n Sums.both_sides(1)
           def n, do: @n
         end
       end
       describe "sums" do
         @n Sums.one_side(1)
         test "both sides", do: assert(__MODULE__.Built.n() == Sums.both_sides(1))
         test "one side", do: assert(@n == 2)
       end
       describe "filler" do
       #{filler}end
       """)}
    ])

    assert_verdicts(root)
  end

  test "code that the test helper runs to set up once, or to compile a module", %{root: root} do
    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def ensure(n), do: (if n + 1 > 0 and !Process.whereis(Up), do: Agent.start(fn -> 1 end, name: Up)) && nil #=> killed fresh
         def direct(n), do: n + 1 #=> killed warm
         def both_sides(n), do: n + 1 #=> survived fresh
         defmacro now(name), do: apply(Sums, name, [Application.get_env(:subject, :n, 0)])
       end
       """},
      {"test/test_helper.exs",
       """
       Sums.ensure(0)
       Application.put_env(:subject, :n, 1)
       defmodule Helper do
         require Sums
         def direct, do: Sums.now(:direct)
         def both_sides, do: Sums.now(:both_sides)
       end
       Application.delete_env(:subject, :n)
       ExUnit.start()
       """},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "direct", do: assert(Process.whereis(Up) && Sums.direct(1) == 2)
       test "both sides", do: assert(Helper.both_sides() == Sums.both_sides(1))
       """)}
    ])

    assert_verdicts(root, mutators: [:arithmetic])
  end

  test "a narrower run keeps the compiled tests that its mutants cannot change", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1\nend\n"},
      {"lib/early.ex", "defmodule Early do\n  def add(n), do: n + 1\nend\n"},
      {"test/sums_test.exs", count(root) <> tests("SumsTest", ~s[test "sum", do: Sums.add(1)\n])},
      {"test/early_test.exs",
       tests("EarlyTest", ~s[@n Early.add(1)\ntest "sum", do: assert(@n == Early.add(1))\n])}
    ])

    assert {:ok, %{results: [%{status: :survived}, %{status: :survived}]}} = run(root)
    assert {:ok, %{results: [%{status: :survived}]}} = run(root, line: "lib/early.ex:2")
    assert compiles(root) == 1

    Mutare.Shop.write!(
      root,
      "test/sums_test.exs",
      tests("SumsTest", ~s[test "sum", do: assert(Sums.add(1) == 2)\n])
    )

    assert {:ok, %{results: [%{status: :killed}]}} = run(root, line: "lib/sums.ex:2")
  end

  test "a raise against another file's old build is not taken for a broken compile", %{root: root} do
    write!(root, [
      {"lib/limits.ex",
       """
       defmodule Limits do
         def most, do: 9 + 1 #=> survived patch
         def check!(n), do: true = n <= most()
       end
       """},
      {"lib/first.ex", "defmodule First do\n  @n Limits.most()\n  def n, do: @n\nend\n"},
      {"lib/second.ex", "defmodule Second do\n  Limits.check!(First.n())\nend\n"},
      {"test/limits_test.exs", tests("LimitsTest", ~s[test "most", do: assert(Limits.most())\n])}
    ])

    assert_verdicts(root, mutators: [:arithmetic])
  end

  test "a test that is tried first does not fail on what that try left", %{root: root} do
    write!(root, [
      {"lib/store.ex",
       """
       defmodule Store do
         def delete(n), do: :persistent_term.erase({:key, n + 1}) #=> survived fresh
       end
       """},
      {"test/test_helper.exs", "Store.delete(5)\nExUnit.start()"},
      {"test/store_test.exs",
       tests("StoreTest", """
       test "put" do
         refute :persistent_term.get({:key, 1}, nil)
         :persistent_term.put({:key, 1}, true)
         Store.delete(0)
       end
       """)}
    ])

    assert_verdicts(root)
  end

  test "a module that a function defines for the project has its switches", %{root: root} do
    write!(root, [
      {"lib/maker.ex",
       """
       defmodule Maker do
         def define(name) do
           defmodule name do
             def add(n), do: n + 1 #=> killed warm
           end
         end
       end
       """},
      {"lib/made.ex", "Maker.define(Made)"},
      {"test/made_test.exs", tests("MadeTest", ~s[test "sum", do: assert(Made.add(1) == 2)\n])}
    ])

    assert_verdicts(root)
  end

  test "code that runs at boot, in the helper or after the suite", %{root: root} do
    write!(root, [
      {:application, "mod: {App, []}"},
      {"lib/app.ex",
       """
       defmodule App do
         use Application

         def start(_, _) do
           Application.put_env(:subject, :n, stored(1))
           starts(1)
           Supervisor.start_link([], strategy: :one_for_one)
         end

         def stored(n), do: n + 1 #=> survived fresh
         def starts(n), do: 2 = n + 1 #=> killed fresh
         def helps(n), do: n + 1 #=> killed fresh
         def ends(n), do: 2 = n + 1 #=> killed fresh
       end
       """},
      {"test/test_helper.exs",
       """
       :persistent_term.put(:helped, App.helps(1))
       ExUnit.start()
       ExUnit.after_suite(fn _ -> App.ends(1) end)
       """},
      {"test/app_test.exs",
       tests("AppTest", """
       @at_compile Application.fetch_env!(:subject, :n)
       test "stored", do: assert(@at_compile == App.stored(1))
       test "helped", do: assert(:persistent_term.get(:helped) == 2)
       """)}
    ])

    assert_verdicts(root)
  end

  test "a test file whose compile has an effect is compiled in every worker", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 #=> killed warm\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       Process.register(spawn(fn -> Process.sleep(:infinity) end), Compiled)
       test "sum", do: assert(Process.whereis(Compiled) && Sums.add(1) == 2)
       """)}
    ])

    assert_verdicts(root)
  end

  test "a test that runs the project in another VM gets a plain patch", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 #=> killed patch\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "sum" do
         args = ["-pa", Application.app_dir(:subject, "ebin"), "-e", "IO.write(Sums.add(1))"]
         assert System.cmd("elixir", args) == {"2", 0}
       end
       """)}
    ])

    assert root |> assert_verdicts() |> notice("another VM") =~ "(test sum)"
  end

  test "a mutant that does not compile leaves the rest of its file running", %{root: root} do
    write!(root, [
      {:project, "elixirc_options: [warnings_as_errors: true]"},
      {"lib/picky.ex",
       """
       defmodule Picky do
         defmacro sum({:+, _, _} = sum), do: sum
         defmacro operation({op, _, _} = operation) when op in [:+, :-], do: operation
       end
       """},
      {"lib/sums.ex",
       """
       defmodule Sums do
         require Picky
         def sum(n), do: Picky.sum(n + 1) #=> poisoned
         def operation(n), do: Picky.operation(n + 1) #=> killed patch
         def add(n), do: n + 1 #=> killed warm
       end
       """},
      {"test/sums_test.exs",
       tests("SumsTest", ~s[test "sum", do: assert(Sums.add(Sums.operation(Sums.sum(0))) == 3)\n])}
    ])

    assert_verdicts(root,
      call_routes: for(name <- [:sum, :operation], do: {Picky, name, 1, [:expression]})
    )
  end
end
