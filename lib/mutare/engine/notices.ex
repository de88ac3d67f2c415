defmodule Mutare.Engine.Notices do
  @moduledoc false
  # What a run tells its user about their tests and databases.

  alias Mutare.Engine.{Plan, Probe}

  @habits [
    flaky: "flaky, so only a failure that always repeats counts",
    once: "passing only once in a VM, so each mutant gets a new worker",
    needy: "passing only after other tests, so each mutant gets the whole suite",
    sticky: "leaving state that cannot be undone, so each mutant gets a new worker",
    broken: "passing only without the switches, so each undetected mutant gets a plain patch",
    opaque: "running the project in another VM, so each undetected mutant gets a plain patch",
    leaky: "leaving state behind, which Mutare undid after each run"
  ]
  @named 5

  @spec tests([Probe.test()], [Mutare.Worker.Runner.id()]) :: [String.t()]
  def tests(tests, found_flaky) do
    groups =
      Enum.group_by(tests, fn test ->
        cond do
          test.id in found_flaky -> :flaky
          test.opaque? -> :opaque
          true -> test.habit
        end
      end)

    for {habit, text} <- @habits, group = groups[habit] do
      {named, rest} = group |> Enum.sort_by(&{&1.file, &1.line}) |> Enum.split(@named)
      more = if rest == [], do: [], else: ["and #{length(rest)} more"]
      Enum.join(["Tests #{text}:" | Enum.map(named, &Plan.label/1) ++ more], "\n  ")
    end
  end

  @spec databases([String.t()]) :: [String.t()]
  def databases([]), do: []

  def databases(names),
    do: [
      "Workers used these test databases, which are kept for the next run: #{Enum.join(names, ", ")}."
    ]
end
