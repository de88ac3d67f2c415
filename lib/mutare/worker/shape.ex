defmodule Mutare.Worker.Shape do
  @moduledoc false
  # What a module expands to, function by function, so that two compiles of it can be compared
  # without generating any code.

  alias Mutare.Worker.Digest

  @typedoc "Each function's hash and local callees. `rest` hashes all else that the module holds."
  @type t :: %{functions: %{function_id() => {binary(), [function_id()]}}, rest: term()}
  @type function_id :: {atom(), arity()}

  @doc "The attribute that carries a module's shape out of the compiler."
  @spec attribute(:cerl.c_module()) :: {:cerl.cerl(), :cerl.cerl()}
  def attribute(core) do
    functions =
      for {name, fun} <- :cerl.module_defs(core), into: %{} do
        callees = for {_, _} = callee <- :cerl_trees.free_variables(fun), do: callee
        {:cerl.var_name(name), {Digest.exact(fun), callees}}
      end

    shape = %{functions: functions, rest: Digest.exact(:cerl.module_attrs(core))}
    {:cerl.c_atom(:mutare_shape), :cerl.abstract([:erlang.term_to_binary(shape)])}
  end

  @spec read(binary()) :: t() | nil
  def read(beam) do
    {:ok, {_, [{_, attributes}, {_, docs}]}} =
      :beam_lib.chunks(beam, [:attributes, ~c"Docs"], [:allow_missing_chunks])

    with [bytes] <- attributes[:mutare_shape],
         do: Map.update!(:erlang.binary_to_term(bytes), :rest, &{&1, docs})
  end

  @doc """
  The functions that differ, along with those that call them. `:unknown` if the difference can be
  seen without calling one, as in the exports, the struct or the docs.
  """
  @spec changed(t() | nil, t() | nil) :: [function_id()] | :unknown
  def changed(%{functions: old, rest: rest}, %{functions: new, rest: rest}) do
    changed = for {id, body} <- old, new[id] != body, do: id
    if {:__info__, 1} in changed, do: :unknown, else: with_callers(changed, old)
  end

  def changed(_old, _new), do: :unknown

  defp with_callers(ids, functions) do
    case for({id, {_, callees}} <- Map.drop(functions, ids), callees -- ids != callees, do: id) do
      [] -> ids
      callers -> with_callers(callers ++ ids, functions)
    end
  end
end
