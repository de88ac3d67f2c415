defmodule Mutare.Engine.SafetyTest do
  use Mutare.FixtureCase, async: true

  alias Mutare.Shop

  test "mutants that loop, block, halt, exhaust the VM or delete things", %{
    root: root,
    folder: folder
  } do
    Shop.write!(folder, "precious/file", "keep")
    Shop.write!(folder, "precious/scratch/file", "")

    write!(root, [
      {"lib/wild.ex",
       """
       defmodule Wild do
         def loops, do: harm(&spin/0, false) #=> timeout
         def blocks, do: harm(fn -> Process.sleep(:infinity) end, false) #=> timeout
         def waits, do: harm(fn -> Process.sleep(1500) end, false) #=> survived
         def halts, do: harm(fn -> System.halt(3) end, false) #=> killed
         def allocates, do: harm(fn -> hoard([]) end, false) #=> killed
         def allocates_at_once, do: harm(fn -> :binary.copy("0", 1_000_000_000_000) end, false) #=> killed
         def makes_atoms, do: harm(&atoms/0, false) #=> detected
         def spawns, do: harm(&breed/0, false) #=> detected
         def deletes_home, do: harm(fn -> File.rm_rf!(File.cwd!()) end, false) #=> killed
         def deletes_project, do: harm(fn -> File.rm_rf!(#{inspect(root)}) end, false) #=> killed
         def deletes_outside, do: File.rm_rf!(Path.join(#{inspect(folder)}, pick(false))) #=> killed
         def prints, do: harm(fn -> IO.binwrite(<<255, 0, 0, 0, 9>>) && IO.gets("") end, false) #=> survived
         def unharmed(n), do: n + 1 #=> survived warm

         defp harm(fun, on?), do: if(on?, do: fun.())
         defp pick(all?), do: if(all?, do: "precious", else: "precious/scratch")
         defp spin, do: spin()
         defp hoard(all), do: hoard([:binary.copy("0123456789", 1_000_000) | all])
         defp atoms, do: String.to_atom(inspect(make_ref())) && atoms()
         defp breed, do: spawn(fn -> Process.sleep(:infinity) end) && breed()
       end
       """},
      {"test/wild_test.exs",
       tests("WildTest", """
       for {name, 0} <- Wild.__info__(:functions) do
         test "\#{name}" do
           apply(Wild, unquote(name), [])
           assert Wild.unharmed(1) && File.exists?("mix.exs")
         end
       end
       """)}
    ])

    before = tree(root)
    assert_verdicts(root, max_heap_mb: 400)
    assert tree(root) == before
    assert File.read!(Path.join(folder, "precious/file")) == "keep"
  end

  test "a worker's folders all lie in its own sandbox", %{root: root, folder: folder} do
    write!(Path.join(folder, "neighbour"), [
      {:app, :neighbour},
      {"lib/n.ex", "defmodule N, do: def(one, do: 1)"}
    ])

    write!(root, [
      {:project, ~s|deps: [{:neighbour, path: "../neighbour"}]|},
      {"priv/run.sh", ""},
      {"node_modules/big/index.js", ""},
      {"lib/places.ex",
       """
       defmodule Places do
         @priv Application.app_dir(:subject, "priv")
         def all, do: [__DIR__, @priv]
       end
       """},
      {"lib/sums.ex",
       "defmodule Sums do\n  def add(n), do: n + N.one() #=> survived warm\nend\n"},
      {"test/places_test.exs",
       tests("PlacesTest", """
       @tag :tmp_dir
       test "places", %{tmp_dir: tmp} do
         assert Sums.add(1)
         assert File.cwd!() =~ "_build/mutare/"

         for dir <- [__DIR__, tmp | Places.all()] do
           File.write!(Path.join(dir, "written"), "")
           assert String.starts_with?(dir, File.cwd!())
         end

         assert System.tmp_dir!() =~ "_build/mutare/"
         assert File.ls("empty") == {:ok, []}
         assert File.read_link("link") == {:ok, "priv/run.sh"}
         assert Bitwise.band(File.stat!("link").mode, 0o777) == 0o755
         assert File.lstat!("node_modules").type == :symlink
       end
       """)}
    ])

    File.mkdir!(Path.join(root, "empty"))
    File.ln_s!("priv/run.sh", Path.join(root, "link"))
    File.chmod!(Path.join(root, "priv/run.sh"), 0o755)
    before = tree(root)
    assert %{audit: %{checked: 1, differences: []}} = assert_verdicts(root, audit: 1)
    assert tree(root) == before
  end

  test "nothing reaches the user's files through a link or through git", %{
    root: root,
    folder: folder
  } do
    Shop.write!(
      folder,
      "linked/one.ex",
      "defmodule One do\n  def get, do: 2 - 1 #=> killed\nend\n"
    )

    Shop.write!(
      folder,
      "beside/two.ex",
      "defmodule Two do\n  def get, do: 3 - 1 #=> killed\nend\n"
    )

    write!(root, [
      {:project, ~s|elixirc_paths: ["lib", Path.expand("../beside")]|},
      {"node_modules/a/file", "keep"},
      {"lib/paths.ex", "defmodule Paths, do: def(here, do: __DIR__)"},
      {"lib/wild.ex",
       """
       defmodule Wild do
         @out Path.join(Paths.here(), "out")
         def slash, do: harm(fn -> File.rm_rf!("node_modules/") end, false) #=> killed
         def relink, do: harm(fn -> File.rm!("node_modules") && File.mkdir_p!("node_modules/a") end, false) #=> survived
         def borrowed, do: harm(fn -> File.write!(@out, "") end, false) #=> survived
         def git, do: harm(fn -> System.cmd("git", ~w(tag wild)) end, false) #=> survived
         defp harm(fun, on?), do: if(on?, do: fun.())
       end
       """},
      {"test/wild_test.exs",
       tests("WildTest", """
       for {name, 0} <- Wild.__info__(:functions), do: test("\#{name}", do: apply(Wild, unquote(name), []))
       test "sum", do: assert(One.get() + Two.get() == 3)
       test "history", do: assert({"first\\n", 0} = System.cmd("git", ~w(log --format=%s)))
       """)}
    ])

    File.ln_s!("../../linked", Path.join(root, "lib/linked"))
    for args <- [~w(init), ~w(commit --allow-empty -m first)], do: Shop.git!(root, args)
    everything = fn -> Enum.flat_map(~w(subject linked beside), &tree(Path.join(folder, &1))) end
    before = everything.()
    assert %{audit: %{checked: 6, differences: []}} = assert_verdicts(root, audit: 6)
    assert everything.() == before
  end

  test "workers take turns on a fixed port", %{root: root} do
    write!(root, [
      {"lib/sums.ex",
       "defmodule Sums do\n#{for n <- 1..6, do: "def add#{n}(n), do: n + 1 #=> survived warm\n"}end\n"},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "listens" do
         assert {:ok, socket} = :gen_tcp.listen(#{free_port()}, ip: :loopback)
         for n <- 1..6, do: apply(Sums, :"add\#{n}", [1])
         Process.sleep(60)
         :gen_tcp.close(socket)
       end
       """)}
    ])

    assert %{notices: []} = assert_verdicts(root, workers: 3)
  end

  test "a port that is opened at boot leaves one worker", %{root: root} do
    write!(root, [
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 + 1 #=> survived warm\nend\n"},
      {"test/test_helper.exs",
       "{:ok, _} = :gen_tcp.listen(#{free_port()}, ip: :loopback)\nExUnit.start()"},
      {"test/sums_test.exs", tests("SumsTest", ~s[test "sum", do: Sums.add(1)\n])}
    ])

    assert %{workers: 1} = run = assert_verdicts(root, workers: 3)
    assert notice(run, "One worker") =~ "listens on port"
  end

  defp free_port do
    {:ok, socket} = :gen_tcp.listen(0, ip: :loopback)
    {:ok, port} = :inet.port(socket)
    :gen_tcp.close(socket)
    port
  end
end
