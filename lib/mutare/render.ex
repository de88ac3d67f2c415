defmodule Mutare.Render do
  @moduledoc false
  # Renders scanned files as metamutants, and checks each against its list of mutants.

  alias Mutare.{InvariantError, Mutation, Native, Scan}

  @typedoc """
  `key` names the file's switch. `hooked` says that an `@on_definition` hook which the source does
  not show reads its functions' heads, so that those have to stay as they are.
  """
  @type job :: %{
          required(:handle) => reference(),
          required(:numbers) => [pos_integer()],
          required(:key) => String.t(),
          optional(:hooked) => boolean(),
          optional(atom()) => term()
        }

  @type metamutant :: %{
          text: String.t(),
          slots: non_neg_integer(),
          unhosted: [%{number: pos_integer(), reason: String.t(), compile_time: boolean()}],
          weighed: [%{number: pos_integer(), exact: boolean()}],
          clean: [InvariantError.region()]
        }

  @spec run([job()], map()) :: [metamutant()]
  def run(jobs, options) do
    metamutants = jobs |> complete() |> Native.render_files()
    verify!(jobs, metamutants, options)
    metamutants
  end

  @doc "Raises `Mutare.InvariantError` for the first file with a violation."
  @spec verify!([job()], [metamutant()], map()) :: :ok
  def verify!(jobs, metamutants, options) do
    jobs
    |> complete()
    |> Native.render_check(metamutants)
    |> Enum.zip(metamutants)
    |> Enum.each(fn {{file, found}, %{text: text}} ->
      violations = confirm_syntax(found, text, options[:verify_invariants])
      if violations != [], do: raise(InvariantError, file: file, violations: violations)
    end)
  end

  @doc "The metamutant of one source, with the mutants that it was made from."
  @spec string(String.t(), map()) :: {String.t(), [Mutation.t()]}
  def string(source, options) do
    case Scan.run([%{path: "nofile", text: source, calls: nil}], options) do
      [%{handle: nil, notices: notices}] ->
        raise Mutare.Error,
          reason: :unreadable_source,
          title: "The source cannot be mutated.",
          detail: Enum.join(notices, "\n")

      [%{handle: handle, mutants: mutants}] ->
        numbers = for %{ignored: nil, number: number} <- mutants, do: number
        [%{text: text}] = run([%{handle: handle, numbers: numbers, key: "mutare"}], options)
        {text, mutants}
    end
  end

  defp complete(jobs), do: Enum.map(jobs, &Map.put_new(&1, :hooked, false))

  # Elixir's parser has the last word on syntax. It is the slower, and makes atoms, so by default it
  # is asked only when Mutare's own has failed.
  defp confirm_syntax([{:unparseable_metamutant, _} = ours | rest], text, strict?) do
    case syntax_errors(text) do
      [] when strict? == true -> [ours | rest]
      errors -> errors ++ rest
    end
  end

  defp confirm_syntax(found, text, true), do: syntax_errors(text) ++ found
  defp confirm_syntax(found, _text, _strict?), do: found

  defp syntax_errors(text) do
    text = String.trim_leading(text, "\uFEFF")

    case Code.string_to_quoted(text, emit_warnings: false) do
      {:ok, _} -> []
      {:error, {at, why, token}} -> [{:unparseable_metamutant, explain(at[:line], why, token)}]
    end
  end

  defp explain(line, {before, rest}, token), do: "line #{line}: #{before}#{token}#{rest}"
  defp explain(line, why, token), do: "line #{line}: #{why}#{token}"
end
