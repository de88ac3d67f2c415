defmodule Mutare.Engine.Replays do
  @moduledoc false
  # For each mutant that runs in a compile, finds which part of that compile it changes, if any.

  alias Mutare.Engine.{Baseline, Lanes, Metamutant, Pool, Probe, Trial}
  alias Mutare.{Native, Worker}

  @typedoc """
  Mutants' keys by what they do. `:built` run in the project's compile and `:replayed` later, before
  the tests; `:fatal` and `:breaking` raise there. Under a place are those that may change it.
  """
  @type findings :: %{(atom() | place()) => [pos_integer()]}
  @typedoc "`:helper` is a function that the boot defines, in a module that only running tests call."
  @type place ::
          {:source, Path.t() | nil} | :boot | :helper | Path.t() | Worker.Runner.id()

  @typedoc "For each mutant, the first line that it changes in a test file, outside the tests."
  @type lines :: %{pos_integer() => %{Path.t() => non_neg_integer()}}

  @typedoc "`early` functions run before any test does. `helpers` are the modules of `:helper`."
  @type t :: %{findings: findings(), lines: lines(), early: MapSet.t(mfa()), helpers: [module()]}

  @spec run(
          Pool.t(),
          Lanes.setup(),
          Metamutant.t(),
          Baseline.t(),
          [Probe.test()],
          integer() | nil
        ) :: {Pool.t(), t()}
  def run(pool, lanes, metamutant, baseline, tests, deadline) do
    early = early(metamutant, baseline)
    helpers = baseline.boot.defined -- Enum.map(early, &elem(&1, 0))
    calls = calls(metamutant, baseline, tests, helpers)
    table = List.to_tuple(calls)
    indexes = Native.plan_invert(Enum.map(calls, & &1.keys))

    jobs =
      for %{key: key} = delivery <- metamutant.deliveries,
          Enum.any?(indexes[key] || [], &elem(table, &1).request) do
        %{
          rank: 0,
          exclusive?: false,
          key: key,
          switch: delivery.switch,
          step: {:replay, indexes[key]}
        }
      end

    work = Trial.work(%{lanes | calls: Enum.map(calls, &Map.drop(&1, [:keys, :within]))})

    done = fn job, {outcome, _, _}, all ->
      {:cont, [], Map.put(all, job.key, outcome)}
    end

    {pool, outcomes} = Pool.run(pool, jobs, work, %{}, done, deadline)

    findings =
      for {key, own} <- indexes,
          files = own |> Enum.map(&elem(table, &1).file) |> Enum.dedup(),
          finding <- Enum.uniq(Enum.map(files, &stage/1) ++ conclude(outcomes[key], files)),
          do: {finding, key}

    lines =
      for {key, {:stale, places, _}} <- outcomes,
          into: %{},
          do: {key, Map.filter(places, fn {place, line} -> is_binary(place) and line end)}

    findings = Enum.group_by(findings, &elem(&1, 0), &elem(&1, 1))
    {pool, %{findings: findings, lines: lines, early: early, helpers: helpers}}
  end

  # A listing of a module's parts runs none of them.
  defp early(metamutant, baseline) do
    for %{used: used} <- [metamutant, baseline.boot.recording | baseline.units],
        {_, name, _} = function <- used,
        name not in [:__info__, :module_info],
        into: MapSet.new(),
        do: function
  end

  defp calls(metamutant, baseline, tests, helpers) do
    docs_read? = Enum.any?(tests, &(:docs in &1.resources))
    files = Map.new(tests, &{&1.id, &1.file})
    helpers = Map.from_keys(helpers, true)
    helper? = &match?({module, name} when name != nil and is_map_key(helpers, module), &1.within)

    # Set-up that has been done may look pure, and may do harm if done again. Macros are neither.
    {helper, boot} =
      baseline.boot.recording.calls
      |> Enum.map(&if(&1.within, do: &1, else: %{&1 | request: nil}))
      |> Enum.split_with(helper?)

    sources = for {path, calls} <- metamutant.calls, do: {{:source, path}, calls}
    units = Enum.map(baseline.units, &{&1.path, &1.calls})

    for {file, calls} <- sources ++ [boot: boot, helper: helper] ++ units, call <- calls do
      Map.merge(call, %{
        file: file,
        place: if(files[call.within] == file, do: call.within, else: file),
        use: if(call.use == :doc and docs_read?, do: :code, else: call.use)
      })
    end
  end

  defp stage({:source, _}), do: :built
  defp stage(_file), do: :replayed

  defp conclude({:stale, places, broken}, files) do
    sources = for {{:source, _}, blame} <- places, uniq: true, do: blame
    places = Map.keys(places)

    cond do
      sources == [:raised] or (sources == [] and is_tuple(broken)) -> [:fatal]
      is_tuple(broken) -> files
      # The tests then compile from another state than the one that was replayed.
      :boot in places -> places ++ Enum.reject(files, &is_tuple/1)
      broken -> [:breaking | places]
      true -> places
    end
  end

  defp conclude(_not_replayed, files), do: files
end
