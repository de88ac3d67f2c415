defmodule Mutare.Engine.TestCache do
  @moduledoc false
  # What holds for a test file until it or any file but the other tests changes: its compiled
  # modules, and the habits of its tests. Neither depends on mutants that they do not reach.

  alias Mutare.Engine.{Cache, Metamutant, Probe}
  alias Mutare.Worker

  @type t :: %{
          cache: Cache.t(),
          digests: %{Path.t() => non_neg_integer()},
          build: term(),
          metamutant: binary(),
          switched: MapSet.t(module())
        }
  @type entry :: %{
          unit: Worker.Suite.unit(),
          cost: Worker.Watch.cost(),
          everywhere: [pos_integer()]
        }

  # The compiler writes these, so they hold no switch.
  @reflection [:__info__, :__struct__, :module_info]

  @doc "`build` identifies the project's normal build."
  @spec new(Cache.t(), Mutare.Engine.Sandbox.t(), Metamutant.t(), term()) :: t()
  def new(cache, sandbox, metamutant, build) do
    %{
      cache: cache,
      digests: Map.new(sandbox.digests),
      build: {build, sandbox.deps, sandbox.dir, sandbox.tree},
      metamutant: metamutant.hash,
      switched: MapSet.new(metamutant.modules)
    }
  end

  @doc "Narrows the cache to the test `files`, which are known once a worker has booted."
  @spec for_files(t(), [Path.t()]) :: t()
  def for_files(tests, files) do
    {own, others} = Map.split(tests.digests, files)
    %{tests | digests: own, build: Cache.hash({tests.build, others})}
  end

  @spec units(t()) :: [entry()]
  def units(tests) do
    Enum.flat_map(Map.keys(tests.digests), fn path ->
      case get(tests, :unit, path) do
        {:ok, {hash, entry}} when hash == tests.metamutant -> [entry]
        {:ok, {_, entry}} -> if apart?(tests, entry.unit), do: [forget_mutants(entry)], else: []
        :error -> []
      end
    end)
  end

  defp apart?(tests, unit) do
    not Enum.any?(unit.used, fn {module, name, _} ->
      name not in @reflection and MapSet.member?(tests.switched, module)
    end)
  end

  defp forget_mutants(entry), do: %{entry | unit: %{entry.unit | calls: []}, everywhere: []}

  @spec keep_units(t(), Worker.Loader.loaded()) :: :ok
  def keep_units(tests, loaded) do
    for unit <- loaded.units, not unit.volatile? do
      entry = %{unit: unit, cost: loaded.cost, everywhere: loaded.everywhere}
      put(tests, :unit, unit.path, {tests.metamutant, entry})
    end

    :ok
  end

  @doc "Earlier exams, as they would be for tests that reach no mutant."
  @spec exams(t()) :: %{Worker.Runner.id() => Worker.Exam.t()}
  def exams(tests) do
    for path <- Map.keys(tests.digests),
        {:ok, habits} <- [get(tests, :habits, path)],
        {id, habit} <- habits,
        into: %{},
        do: {id, Map.merge(Worker.Exam.unknown(), habit)}
  end

  @spec keep_exams(t(), [Probe.test()]) :: :ok
  def keep_exams(tests, probed) do
    probed
    |> Enum.filter(&(&1.exam && &1.habit in [:clean, :leaky]))
    |> Enum.group_by(& &1.file, &{&1.id, Map.take(&1.exam, [:habit, :leaves])})
    |> Enum.each(fn {path, habits} -> put(tests, :habits, path, habits) end)
  end

  defp get(tests, kind, path),
    do: Cache.get(tests.cache, {kind, path}, {tests.build, tests.digests[path]})

  defp put(tests, kind, path, value) do
    if digest = tests.digests[path],
      do: Cache.put(tests.cache, {kind, path}, {tests.build, digest}, value)
  end
end
