defmodule :mutare_fold do
  @moduledoc false
  # A guard cannot read the switch, so a function with mutants in its heads is folded: its clauses
  # become one `case`, after the read. Only the compiler sees every clause of a function, those
  # that are apart, generated or injected too, which is why this is a parse transform.
  #
  # The metamutant marks what a head needs as `hd([at_rest, :mutare | what])`. That is a valid
  # guard with the original's meaning, as a module may call its own macros before it is compiled.
  #
  #   what                   stands for
  #   []                     the switch
  #   [slot, index]          an element of the table `slot`
  #   [slot, index, key]     true; the map key `key` in this head is that element
  #   [{switch_key, site}]   true; the function picks the table of `site` on entry

  @comparisons [:==, :"/=", :"=:=", :"=/=", :<, :"=<", :>, :>=]

  @spec parse_transform([tuple()], [term()]) :: [tuple()]
  def parse_transform(forms, _options), do: Enum.map(forms, &fold/1)

  defp fold({:function, anno, name, arity, clauses} = function) do
    marked = Enum.map(clauses, &unmark_clause/1)

    case Enum.split_while(marked, &match?({_, []}, &1)) do
      {_, []} ->
        function

      {plain, gated} ->
        {gated, marks} = Enum.unzip(gated)
        folded = folded_clause(anno, arity, gated, Enum.concat(marks))
        {:function, anno, name, arity, Enum.map(plain, &elem(&1, 0)) ++ [folded]}
    end
  end

  defp fold(form), do: form

  defp folded_clause(anno, arity, clauses, marks) do
    arguments = for index <- 1..arity//1, do: {:var, anno, :"_mutare@argument#{index}"}
    listed = List.foldr(arguments, {nil, anno}, &{:cons, anno, &1, &2})
    failure = call(anno, :erlang, :error, [{:atom, anno, :function_clause}, listed])
    last = {:clause, :erl_anno.set_generated(true, anno), [{:var, anno, :_}], [], [failure]}

    branches =
      for {:clause, at, patterns, guards, body} <- clauses,
          do: {:clause, at, [subject(at, patterns)], guards, body}

    dispatch = {:case, anno, subject(anno, arguments), branches ++ [last]}
    {:clause, anno, arguments, [], prologue(anno, marks) ++ [dispatch]}
  end

  defp subject(_anno, [one]), do: one
  defp subject(anno, several), do: {:tuple, anno, several}

  defp prologue(anno, marks) do
    sites = for {:site, slot, key, site} <- marks, into: %{}, do: {slot, {key, site}}
    elements = Enum.group_by(for({:element, _, _, _} = mark <- marks, do: mark), &elem(&1, 1))
    {key, _} = sites |> Map.values() |> hd()
    read = call(anno, :persistent_term, :get, [key, {:integer, anno, 0}])

    picks =
      for {slot, {_, site}} <- Enum.sort(sites) do
        at_rest = at_rest(anno, Map.get(elements, slot, []))
        pick = call(anno, :mutare_site, :pick, [at_rest, switch(anno), site])
        {:match, anno, table(anno, slot), pick}
      end

    [{:match, anno, switch(anno), read} | picks]
  end

  # A macro in a guard may repeat a mark, or leave one out.
  defp at_rest(anno, elements) do
    values = Map.new(elements, fn {:element, _, index, value} -> {index, value} end)
    size = values |> Map.keys() |> Enum.max(fn -> 0 end)
    {:tuple, anno, for(index <- 1..size//1, do: Map.get(values, index, {:atom, anno, nil}))}
  end

  defp unmark_clause({:clause, anno, patterns, guards, body}) do
    {guards, marks} =
      guards |> Enum.map(&Enum.flat_map(&1, fn test -> conjuncts(test) end)) |> unmark([])

    keys =
      for {:key, slot, index, key} <- marks,
          into: %{},
          do: {:erl_parse.normalise(key), element(anno, slot, index)}

    patterns = if keys == %{}, do: patterns, else: rekey(patterns, keys)
    {{:clause, anno, patterns, guards, body}, marks}
  end

  defp unmark(form, marks) when is_tuple(form) do
    case mark(form) do
      {at_rest, what} ->
        resolve(elem(form, 1), at_rest, items(what), marks)

      nil ->
        {parts, marks} = form |> Tuple.to_list() |> unmark(marks)
        {List.to_tuple(parts), marks}
    end
  end

  defp unmark(forms, marks) when is_list(forms), do: Enum.map_reduce(forms, marks, &unmark/2)
  defp unmark(leaf, marks), do: {leaf, marks}

  defp mark(
         {:call, _, {:remote, _, {:atom, _, :erlang}, {:atom, _, :hd}},
          [{:cons, _, at_rest, {:cons, _, {:atom, _, :mutare}, what}}]}
       ),
       do: {at_rest, what}

  defp mark(_form), do: nil

  defp resolve(anno, at_rest, what, marks) do
    case what do
      [] ->
        {switch(anno), [:switch | marks]}

      [{:integer, _, slot}, {:integer, _, index}] ->
        {element(anno, slot, index), [{:element, slot, index, at_rest} | marks]}

      [{:integer, _, slot}, {:integer, _, index}, key] ->
        {at_rest, [{:key, slot, index, key}, {:element, slot, index, key} | marks]}

      [{:tuple, _, [key, {:tuple, _, [{:integer, _, slot} | _]} = site]}] ->
        {at_rest, [{:site, slot, key, site} | marks]}
    end
  end

  # Each `andalso` and `orelse` is a branch, and the compiler's time grows faster than the branches
  # in a function. Neither is needed before a test that cannot raise.
  defp conjuncts({:op, _, operator, left, right}) when operator in [:and, :andalso],
    do: conjuncts(left) ++ conjuncts(right)

  defp conjuncts(test), do: [elem(eager(test), 0)]

  # Gives the test, and whether it is sure to be `true` or `false`.
  defp eager({:op, anno, operator, left, right}) when operator in [:andalso, :orelse] do
    {{left, left?}, {right, right?}} = {eager(left), eager(right)}
    strict = if operator == :andalso, do: :and, else: :or
    {{:op, anno, if(right?, do: strict, else: operator), left, right}, left? and right?}
  end

  defp eager({:op, _, operator, left, right} = test) when operator in @comparisons,
    do: {test, plain?(left) and plain?(right)}

  defp eager(test), do: {test, match?({{:atom, _, true}, _}, mark(test))}

  defp plain?(form), do: elem(form, 0) in [:var, :integer, :atom, :float] or mark(form) != nil

  defp items({nil, _}), do: []
  defp items({:cons, _, head, tail}), do: [head | items(tail)]

  defp rekey({:map_field_exact, anno, key, value}, keys),
    do:
      {:map_field_exact, anno, Map.get(keys, :erl_parse.normalise(key), key), rekey(value, keys)}

  defp rekey(form, keys) when is_tuple(form),
    do: form |> Tuple.to_list() |> rekey(keys) |> List.to_tuple()

  defp rekey(forms, keys) when is_list(forms), do: Enum.map(forms, &rekey(&1, keys))
  defp rekey(leaf, _keys), do: leaf

  defp switch(anno), do: {:var, anno, :_mutare@switch}
  defp table(anno, slot), do: {:var, anno, :"_mutare@table#{slot}"}

  defp element(anno, slot, index),
    do: call(anno, :erlang, :element, [{:integer, anno, index}, table(anno, slot)])

  defp call(anno, module, name, arguments),
    do: {:call, anno, {:remote, anno, {:atom, anno, module}, {:atom, anno, name}}, arguments}
end
