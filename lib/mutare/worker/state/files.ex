defmodule Mutare.Worker.State.Files do
  @moduledoc false
  # The files of the worker's sandbox and its working directory, read again only after a write.

  @behaviour Mutare.Worker.State

  alias Mutare.Worker.{Effects, Paths}

  # Sorts after every file's name, as its folder may have to come back first.
  @cwd "working directory"

  @spec start(Path.t(), Path.t()) :: :ok
  def start(box, template) do
    Process.put(__MODULE__, %{
      box: box,
      template: template,
      born: System.os_time(:second),
      last: nil
    })

    :ok
  end

  @impl true
  def read(_previous) do
    state = Process.get(__MODULE__)

    if Effects.wrote?() or state.last == nil do
      last = Map.new([{@cwd, :file.get_cwd()} | walk(state, state.box, "")])
      Process.put(__MODULE__, %{state | last: last})
      last
    else
      state.last
    end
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

    children = if is_list(children), do: Enum.reject(children, &tmp_dir?(name, &1)), else: []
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

  # ExUnit empties a test's `tmp_dir` before the test, so what is left there reaches no one.
  defp tmp_dir?(parent, child) do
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
