defmodule Mutare.InvariantError do
  @moduledoc """
  The metamutant of `file` does not hold the mutants that it should. The fault is Mutare's or a
  custom mutator's, never the project's. `violations` lists every breach.
  """

  alias Mutare.Mutation

  @typedoc "The numbers of the first and the last mutant that a clean region leaves out."
  @type region :: {pos_integer(), pos_integer()}

  @type violation ::
          {:unparseable_metamutant, String.t()}
          | {:missing_branch, Mutation.t()}
          | {:unreachable_branch, Mutation.t(), enclosing :: [non_neg_integer()]}
          | {:stray_branch, {non_neg_integer(), Mutation.t() | nil}}
          | {:missing_record, Mutation.t()}
          | {:stray_record, {non_neg_integer(), Mutation.t() | nil}}
          | {:unread_clean_region, region()}
          | {:stray_clean_region, region()}
          | {:unchanged_mutant, Mutation.t()}
          | {:nondeterministic_render, [String.t()]}

  @type t :: %__MODULE__{file: String.t(), message: String.t(), violations: [violation()]}

  defexception [:file, :message, violations: []]

  @shown 10

  @impl true
  def exception(fields) do
    %{file: file, violations: violations} = error = struct!(__MODULE__, fields)
    {shown, rest} = Enum.split(violations, @shown)
    more = if rest == [], do: [], else: ["and #{length(rest)} more"]

    message = """
    The metamutant of #{file} is wrong:

    #{Enum.map_join(Enum.map(shown, &describe/1) ++ more, "\n", &("  * " <> &1))}

    The fault is in Mutare or in a custom mutator, not in your project. Please report it. \
    Until it is fixed, leave the file out with --exclude.\
    """

    %{error | message: message}
  end

  defp describe({:unparseable_metamutant, why}), do: "it is not valid Elixir: #{why}"
  defp describe({:missing_branch, site}), do: "nothing selects #{name(site)}"

  defp describe({:unreachable_branch, site, enclosing}),
    do: "#{name(site)} lies only inside the branches of mutants #{Enum.join(enclosing, ", ")}"

  defp describe({:stray_branch, stray}), do: "a branch selects #{name(stray)}"
  defp describe({:missing_record, site}), do: "no coverage record lists #{name(site)}"
  defp describe({:stray_record, stray}), do: "a coverage record lists #{name(stray)}"

  defp describe({:unread_clean_region, {first, last}}),
    do: "the clean region for mutants #{first} to #{last} cannot be found"

  defp describe({:stray_clean_region, {first, last}}),
    do: "it has a clean region for mutants #{first} to #{last} that was not decided on"

  defp describe({:unchanged_mutant, site}), do: "#{name(site)} equals the original"

  defp describe({:nondeterministic_render, differences}),
    do: "rendering it again changed #{Enum.join(differences, "; ")}"

  defp name(%Mutation{} = site),
    do: "mutant #{site.number} (#{site.family}, #{site.path}:#{site.line}:#{site.column})"

  defp name({number, nil}), do: "mutant #{number}, which does not exist"
  defp name({_number, site}), do: "#{name(site)}, which was not delivered"
end
