defmodule Mutare.Worker.Effects do
  @moduledoc false
  # Notices what the VM does to the world, by tracing the few functions that every file write,
  # socket and OS process goes through.

  @typedoc "Something that two workers could not both use, or the modules' documentation or global events."
  @type resource ::
          {:listen, pos_integer()}
          | {:connect, pos_integer()}
          | {:file, Path.t()}
          | :docs
          | :telemetry

  @writes [
    delete: 1,
    rename: 2,
    make_dir: 1,
    set_cwd: 1,
    del_dir: 1,
    make_link: 2,
    make_symlink: 2,
    write_file_info: 3,
    write_file_info: 2
  ]
  @others [
    {:prim_file, :open, 2},
    {:prim_inet, :connect, 4},
    {:prim_inet, :connect, 3},
    {:socket, :bind, 2},
    {:socket, :connect, 3},
    {:erlang, :open_port, 2},
    {Code, :fetch_docs, 1}
  ]

  @most_paths 30

  @spec start(Path.t()) :: :ok
  def start(box) do
    pid = spawn(fn -> loop(box, %{written: [], resources: %{}, own_ports: %{}}) end)
    Process.register(pid, __MODULE__)

    for function <-
          Enum.map(@writes, fn {name, arity} -> {:prim_file, name, arity} end) ++ @others do
      Code.ensure_loaded(elem(function, 0))
      :erlang.trace_pattern(function, true, [{:meta, pid}])
    end

    # Its result is the port that the system chose.
    :erlang.trace_pattern({:prim_inet, :bind, 3}, [{:_, [], [{:return_trace}]}], [{:meta, pid}])
    :ok
  end

  @doc "Also notices who listens for telemetry events, once the project's dependencies can load."
  @spec watch_telemetry() :: :ok
  def watch_telemetry do
    with {:module, module} <- Code.ensure_loaded(:telemetry),
         do:
           :erlang.trace_pattern({module, :attach_many, 4}, true, [
             {:meta, Process.whereis(__MODULE__)}
           ])

    :ok
  end

  @doc "The paths that may have changed since the last call."
  @spec written() :: [Path.t()] | :any
  def written, do: ask(:written)

  @doc "The resources used since the last call."
  @spec resources() :: [resource()]
  def resources, do: Map.keys(ask(:resources))

  defp ask(question) do
    ref = :erlang.trace_delivered(:all)
    receive do: ({:trace_delivered, _, ^ref} -> send(__MODULE__, {question, self(), ref}))
    receive do: ({^ref, answer} -> answer)
  end

  defp loop(box, seen) do
    receive do
      {:trace_ts, _, :call, call, _} ->
        loop(box, note(call, box, seen))

      {:trace_ts, _, :return_from, _, result, _} ->
        loop(
          box,
          if(match?({:ok, _}, result),
            do: put_in(seen.own_ports[elem(result, 1)], true),
            else: seen
          )
        )

      {question, from, ref} ->
        send(from, {ref, seen[question]})
        loop(box, %{seen | question => if(question == :written, do: [], else: %{})})
    end
  end

  defp note({:prim_file, :open, [path, modes]}, box, seen) do
    if is_list(modes) and Enum.any?(modes, &(&1 in [:write, :append, :exclusive])),
      do: written(path, box, seen),
      else: seen
  end

  defp note({:prim_file, :rename, [from, to]}, box, seen),
    do: written(to, box, changed(text(from), seen))

  defp note({:prim_file, name, [_, to]}, box, seen) when name in [:make_link, :make_symlink],
    do: written(to, box, %{seen | written: :any})

  defp note({:prim_file, :make_dir, [path]}, _box, seen), do: changed(text(path), seen)
  defp note({:prim_file, :set_cwd, _}, _box, seen), do: %{seen | written: :any}

  defp note({:prim_file, _, [path | _]}, box, seen), do: written(path, box, seen)

  defp note({:erlang, :open_port, _}, _box, seen), do: %{seen | written: :any}
  defp note({:telemetry, _, _}, _box, seen), do: use_resource(:telemetry, seen)
  defp note({Code, :fetch_docs, _}, _box, seen), do: use_resource(:docs, seen)
  defp note({_, :connect, [_, {:local, path} | _]}, box, seen), do: written(path, box, seen)
  defp note({_, :connect, [_, %{path: path} | _]}, box, seen), do: written(path, box, seen)
  defp note({_, :bind, [_, %{port: port}]}, _box, seen), do: listened(port, seen)
  defp note({_, :bind, [_, _, port]}, _box, seen), do: listened(port, seen)
  defp note({_, :connect, [_, %{port: port}, _]}, _box, seen), do: connected(port, seen)
  defp note({_, :connect, [_, _, port, _]}, _box, seen), do: connected(port, seen)
  defp note(_call, _box, seen), do: seen

  defp written(path, box, seen) do
    path = text(path)
    seen = changed(path, seen)
    inside? = Path.type(path) != :absolute or String.starts_with?(path, [box, "/dev/"])
    if inside?, do: seen, else: use_resource({:file, path}, seen)
  end

  defp changed(path, %{written: paths} = seen) when length(paths) < @most_paths and path != "",
    do: %{seen | written: [path | List.delete(paths, path)]}

  defp changed(_path, seen), do: %{seen | written: :any}

  defp listened(port, seen) when port in 1..65_535, do: use_resource({:listen, port}, seen)
  defp listened(_any_free_port, seen), do: seen

  defp connected(port, seen) when port in 1..65_535 and not is_map_key(seen.own_ports, port),
    do: use_resource({:connect, port}, seen)

  defp connected(_port, seen), do: seen

  defp use_resource(resource, seen), do: put_in(seen.resources[resource], true)

  # A mutant may pass anything as a path.
  defp text(name) do
    IO.chardata_to_string(name)
  rescue
    _ -> ""
  end
end
