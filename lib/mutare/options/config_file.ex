defmodule Mutare.Options.ConfigFile do
  @moduledoc false
  # Reads `.mutare.exs`, and prints options in its form.

  alias Mutare.Options.{Mutators, Table}

  @name ".mutare.exs"

  @spec name() :: String.t()
  def name, do: @name

  @doc "The value of the file in `root`, or `[]` without one."
  @spec read!(Path.t()) :: term()
  def read!(root) do
    path = Path.join(root, @name)
    if File.exists?(path), do: evaluate!(path), else: []
  end

  defp evaluate!(path) do
    source = path |> File.read!() |> String.trim_leading("\uFEFF")
    String.valid?(source) || raise "It is not UTF-8 text. Save it as UTF-8."
    # Elixir would read a first comment as running to the end of such a file.
    source =~ ~r/\r(?!\n)/ && raise "It has CR line ends. Save it with LF or CRLF."
    {value, _binding} = Code.eval_string(source, [], file: path)
    value || []
  catch
    kind, reason ->
      raise Mutare.Error,
        reason: :invalid_config,
        title: "#{Path.relative_to_cwd(path)} could not be read.",
        detail: Exception.format_banner(kind, reason, __STACKTRACE__),
        next: "It should be Elixir that ends in a keyword list, such as [min_score: 80]."
  end

  @doc "The text of a file that gives these options."
  @spec show(Mutare.Options.t()) :: String.t()
  def show(options) do
    options = Map.update!(options, :mutators, &Mutators.abridge/1)

    groups =
      for {group, rows} <- Table.groups(), group != :"Look and exit" do
        ["# #{group}\n" | for(%{key: key} <- rows, do: "#{key}: #{term(options[key])},\n")]
      end

    IO.iodata_to_binary([Code.format_string!("[\n#{Enum.join(groups, "\n")}]"), ?\n])
  end

  defp term(value), do: inspect(value, limit: :infinity, printable_limit: :infinity)
end
