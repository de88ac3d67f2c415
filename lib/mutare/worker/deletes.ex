defmodule Mutare.Worker.Deletes do
  @moduledoc false
  # Stands in for the recursive deletes of the project and its tests. Under a mutant, they raise
  # unless the path is in the worker's sandbox or the unmutated tests deleted it too.

  alias Mutare.Worker.Paths

  @table :mutare_deletes
  @guarded [{File, :rm_rf}, {File, :rm_rf!}, {:file, :del_dir_r}]

  @spec guarded() :: [{module(), atom()}]
  def guarded, do: @guarded

  @doc "With `:record` for `allowed`, every delete goes ahead and is remembered."
  @spec start(Path.t(), [Path.t()] | :record) :: :ok
  def start(box, allowed) do
    :ets.new(@table, [:public, :named_table])
    :ets.insert(@table, {:policy, Paths.real(box), allowed})
    :ok
  end

  @doc "The paths outside the sandbox that were deleted."
  @spec recorded() :: [Path.t()]
  def recorded, do: List.flatten(:ets.match(@table, {{:deleted, :"$1"}}))

  @spec rm_rf(Path.t()) :: {:ok, [binary()]} | {:error, File.posix(), binary()}
  def rm_rf(path), do: File.rm_rf(check!(path))

  @spec rm_rf!(Path.t()) :: [binary()]
  def rm_rf!(path), do: File.rm_rf!(check!(path))

  @spec del_dir_r(:file.name_all()) :: :ok | {:error, term()}
  def del_dir_r(path), do: :file.del_dir_r(check!(path))

  defp check!(path) do
    with true <- :ets.whereis(@table) != :undefined and path not in ["", ~c""],
         [{:policy, box, allowed}] = :ets.lookup(@table, :policy),
         target = target(IO.chardata_to_string(path)),
         false <- String.starts_with?(target, box <> "/") do
      cond do
        allowed == :record -> :ets.insert(@table, {{:deleted, target}})
        target in allowed -> true
        File.lstat(target) == {:error, :enoent} -> true
        true -> raise "Mutare stopped a mutant from deleting #{inspect(target)}"
      end
    end

    path
  end

  # A delete removes a final link itself, but follows those on the way to it, or before a slash.
  defp target(path) do
    absolute = Path.absname(path)

    if String.ends_with?(path, "/") or Path.basename(path) in [".", ".."],
      do: Paths.real(absolute),
      else: Path.join(Paths.real(Path.dirname(absolute)), Path.basename(absolute))
  end
end
