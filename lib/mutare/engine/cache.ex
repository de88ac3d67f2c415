defmodule Mutare.Engine.Cache do
  @moduledoc false
  # Results kept between runs, one entry to a name. An entry that is stale, damaged or from another
  # version is a miss.

  @type t :: %{dir: Path.t(), version: binary()}

  @spec open(Path.t()) :: t()
  def open(dir) do
    File.mkdir_p!(dir)
    %{dir: dir, version: version()}
  end

  @doc "Changes with Mutare's code, Elixir and OTP."
  @spec version() :: binary()
  def version do
    ebin = Application.app_dir(:mutare, "ebin")

    files = [
      Application.app_dir(:mutare, "priv/native")
      | Enum.map(Enum.sort(File.ls!(ebin)), &Path.join(ebin, &1))
    ]

    stamps =
      for file <- files,
          {:ok, stat} <- [:prim_file.read_file_info(file, time: :posix)],
          do: Map.take(File.Stat.from_record(stat), [:size, :mtime])

    hash(
      {stamps, System.version(), :erlang.system_info(:version),
       System.get_env("ERL_COMPILER_OPTIONS")}
    )
  end

  @spec hash(term()) :: binary()
  defdelegate hash(term), to: Mutare.Worker.Digest, as: :exact

  @spec get(t(), term(), term()) :: {:ok, term()} | :error
  def get(cache, name, key) do
    stamp = hash({cache.version, key})

    with {:ok, <<^stamp::binary-16, sum::32, bytes::binary>>} <- File.read(path(cache, name)),
         ^sum <- :erlang.crc32(bytes) do
      {:ok, :erlang.binary_to_term(bytes)}
    else
      _ -> :error
    end
  end

  @spec put(t(), term(), term(), term()) :: :ok
  def put(cache, name, key, value) do
    bytes = :erlang.term_to_binary(value)

    File.write!(
      path(cache, name),
      [hash({cache.version, key}), <<:erlang.crc32(bytes)::32>>, bytes],
      [:raw]
    )
  end

  @doc """
  Gives the value of each item, from the cache or from one call of `compute` on those that it lacks.
  `identify` gives an item's name and key. Errors are not kept.
  """
  @spec fetch(t(), [item], (item -> {term(), term()}), ([item] -> [value])) :: [value]
        when item: var, value: var
  def fetch(cache, items, identify, compute) do
    found =
      for item <- items,
          {name, key} = identify.(item),
          do: {item, name, key, get(cache, name, key)}

    missing = for {item, _, _, :error} <- found, do: item

    {values, []} =
      Enum.map_reduce(found, if(missing == [], do: [], else: compute.(missing)), fn
        {_, _, _, {:ok, value}}, computed ->
          {value, computed}

        {_, name, key, :error}, [value | computed] ->
          if elem(value, 0) == :ok, do: put(cache, name, key, value)
          {value, computed}
      end)

    values
  end

  defp path(cache, name), do: Path.join(cache.dir, Base.encode16(hash(name), case: :lower))
end
