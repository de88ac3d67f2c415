defmodule Mutare.Options do
  @moduledoc false
  # A run's options: the table's defaults, then `.mutare.exs`, then what the caller gave.

  alias Mutare.Options.{ConfigFile, Foreign, Mutators, Nearest, Table, Value}

  @typedoc "Every key of `Mutare.Options.Table`, and `root`: the project's absolute folder."
  @type t :: %{atom() => term()}

  @spec load!(Path.t(), keyword()) :: t()
  def load!(root, given) do
    # The project will name its folder as the system does, with no link in the path.
    root = root |> Path.expand() |> Mutare.Worker.Paths.real()
    new!(root, ConfigFile.read!(root), given)
  end

  @doc "Like `load!/2`, with `config` in place of the file."
  @spec new!(Path.t(), term(), keyword()) :: t()
  def new!(root, config, given) do
    defaults = Map.new(Table.all(), &{&1.key, &1.default})
    configured = Map.merge(defaults, check!(config, " in #{ConfigFile.name()}"))
    options = Map.merge(configured, check!(given, ""))

    skipped = for {module, name, arity} <- options.skip_call, do: {module, name, arity, :skip}

    Map.merge(options, %{
      root: root,
      mutators: Mutators.expand!(options.mutators, configured.mutators, root),
      call_routes: Enum.uniq(skipped ++ options.call_routes),
      reporters: reporters!(Enum.uniq(options.reporters))
    })
  end

  @doc "The checked value of one option. `name` is how the user wrote the option."
  @spec cast!(Table.option(), term(), String.t()) :: term()
  def cast!(option, nil, _name), do: option.default

  def cast!(option, value, name) do
    case Value.cast(option.type, value) do
      {:ok, value} ->
        value

      {:error, part, expected} ->
        invalid!("Invalid value for #{name}: #{inspect(part)}. Expected #{expected}")
    end
  end

  @spec unknown!(String.t(), String.t(), [String.Chars.t()]) :: no_return()
  def unknown!(name, place, known) do
    if advice = Foreign.advice(name) do
      invalid!("#{name}#{place} belongs to the other mutare package, and is not needed.", advice)
    else
      invalid!("Unknown option #{name}#{place}." <> Nearest.hint(name, known))
    end
  end

  @spec invalid!(String.t()) :: no_return()
  def invalid!(title), do: invalid!(title, "mix help mutare lists the options.")

  @spec invalid!(String.t(), String.t()) :: no_return()
  def invalid!(title, next),
    do: raise(Mutare.Error, reason: :invalid_option, title: title, next: next)

  defp check!(given, place) do
    Keyword.keyword?(given) ||
      invalid!("The options#{place} must be a keyword list, not #{inspect(given)}.")

    table = Map.new(Table.all(), &{&1.key, &1})

    Enum.reduce(given, %{}, fn {key, value}, checked ->
      option = table[key] || unknown_key!(key, place)
      is_map_key(checked, key) && invalid!("#{key} is given twice#{place}.")
      Map.put(checked, key, cast!(option, value, "#{key}#{place}"))
    end)
  end

  @spec unknown_key!(atom(), String.t()) :: no_return()
  defp unknown_key!(key, place) do
    case Enum.find(Table.all(), &(Table.flag(&1) == "--#{key}")) do
      nil -> unknown!("#{key}", place, Enum.map(Table.all(), & &1.key))
      option -> invalid!("Unknown option #{key}#{place}. The key for --#{key} is #{option.key}.")
    end
  end

  # Standard output has one report: a machine format that asks for it, or else the human one.
  defp reporters!(reporters) do
    {printed, written} = Enum.split_with(reporters, &match?({_, nil}, &1))

    with [path | _] <- Keyword.values(written) -- Enum.uniq(Keyword.values(written)),
         do: invalid!("Two reports cannot both be written to #{path}.")

    case Keyword.keys(printed) -- [:human] do
      [] ->
        [{:human, nil} | written]

      [_format] ->
        printed ++ written

      [first, second | _] ->
        invalid!(
          "The #{first} and #{second} reports cannot share standard output.",
          "Give one of them a file, as in --report #{second}:PATH."
        )
    end
  end
end
