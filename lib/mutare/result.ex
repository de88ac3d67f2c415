defmodule Mutare.Result do
  @moduledoc """
  The verdict on one mutant.

  `covered_by` and `killed_by` are positions, from 0, in the run's `tests`. For a survivor,
  `infection` tells whether the edit ever gave another value: `:never` calls for a test with other
  inputs, and `:unnoticed` for a stronger assertion in one of the tests in `infected_by`. It is
  `nil` where Mutare cannot tell.
  """

  @type status ::
          :killed
          | :timeout
          | :survived
          | :no_coverage
          | :ignored
          | :poisoned
          | :harness_error
          | :pending
  @type lane :: :warm | :reload | :fresh | :patch
  @type t :: %__MODULE__{
          mutant: Mutare.Mutation.t(),
          status: status(),
          reason: String.t() | nil,
          lane: lane() | nil,
          covered_by: [non_neg_integer()],
          killed_by: [non_neg_integer()],
          infection: :never | :unnoticed | nil,
          infected_by: [non_neg_integer()],
          duration_us: non_neg_integer()
        }

  defstruct [
    :mutant,
    :reason,
    :lane,
    :infection,
    status: :pending,
    covered_by: [],
    killed_by: [],
    infected_by: [],
    duration_us: 0
  ]

  defimpl Inspect do
    def inspect(%{mutant: mutant, status: status}, _opts) do
      place = Mutare.Report.printable("#{mutant.path}:#{mutant.line}:#{mutant.column}")
      replacement = Kernel.inspect(mutant.replacement, printable_limit: 40)
      "#Mutare.Result<#{status} #{place} #{mutant.family} #{replacement}>"
    end
  end
end
