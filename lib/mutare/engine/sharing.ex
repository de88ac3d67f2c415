defmodule Mutare.Engine.Sharing do
  @moduledoc false
  # What workers would share outside their boxes, and so how many may run at once.

  alias Mutare.Engine.Project
  alias Mutare.Worker.{Boot, Databases, Effects}

  @typedoc "`variable` tells a worker its number. With `rename?`, Mutare names the databases."
  @type partition :: %{variable: String.t(), rename?: boolean(), trusted?: boolean()}

  @variable "MIX_TEST_PARTITION"
  # Clear of the partitions that the project's own CI uses.
  @first_partition 100

  @spec partition(Project.t(), map()) :: partition() | nil
  def partition(project, options) do
    variable = options.partition_env || @variable

    configs =
      for {:ok, names} <- [File.ls(project.config_dir)],
          name <- names,
          {:ok, text} <- [File.read(Path.join(project.config_dir, name))],
          do: text

    read? = Enum.any?(configs, &Regex.match?(~r/^(?!\s*#).*"#{Regex.escape(variable)}"/m, &1))

    if read? or options.partition_db or options.partition_env != nil do
      %{
        variable: variable,
        rename?: not read? and options.partition_env == nil,
        trusted?: options.partition_env != nil
      }
    end
  end

  @doc "The environment and databases of the worker in slot `index`."
  @spec assign(partition() | nil, pos_integer(), boolean()) :: {map(), Databases.setup()}
  def assign(nil, _index, first_boot?),
    do: {%{}, %{suffix: nil, own: nil, first_boot?: first_boot?}}

  def assign(partition, index, first_boot?) do
    suffix = if partition.rename?, do: "_mutare#{number(index)}"

    {%{partition.variable => number(index)},
     %{suffix: suffix, own: number(index), first_boot?: first_boot?}}
  end

  defp number(index), do: "#{@first_partition + index}"

  @doc "Whether two workers that both use `resource` could collide."
  @spec contended?(Effects.resource(), partition() | nil, Boot.info()) :: boolean()
  def contended?(resource, _partition, _boot) when resource in [:docs, :telemetry], do: false
  def contended?({:file, _}, _partition, _boot), do: true
  def contended?(_resource, %{trusted?: true}, _boot), do: false

  def contended?({:connect, port}, partition, boot),
    do: not (Enum.any?(boot.repos, &(&1.port == port)) and shared_repos(partition, boot) == [])

  def contended?({:listen, _}, _partition, _boot), do: true

  defp shared_repos(nil, boot), do: boot.repos

  defp shared_repos(_partition, boot),
    do: Enum.reject(boot.repos, &("#{&1.database}" =~ number(1)))

  @doc "Why only one worker can run, with the way to get more. `nil` if any number can."
  @spec bottleneck(partition() | nil, Boot.info()) :: String.t() | nil
  def bottleneck(partition, boot) do
    case {shared_repos(partition, boot),
          Enum.find(boot.resources, &contended?(&1, partition, boot))} do
      {[], nil} ->
        nil

      {[repo | _], _} ->
        "One worker runs, as all would share the database #{repo.database}. For one each, pass " <>
          "--partition-db, or end its name with \#{System.get_env(\"#{@variable}\")} in config/test.exs."

      {[], resource} ->
        "One worker runs, as the project #{describe(resource)} when it starts. For more, make " <>
          "that depend on a variable, and name it with --partition-env."
    end
  end

  @spec describe(Effects.resource()) :: String.t()
  def describe({:listen, port}), do: "listens on port #{port}"
  def describe({:connect, port}), do: "connects to port #{port}"
  def describe({:file, path}), do: "writes to #{path}"

  @doc "Names the databases that the first `count` slots used, if they were the slots' own."
  @spec databases(partition() | nil, Boot.info(), non_neg_integer()) :: [String.t()]
  def databases(partition, boot, count) do
    for repo <- boot.repos -- shared_repos(partition, boot),
        index <- 1..count//1,
        uniq: true,
        do: String.replace(repo.database, number(1), number(index))
  end
end
