defmodule Mutare.Engine.ProjectTest do
  use Mutare.FixtureCase, async: true

  alias Mutare.{Error, Shop}

  @sums {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 #=> killed\nend\n"}

  test "each way of not being able to run has its own error", %{root: root} do
    assert {:error, %Error{reason: :not_a_project}} = run(root)

    write!(root, [{"lib/sums.ex", "defmodule Sums do\n  def add(n), do: m\nend\n"}])
    assert {:error, %Error{reason: :does_not_compile, detail: detail}} = run(root)
    assert detail =~ ~s(undefined variable "m")

    write!(root, [{"lib/sums.ex", "defmodule Sums do\nend\n"}])
    assert {:error, %Error{reason: :nothing_to_mutate}} = run(root)

    write!(root, [@sums])
    assert {:error, %Error{reason: :no_tests}} = run(root)

    write!(root, [
      {"test/sums_test.exs",
       tests("SumsTest", ~s[test "wrong sum", do: assert(Sums.add(1) == 3)\n])}
    ])

    assert {:error, %Error{reason: :no_tests}} = run(root, test_args: ~w(--exclude test))
    assert {:error, %Error{reason: :red_baseline, detail: detail}} = run(root)
    assert detail =~ "test wrong sum (SumsTest)" and detail =~ "test/sums_test.exs:3"
  end

  test "the project's own alias, configuration, paths and helper are used", %{root: root} do
    write!(root, [
      {:project,
       """
       elixirc_paths: ["src"] ++ if(Mix.env() == :test, do: ["support"], else: []),
       test_paths: ["checks"], test_pattern: "*_check.exs", test_load_filters: [~r/_check.exs/],
       aliases: [test: ["run -e ':persistent_term.put(:step, 1)'", "test", "cmd false"]]
       """},
      {"config/config.exs", "import Config\nconfig :subject, :early, 1"},
      {"config/runtime.exs", "import Config\nconfig :subject, :late, 1"},
      {"src/sums.ex", elem(@sums, 1)},
      {"support/one.ex", "defmodule One, do: def(get, do: 2 - 1)"},
      {"checks/test_helper.exs",
       ":subject = Mix.Project.config()[:app]\nExUnit.start(formatters: [Missing], exclude: [:red])"},
      {"checks/sums_check.exs",
       tests("SumsCheck", """
       Task.await(Kernel.ParallelCompiler.async(fn -> :ok end))
       @tag :red
       test "excluded", do: flunk()

       test "sum" do
         assert Application.get_all_env(:subject) |> Enum.sort() == [early: 1, late: 1]
         assert Sums.add(:persistent_term.get(:step)) == One.get() + 1
       end
       """)}
    ])

    assert_verdicts(root)
  end

  test "caches follow edits of the same size, and rebuild themselves when damaged", %{root: root} do
    write!(root, [
      {"lib/macros.ex", "defmodule Macros, do: defmacro(one, do: 1)"},
      {"lib/sums.ex",
       "defmodule Sums do\n  require Macros\n  def add(n), do: n + Macros.one() #=> killed\nend\n"},
      {"test/sums_test.exs", tests("SumsTest", ~s[test "sum", do: assert(Sums.add(1) > 0)\n])}
    ])

    assert_verdicts(root)
    Shop.edit!(root, "test/sums_test.exs", "add(1)", "add(2)")
    assert {:ok, %{results: [%{status: :survived}]}} = run(root)
    Shop.edit!(root, "lib/macros.ex", "do: 1", "do: 10")
    assert_verdicts(root)

    entries = Path.wildcard(Path.join(root, "_build/mutare/cache/*"))
    assert entries != []
    for path <- entries, do: File.write!(path, binary_slice(File.read!(path), 0..-9//1))
    assert_verdicts(root)
  end

  test "in an umbrella, a mutant faces the tests of every app", %{root: root} do
    shared = ~s(build_path: "../../_build", deps_path: "../../deps")

    Shop.write!(root, "mix.exs", """
    defmodule Umbrella.MixProject do
      use Mix.Project
      def project, do: [apps_path: "apps"]
    end
    """)

    write!(Path.join(root, "apps/core"), [
      {:app, :core},
      {:project, shared <> ~s(, aliases: [test: ["test", "cmd false"]])},
      {"lib/core.ex",
       """
       defmodule Core do
         def own(n), do: n + 1 #=> killed warm
         def used(n), do: n + 1 #=> killed warm
         def built(n), do: n + 1 #=> killed patch
       end
       """},
      {"test/core_test.exs",
       tests(
         "CoreTest",
         ~s[test "own", do: assert(File.exists?("lib/core.ex") and Core.own(1) == 2 and is_integer(Core.built(1)))\n]
       )}
    ])

    write!(Path.join(root, "apps/web"), [
      {:app, :web},
      {:project, shared <> ", deps: [{:core, in_umbrella: true}]"},
      {"lib/web.ex",
       """
       defmodule Web do
         @built Core.built(1)
         def call(n), do: Core.used(n) + @built #=> killed warm
       end
       """},
      {"test/web_test.exs",
       tests(
         "WebTest",
         ~s[test "call", do: assert(File.exists?("lib/web.ex") and Web.call(1) == 4)\n]
       )}
    ])

    assert [_, _] = assert_verdicts(root).files
    assert [%{path: "apps/web/lib/web.ex"}] = assert_verdicts(Path.join(root, "apps/web")).files
  end

  test "a survivor's infection tells a missing input from a weak assertion", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def big?(n), do: n >= 10\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", ~s[test "big", do: assert(is_boolean(Sums.big?(20)))\n])}
    ])

    assert {:ok, run} = run(root, mutators: [:relational])

    found =
      for result <- run.results,
          do: {result.mutant.replacement, result.infection, result.infected_by}

    assert Enum.sort(found) == [{"<=", :unnoticed, [0]}, {">", :never, []}]
  end

  test "the quick compile keeps a bound variable apart from an unused one", %{root: root} do
    write!(root, [
      {"lib/sums.ex",
       "defmodule Sums do\n  def text(n), do: ~s(sum \#{n + 1}) #=> killed warm\nend\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "text" do
         assert <<"sum ", _rest::binary>> = text = Sums.text(1)
         assert "sum 2" == Function.identity(text)
       end
       """)}
    ])

    assert_verdicts(root)
  end
end
