defmodule Mutare.Test do
  @moduledoc """
  Helps to test a `Mutare.Mutator` on a piece of code.

      import Mutare.Test

      test "drops the floor" do
        assert edits("1 + max(price, 0)", MyMutators.Floor) == [{"max(price, 0)", "price"}]
        assert mutated("1 + max(price, 0)", MyMutators.Floor) == ["1 + price"]
      end

  The code may be whole modules, function definitions or a function's body. It goes through the
  same scan as a project's files, so ignore comments apply, and a mutator that misbehaves raises
  `Mutare.Error`. Nothing is compiled: calls resolve by the code's own aliases and Kernel's defaults.
  """

  alias Mutare.{AST, Mutator, Scan}

  @doc "Each edit that the mutator proposes, as the text before and after, in source order."
  @spec edits(String.t(), Mutator.entry()) :: [{String.t(), String.t()}]
  def edits(code, mutator) do
    for {from, to, replacement} <- scan(code, mutator),
        do: {binary_part(code, from, to - from), replacement}
  end

  @doc "The whole of `code` once for each edit."
  @spec mutated(String.t(), Mutator.entry()) :: [String.t()]
  def mutated(code, mutator) do
    for {from, to, replacement} <- scan(code, mutator),
        do: binary_part(code, 0, from) <> replacement <> binary_slice(code, to..-1//1)
  end

  defp scan(code, module) when is_atom(module), do: scan(code, {module, []})

  defp scan(code, {module, _options} = entry) do
    Code.ensure_loaded!(module)
    {opening, closing} = code |> AST.parse!() |> surroundings()
    source = %{path: "nofile", text: opening <> code <> closing, calls: nil}
    [file] = Scan.run([source], %{mutators: [entry], call_routes: []})
    file.handle || raise ArgumentError, Enum.join(file.notices)
    offset = byte_size(opening)

    for %{ignored: nil} = mutant <- file.mutants,
        do: {mutant.from - offset, mutant.to - offset, mutant.replacement}
  end

  # The opening has no line end, so that the code keeps its line numbers.
  defp surroundings(quoted) do
    statements = with {:__block__, _, all} <- quoted, do: all, else: (one -> [one])
    forms = for {form, _, _} <- statements, do: form

    cond do
      :defmodule in forms -> {"", ""}
      Enum.any?([:def, :defp, :defmacro], &(&1 in forms)) -> {"defmodule Sample do ", "\nend"}
      true -> {"defmodule Sample do def sample do ", "\nend end"}
    end
  end
end
