defmodule Mutare.Engine.DatabasesTest do
  use Mutare.FixtureCase, async: true

  # Stands in for Ecto with what Mutare asks of it. Each task logs the database that it was run on.
  defp project!(root, log, database) do
    write!(root, [
      {"config/config.exs",
       """
       import Config
       config :subject, ecto_repos: [Repo]
       config :subject, Repo, database: "#{database}"
       """},
      {"lib/ecto.ex",
       """
       defmodule Repo do
         def __adapter__, do: Ecto.Adapters.Postgres
         def config, do: [otp_app: :subject] ++ Application.fetch_env!(:subject, Repo)
       end

       for task <- [Create, Migrate] do
         defmodule Module.concat(Mix.Tasks.Ecto, task) do
           use Mix.Task
           def run(_), do: System.cmd("sh", ["-c", ~s(echo "$1" >>"$0"), #{inspect(log)}, Repo.config()[:database]])
         end
       end
       """},
      {"lib/sums.ex", "defmodule Sums do\n  def add(n), do: n + 1 + 1 #=> killed warm\nend\n"},
      {"test/sums_test.exs",
       tests(
         "SumsTest",
         for(n <- 1..4, into: "", do: ~s[test "#{n}", do: assert(Sums.add(1) == 3)\n])
       )}
    ])
  end

  defp prepared(log), do: log |> File.read!() |> String.split() |> Enum.frequencies()

  setup %{folder: folder}, do: %{log: Path.join(folder, "log")}

  test "a configuration that reads the partition gives each worker a database", %{
    root: root,
    log: log
  } do
    run =
      root
      |> project!(log, ~S[app#{System.get_env("MIX_TEST_PARTITION")}])
      |> assert_verdicts(workers: 2)

    assert run.workers == 2
    assert prepared(log) == %{"app101" => 2, "app102" => 2}
    assert notice(run, "test databases") =~ "app101, app102"
  end

  test "a shared database leaves one worker and is not touched, until --partition-db", %{
    root: root,
    log: log
  } do
    run = root |> project!(log, "app") |> assert_verdicts(workers: 2, partition_env: "PORT")
    assert run.workers == 1
    assert notice(run, "One worker") =~ "--partition-db"
    refute File.exists?(log)

    assert assert_verdicts(root, workers: 2, partition_db: true).workers == 2
    assert prepared(log) == %{"app_mutare101" => 2, "app_mutare102" => 2}
  end
end
