defmodule Mutare.Worker.Paths do
  @moduledoc false
  # Where a path really leads. A sandbox holds links to the user's folders.

  @most_links 40

  @doc "An absolute path with every link on it followed."
  @spec real(Path.t()) :: Path.t()
  def real(path), do: follow(path, @most_links)

  @spec within?(Path.t(), Path.t()) :: boolean()
  def within?(path, folder), do: String.starts_with?(real(path) <> "/", real(folder) <> "/")

  defp follow(path, links) do
    Enum.reduce(Path.split(path), "/", fn part, parent ->
      next = Path.expand(Path.join(parent, part))

      case File.read_link(next) do
        {:ok, link} when links > 0 -> follow(Path.absname(link, parent), links - 1)
        _ -> next
      end
    end)
  end
end
