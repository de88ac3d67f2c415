defmodule Mutare.Engine.Beam do
  @moduledoc false
  # What a compiled module says about the place where it was compiled.

  alias Mutare.Engine.Cache

  @typedoc "A module is `rooted?` if it has to be compiled again to be safe in a sandbox."
  @type t :: %{
          module: module(),
          source: Path.t() | nil,
          hash: binary(),
          size: integer(),
          rooted?: boolean()
        }

  @spec describe(binary(), Path.t()) :: t()
  def describe(bytes, root) do
    {:ok, {module, [compile_info: info]}} =
      :beam_lib.chunks(bytes, [:compile_info], [:allow_missing_chunks])

    source = if is_list(info), do: info[:source]

    %{
      module: module,
      source: source && Path.relative_to(to_string(source), root, force: true),
      hash: Cache.hash(bytes),
      size: byte_size(bytes),
      # A doctest's `__DIR__` comes from the path that its module was compiled at.
      rooted?:
        String.contains?(read(bytes, [~c"LitT", ~c"StrT", ~c"AtU8"]), [root, "rm_rf", "del_dir_r"]) or
          String.contains?(read(bytes, [~c"Docs"]), ["__DIR__", "__ENV__"])
    }
  end

  @doc "Whether a module holds a path in `root` that is in none of `sandboxes`."
  @spec escapes?(binary(), Path.t(), [Path.t()]) :: boolean()
  def escapes?(bytes, root, sandboxes),
    do:
      bytes
      |> read([~c"LitT", ~c"StrT"])
      |> :binary.replace(sandboxes, "", [:global])
      |> String.contains?(root)

  defp read(bytes, names) do
    {:ok, {_, chunks}} = :beam_lib.chunks(bytes, names, [:allow_missing_chunks])
    Enum.map_join(chunks, &unpack/1)
  end

  defp unpack({_, :missing_chunk}), do: ""

  defp unpack({~c"LitT", <<size::32, packed::binary>>}) when size > 0,
    do: :zlib.uncompress(packed)

  defp unpack({~c"Docs", <<131, 80, _size::32, packed::binary>>}), do: :zlib.uncompress(packed)
  defp unpack({_, chunk}), do: chunk
end
