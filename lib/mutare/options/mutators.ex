defmodule Mutare.Options.Mutators do
  @moduledoc false
  # Flattens the `mutators` option into family names and `{module, options}`.

  alias Mutare.Mutator.Loader
  alias Mutare.Options

  @doc """
  The mutators that `entries` name. `configured` are the entries of `.mutare.exs`, whose custom
  mutators can be picked by name or by module, and then keep their options.
  """
  @spec expand!(list(), list(), Path.t()) :: [String.t() | {module(), term()}]
  def expand!(entries, configured, root) do
    Loader.load!(Keyword.keys(modules(configured ++ entries)), root)
    known = %{families: families(), custom: modules(configured)}

    with [] <- entries |> Enum.flat_map(&entry!(&1, known)) |> Enum.uniq(),
         do: Options.invalid!("The mutators option leaves no mutator on.")
  end

  @doc "The shortest entries that expand to these mutators."
  @spec abridge([String.t() | {module(), term()}]) :: list()
  def abridge(mutators) do
    {on, custom} = Enum.split_with(mutators, &is_binary/1)

    case families() -- on do
      [] -> [:builtins | custom]
      off when length(off) < length(on) -> [{:builtins, except: atoms(off)} | custom]
      _off -> atoms(on) ++ custom
    end
  end

  defp atoms(names), do: Enum.map(names, &String.to_atom/1)

  @doc "The text of `--list-mutators`."
  @spec list(Options.t()) :: String.t()
  def list(options) do
    builtin =
      for %{name: name, summary: summary} <- Mutare.Scan.families(),
          do: {name, if(name in options.mutators, do: summary, else: "(off) " <> summary)}

    rows = builtin ++ custom(options)
    width = rows |> Enum.map(&String.length(elem(&1, 0))) |> Enum.max()
    Enum.map_join(rows, fn {name, text} -> "#{String.pad_trailing(name, width)}  #{text}\n" end)
  end

  @doc "The text of `--explain`."
  @spec explain!(String.t(), Options.t()) :: String.t()
  def explain!(name, options) do
    case List.keyfind(custom(options), name, 0) do
      {_, summary} -> "#{name}: #{summary}\n"
      nil -> name |> family!(families()) |> Mutare.Scan.explain()
    end
  end

  defp custom(options) do
    for {module, _} <- options.mutators,
        uniq: true,
        do: {to_string(module.name()), "The custom mutator #{inspect(module)}."}
  end

  defp families, do: Enum.map(Mutare.Scan.families(), & &1.name)

  defp family!(name, families) do
    name = if is_atom(name) or is_binary(name), do: to_string(name), else: inspect(name)

    name in families ||
      Options.invalid!(
        "There is no mutator family #{name}." <> Options.Nearest.hint(name, families),
        "mix mutare --list-mutators lists them."
      )

    name
  end

  defp entry!(all, known) when all in [:builtins, "builtins"], do: known.families

  defp entry!({:builtins, [except: names]}, %{families: families}),
    do: families -- Enum.map(List.wrap(names), &family!(&1, families))

  defp entry!({name, options} = entry, _known) do
    module?(name) || Options.invalid!("#{inspect(name)} does not take #{inspect(options)}.")
    [entry]
  end

  defp entry!(name, known) do
    named? = fn {module, _} -> module == name or "#{module.name()}" == "#{name}" end
    picked = Enum.filter(known.custom, named?)

    cond do
      picked != [] and "#{name}" not in known.families -> picked
      module?(name) -> [{name, []}]
      true -> [family!(name, known.families)]
    end
  end

  defp modules(entries) do
    pairs = Enum.map(entries, &if(is_tuple(&1), do: &1, else: {&1, []}))
    Enum.filter(pairs, &module?(elem(&1, 0)))
  end

  defp module?(name), do: is_atom(name) and String.starts_with?("#{name}", "Elixir.")
end
