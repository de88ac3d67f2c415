defmodule Mutare.Worker.Databases do
  @moduledoc false
  # Gives a worker its own test database for each Ecto repo. Nothing here drops one.

  alias Mutare.Worker.Project

  @typedoc "`suffix` renames every repo's database. Those with `create` in their name are set up."
  @type setup :: %{suffix: String.t() | nil, create: String.t() | nil}
  @type repo :: %{database: String.t(), port: pos_integer()}

  @default_ports %{
    Ecto.Adapters.Postgres => 5432,
    Ecto.Adapters.MyXQL => 3306,
    Ecto.Adapters.Tds => 1433
  }

  @spec prepare(setup()) :: :ok
  def prepare(%{suffix: nil, create: nil}), do: :ok

  def prepare(setup) do
    Mix.Task.run("app.config")
    if setup.suffix, do: Enum.each(served_repos(), &rename(&1, setup.suffix))
    if setup.create, do: Project.each_app(fn -> create(setup.create) end)
    :ok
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
    steps = config[:aliases] |> Keyword.get(:test, []) |> List.wrap() |> Enum.filter(&is_binary/1)

    own_setup? =
      Enum.any?(steps, &String.starts_with?(&1, ["ecto.create", "ecto.setup", "ecto.reset"]))

    for repo <- repos_of(config[:app]),
        not own_setup? and "#{repo.config()[:database]}" =~ mark,
        task <- ["ecto.create", "ecto.migrate"] do
      Mix.Task.rerun(task, ["--quiet", "--repo", inspect(repo)])
      Mix.Task.reenable(task)
    end
  end
end
