defmodule Mutare.Run do
  @moduledoc """
  A finished run: every mutant's result, and what the reports need around them.

  `digest` stands for the project's sources and tests, so that shards of different code are not
  merged. `idle_ignores` names the ignore comments that suppress nothing.
  """

  @typedoc "`file` is relative to the run's root."
  @type test :: %{module: String.t(), name: String.t(), file: String.t(), line: non_neg_integer()}

  @typedoc "A test or test file that sent `mutants` mutants to a slower lane, and why."
  @type slowdown :: %{
          lane: Mutare.Result.lane(),
          culprit: String.t(),
          why: String.t(),
          mutants: pos_integer()
        }

  @typedoc "`differences` holds a line for each verdict that its plain patch contradicts."
  @type audit :: %{checked: non_neg_integer(), differences: [String.t()]}

  @type t :: %__MODULE__{
          root: Path.t(),
          seed: integer(),
          digest: String.t() | nil,
          files: [%{path: String.t(), source: String.t()}],
          tests: [test()],
          results: [Mutare.Result.t()],
          notices: [String.t()],
          idle_ignores: [String.t()],
          slowdowns: [slowdown()],
          stages: [%{name: String.t(), us: non_neg_integer()}],
          workers: non_neg_integer(),
          duration_us: non_neg_integer(),
          cut_short: String.t() | nil,
          audit: audit() | nil
        }

  defstruct [
    :root,
    :seed,
    :digest,
    :cut_short,
    :audit,
    files: [],
    tests: [],
    results: [],
    notices: [],
    idle_ignores: [],
    slowdowns: [],
    stages: [],
    workers: 0,
    duration_us: 0
  ]

  defimpl Inspect do
    def inspect(run, _opts) do
      {counts, scores} = Mutare.Report.headline(run)
      cut_short = if run.cut_short, do: ". Cut short", else: ""
      "#Mutare.Run<#{counts}. #{scores}#{cut_short}>"
    end
  end
end
