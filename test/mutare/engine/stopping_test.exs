defmodule Mutare.Engine.StoppingTest do
  use Mutare.FixtureCase, async: true

  alias Mutare.Shop

  # The second mutant starts a child, says who is running, and waits to be stopped.
  setup %{root: root, folder: folder} do
    pids = Path.join(folder, "pids")

    write!(root, [
      {"lib/sums.ex",
       """
       defmodule Sums do
         def add(n), do: n + 1 #=> killed
         def stall?, do: false #=> survived
       end
       """},
      {"test/sums_test.exs",
       tests("SumsTest", """
       test "sum", do: assert(Sums.add(1) == 2)

       test "stalls" do
         if Sums.stall?() and not File.exists?(#{inspect(pids <> ".over")}) do
           {child, 0} = System.cmd("sh", ["-c", "sleep 600 >/dev/null 2>&1 & echo $!"])
           bare = Port.open({:spawn, "env -i sleep 600"}, [])
           {:os_pid, bare} = Port.info(bare, :os_pid)
           File.write!(#{inspect(pids)}, [System.pid(), " \#{bare} ", child], [:append])
           Process.sleep(:infinity)
         end
       end
       """)}
    ])

    %{pids: pids}
  end

  for {signal, status} <- [INT: 130, TERM: 143, KILL: 137] do
    test "SIG#{signal} leaves no process behind", %{root: root, pids: pids} do
      port = start(root, pids)
      assert {:error, %Mutare.Error{reason: :busy}} = run(root)
      stop(port, unquote(signal))
      assert_receive {^port, {:exit_status, unquote(status)}}, 30_000
      wait_until(fn -> not Enum.any?(String.split(File.read!(pids)), &alive?/1) end)
    end
  end

  test "--resume keeps saved verdicts only while the inputs are the same", %{
    root: root,
    pids: pids
  } do
    port = start(root, pids)
    stop(port, :KILL)
    assert_receive {^port, {:exit_status, _}}, 30_000
    File.write!(pids <> ".over", "")

    assert root |> assert_verdicts(resume: true, timeout: 600_000) |> notice("Resumed") =~
             "1 saved"

    Shop.edit!(root, "test/sums_test.exs", "== 2", "< 5")

    assert {:ok, %{results: [%{status: :survived}, _]} = run} =
             run(root, resume: true, timeout: 600_000)

    assert notice(run, "Nothing was resumed") =~ "changed"
  end

  test "a run that is out of time says so, and a source edited meanwhile is named", %{
    root: root,
    pids: pids
  } do
    editor =
      Task.async(fn ->
        wait_until(fn -> File.exists?(pids) end)
        Shop.edit!(root, "lib/sums.ex", "+", "-")
      end)

    assert {:ok, run} = run(root, timeout: 500, workers: 1)
    Task.await(editor)
    assert Enum.map(run.results, & &1.status) == [:killed, :timeout]
    assert notice(run, "Edited during the run") =~ "lib/sums.ex"

    Shop.edit!(root, "lib/sums.ex", "-", "+")
    assert {:ok, run} = run(root, time_budget: "1s", timeout: 600_000)
    assert run.cut_short =~ "--time-budget"
    assert List.last(run.results).status == :pending
  end

  defp start(root, pids) do
    args =
      Shop.with_mutare(
        ~w(-S mix mutare --mutators arithmetic,boolean --workers 1 --timeout 600000 --quiet)
      )

    options = [:exit_status, :stderr_to_stdout, args: args, cd: root]
    port = Port.open({:spawn_executable, System.find_executable("elixir")}, options)
    wait_until(fn -> File.exists?(pids) and File.read!(pids) =~ "\n" end)
    assert Enum.any?(String.split(File.read!(pids)), &alive?/1)
    port
  end

  defp stop(port, signal) do
    {:os_pid, pid} = Port.info(port, :os_pid)
    {_, 0} = System.cmd("sh", ["-c", "kill -#{signal} #{pid}"])
  end

  defp alive?(pid) do
    {state, _} = System.cmd("ps", ["-o", "stat=", "-p", pid])
    String.trim(state) != "" and not String.starts_with?(String.trim(state), "Z")
  end

  defp wait_until(condition) do
    assert Enum.any?(1..4000, fn _ -> condition.() or (Process.sleep(25) && false) end)
  end
end
