defmodule :mutare_site do
  @moduledoc false
  # Selectors whose mutants are data. One call and one literal cost the compiler far less than a
  # `case` with a branch for each mutant. The calls are written by `render/selector.rs`.
  #
  # `switch` is 0 at rest, the active mutant's number, or negative while probing.

  @type numbers :: [pos_integer() | {pos_integer(), pos_integer()}]

  @typedoc "A position in a tuple, list or binary, the value under a map's key, or that key itself."
  @type step :: non_neg_integer() | {term()} | {:key, term()}

  @typedoc "A value to put at a path, or the position of a gate to close."
  @type change :: {[step()], term()} | non_neg_integer()

  @type picks :: {slot :: non_neg_integer(), numbers(), %{pos_integer() => [change()]}}
  @type operation :: {slot :: non_neg_integer(), numbers(), atom(), [{pos_integer(), atom()}]}

  # Loading needs `:mutare_rt`, which the compiler may not have built yet.
  @compile {:autoload, false}
  @on_load :mark
  defp mark, do: :mutare_rt.mark()

  @doc "`value`, with the changes of the active mutant if it is one of this site's."
  @spec pick(term(), integer(), picks()) :: term()
  def pick(value, 0, _site), do: value

  def pick(value, switch, {slot, numbers, changes}) do
    case changes do
      %{^switch => active} ->
        :mutare_rt.ran()
        :lists.foldl(&change/2, value, active)

      _ when switch < 0 ->
        :mutare_rt.hit(switch, slot, numbers)
        value

      _ ->
        value
    end
  end

  @doc "The result of a comparison, or of a condition, whose operator is `:truthy`."
  @spec compare(term(), term(), integer(), operation()) :: term()
  def compare(left, right, 0, {_, _, operator, _}), do: operate(operator, left, right)

  def compare(left, right, switch, {_, _, operator, _} = site) do
    case alternative(left, right, switch, site) do
      {_, other} -> operate(other, left, right)
      false -> operate(operator, left, right)
    end
  end

  @doc """
  The active mutant's result for an arithmetic operation, or else `nil`. The caller computes the
  original itself, so that an error comes from the user's own line.
  """
  @spec calculate(term(), term(), integer(), operation()) :: number() | nil
  def calculate(_left, _right, 0, _site), do: nil

  def calculate(left, right, switch, {_, _, operator, _} = site) do
    case alternative(left, right, switch, site) do
      {_, :swap} -> operate(operator, right, left)
      {_, other} -> operate(other, left, right)
      false -> nil
    end
  end

  @doc "A condition's `value`, shown to the probe beside the constants that mutants put there."
  @spec watch(value, integer(), [{pos_integer(), boolean()}]) :: value when value: term()
  def watch(value, switch, alternatives) do
    if switch < 0, do: :mutare_rt.weigh(switch, :truthy, value, nil, alternatives)
    value
  end

  @doc "Whether a clean region may run: nobody is probing, and its mutants are all off."
  @spec elsewhere?(integer(), pos_integer(), pos_integer()) :: boolean()
  def elsewhere?(switch, first, last), do: switch >= 0 and (switch < first or switch > last)

  defp alternative(left, right, switch, {slot, numbers, operator, alternatives})
       when switch < 0 do
    :mutare_rt.hit(switch, slot, numbers)
    :mutare_rt.weigh(switch, operator, left, right, alternatives)
    false
  end

  defp alternative(_left, _right, switch, {_, _, _, alternatives}) do
    found = :lists.keyfind(switch, 1, alternatives)
    if found, do: :mutare_rt.ran()
    found
  end

  for operator <- [:==, :!=, :===, :!==, :<, :<=, :>, :>=, :+, :-, :*, :/, :div, :rem] do
    defp operate(unquote(operator), left, right), do: unquote(operator)(left, right)
  end

  defp operate(:truthy, value, _), do: value
  defp operate(constant, _, _) when is_boolean(constant), do: constant

  defp change({path, new}, value), do: put(value, path, new)
  defp change(gate, table), do: put_elem(table, gate, false)

  defp put(_old, [], new), do: new
  defp put([head | tail], [0 | path], new), do: [put(head, path, new) | tail]
  defp put([head | tail], [index | path], new), do: [head | put(tail, [index - 1 | path], new)]

  defp put(tuple, [index | path], new) when is_tuple(tuple),
    do: put_elem(tuple, index, put(elem(tuple, index), path, new))

  defp put(bytes, [index], new) when is_binary(bytes) do
    <<before::binary-size(^index), _, rest::binary>> = bytes
    <<before::binary, new, rest::binary>>
  end

  defp put(map, [{key} | path], new), do: %{map | key => put(:maps.get(key, map), path, new)}

  defp put(map, [{:key, key}], new) do
    {value, rest} = :maps.take(key, map)
    :maps.put(new, value, rest)
  end
end
