defmodule Mutare.Engine.Poison do
  @moduledoc false
  # Finds the mutants that keep a file's metamutant from compiling, so that the rest still run.

  alias Mutare.Engine.{Builder, Sandbox}
  alias Mutare.Mutation

  @typedoc "Renders each scanned file with only the mutants of the given numbers."
  @type render :: ([{map(), [pos_integer()]}] -> [map()])
  @typedoc "A compiled file. `poisoned` and `unhosted` give the reason by mutant number."
  @type file :: %{
          path: Path.t(),
          mutants: [Mutation.t()],
          rendering: map(),
          beams: [{module(), binary()}],
          reached: [pos_integer()],
          poisoned: map(),
          unhosted: map()
        }

  @spec salvage(Builder.t(), map(), map(), Builder.built(), render()) :: file()
  def salvage(builder, scanned, rendering, outcome, render) do
    search = %{builder: builder, scanned: scanned, render: render}

    {rendering, built, dropped} =
      without_culprits(search, scanned.mutants, rendering, outcome, [])

    {poisoned, unhosted} = judge(search, dropped, built)

    (built || %{beams: [], reached: []})
    |> Map.merge(Map.take(scanned, [:path, :mutants]))
    |> Map.merge(%{rendering: rendering, poisoned: poisoned, unhosted: unhosted})
  end

  defp without_culprits(_search, _mutants, rendering, {:ok, built}, dropped),
    do: {rendering, built, dropped}

  defp without_culprits(_search, [], rendering, {:error, _, message}, dropped),
    do: {rendering, nil, for({mutant, _} <- dropped, do: {mutant, message})}

  defp without_culprits(search, mutants, _rendering, {:error, lines, message}, dropped) do
    culprits = find(search, mutants, lines, message)
    rest = mutants -- Enum.map(culprits, &elem(&1, 0))
    [rendering] = render(search, [rest])
    [outcome] = Builder.build(search.builder, [rendering.file])
    without_culprits(search, rest, rendering, outcome, culprits ++ dropped)
  end

  # The error's line is the first place to look, then its function, and then the whole file. Where
  # the file fails with no mutant, or only with many together, all are dropped.
  defp find(search, mutants, lines, message) do
    on_line = Enum.filter(mutants, &(&1.line in lines))
    nearest = for line <- lines, do: Enum.min_by(mutants, &abs(&1.line - line)).function
    in_function = Enum.filter(mutants, &(&1.function in nearest))

    with [] <- bisect(search, halves(on_line)),
         [] <- bisect(search, halves(in_function -- on_line)),
         [{:ok, _}] <- attempt(search, [[]]),
         [_ | _] = culprits <- bisect(search, halves(mutants)) do
      culprits
    else
      [{%Mutation{}, _} | _] = culprits -> culprits
      _ -> Enum.map(mutants, &{&1, message})
    end
  end

  defp bisect(_search, []), do: []

  defp bisect(search, groups) do
    failed =
      for {group, {:error, _, message}} <- Enum.zip(groups, attempt(search, groups)),
          do: {group, message}

    found = for {[mutant], message} <- failed, do: {mutant, message}

    found ++
      bisect(search, for({[_, _ | _] = group, _} <- failed, half <- halves(group), do: half))
  end

  defp halves([]), do: []
  defp halves(mutants), do: Enum.chunk_every(mutants, div(length(mutants) + 1, 2))

  defp render(search, groups) do
    search.render.(for group <- groups, do: {search.scanned, Enum.map(group, & &1.number)})
  end

  defp attempt(search, groups),
    do: Builder.attempt(search.builder, Enum.map(render(search, groups), & &1.file))

  # Only a mutant whose plain patch fails too is poisoned. The patch lane decides the others.
  defp judge(%{builder: builder, scanned: scanned}, dropped, built) do
    patches =
      for {mutant, _} <- dropped,
          built,
          do: %{
            path: scanned.path,
            text: Mutation.patch(mutant, scanned.text),
            switch: nil,
            wild?: true
          }

    outcomes = if patches == [], do: [], else: Builder.attempt(builder, patches)
    brief = &(builder.sandbox |> Sandbox.unbox(&1) |> String.split("\n") |> hd())

    poisoned =
      for {{mutant, _}, {:error, _, message}} <- Enum.zip(dropped, outcomes),
          into: %{},
          do: {mutant.number, brief.(message)}

    unhosted =
      for {mutant, message} <- dropped,
          not is_map_key(poisoned, mutant.number),
          into: %{},
          do: {mutant.number, "its metamutant does not compile: #{brief.(message)}"}

    {poisoned, unhosted}
  end
end
