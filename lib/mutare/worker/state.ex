defmodule Mutare.Worker.State do
  @moduledoc false
  # Finds what tests leave behind in the VM and its sandbox, and puts back the state of the boot.

  alias Mutare.Worker.State.{Files, Ownership, Processes, Settings, Tables}

  @typedoc "What changed, by kind and key, with pids and references blanked so that runs compare."
  @type leftovers :: %{{module(), term()} => {:ok, term()} | :error}
  @opaque snapshot :: %{module() => term()}

  @doc "A cheap reading, equal to the `previous` one if nothing changed."
  @callback read(previous :: term() | nil) :: term()
  @doc "The parts of a reading that are the project's."
  @callback entries(reading :: term()) :: map()
  @doc "Sets an entry back, or removes it for `:error`."
  @callback put(key :: term(), {:ok, term()} | :error) :: term()

  # Processes go first, as their tables go with them.
  @kinds [Processes, Tables, Files, Settings]

  @spec start(map()) :: :ok
  def start(options) do
    Ownership.start(options.modules)
    Files.start(options.box, options.template)
  end

  @spec snapshot(snapshot() | nil) :: snapshot()
  def snapshot(previous \\ nil), do: Map.new(@kinds, &{&1, &1.read(previous[&1])})

  @doc "Takes the present state as the one to go back to."
  @spec anchor() :: :ok
  def anchor, do: put_anchor(snapshot())

  defp put_anchor(snapshot) do
    Process.put(__MODULE__, snapshot)
    :ok
  end

  @doc "Whether anything changed between two snapshots, or a process other than one was started."
  @spec grew?(snapshot(), snapshot()) :: boolean()
  def grew?(before, now) do
    length(Processes.born(before[Processes], now[Processes])) > 1 or changes(before, now) != []
  end

  @doc "Goes back to the anchor. `:stuck` means that something could not be undone."
  @spec restore() :: {:restored | :stuck, leftovers()}
  def restore do
    anchor = Process.get(__MODULE__)
    {now, changes} = settle(anchor, 3)
    leftovers = Map.new(changes, fn {key, _old, new} -> {blank(key), blank(new)} end)

    if changes == [] and now[Processes] == anchor[Processes] do
      put_anchor(now)
      {:restored, leftovers}
    else
      Processes.reap(anchor[Processes], now[Processes])
      for {{kind, key}, old, _new} <- changes, do: undo(kind, key, old)
      {now, changes} = settle(anchor, 3)
      if changes == [], do: put_anchor(now)
      {if(changes == [], do: :restored, else: :stuck), leftovers}
    end
  end

  defp undo(kind, key, old) do
    kind.put(key, old)
  catch
    # The next comparison finds whatever could not be undone.
    _, _ -> :error
  end

  # A test's processes may still be going down, and their owners still cleaning up.
  defp settle(anchor, tries) do
    now = snapshot(anchor)
    changes = changes(anchor, now)

    if tries > 1 and Enum.any?(changes, fn {{kind, _}, _, _} -> kind in [Processes, Tables] end) do
      if tries == 3, do: :erlang.yield(), else: Process.sleep(1)
      settle(anchor, tries - 1)
    else
      {now, changes}
    end
  end

  defp changes(before, now) do
    for kind <- @kinds,
        before[kind] !== now[kind],
        {old, new} = {kind.entries(before[kind]), kind.entries(now[kind])},
        key <- Enum.sort(Map.keys(Map.merge(old, new))),
        {was, is} = {Map.fetch(old, key), Map.fetch(new, key)},
        was !== is and blank(was) !== blank(is),
        do: {{kind, key}, was, is}
  end

  defp blank(term) when is_pid(term) or is_reference(term) or is_port(term), do: :identity

  defp blank(term) when is_function(term),
    do: Enum.map([:module, :name], &Function.info(term, &1))

  defp blank([head | tail]), do: [blank(head) | blank(tail)]
  defp blank(term) when is_tuple(term), do: term |> Tuple.to_list() |> blank() |> List.to_tuple()

  defp blank(term) when is_map(term),
    do: {:map, term |> :maps.to_list() |> blank() |> Enum.sort()}

  defp blank(term), do: term
end
