defmodule Mutare.Scan do
  @moduledoc false
  # From source text to mutants. The work is in `native/mutare_core/src/scan`.

  alias Mutare.Mutator.Runner
  alias Mutare.Native

  @typedoc "`calls` are the compiler tracer's events, or `nil` to assume Kernel's defaults."
  @type source :: %{path: String.t(), text: binary(), calls: [map()] | nil}

  @typedoc "A refused file has no handle, no mutants and a notice."
  @type t :: %{
          path: String.t(),
          text: binary(),
          handle: reference() | nil,
          mutants: [Mutare.Mutation.t()],
          notices: [String.t()],
          idle_ignores: [String.t()]
        }

  @type family :: %{
          name: String.t(),
          summary: String.t(),
          labels: [String.t()],
          examples: [String.t()]
        }

  @spec run([source()], map()) :: [t()]
  def run(sources, options) do
    {builtin, entries} = Enum.split_with(options.mutators, &is_binary/1)
    custom = Runner.prepare(entries)

    settings = %{
      families: builtin,
      custom: Enum.map(custom, &Map.take(&1, [:name, :labels])),
      routes: Enum.map(options.call_routes, &route/1)
    }

    sources
    |> Enum.map(&%{path: &1.path, text: &1.text, calls: &1.calls || [], proposals: []})
    |> propose(custom, settings)
    |> scan(settings)
  end

  @doc "Every file's notices and idle ignore comments, then the notice on unrouted macros."
  @spec notices([t()]) :: [String.t()]
  def notices(scanned) do
    Enum.flat_map(scanned, &(&1.notices ++ &1.idle_ignores)) ++
      List.wrap(Native.scan_unrouted(handles(scanned)))
  end

  @doc "A line for each ignore comment that suppresses nothing."
  @spec idle_ignores([t()]) :: [String.t()]
  def idle_ignores(scanned), do: Enum.flat_map(scanned, & &1.idle_ignores)

  @doc "The text of `--list-ignores`."
  @spec list_ignores([t()]) :: String.t()
  def list_ignores(scanned) do
    lines = Native.scan_list_ignores(handles(scanned)) ++ Enum.flat_map(scanned, & &1.notices)
    Enum.map_join(lines, &(Mutare.Report.printable(&1) <> "\n"))
  end

  @spec families() :: [family()]
  def families, do: Native.scan_families()

  @doc "The text of `--explain`, or `nil` if there is no such family."
  @spec explain(String.t()) :: String.t() | nil
  def explain(name), do: Native.scan_explain(name)

  # Custom mutators need the nodes first, and their edits are numbered among the others.
  defp propose(sources, [], _settings), do: sources

  defp propose(sources, custom, settings) do
    Enum.zip_with(sources, scan(sources, %{settings | families: []}), fn
      source, %{handle: nil} ->
        source

      source, %{handle: handle} ->
        %{source | proposals: Runner.propose(custom, source.path, Native.scan_nodes(handle))}
    end)
  end

  defp scan(sources, settings) do
    Enum.zip_with(sources, Native.scan_files(sources, settings), fn source, outcome ->
      source |> Map.take([:path, :text]) |> Map.merge(file!(outcome, source.path))
    end)
  end

  defp file!({:ok, file}, _path), do: file

  defp file!({:refused, why}, path),
    do: %{handle: nil, mutants: [], idle_ignores: [], notices: ["#{path} was skipped: #{why}."]}

  defp file!({fault, message}, path) do
    {reason, next} = advice(fault)
    raise Mutare.Error, reason: reason, title: "#{path}:#{message}", next: next
  end

  defp advice(:bad_comment),
    do: {:invalid_ignore, "Mend the comment. mix mutare --explain FAMILY lists its labels."}

  defp advice(:bad_proposal),
    do: {:invalid_mutator, "Mend the mutator, or have it return :skip for this node."}

  defp handles(scanned), do: for(%{handle: handle} <- scanned, handle, do: handle)

  defp route({module, name, arity, treatments}) do
    %{
      module: inspect(module),
      name: if(name != :*, do: to_string(name)),
      arity: if(arity != :*, do: arity),
      treatments: if(treatments != :skip, do: treatments)
    }
  end
end
