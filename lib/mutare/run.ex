defmodule Mutare.Run do
  @moduledoc "A finished run: every mutant's result, and what the reports need around them."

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
          files: [%{path: String.t(), source: String.t()}],
          tests: [test()],
          results: [Mutare.Result.t()],
          notices: [String.t()],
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
    :cut_short,
    :audit,
    files: [],
    tests: [],
    results: [],
    notices: [],
    slowdowns: [],
    stages: [],
    workers: 0,
    duration_us: 0
  ]
end
