defmodule Mutare.Worker.Exam do
  @moduledoc false
  # The probe's second pass: a test alone, twice, from the state of the boot. It shows whether the
  # test can run again and again in one VM.

  alias Mutare.Worker.{Runner, State, Watch}

  @typedoc """
  `:leaky` leaves state that can be undone, and `:sticky` state that cannot. `:once` passes only
  the first time, `:needy` only after its neighbours, and `:flaky` only sometimes.
  """
  @type habit :: :clean | :leaky | :sticky | :once | :needy | :flaky
  @typedoc "`lost` slots were hit at first and never again. `late` ones were not hit in the survey."
  @type t :: %{
          habit: habit(),
          leaves: [term()],
          lost: [:mutare_rt.key()],
          late: [:mutare_rt.key()],
          infected: [:mutare_rt.key()],
          records: map()
        }

  @retries 4

  @spec start([:mutare_rt.switch()]) :: :ok
  def start(probes), do: Enum.each(probes, &:mutare_rt.flip/1)

  @doc "The exam of a test whose worker did not live through it."
  @spec unknown() :: t()
  def unknown, do: %{habit: :needy, leaves: [], lost: [], late: [], infected: [], records: %{}}

  @doc "`surveyed` are the slots that the tests `ids` hit in the first pass."
  @spec run([Runner.id()], [:mutare_rt.key()], Watch.cost()) :: t()
  def run(ids, surveyed, limit) do
    _ = :mutare_rt.take()
    attempt = fn -> attempt(ids, limit) end
    first = attempt.()
    runs = if first.sound?, do: [first | repeat(first, attempt, surveyed)], else: [first]
    again = runs |> tl() |> Enum.flat_map(& &1.hits)
    habit = habit(runs)
    late = :lists.usort(Enum.flat_map(runs, & &1.hits)) -- surveyed

    %{
      habit: habit,
      leaves: runs |> Enum.flat_map(&Map.keys(&1.leftovers)) |> Enum.uniq(),
      lost:
        if(habit in [:clean, :leaky], do: :lists.usort(surveyed ++ first.hits) -- again, else: []),
      late: late,
      infected: :lists.usort(Enum.flat_map(runs, & &1.infected)),
      records: if(late == [], do: %{}, else: Map.take(:mutare_rt.records(), late))
    }
  end

  defp repeat(first, attempt, surveyed) do
    second = attempt.()

    # A race also changes what is hit, and only more runs tell it from a cache.
    settled? = fn run ->
      run.passed? and (surveyed -- run.hits == [] and first.hits -- run.hits == [])
    end

    if first.passed? and settled?.(second),
      do: [second],
      else: [second | retry(second, attempt, settled?, @retries)]
  end

  defp retry(%{sound?: true}, attempt, settled?, left) when left > 0 do
    run = attempt.()

    if settled?.(run),
      do: [run],
      else: [run | retry(run, attempt, settled?, left - 1 - div(run.us, 50_000))]
  end

  defp retry(_last, _attempt, _settled?, _left), do: []

  defp attempt(ids, limit) do
    {us, result} = :timer.tc(fn -> Runner.tests(ids, fn _ -> limit end) end)
    taken = :mutare_rt.take()
    {state, leftovers} = State.restore()

    %{
      us: us,
      passed?: result == :passed,
      sound?: state == :restored and (result == :passed or elem(result, 0) == :failed),
      leftovers: leftovers,
      hits: Map.keys(taken.hits),
      infected: taken.infected
    }
  end

  defp habit(runs) do
    case runs |> Enum.map(& &1.passed?) |> Enum.dedup() do
      [false] -> :needy
      [true, false] -> :once
      [true] -> leftover_habit(runs)
      _mixed -> :flaky
    end
  end

  defp leftover_habit(runs) do
    cond do
      not List.last(runs).sound? -> :sticky
      Enum.any?(runs, &(&1.leftovers != %{})) -> :leaky
      true -> :clean
    end
  end
end
