defmodule Mutare.Options.Value do
  @moduledoc false
  # The types of the option table. Each accepts the text of its flag as well as an Elixir term, and
  # accepts its own result, so that `--show-config` prints a valid `.mutare.exs`.

  alias Mutare.Options.Nearest
  alias Mutare.Report

  @type type :: atom() | {:many | :commas, atom()}

  @treatments [:expression, :pattern, :raw]
  @milliseconds %{"ms" => 1, "s" => 1_000, "m" => 60_000, "h" => 3_600_000}
  @numbers [:positive, :count, :factor, :percent]

  @doc "The checked value, or the part at fault and what was expected in its place."
  @spec cast(type(), term()) :: {:ok, term()} | {:error, term(), String.t()}
  def cast({:commas, type}, values) do
    values = Enum.flat_map(List.wrap(values), &if(is_binary(&1), do: commas(&1), else: [&1]))
    cast({:many, type}, values)
  end

  def cast({:many, type}, values) do
    results = for value <- List.wrap(values), do: cast(type, value)
    with nil <- List.keyfind(results, :error, 0), do: {:ok, Enum.map(results, &elem(&1, 1))}
  end

  def cast(type, value) do
    with :error <- check(type, value), do: {:error, value, expected(type, value)}
  end

  defp commas(text), do: text |> String.split(",") |> Enum.map(&String.trim/1)

  defp check(:boolean, value) when is_boolean(value), do: {:ok, value}
  defp check(:string, text) when is_binary(text), do: accept(text, text =~ ~r/\A[^\0]+\z/)
  defp check(:name, name) when is_atom(name), do: check(:string, Atom.to_string(name))
  defp check(:name, name), do: check(:string, name)

  defp check(:variable, name) when is_binary(name),
    do: accept(name, name =~ ~r/\A[A-Za-z_]\w*\z/)

  defp check(type, text) when type in @numbers and is_binary(text) do
    case {Integer.parse(text), Float.parse(text)} do
      {{integer, ""}, _} -> check(type, integer)
      {_, {float, ""}} -> check(type, float)
      _ -> :error
    end
  end

  defp check(:positive, n) when is_integer(n), do: accept(n, n in 1..0xFFFF_FFFF)
  defp check(:count, n) when is_integer(n), do: accept(n, n in 0..0xFFFF_FFFF)
  defp check(:factor, n) when is_number(n), do: accept(n, n > 0)
  defp check(:percent, n) when is_number(n), do: accept(n, n >= 0 and n <= 100)

  # A bare number in text is refused, as it could be seconds or milliseconds.
  defp check(:duration, text) when is_binary(text) do
    parts = Regex.scan(~r/(\d+)(ms|s|m|h)/, text)
    total = Enum.sum_by(parts, fn [_, n, unit] -> String.to_integer(n) * @milliseconds[unit] end)
    if Enum.map_join(parts, &hd/1) == text, do: check(:duration, total), else: :error
  end

  defp check(:duration, milliseconds), do: check(:positive, milliseconds)

  defp check(:shard, text) when is_binary(text),
    do: check(:shard, text |> String.split("/") |> List.to_tuple())

  defp check(:shard, {k, n}) do
    with {:ok, k} <- check(:positive, k),
         {:ok, n} <- check(:positive, n),
         do: accept({k, n}, k <= n)
  end

  defp check(:line, text) when is_binary(text) do
    captures = Regex.run(~r/\A(.+?):(\d+)(?::(\d+))?:?\z/, text, capture: :all_but_first)
    check(:line, List.to_tuple(captures || []))
  end

  defp check(:line, {file, line}), do: check(:line, {file, line, nil})

  defp check(:line, {file, line, column}) do
    with {:ok, file} <- check(:string, file),
         {:ok, line} <- check(:positive, line),
         {:ok, column} <- optional(:positive, column),
         do: {:ok, {file, line, column}}
  end

  defp check(:reporter, text) when is_binary(text) do
    [name | path] = String.split(text, ":", parts: 2)
    check(:reporter, {Enum.find(Report.formats(), &("#{&1}" == name)), List.first(path)})
  end

  defp check(:reporter, format) when is_atom(format), do: check(:reporter, {format, nil})

  defp check(:reporter, {format, path}) do
    with {:ok, path} <- optional(:string, path),
         do: accept({format, path}, format in Report.formats())
  end

  defp check(:call, text) when is_binary(text) do
    call = ~r/\A(:[a-z]\w*|[A-Z]\w*(?:\.[A-Z]\w*)*)\.(\*|[\p{Ll}\p{Lo}_]\w*[?!]?)(?:\/(\d+))?\z/u

    case String.valid?(text) && Regex.run(call, text, capture: :all_but_first) do
      [module, name] ->
        {:ok, {module(module), String.to_atom(name), :*}}

      [module, name, n] ->
        check(:call, {module(module), String.to_atom(name), String.to_integer(n)})

      _ ->
        :error
    end
  end

  defp check(:call, {module, name, arity} = call) when is_atom(module) and is_atom(name),
    do: accept(call, arity == :* or arity in 0..255)

  defp check(:route, {module, name, arity, treatments} = route) do
    with {:ok, _} <- check(:call, {module, name, arity}) do
      listed? = is_list(treatments) and Enum.all?(treatments, &(&1 in @treatments))
      accept(route, treatments == :skip or (listed? and arity in [:*, length(treatments)]))
    end
  end

  # `Mutare.Options.Mutators` checks the names, which needs the list of families.
  defp check(:mutator, <<first, _::binary>> = name) when first in ?A..?Z, do: {:ok, module(name)}
  defp check(:mutator, name) when is_binary(name), do: check(:string, name)
  defp check(:mutator, name) when is_atom(name), do: {:ok, name}
  defp check(:mutator, {name, _options} = entry) when is_atom(name), do: {:ok, entry}

  defp check(:test_args, args) when is_list(args) do
    filters = [include: :keep, exclude: :keep, only: :keep]
    texts? = Enum.all?(args, &is_binary/1)
    accept(args, texts? and match?({_, _, []}, OptionParser.parse(args, strict: filters)))
  end

  defp check(_type, _value), do: :error

  defp optional(_type, nil), do: {:ok, nil}
  defp optional(type, value), do: check(type, value)

  defp accept(value, true), do: {:ok, value}
  defp accept(_value, false), do: :error

  @doc "The module that `inspect/1` prints as `name`."
  @spec module(String.t()) :: module()
  def module(":" <> name), do: String.to_atom(name)
  def module(name), do: Module.concat([name])

  defp expected(:boolean, _), do: "true or false."
  defp expected(:string, _), do: "a string that is not empty."
  defp expected(:name, _), do: "a name."
  defp expected(:variable, _), do: "the name of an environment variable."
  defp expected(:positive, _), do: "a whole number from 1 to 4294967295."
  defp expected(:count, _), do: "a whole number from 0 to 4294967295."
  defp expected(:factor, _), do: "a number above 0, such as 2.5."
  defp expected(:percent, _), do: "a number from 0 to 100."
  defp expected(:duration, _), do: "a time with its unit, such as 90s, 10m or 1h30m."
  defp expected(:shard, _), do: "K/N with K from 1 to N, such as 2/4."
  defp expected(:line, _), do: "FILE:LINE or FILE:LINE:COL, such as lib/cart.ex:12."
  defp expected(:call, _), do: "Module.function/arity, Module.function or Module.*."
  defp expected(:test_args, _), do: "--include TAG, --exclude TAG, --only TAG or test paths."

  defp expected(:mutator, _),
    do: "a family, :builtins, {:builtins, except: [...]}, a module or {Module, options}."

  defp expected(:route, _) do
    "{Module, :name, arity, treatments}, where treatments is :skip or a list with one of " <>
      "#{Enum.map_join(@treatments, ", ", &inspect/1)} for each argument."
  end

  defp expected(:reporter, value) do
    name = List.first(Regex.run(~r/\w+/, inspect(value)) || [], "")

    "one of #{Enum.join(Report.formats(), ", ")}, alone or with a path, such as json:mutare.json." <>
      Nearest.hint(name, Report.formats())
  end
end
