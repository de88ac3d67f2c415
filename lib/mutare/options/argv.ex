defmodule Mutare.Options.Argv do
  @moduledoc false
  # Turns a command line into the keyword list that `Mutare.Options.load!/2` takes.

  alias Mutare.Options
  alias Mutare.Options.Table

  @doc "The options and the other arguments. `keys` limits the options that the command has."
  @spec parse!([String.t()], [atom()] | :all) :: {keyword(), [String.t()]}
  def parse!(argv, keys \\ :all) do
    table = for option <- Table.all(), keys == :all or option.key in keys, do: option
    {own, rest} = Enum.split_while(argv, &(&1 != "--"))
    flagged = Enum.reject(table, &(Table.flag(&1) in [nil, "--"]))
    switches = for option <- flagged, do: {switch(option), kind(option)}
    {parsed, arguments, invalid} = OptionParser.parse(own, strict: switches)
    for {flag, _value} <- invalid, do: refuse!(flag, flagged)

    given =
      for option <- table, values = values(option, parsed, rest), values != [] do
        value = if match?({_, _}, option.type), do: values, else: List.last(values)
        {option.key, Options.cast!(option, value, Table.flag(option))}
      end

    {given, arguments}
  end

  defp switch(option) do
    "--" <> name = Table.flag(option)
    name |> String.replace("-", "_") |> String.to_atom()
  end

  defp kind(%{type: :boolean}), do: :boolean
  defp kind(_option), do: :keep

  defp values(option, parsed, rest) do
    case {Table.flag(option), rest} do
      {"--", ["--" | test_args]} -> [test_args]
      {flag, _} when flag in [nil, "--"] -> []
      _ -> Keyword.get_values(parsed, switch(option))
    end
  end

  @spec refuse!(String.t(), [Table.option()]) :: no_return()
  defp refuse!(flag, flagged) do
    case Enum.find(flagged, &(Table.flag(&1) == flag)) do
      %{type: :boolean} -> Options.invalid!("#{flag} takes no value.")
      %{usage: usage} -> Options.invalid!("#{flag} needs a value, as in #{usage}.")
      nil when flag == "--include" -> Options.invalid!("Put mix test's #{flag} after --.")
      nil -> Options.unknown!(flag, "", Enum.map(flagged, &Table.flag/1))
    end
  end
end
