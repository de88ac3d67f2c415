defmodule Mutare.Engine.Metamutant do
  @moduledoc false
  # Renders and compiles every file that has mutants, and puts the modules in their sandbox layer.

  alias Mutare.Engine.{Beam, Builder, Cache, Poison, Sandbox}
  alias Mutare.{Mutation, Render}
  alias Mutare.Worker.Recorder

  @typedoc """
  How a mutant was delivered. `key` numbers it across the run. `unhosted` is why no switch holds
  it, and `poisoned` the compiler's message. `weighed` is `nil` unless the probe notes infection.
  """
  @type delivery :: %{
          mutant: Mutation.t(),
          key: pos_integer(),
          switch: :mutare_rt.switch(),
          unhosted: String.t() | nil,
          in_module_body?: boolean(),
          poisoned: String.t() | nil,
          weighed: :exact | :inexact | nil
        }
  @typedoc """
  `calls` are those that each file's compile makes into the mutated code, under `nil` where no one
  file can be compiled again to repeat them. `used` are the functions that those compiles run, and
  `modules` are those with switches.
  """
  @type t :: %{
          deliveries: [delivery()],
          probes: [:mutare_rt.switch()],
          keys: pos_integer(),
          calls: [{Path.t() | nil, [Recorder.call()]}],
          used: [mfa()],
          modules: [module()],
          hash: binary()
        }

  @doc "`compile_users` are the files whose compile runs some of the project's code."
  @spec build(Builder.t(), [map()], [Builder.file()], map()) :: t()
  def build(builder, scanned, compile_users, options) do
    scanned =
      for file <- scanned,
          mutants = Enum.filter(file.mutants, &(&1.ignored == nil)),
          mutants != [],
          do: %{file | mutants: mutants}

    render = fn jobs -> render(jobs, options) end
    rendered = render.(for file <- scanned, do: {file, Enum.map(file.mutants, & &1.number)})

    rooted =
      Enum.map(rooted(builder) -- Enum.map(scanned, & &1.path), &Builder.original(builder, &1))

    {built, moved} =
      builder
      |> build_moved(Enum.map(rendered, & &1.file) ++ rooted)
      |> Enum.split(length(rendered))

    files =
      for {file, rendering, outcome} <- Enum.zip([scanned, rendered, built]),
          do: Poison.salvage(builder, file, rendering, outcome, render)

    put_layer(builder, :metamutant, rooted, moved)

    for file <- files,
        do: Sandbox.put_beams(builder.sandbox, :metamutant, builder.apps[file.path], file.beams)

    # A VM that a test starts needs these to run the metamutant at all.
    for app <- builder.project.apps,
        do: Sandbox.put_beams(builder.sandbox, :metamutant, app, runtime())

    {bases, keys} = Enum.map_reduce(files, 1, &{&2, &2 + span(&1)})
    files = Enum.zip_with(files, bases, &Map.put(&1, :base, &2))
    probes = for file <- files, do: {file.rendering.file.switch, -file.base}
    hash = Cache.hash({probes, Enum.map(files, & &1.rendering.file.text)})
    beams = Enum.flat_map(files, & &1.beams)
    own = for file <- files, number <- file.reached, do: file.base + number
    {recorded, elsewhere} = Builder.record(builder, compile_users, beams, probes, hash)

    calls =
      for {file, {recording, generated}} <- Enum.zip(compile_users, recorded) do
        Sandbox.put_beams(builder.sandbox, :metamutant, builder.apps[file.path], generated)
        {file.path, recording.calls}
      end

    %{
      deliveries: Enum.flat_map(files, &deliveries/1),
      probes: probes,
      keys: keys,
      calls: [{nil, Recorder.unrecorded(own ++ elsewhere)} | calls],
      used: Enum.flat_map(recorded, &elem(&1, 0).used),
      modules: Keyword.keys(beams ++ Enum.flat_map(recorded, &elem(&1, 1))),
      hash: hash
    }
  end

  @doc "Makes the patch lane's layer: the original, moved into the sandbox and guarded."
  @spec build_plain(Builder.t()) :: :ok
  def build_plain(builder) do
    files = Enum.map(rooted(builder), &Builder.original(builder, &1))
    put_layer(builder, :plain, files, build_moved(builder, files))
  end

  # A module may take the project's path from another as it compiles. It then has to be compiled
  # against that module's moved version, and so on down the chain.
  defp build_moved(builder, files) do
    outcomes = Builder.build(builder, files)
    stale = for {file, outcome} <- Enum.zip(files, outcomes), escapes?(builder, outcome), do: file

    if stale == [] do
      outcomes
    else
      move_loaded(builder, Enum.map(rooted(builder), &Builder.original(builder, &1)))
      rebuilt = Map.new(Enum.zip(stale, Builder.attempt(builder, stale)))
      Enum.zip_with(files, outcomes, &Map.get(rebuilt, &1, &2))
    end
  end

  defp move_loaded(builder, files) do
    outcomes = Builder.attempt(builder, files)
    Builder.load(builder, for({:ok, built} <- outcomes, beam <- built.beams, do: beam))
    rest = for {file, outcome} <- Enum.zip(files, outcomes), escapes?(builder, outcome), do: file
    if rest not in [[], files], do: move_loaded(builder, rest)
  end

  defp escapes?(builder, {:ok, built}),
    do:
      Enum.any?(
        built.beams,
        &Beam.escapes?(elem(&1, 1), builder.project.root, [
          Sandbox.tree(builder.sandbox, 0),
          builder.sandbox.dir
        ])
      )

  defp escapes?(_builder, _failure), do: false

  defp put_layer(builder, layer, files, outcomes) do
    for {file, {:ok, built}} <- Enum.zip(files, outcomes),
        do: Sandbox.put_beams(builder.sandbox, layer, builder.apps[file.path], built.beams)

    :ok
  end

  defp rooted(builder) do
    for %{rooted?: true, source: path} <- builder.project.beams,
        is_map_key(builder.apps, path),
        uniq: true,
        do: path
  end

  defp runtime do
    for module <- Application.spec(:mutare, :modules),
        String.starts_with?("#{module}", "mutare_") do
      {module, File.read!(Application.app_dir(:mutare, "ebin/#{module}.beam"))}
    end
  end

  defp render(jobs, options) do
    switch = &"mutare:#{Base.encode32(binary_part(Cache.hash(&1.path), 0, 5))}"

    for(
      {file, numbers} <- jobs,
      do: %{handle: file.handle, numbers: numbers, key: switch.(file), hooked: file.hooked?}
    )
    |> Render.run(options)
    |> Enum.zip_with(jobs, fn rendering, {file, _} ->
      Map.put(rendering, :file, %{
        path: file.path,
        text: rendering.text,
        switch: String.to_atom(switch.(file))
      })
    end)
  end

  defp span(file), do: max(file.rendering.slots, List.last(file.mutants).number) + 1

  defp deliveries(%{rendering: rendering} = file) do
    unhosted = Map.new(rendering.unhosted, &{&1.number, &1})
    weighed = Map.new(rendering.weighed, &{&1.number, if(&1.exact, do: :exact, else: :inexact)})

    for %{number: number} = mutant <- file.mutants do
      %{
        mutant: mutant,
        key: file.base + number,
        switch: {rendering.file.switch, number},
        unhosted: unhosted[number][:reason] || file.unhosted[number],
        in_module_body?: unhosted[number][:compile_time] == true,
        poisoned: file.poisoned[number],
        weighed: weighed[number]
      }
    end
  end
end
