defmodule Mutare.Engine.Replays do
  @moduledoc false
  # For each mutant that runs in a compile, finds which part of that compile it changes, if any.

  alias Mutare.Engine.{Baseline, Lanes, Metamutant, Pool, Probe, Trial}
  alias Mutare.Worker

  @typedoc """
  Mutants' keys by what they do. `:built` run in the project's compile and `:replayed` in a test
  file's; `:fatal` and `:breaking` raise there. `:inert` leave the build alone. Under a test file
  or a test's id are those that may change it.
  """
  @type findings :: %{(atom() | Path.t() | Worker.Runner.id()) => [pos_integer()]}

  @spec run(
          Pool.t(),
          Lanes.setup(),
          Metamutant.t(),
          Baseline.t(),
          [Probe.test()],
          integer() | nil
        ) :: {Pool.t(), findings()}
  def run(pool, lanes, metamutant, baseline, tests, deadline) do
    docs_read? = Enum.any?(tests, &(:docs in &1.resources))
    ids = MapSet.new(tests, & &1.id)

    calls =
      for {file, calls} <- [
            {nil, metamutant.calls} | Enum.map(baseline.units, &{&1.path, &1.calls})
          ],
          call <- calls do
        place = if file && call.within in ids, do: call.within, else: file

        Map.merge(call, %{
          place: place,
          use: if(call.use == :doc and docs_read?, do: :code, else: call.use)
        })
      end

    by_key =
      for({call, index} <- Enum.with_index(calls), key <- call.keys, do: {key, index})
      |> Enum.group_by(&elem(&1, 0), &elem(&1, 1))

    table = List.to_tuple(calls)
    # Under a mutant that also runs at boot, the compile starts from another state.
    at_boot =
      for slot <- baseline.boot.hits,
          key <- baseline.survey.records[slot],
          into: MapSet.new(),
          do: key

    jobs =
      for %{key: key} = delivery <- metamutant.deliveries,
          key not in at_boot,
          indexes = Enum.filter(Map.get(by_key, key, []), &elem(table, &1).request),
          indexes != [],
          do: %{
            rank: 0,
            exclusive?: false,
            key: key,
            switch: delivery.switch,
            step: {:replay, indexes}
          }

    work = Trial.work(%{lanes | calls: Enum.map(calls, &Map.take(&1, [:request, :result, :use]))})

    done = fn job, {outcome, _us, _flaky}, outcomes ->
      {:cont, [], Map.put(outcomes, job.key, outcome)}
    end

    {pool, outcomes} = Pool.run(pool, jobs, work, %{}, done, deadline)

    findings =
      for {key, indexes} <- by_key,
          finding <- conclude(indexes, outcomes[key], table),
          do: {finding, key}

    {pool, Enum.group_by(findings, &elem(&1, 0), &elem(&1, 1))}
  end

  defp conclude(indexes, outcome, table) do
    places = &(&1 |> Enum.map(fn index -> elem(table, index).place end) |> Enum.uniq())
    ran = Enum.uniq(for place <- places.(indexes), do: if(place, do: :replayed, else: :built))
    opaque = Enum.reject(indexes, &elem(table, &1).request)

    {changed, raised} =
      case outcome do
        {:changed, changed} ->
          {places.(opaque ++ changed), []}

        {:raised, index, changed} ->
          {places.(opaque ++ changed),
           [if(elem(table, index).place, do: :breaking, else: :fatal)]}

        _not_replayed ->
          {places.(indexes), []}
      end

    inert = if :built in ran and nil not in changed, do: [:inert], else: []
    ran ++ raised ++ inert ++ List.delete(changed, nil)
  end
end
