defmodule Mutare.Worker.State.Files do
  @moduledoc false
  # The files of the worker's sandbox and its working directory, read again only where written.

  @behaviour Mutare.Worker.State

  alias Mutare.Worker.{Effects, Paths}

  # Sorts after every file's name, as its folder may have to come back first.
  @cwd "working directory"

  @spec start(Path.t(), Path.t()) :: :ok
  def start(box, template) do
    Process.put(__MODULE__, %{
      box: box,
      real: Paths.real(box),
      template: template,
      born: System.os_time(:second),
      last: nil
    })

    :ok
  end

  @doc "Whether a path is in the sandbox, and was not there at first."
  @spec generated?(Path.t()) :: boolean()
  def generated?(path) do
    %{box: box, template: template} = Process.get(__MODULE__)

    String.starts_with?(path, box) and
      not File.exists?(String.replace_prefix(path, box, template))
  end

  @impl true
  def read(_previous) do
    state = Process.get(__MODULE__)

    written = Effects.written()

    last =
      cond do
        written == :any or state.last == nil ->
          Map.new([{@cwd, :file.get_cwd()} | walk(state, state.box, "")])

        written == [] ->
          state.last

        true ->
          # A file that was written before may still be open.
          open = for {name, {:written, _, _}} <- state.last, do: name
          names = Enum.uniq(Enum.flat_map(written, &names(&1, state)) ++ open)
          Enum.reduce(names, state.last, &reread(&1, &2, state))
      end

    Process.put(__MODULE__, %{state | last: last})
    last
  end

  # A write may go through a link, or act on the link itself.
  defp names(path, state) do
    path = Path.absname(path)

    for real <- [
          Paths.real(path),
          Path.expand(Path.basename(path), Paths.real(Path.dirname(path)))
        ],
        String.starts_with?(real <> "/", state.real <> "/"),
        name = String.replace_prefix(real, state.real, ""),
        not in_scratch?(name),
        uniq: true,
        do: name
  end

  defp in_scratch?(name) when name in ["", "/"], do: false

  defp in_scratch?(name),
    do: scratch?(Path.dirname(name), Path.basename(name)) or in_scratch?(Path.dirname(name))

  defp reread(name, files, state) do
    files =
      if files[name] == :directory,
        do: Map.reject(files, &String.starts_with?(elem(&1, 0), name <> "/")),
        else: files

    Enum.into(walk(state, state.box <> name, name), Map.delete(files, name))
  end

  defp walk(state, path, name) do
    case :prim_file.read_link_info(path, time: :posix) do
      {:ok, info} -> describe(state, path, name, File.Stat.from_record(info))
      {:error, _} -> []
    end
  end

  defp describe(state, path, name, %{type: :directory}) do
    children =
      with {:ok, children} <- :prim_file.list_dir(path), do: Enum.map(children, &to_string/1)

    children = if is_list(children), do: Enum.reject(children, &scratch?(name, &1)), else: []
    [{name, :directory} | Enum.flat_map(children, &walk(state, "#{path}/#{&1}", "#{name}/#{&1}"))]
  end

  defp describe(_state, path, name, %{type: :symlink}),
    do: [{name, {:link, File.read_link(path)}}]

  defp describe(state, path, name, %{type: :regular} = stat) do
    # A copy keeps its original's time, so a file that is older than the worker is untouched.
    if stat.mtime < state.born,
      do: [{name, {:copy, stat.size, stat.mtime, stat.mode}}],
      else: [{name, {:written, content(path, stat), stat.mode}}]
  end

  defp describe(_state, _path, _name, _socket_or_device), do: []

  defp content(path, %{size: size}) when size < 1_000_000, do: :prim_file.read_file(path)
  defp content(_path, stat), do: {:large, stat.size, stat.mtime}

  # What is left in Mix's locks reaches no test, and ExUnit empties a `tmp_dir` before its test.
  defp scratch?("/tmp", "mix_" <> name), do: String.starts_with?(name, ["lock_", "pubsub_"])

  defp scratch?(parent, child) do
    String.ends_with?(parent, "/tmp") and
      function_exported?(String.to_existing_atom("Elixir." <> child), :__ex_unit__, 0)
  rescue
    ArgumentError -> false
  end

  @impl true
  def entries(files),
    do:
      Map.reject(files, fn {name, what} ->
        what == :directory and String.ends_with?(name, "/tmp")
      end)

  @impl true
  def put(@cwd, {:ok, {:ok, dir}}), do: :file.set_cwd(dir)

  def put(name, old) do
    %{box: box, template: template} = Process.get(__MODULE__)
    # Below a link that was just put back lie the user's own files.
    if name == "" or Paths.within?(Path.dirname(box <> name), box),
      do: put(box <> name, name, old, template)
  end

  defp put(path, name, old, template) do
    unless old == {:ok, :directory} and File.dir?(path), do: File.rm_rf!(path)
    if old != :error, do: File.mkdir_p!(Path.dirname(path))

    case old do
      {:ok, :directory} ->
        File.mkdir_p!(path)

      {:ok, {:link, {:ok, target}}} ->
        File.ln_s!(target, path)

      {:ok, {:written, {:ok, content}, mode}} ->
        File.write!(path, content)
        File.chmod!(path, mode)

      {:ok, {:copy, _size, mtime, _mode}} ->
        # The build differs from the template's, so it is left missing and the worker is replaced.
        if not String.ends_with?(name, ".beam") and not String.contains?(name, "/.mix/") do
          File.cp!(template <> name, path)
          File.touch!(path, mtime)
        end

      _ ->
        :error
    end
  end
end
