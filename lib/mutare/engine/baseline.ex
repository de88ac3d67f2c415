defmodule Mutare.Engine.Baseline do
  @moduledoc false
  # Compiles the tests and surveys them on the metamutant. It raises unless the project is green.

  alias Mutare.Engine.{Lanes, Pool, Sandbox, Slot, TestCache}
  alias Mutare.{Error, Worker}

  @typedoc "`flaky` tests failed in some surveys. `broken` ones pass only on the original."
  @type t :: %{
          boot: Worker.Boot.info(),
          units: [Worker.Suite.unit()],
          everywhere: [pos_integer()],
          compile_cost: Worker.Watch.cost(),
          cache: TestCache.t(),
          survey: map(),
          flaky: [Worker.Runner.id()],
          broken: [Worker.Runner.id()]
        }
  @typedoc "`prepare_plain` makes the patch lane's layer."
  @type setup :: %{
          probes: [:mutare_rt.switch()],
          cache: TestCache.t(),
          on_stage: (String.t() -> term()),
          prepare_plain: (-> :ok)
        }

  @attempts 3
  @shown_failures 5

  @spec run!(Pool.t(), Slot.recipe(), setup()) :: t()
  def run!(pool, recipe, setup), do: attempt(pool, recipe, setup, [])

  defp attempt(pool, recipe, setup, earlier) do
    case Pool.call(pool, &survey(&1, recipe, setup)) do
      {:ok, %{survey: %{entries: entries}} = baseline} ->
        if not Enum.any?(entries, &(elem(&1.id, 1) != nil or &1.failure)), do: raise(no_tests())
        failures = [for(%{failure: failure, id: id} <- entries, failure, do: id) | earlier]
        always = Enum.reduce(failures, &(&1 -- (&1 -- &2)))

        if always == [] or length(failures) == @attempts do
          if always != [],
            do: check_original!(pool, recipe, setup, Enum.filter(entries, &(&1.id in always)))

          Map.merge(baseline, %{flaky: Enum.uniq(Enum.concat(failures)) -- always, broken: always})
        else
          attempt(pool, recipe, setup, failures)
        end

      {_kind, detail} ->
        detail = Sandbox.unbox(recipe.sandbox, "#{detail}")

        raise if(green?(pool, recipe, setup),
                do: only_original(detail),
                else: red("The tests do not run.", detail)
              )
    end
  end

  defp survey(slot, recipe, setup) do
    {booted, slot} = Slot.boot(slot, put_in(recipe.boot.record?, true), setup.probes)
    slot = Slot.preboot(slot)
    mark = Path.join(Sandbox.box(recipe.sandbox, slot.index), "mark")

    result =
      with {:ok, boot} <- booted,
           cache = TestCache.for_files(setup.cache, boot.files),
           kept = TestCache.units(cache),
           :ok <- Slot.adopt(slot, recipe.sandbox, Enum.map(kept, & &1.unit)),
           {:ok, loaded} <-
             Slot.call(slot, Worker.Loader, :record, [boot.defined ++ recipe.boot.modules]),
           setup.on_stage.("probe"),
           {:ok, survey} <- Slot.call(slot, Worker.Survey, :run, [mark]) do
        TestCache.keep_units(cache, loaded)
        units = Map.new(Enum.map(kept, & &1.unit) ++ loaded.units, &{&1.path, &1})
        costs = [loaded.cost || boot.cost | Enum.uniq(Enum.map(kept, & &1.cost))]

        {:ok,
         %{
           boot: boot,
           units: Enum.map(boot.files, &units[&1]),
           everywhere: Enum.uniq(loaded.everywhere ++ Enum.flat_map(kept, & &1.everywhere)),
           compile_cost: Enum.reduce(costs, &Worker.Cost.add/2),
           cache: cache,
           survey: survey
         }}
      end

    {result, Slot.retire(slot)}
  end

  defp check_original!(pool, recipe, setup, failed) do
    unless green?(pool, recipe, setup) do
      {shown, rest} = Enum.split(failed, @shown_failures)
      more = if rest == [], do: "", else: "\n... and #{length(rest)} more"

      detail =
        Enum.map_join(shown, "\n", &String.replace_prefix(&1.failure, "  1) ", "  ")) <> more

      raise red(
              "The tests fail before anything is mutated.",
              Sandbox.unbox(recipe.sandbox, detail)
            )
    end
  end

  defp green?(pool, recipe, setup) do
    setup.prepare_plain.()
    Pool.call(pool, &Lanes.original(&1, recipe)) == :passed
  end

  defp red(title, detail) do
    %Error{
      reason: :red_baseline,
      title: title,
      detail: String.trim_trailing(detail),
      next: "Make `mix test` pass, or leave those tests out: `mix mutare -- --exclude TAG`."
    }
  end

  defp only_original(detail) do
    %Error{
      reason: :metamutant_failed,
      title: "The tests run on the original, but not with the mutants' switches compiled in.",
      detail: detail,
      next: "This is a fault in Mutare. Until it is fixed, leave the file out with `--exclude`."
    }
  end

  defp no_tests do
    %Error{
      reason: :no_tests,
      title: "The project has no tests to run, or its filters exclude them all.",
      next: "Write a test under `test/`, and check that `mix test` runs it."
    }
  end
end
