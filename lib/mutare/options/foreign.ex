defmodule Mutare.Options.Foreign do
  @moduledoc false
  # Flags and keys of the Hex package `mutare` that have no place here, and what to do instead.

  @advice [
    {~w(sandbox keep_sandbox seed_app_build),
     "The sandbox and its caches are always kept, in _build/mutare."},
    {~w(baseline_runs baseline_retries),
     "Every test runs twice before any mutant, and flaky tests are named."},
    {~w(kill_runs), "A kill counts only if the same test passes with the mutant off."},
    {~w(confirm_timeouts), "A timeout by the clock is always confirmed."},
    {~w(harness_retries), "A worker that fails is always replaced."},
    {~w(max_harness_error_rate), "To fail on harness errors, use --fail-on-harness-error."},
    {~w(compile_timeout probe_timeout), "To limit a run's time, use --time-budget."},
    {~w(expand_uses extensions),
     "The compiler says what each call resolves to. Describe a library's macros in call_routes."},
    {~w(macro_routes macros), "Describe macros in the call_routes key."},
    {~w(list_macros), "--dry-run names the macros that hide code."},
    {~w(skip_lifting), "Clauses are mutated inside their own function."},
    {~w(workspace), "A run from an umbrella's root covers every app."},
    {~w(test_selection), "To run more tests for each mutant, use --per-file or --full."},
    {~w(only_files), "Use --only, or the paths key."},
    {~w(only_lines), "Use --line, or the line key."},
    {~w(format output), "Use --report FORMAT:PATH."}
  ]

  @spec all() :: [{[String.t()], String.t()}]
  def all, do: @advice

  @doc "The advice for a flag or key, or `nil` if it is not one of that package's."
  @spec advice(String.t()) :: String.t() | nil
  def advice(name) do
    key = name |> String.replace(~r/\A--(no-)?/, "") |> String.replace("-", "_")
    Enum.find_value(all(), fn {keys, advice} -> key in keys && advice end)
  end
end
