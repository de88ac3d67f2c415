defmodule Mutare.Worker.Databases do
  @moduledoc false
  # Gives a worker its own test database for each Ecto repo. Nothing here drops one.

  alias Mutare.Worker.Project

  @typedoc """
  `suffix` renames every repo's database. Those with `own` in their name are this worker's. After a
  slot's `first_boot?` its databases are ready.
  """
  @type setup :: %{suffix: String.t() | nil, own: String.t() | nil, first_boot?: boolean()}
  @type repo :: %{database: String.t(), port: pos_integer()}

  @setup_tasks ["ecto.create", "ecto.migrate"]
  @default_ports %{
    Ecto.Adapters.Postgres => 5432,
    Ecto.Adapters.MyXQL => 3306,
    Ecto.Adapters.Tds => 1433
  }

  @spec prepare(setup()) :: :ok
  def prepare(setup) do
    if setup.own, do: Mix.Task.run("app.config")
    if setup.suffix, do: Enum.each(served_repos(), &rename(&1, setup.suffix))

    cond do
      not setup.first_boot? -> skip_setup()
      setup.own -> Project.each_app(fn -> create(setup.own) end)
      true -> :ok
    end

    :ok
  end

  # Finding that there is nothing to do would take a good part of each boot. An alias with any
  # other step may undo what these two did.
  defp skip_setup do
    steps = Enum.concat([Project.test_steps() | Project.each_app(&Project.test_steps/0)])

    if Enum.all?(steps, &(&1 in ["test" | @setup_tasks])) do
      skip = fn -> Project.skip_tasks(@setup_tasks, Mix.Project.get()) end
      skip.()
      Project.each_app(skip)
    end
  end

  @doc "The repos that talk to a server."
  @spec repos() :: [repo()]
  def repos do
    for repo <- served_repos(), config = repo.config() do
      %{database: config[:database], port: config[:port] || @default_ports[repo.__adapter__()]}
    end
  end

  defp served_repos do
    for {app, _, _} <- Application.loaded_applications(),
        repo <- repos_of(app),
        uniq: true,
        do: repo
  end

  defp repos_of(app) do
    for repo <- List.wrap(Application.get_env(app, :ecto_repos)),
        Code.ensure_loaded?(repo) and function_exported?(repo, :__adapter__, 0),
        is_map_key(@default_ports, repo.__adapter__()),
        do: repo
  end

  defp rename(repo, suffix) do
    app = repo.config()[:otp_app]

    config =
      Enum.map(Application.get_env(app, repo, []), fn
        {:database, name} ->
          {:database, name <> suffix}

        {:url, url} when is_binary(url) ->
          {:url, url |> URI.parse() |> Map.update!(:path, &"#{&1}#{suffix}") |> URI.to_string()}

        other ->
          other
      end)

    Application.put_env(app, repo, config, persistent: true)
  end

  # An alias that sets the database up knows best how, for instance from a structure dump.
  defp create(mark) do
    config = Mix.Project.config()
    own_setup? = Enum.any?(Project.test_steps(), &(&1 in ~w(ecto.create ecto.setup ecto.reset)))

    for repo <- repos_of(config[:app]),
        not own_setup? and "#{repo.config()[:database]}" =~ mark,
        task <- @setup_tasks do
      Mix.Task.rerun(task, ["--quiet", "--repo", inspect(repo)])
      Mix.Task.reenable(task)
    end
  end
end
