defmodule Mutare.Engine.Lanes do
  @moduledoc false
  # Takes one step of a mutant's plan in a slot. No kill leaves here without its control.

  alias Mutare.Engine.{Control, Plan, Probe, Sandbox, Slot}
  alias Mutare.Worker.{Bench, Lane, Loader, Replay}

  @typedoc "`files` are the test files by position. `patch_limit` allows for a compile at boot."
  @type setup :: %{
          recipe: Slot.recipe(),
          bench: {[Bench.test()], Bench.limits()},
          switches: [atom()],
          files: tuple(),
          calls: [Replay.call()],
          scale_boot: (map() -> map()),
          patch_limit: map()
        }
  @type job :: %{
          :step => Plan.step() | {:replay, [non_neg_integer()]},
          optional(:switch) => :mutare_rt.switch(),
          optional(:recompile) => [non_neg_integer()],
          optional(:patch) => {Path.t(), binary()} | nil,
          optional(atom()) => term()
        }
  @typedoc "`:unreached` passed, but the mutant's branch never ran."
  @type outcome ::
          Bench.verdict()
          | Replay.outcome()
          | {:died, String.t()}
          | :unreached
          | {:poisoned | :error, String.t()}

  @endless "its compile does not end"

  @spec take(Slot.t(), setup(), job()) :: {outcome(), Slot.t()}
  def take(slot, setup, %{step: {:warm, step}} = job) do
    case live(slot, setup, Lane.Warm, :run, [job.switch, step.tests, step.groups]) do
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
             else: Slot.call(slot, Replay, :setup, [setup.calls])
           ) do
      live(put_in(slot.memo[:replays], slot.vm), setup, Replay, :run, [
        job.switch,
        indexes,
        setup.recipe.compile_limit
      ])
    else
      {_failure, %{} = slot} -> {{:changed, indexes}, slot}
      {:died, _} -> {{:changed, indexes}, Slot.retire(slot)}
    end
  end

  def take(slot, setup, %{step: {:reload, step}} = job) do
    args = [job.switch, step.tests, paths(setup, step.files), setup.recipe.compile_limit]

    with {{:died, _}, slot} <- live(slot, setup, Lane.Reload, :run, args),
         do: {{:doubt, nil, "ends the VM"}, slot}
  end

  def take(slot, setup, %{step: {:fresh, %{tests: tests}}} = job) do
    stale = paths(setup, job.recompile)
    run = fn slot, switches -> fresh(slot, setup, switches, stale, tests || :all) end

    case Control.run(slot, {:fresh, tests}, &run.(&1, [job.switch]), &run.(&1, [])) do
      {{:error, _}, slot} when tests != nil -> {{:doubt, nil, "does not pass alone"}, slot}
      decided -> decided
    end
  end

  def take(slot, setup, %{step: {:patch, step}} = job) do
    recipe = put_in(setup.recipe.boot.limit, setup.patch_limit).recipe
    {soon, later} = Enum.split(paths(setup, step.first), 1)
    last = if step.files, do: paths(setup, step.files), else: :rest
    run = fn slot, recipe, patch, batches -> plain(slot, recipe, setup.bench, patch, batches) end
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
  def original(slot, recipe), do: plain(slot, recipe, {[], %{unknown: %{}}}, nil, [:rest])

  defp paths(setup, files), do: Enum.map(files, &elem(setup.files, &1))

  ## Live workers

  defp live(slot, setup, module, function, args) do
    case warm_worker(slot, setup, 2) do
      {:ok, slot} ->
        case Slot.call(slot, module, function, args) do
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
           live(slot, setup, Lane.Warm, :run_carefully, [job.switch, step.tests, suspect]) do
      case Slot.notes(:running) do
        [{_, _} = id | _] -> {{:detected, :killed, id, "ended the VM"}, slot}
        _ -> {{:doubt, suspect, "ends the VM"}, slot}
      end
    end
  end

  ## New workers

  defp fresh(slot, %{recipe: recipe} = setup, switches, stale, tests) do
    {booted, slot} = Slot.boot(slot, recipe, switches)

    outcome =
      with {:ok, _} <- started(booted, recipe),
           {:ok, _} <- compiled(Slot.load_tests(slot, recipe, stale), recipe),
           :ok <- Slot.call(slot, Mutare.Worker, :use_one_core, []),
           :ok <- set_up_bench(slot, setup.bench, []),
           {:passed, ran?} <- Slot.call(slot, Lane.Whole, :fresh, [tests]) do
        if ran?, do: :passed, else: :unreached
      else
        {verdict, ran?} when is_boolean(ran?) -> verdict
        other -> ended(other)
      end

    {outcome, Slot.retire(slot)}
  end

  defp plain(slot, recipe, bench, patch, batches) do
    {booted, slot} = Slot.boot(slot, recipe, {:plain, patch})

    outcome =
      with {:ok, _} <- started(booted, recipe),
           :ok <- set_up_bench(slot, bench, []) do
        Enum.find_value(
          batches,
          :passed,
          &with(:passed <- plain_batch(slot, recipe, &1), do: nil)
        )
      end

    {ended(outcome), Slot.retire(slot)}
  end

  defp plain_batch(slot, recipe, batch) do
    with {:ok, loaded} <-
           compiled(Slot.call(slot, Loader, :compile, [batch, recipe.compile_limit]), recipe) do
      paths = Enum.map(loaded.units, & &1.path)

      Slot.call(
        slot,
        Lane.Whole,
        :plain,
        if(batch == :rest, do: [[nil | paths], [after_suite: :own]], else: [paths, []])
      )
    end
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
