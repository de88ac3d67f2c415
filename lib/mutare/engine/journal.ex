defmodule Mutare.Engine.Journal do
  @moduledoc false
  # Saves each verdict as it comes, so that `--resume` can continue a run that was stopped.

  alias Mutare.Engine.{Cache, Sandbox}

  @type t :: :file.io_device()
  @typedoc "A result's own fields, with the killing test by name."
  @type entry :: map()

  # Options that change a mutant's verdict. Those that only choose mutants may differ.
  @inputs ~w(seed timeout timeout_multiplier max_heap_mb per_file full test_args compile_time)a

  @doc "Gives the journal, the verdicts to keep by mutant id, and what to tell the user."
  @spec open(Sandbox.t(), Cache.t(), map()) :: {t(), %{String.t() => entry()}, [String.t()]}
  def open(sandbox, cache, options) do
    path = Path.join(sandbox.home, "journal")
    stamp = Cache.hash({cache.version, sandbox.digests, sandbox.deps, Map.take(options, @inputs)})
    {kept, notices} = if options.resume, do: read(File.read(path), stamp), else: {%{}, []}
    File.write!(path <> ".new", [stamp | Enum.map(kept, &frame/1)])
    File.rename!(path <> ".new", path)
    {File.open!(path, [:append, :raw]), kept, notices}
  end

  defp read({:ok, <<stamp::binary-16, entries::binary>>}, stamp) do
    # The last entry may be cut short, and then it matches nothing.
    kept =
      for <<size::32, sum::32, bytes::binary-size(size) <- entries>>, :erlang.crc32(bytes) == sum,
        into: %{},
        do: :erlang.binary_to_term(bytes)

    {kept, ["Resumed with #{map_size(kept)} saved verdicts."]}
  end

  defp read({:ok, _}, _stamp),
    do:
      {%{},
       [
         "Nothing was resumed, as the project's files, the options or Mutare changed since that run."
       ]}

  defp read({:error, _}, _stamp), do: {%{}, ["Nothing was resumed, as no earlier run was saved."]}

  @spec append(t(), String.t(), entry()) :: :ok
  def append(journal, id, entry), do: :ok = :file.write(journal, frame({id, entry}))

  defp frame(entry) do
    bytes = :erlang.term_to_binary(entry)
    [<<byte_size(bytes)::32, :erlang.crc32(bytes)::32>>, bytes]
  end
end
