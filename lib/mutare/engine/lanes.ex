defmodule Mutare.Engine.Lanes do
  @moduledoc false
  # Takes one step of a mutant's plan in a slot. No kill leaves here without its control.

  alias Mutare.Engine.{Control, Plan, Probe, Sandbox, Slot}
  alias Mutare.Worker.{Bench, Fence, Lane, Loader, Replay}

  @typedoc """
  `files` are the test files by position, and `sources` the project's files with their apps.
  `patch_limit` allows for a compile at boot.
  """
  @type setup :: %{
          recipe: Slot.recipe(),
          bench: {[Bench.test()], Bench.limits()},
          switches: [atom()],
          files: tuple(),
          sources: tuple(),
          calls: [Replay.call()],
          scale_boot: (map() -> map()),
          patch_limit: map()
        }
  @type job :: %{
          :step => Plan.step() | {:replay, [non_neg_integer()]},
          optional(:switch) => :mutare_rt.switch(),
          optional(:lines) => %{Path.t() => non_neg_integer()},
          optional(:stale?) => boolean(),
          optional(:fence) => Fence.t(),
          optional(:recompile) => [non_neg_integer()],
          optional(:patch) => {Path.t(), binary()} | nil,
          optional(atom()) => term()
        }
  @typedoc "`:unreached` passed, but the mutant's branch never ran."
  @type outcome ::
          Bench.verdict()
          | Replay.outcome()
          | Lane.Expand.outcome()
          | {:fenced, Mutare.Worker.Runner.id() | nil}
          | {:died, String.t()}
          | :unreached
          | {:poisoned | :error, String.t()}

  @endless "its compile does not end"

  @spec take(Slot.t(), setup(), job()) :: {outcome(), Slot.t()}
  def take(slot, setup, %{step: {:warm, step}} = job) do
    case live(slot, setup, job, {Lane.Warm, :run, [job.switch, step.tests, step.groups]}) do
      {{:spoiled, suspect}, slot} -> carefully(slot, setup, job, suspect)
      {{:died, _}, slot} -> carefully(slot, setup, job, nil)
      decided -> decided
    end
  end

  def take(slot, setup, %{step: {:replay, indexes}} = job) do
    with {:ok, slot} <- warm_worker(slot, setup, 1),
         :ok <-
           if(slot.memo[:replays] == slot.vm,
             do: :ok,
             else: Slot.call(slot, Replay, :setup, [setup.calls, setup.recipe.compile_limit])
           ) do
      args = [job.switch, indexes]
      live(put_in(slot.memo[:replays], slot.vm), setup, job, {Replay, :run, args})
    else
      {_failure, %{} = slot} -> {:unknown, slot}
      {:died, _} -> {:unknown, Slot.retire(slot)}
    end
  end

  def take(slot, setup, %{step: {:expand, step}} = job) do
    args = [job.switch, Enum.map(step.sources, &elem(setup.sources, &1)), setup.patch_limit]

    case live(slot, setup, job, {Lane.Expand, :run, args}) do
      {{:changed, found, "" <> error}, slot} ->
        {{:changed, found, brief(setup.recipe, error)}, slot}

      {{:died, _}, slot} ->
        {:unknown, slot}

      decided ->
        decided
    end
  end

  def take(slot, setup, %{step: {:reload, step}} = job) do
    files = for path <- paths(setup, step.files), do: {path, job.lines[path]}
    args = [job.switch, step.tests, files, setup.recipe.compile_limit]

    with {{:died, _}, slot} <- live(slot, setup, job, {Lane.Reload, :run, args}),
         do: {{:doubt, nil, "ends the VM"}, slot}
  end

  def take(slot, setup, %{step: {:fresh, %{tests: tests} = step}} = job) do
    stale = paths(setup, job.recompile)
    run = fn slot, switches -> fresh(slot, setup, switches, stale, step) end

    case Control.run(slot, {:fresh, tests}, &run.(&1, [job.switch]), &run.(&1, [])) do
      {{:error, _}, slot} when tests != nil -> {{:doubt, nil, "does not pass alone"}, slot}
      decided -> decided
    end
  end

  def take(slot, setup, %{step: {:patch, step}} = job) do
    recipe = put_in(setup.recipe.boot.limit, setup.patch_limit).recipe
    {soon, later} = Enum.split(paths(setup, step.first), 1)
    last = if step.files, do: paths(setup, step.files), else: :rest
    # The build's changes are known to leave the other test files as they were compiled.
    kept = if job[:stale?], do: {paths(setup, job.recompile), job.switch}

    run = fn slot, recipe, patch, batches ->
      plain(slot, recipe, setup.bench, {patch, patch && kept}, batches)
    end

    batches = Enum.reject([soon, later, last], &(&1 == []))

    decide =
      &Control.run(
        &1,
        {:patch, step.files},
        fn slot -> run.(slot, &2, job.patch, batches) end,
        fn slot ->
          run.(slot, &2, nil, [:rest])
        end
      )

    # The limit on a compile is a guess, so before it counts, a harmless edit measures the real cost.
    with {{:poisoned, @endless}, slot} = outcome <- decide.(slot, recipe),
         {path, _} = job.patch,
         harmless = {path, File.read!(Path.expand(path, Sandbox.tree(recipe.sandbox, 0))) <> "\n"},
         {{:ok, %{cost: cost}}, slot} <-
           Slot.boot(slot, put_in(recipe.boot.limit, nil), {:plain, harmless}) do
      limit = setup.scale_boot.(cost)
      slot = Slot.retire(slot)

      if Enum.all?(limit, fn {kind, most} -> most <= recipe.boot.limit[kind] end),
        do: {elem(outcome, 0), slot},
        else: decide.(slot, put_in(recipe.boot.limit, limit))
    else
      {{kind, _}, slot} when kind in [:failed, :uncompilable, :died] ->
        {{:error, "the original does not compile in the sandbox"}, Slot.retire(slot)}

      decided ->
        decided
    end
  end

  @doc "Runs the whole suite on the original, with no limits."
  @spec original(Slot.t(), Slot.recipe()) :: {outcome(), Slot.t()}
  def original(slot, recipe), do: plain(slot, recipe, {[], %{unknown: %{}}}, {nil, nil}, [:rest])

  defp paths(setup, files), do: Enum.map(files, &elem(setup.files, &1))

  ## Live workers

  defp live(slot, setup, job, request) do
    case warm_worker(slot, setup, 2) do
      {:ok, slot} ->
        case Slot.call(slot, Bench, :serve, [job[:fence] || [], request]) do
          {:died, _} = death -> {death, Slot.retire(slot)}
          {{:spoiled, _} = verdict, _worn?} -> {verdict, Slot.retire(slot)}
          {verdict, worn?} -> {verdict, if(worn?, do: Slot.retire(slot), else: slot)}
        end

      {{_kind, detail}, slot} ->
        {{:error, "no worker would start: #{brief(setup.recipe, detail)}"}, slot}
    end
  end

  defp warm_worker(%{ready: :bench} = slot, _setup, _tries), do: {:ok, slot}

  defp warm_worker(slot, %{recipe: recipe} = setup, tries) do
    prepare = &set_up_bench(&1, setup.bench, setup.switches)

    if slot.ready == Probe.purpose(recipe) and prepare.(slot) == :ok do
      {:ok, %{slot | ready: :bench}}
    else
      with {{_, _}, slot} when tries > 1 <- Slot.ensure(slot, recipe, :bench, prepare),
           do: warm_worker(slot, setup, tries - 1)
    end
  end

  defp set_up_bench(slot, {tests, limits}, resting),
    do: Slot.call(slot, Bench, :setup, [tests, limits, resting, Control.flaky(slot)])

  defp carefully(slot, setup, %{step: {:warm, step}} = job, suspect) do
    _ = Slot.notes(:running)

    with {{:died, _}, slot} <-
           live(slot, setup, job, {Lane.Warm, :run_carefully, [job.switch, step.tests, suspect]}) do
      case Slot.notes(:running) do
        [{_, _} = id | _] -> {{:detected, :killed, id, "ended the VM"}, slot}
        _ -> {{:doubt, suspect, "ends the VM"}, slot}
      end
    end
  end

  ## New workers

  defp fresh(slot, %{recipe: recipe} = setup, switches, stale, step) do
    {booted, slot} = Slot.boot(slot, recipe, switches)

    outcome =
      with {:ok, _} <- started(booted, recipe),
           {:ok, _} <- compiled(Slot.load_tests(slot, recipe, stale), recipe),
           :ok <- Slot.call(slot, Mutare.Worker, :use_one_core, []),
           :ok <- set_up_bench(slot, setup.bench, []),
           {:passed, ran?} <-
             Slot.call(slot, Lane.Whole, :fresh, [step.first, step.tests || :all]) do
        if ran?, do: :passed, else: :unreached
      else
        {verdict, ran?} when is_boolean(ran?) -> verdict
        other -> ended(other)
      end

    if outcome == :tainted,
      do: fresh(slot, setup, switches, stale, %{step | first: []}),
      else: {outcome, Slot.retire(slot)}
  end

  defp plain(slot, recipe, bench, {patch, kept}, batches) do
    {booted, slot} = Slot.boot(slot, recipe, {:plain, patch})

    outcome =
      with {:ok, _} <- started(booted, recipe),
           :ok <- keep_tests(slot, recipe, kept),
           :ok <- set_up_bench(slot, bench, []) do
        Enum.find_value(
          batches,
          :passed,
          &with(:passed <- plain_batch(slot, recipe, &1), do: nil)
        )
      end

    {ended(outcome), Slot.retire(slot)}
  end

  defp keep_tests(_slot, _recipe, nil), do: :ok

  # They may hold the mutant behind its switch, from a macro's `quote`.
  defp keep_tests(slot, recipe, {stale, switch}) do
    with :ok <- Slot.call(slot, :mutare_rt, :flip, [switch]),
         do: Slot.adopt_except(slot, recipe, stale)
  end

  defp plain_batch(slot, recipe, batch) do
    with {:ok, _} <-
           compiled(Slot.call(slot, Loader, :compile, [batch, recipe.compile_limit]), recipe),
         do: Slot.call(slot, Lane.Whole, :plain, [batch])
  end

  defp started({:uncompilable, :endless}, _recipe), do: {:poisoned, @endless}
  defp started({:uncompilable, message}, recipe), do: {:poisoned, brief(recipe, message)}

  defp started(outcome, _recipe),
    do: stage(outcome, "the application or the test helper no longer starts")

  defp compiled(outcome, _recipe), do: stage(outcome, "the tests no longer compile")

  defp stage({:failed, _}, what), do: {:detected, :killed, nil, what}
  defp stage({:breach, kind}, _what), do: Bench.detected({:breach, nil, kind})
  defp stage(outcome, _what), do: outcome

  defp ended({:died, _}), do: {:detected, :killed, nil, "ended the VM"}
  defp ended(outcome), do: outcome

  defp brief(recipe, detail),
    do: recipe.sandbox |> Sandbox.unbox("#{detail}") |> String.slice(0, 300)
end
