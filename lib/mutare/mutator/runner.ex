defmodule Mutare.Mutator.Runner do
  @moduledoc false
  # Shows the scan's nodes to custom mutators, and turns their answers into text edits.

  alias Mutare.AST

  @type mutator :: %{module: module(), name: String.t(), labels: [String.t()], opts: term()}

  @doc "Asks each `{module, options}` for its name, labels and state."
  @spec prepare([{module(), term()}]) :: [mutator()]
  def prepare(entries) do
    for {module, options} <- entries do
      blame(module, "while starting", fn ->
        %{
          module: module,
          name: name!(module.name()),
          labels: module |> optional(:variants, [], []) |> Enum.map(&to_string/1),
          opts: optional(module, :init, [options], options)
        }
      end)
    end
  end

  defp optional(module, callback, args, default) do
    if function_exported?(module, callback, length(args)),
      do: apply(module, callback, args),
      else: default
  end

  defp name!(name) do
    name = to_string(name)
    name =~ ~r/\A[a-z][a-z0-9_]*\z/ || refuse("Its name #{inspect(name)} is not in snake_case.")
    Mutare.Scan.explain(name) && refuse("Its name #{name} belongs to a built-in family.")
    name
  end

  @doc "The edits that the mutators propose for the nodes of the file at `path`."
  @spec propose([mutator()], String.t(), [map()]) :: [map()]
  def propose(mutators, path, sites) do
    for site <- sites, {:ok, node} <- [read(site)], mutator <- mutators, reduce: [] do
      edits ->
        blame(mutator.module, "at #{path}:#{site.line}", fn ->
          mutator |> ask(node, site, path) |> edits(mutator, node, site) |> Enum.reverse(edits)
        end)
    end
    |> Enum.reverse()
  end

  defp read(site) do
    {:ok, site.text |> AST.parse!() |> unpipe(site.stage)}
  rescue
    # Such a node is valid only inside its parent, which the mutator has been shown.
    _ in [SyntaxError, TokenMissingError] -> :error
  end

  defp unpipe({:|>, _, [value, {form, meta, args}]}, {_from, _to}),
    do: {form, Keyword.delete(meta, :no_parens), [value | args || []]}

  defp unpipe(node, _stage), do: node

  defp ask(%{module: module} = mutator, node, site, path) do
    cond do
      function_exported?(module, :mutate, 2) ->
        context = %{opts: mutator.opts, path: path, line: site.line, zone: site.zone}
        module.mutate(node, Map.put(context, :call, site.call && mfa(site.call)))

      site.zone == :pattern ->
        :skip

      true ->
        module.mutate(node)
    end
  end

  defp mfa(%{module: module, name: name, arity: arity}),
    do: {Mutare.Options.Value.module(module), String.to_atom(name), arity}

  defp edits(:skip, _mutator, _node, _site), do: []

  defp edits(replacements, mutator, node, site) when is_list(replacements) do
    for replacement <- replacements, print!(replacement) != print!(node) do
      {{from, to}, edited} = repipe(replacement, node, site)
      labels = labels!(replacement, mutator)
      %{from: from, to: to, replacement: print!(edited), family: mutator.name, labels: labels}
    end
  end

  defp edits(other, _mutator, _node, _site),
    do: refuse("It returned #{inspect(other)}, and not :skip or a list of nodes.")

  # A call that still takes the piped value first replaces only the stage, and so keeps its line.
  defp repipe({form, meta, [value | args]} = call, {_, _, [value | _]}, %{stage: {_, _}} = site) do
    if stage?(form, length(args) + 1),
      do: {site.stage, {form, meta, args}},
      else: {{site.from, site.to}, call}
  end

  defp repipe(replacement, _node, site), do: {{site.from, site.to}, replacement}

  defp stage?({:., _, target}, _arity), do: target != [Access, :get]

  defp stage?(name, arity) when is_atom(name),
    do: not (Macro.operator?(name, arity) or Macro.special_form?(name, arity))

  defp stage?(_form, _arity), do: false

  defp print!(node) do
    case Macro.validate(node) do
      :ok -> AST.to_string(node, line_length: :infinity)
      {:error, part} -> refuse("It returned #{inspect(part)}, which is not quoted code.")
    end
  end

  defp labels!({_form, meta, _args}, mutator) do
    labels = Keyword.get(meta, :mutare_labels, [])

    with [label | _] <- labels -- mutator.labels,
         do: refuse("It used the label #{label}, which its variants/0 does not list.")

    labels
  end

  defp labels!(_literal, _mutator), do: []

  @spec refuse(String.t()) :: no_return()
  defp refuse(why), do: throw({__MODULE__, why})

  defp blame(module, place, fun) do
    fun.()
  catch
    kind, reason ->
      raise Mutare.Error,
        reason: :invalid_mutator,
        title: "The custom mutator #{inspect(module)} failed #{place}.",
        detail: detail(kind, reason, __STACKTRACE__),
        next: "Mend the mutator. It should return :skip for any node that it does not handle."
  end

  defp detail(:throw, {__MODULE__, why}, _stack), do: why

  defp detail(kind, reason, stack) do
    theirs = Enum.take_while(stack, &(elem(&1, 0) != __MODULE__))
    kind |> Exception.format(reason, theirs) |> String.trim_trailing()
  end
end
