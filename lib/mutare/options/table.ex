defmodule Mutare.Options.Table do
  @moduledoc false
  # Every option, once. Parsing, validation, `mix help mutare` and docs/configuration.md all read
  # this table, so a new option is one row here and, if its type is new, one clause in `Value`.

  @typedoc "`usage` is the flag with its placeholder, or `nil` for an option that is only a key."
  @type option :: %{
          key: atom(),
          usage: String.t() | nil,
          type: Mutare.Options.Value.type(),
          default: term(),
          doc: String.t()
        }

  groups = [
    Scope: [
      {:paths, "--only PATH", {:many, :string},
       "Mutates only this file, folder or glob. Repeatable. Default: the project's non-test `elixirc_paths`."},
      {:exclude, "--exclude GLOB", {:many, :string},
       "Leaves out the files or folders that match. Repeatable."},
      {:line, "--line FILE:LINE[:COL]", {:many, :line},
       "Tests only the mutants that start there. Repeatable."},
      {:since, "--since REF", :string,
       "Tests only the lines changed since the merge base with a git ref, committed or not."},
      {:app, "--app a,b", {:commas, :name}, "Mutates only these apps of an umbrella."},
      {:mutators, "--mutators a,b", {:commas, :mutator},
       "Uses only these families or custom mutator modules.", [:builtins]},
      {:skip_call, "--skip-call M.f/a", {:many, :call},
       "Makes no mutants in calls to `M.f/a`, `M.f` or `M.*`. Repeatable."},
      {:call_routes, nil, {:many, :route},
       "Says which arguments of a macro are ordinary code: `{Module, :name, arity, treatments}`."},
      {:max_mutants, "--max-mutants N", :positive,
       "Tests a sample of N mutants from all files. The same seed draws the same sample."},
      {:compile_time, "--compile-time", :boolean,
       "Also tests mutants that run only while the project compiles. Each costs a compile."}
    ],
    Running: [
      {:workers, "--workers N", :positive, "The number of test VMs. Default: automatic."},
      {:seed, "--seed N", :count, "The seed for ExUnit and for samples.", 1},
      {:timeout, "--timeout MS", :positive,
       "A fixed time for each test under a mutant. Default: limits scaled from the unmutated test."},
      {:timeout_multiplier, "--timeout-multiplier X", :factor,
       "Multiplies those scaled limits. Default: 1."},
      {:max_heap_mb, "--max-heap-mb N", :positive,
       "The memory of a test VM, past which its mutant is detected. Default: 1024, or three times the baseline's peak if that is more."},
      {:per_file, "--per-file", :boolean,
       "Runs every test in the files that reach a mutant, not only the tests that do."},
      {:full, "--full", :boolean, "Runs the whole suite against each mutant."},
      {:partition_db, "--partition-db", :boolean,
       "Gives each worker its own `MIX_TEST_PARTITION` and its own database, even if the configuration does not read that variable."},
      {:partition_env, "--partition-env NAME", :variable,
       "Like `--partition-db`, with another environment variable."},
      {:time_budget, "--time-budget 10m", :duration,
       "Stops after this long: `90s`, `10m`, `1h30m`."},
      {:max_survivors, "--max-survivors N", :positive, "Stops once N mutants have survived."},
      {:resume, "--resume", :boolean, "Continues a stopped run, if its inputs are unchanged."},
      {:shard, "--shard K/N", :shard,
       "Tests the Kth of N equal shares. `mix mutare.merge` joins their JSON reports."},
      {:test_args, "-- ARGS", :test_args,
       "Chooses tests as `mix test` does: `--include`, `--exclude`, `--only` and paths.", []}
    ],
    Gates: [
      {:min_score, "--min-score N", :percent, "Fails if the score is under N percent."},
      {:max_no_coverage, "--max-no-coverage N", :count,
       "Fails if more than N mutants are reached by no test."},
      {:fail_on_poisoned, "--fail-on-poisoned", :boolean, "Fails if a mutant does not compile."},
      {:fail_on_harness_error, "--fail-on-harness-error", :boolean,
       "Fails if Mutare could not decide a mutant."},
      {:strict_ignores, "--strict-ignores", :boolean,
       "Fails if an ignore comment suppresses nothing."}
    ],
    Output: [
      {:reporters, "--report FORMAT[:PATH]", {:many, :reporter},
       "`human`, `json`, `html`, `sarif`, `github` or `markdown`, to a file or to standard output. Repeatable."},
      {:events, "--events FILE", :string, "Writes the run's events as JSON Lines, as they come."},
      {:quiet, "--quiet", :boolean, "Shows no progress."},
      {:verbose, "--verbose", :boolean, "Shows each verdict as it comes, and a longer report."}
    ],
    Checks: [
      {:verify_invariants, "--verify-invariants", :boolean,
       "Reads the instrumented code back and checks it against the list of mutants."},
      {:audit, "--audit N", :positive,
       "Checks N verdicts against a plain patch and `mix test`. A difference exits with 1."}
    ],
    "Look and exit": [
      {:dry_run, "--dry-run", :boolean, "Lists the mutants in scope."},
      {:check, "--check", :boolean, "Compiles the mutants and runs no test."},
      {:list_mutators, "--list-mutators", :boolean, "Lists the mutator families."},
      {:explain, "--explain FAMILY", :name, "Describes one family, with examples."},
      {:list_ignores, "--list-ignores", :boolean,
       "Lists the ignore comments and what each suppresses."},
      {:show_config, "--show-config", :boolean,
       "Prints the options in effect, in the form of `.mutare.exs`."},
      {:version, "--version", :boolean, "Prints Mutare's version."}
    ]
  ]

  option = fn
    {key, usage, type, doc, default} ->
      %{key: key, usage: usage, type: type, doc: doc, default: default}

    {key, usage, type, doc} ->
      default = if match?({_, _}, type), do: [], else: if(type == :boolean, do: false)
      %{key: key, usage: usage, type: type, doc: doc, default: default}
  end

  @groups for {group, rows} <- groups, do: {group, Enum.map(rows, option)}

  @spec groups() :: [{atom(), [option()]}]
  def groups, do: @groups

  @spec all() :: [option()]
  def all, do: Enum.flat_map(groups(), &elem(&1, 1))

  @doc "The flag alone, such as `--only`."
  @spec flag(option()) :: String.t() | nil
  def flag(%{usage: usage}), do: usage && hd(String.split(usage))

  @doc "The options as lists, which read better than tables in a terminal."
  @spec help([atom()] | :all) :: String.t()
  def help(keys \\ :all) do
    groups()
    |> Enum.map(fn {group, all} ->
      {group, Enum.filter(all, &(keys == :all or &1.key in keys))}
    end)
    |> Enum.reject(&match?({_, []}, &1))
    |> Enum.map_join("\n", fn {group, options} ->
      items = for option <- options, do: "  * #{help_name(option)} - #{describe(option)}\n"
      "## #{group}\n\n#{items}"
    end)
  end

  @doc "The options as the tables of docs/configuration.md."
  @spec markdown() :: String.t()
  def markdown do
    Enum.map_join(groups(), "\n", fn {group, options} ->
      rows =
        for %{usage: usage, key: key} = option <- options,
            do: "| #{usage && "`#{usage}`"} | `#{key}` | #{describe(option)} |\n"

      "### #{group}\n\n| Flag | Key | Meaning |\n|---|---|---|\n#{rows}"
    end)
  end

  defp help_name(%{usage: nil, key: key}), do: "key `#{key}`"

  defp help_name(%{usage: usage, key: key} = option) do
    if flag(option) == "--" <> String.replace("#{key}", "_", "-"),
      do: "`#{usage}`",
      else: "`#{usage}` (key `#{key}`)"
  end

  defp describe(%{doc: doc, default: default}) when default in [nil, false, []], do: doc
  defp describe(%{doc: doc, default: default}), do: "#{doc} Default: `#{inspect(default)}`."
end
