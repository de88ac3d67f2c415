defmodule Mutare.Worker.Digest do
  @moduledoc false
  # Identifies a term: exactly, or apart from what differs between any two compiles.

  @spec exact(term()) :: binary()
  def exact(term), do: :erlang.md5(:erlang.term_to_binary(term, [:deterministic]))

  @doc "Ignores the numbers that keep a macro's variables distinct, and the compiler's processes."
  @spec of(term()) :: binary()
  def of(value) do
    {canonical, _counters} = canonical(value, %{})
    exact(canonical)
  end

  @doc "Also ignores order, as a map lists its atoms in another order in each VM."
  @spec across_vms(term()) :: binary()
  def across_vms(value), do: value |> canonical(%{}) |> elem(0) |> unordered() |> of()

  defp unordered({[:tuple, :counter, _]}), do: :counter
  defp unordered({parts}), do: unordered(parts)
  defp unordered(list) when length(list) > 0, do: list |> Enum.map(&unordered/1) |> Enum.sort()
  defp unordered(leaf), do: leaf

  @spec same?(term(), term()) :: boolean()
  def same?(one, other), do: one === other or of(one) == of(other)

  defp canonical({form, [{_, _} | _] = meta, args}, counters) do
    {meta, counters} =
      case List.keyfind(meta, :counter, 0) do
        {_, counter} ->
          counters = Map.put_new(counters, counter, map_size(counters))
          {List.keyreplace(meta, :counter, 0, {:counter, counters[counter]}), counters}

        _ ->
          {meta, counters}
      end

    canonical([:node, form, meta | args], counters)
  end

  defp canonical([head | tail], counters) do
    {head, counters} = canonical(head, counters)
    {tail, counters} = canonical(tail, counters)
    {[head | tail], counters}
  end

  defp canonical(%Regex{} = regex, counters),
    do: {{Regex, Regex.source(regex), Regex.opts(regex)}, counters}

  defp canonical(%Macro.Env{} = env, counters),
    do: {%{env | lexical_tracker: nil, tracers: []}, counters}

  defp canonical(tuple, counters) when is_tuple(tuple),
    do: canonical([:tuple | Tuple.to_list(tuple)], counters) |> tag()

  defp canonical(map, counters) when is_map(map),
    do: canonical([:map | Enum.sort(:maps.to_list(map))], counters) |> tag()

  defp canonical(term, counters), do: {term, counters}

  defp tag({parts, counters}), do: {{parts}, counters}
end
