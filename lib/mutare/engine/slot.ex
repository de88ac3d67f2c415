defmodule Mutare.Engine.Slot do
  @moduledoc false
  # A box, a database partition, and at most one worker at a time that uses them.

  alias Mutare.Engine.{Sandbox, Sharing, VM}
  alias Mutare.Worker

  @typedoc "`ready` names what the worker was prepared for. `memo` outlives workers."
  @type t :: %{
          index: pos_integer(),
          pool: pid(),
          memory_mb: pos_integer(),
          vm: VM.t() | nil,
          spare: VM.t() | nil,
          ready: term(),
          memo: map()
        }
  @typedoc """
  How workers boot. `units` are the compiled test files, of which those in `uncached` do something
  as they compile and so are compiled in every worker.
  """
  @type recipe :: %{
          sandbox: Sandbox.t(),
          boot: map(),
          partition: Sharing.partition() | nil,
          units: [Worker.Suite.unit()],
          uncached: [Path.t()],
          compile_limit: Worker.Watch.cost() | nil
        }
  @type failure ::
          {:failed | :uncompilable | :died, String.t()} | {:breach | :uncompilable, atom()}

  # A worker that runs tests reports many times a second.
  @silence_ms 30_000

  @spec new(pos_integer(), pid(), pos_integer()) :: t()
  def new(index, pool, memory_mb),
    do: %{
      index: index,
      pool: pool,
      memory_mb: memory_mb,
      vm: nil,
      spare: nil,
      ready: nil,
      memo: %{}
    }

  @spec preboot(t()) :: t()
  def preboot(slot), do: %{slot | spare: slot.spare || VM.start(slot.memory_mb)}

  @spec retire(t()) :: t()
  def retire(slot) do
    if slot.vm, do: VM.stop(slot.vm)
    %{slot | vm: nil, ready: nil}
  end

  @spec close(t()) :: :ok
  def close(slot) do
    if slot.spare, do: VM.close(slot.spare)
    if slot.vm, do: VM.stop(slot.vm), else: :ok
  end

  @doc "Applies a function in the worker. The notes that it sends gather in the process dictionary."
  @spec call(t(), module(), atom(), list()) :: term() | VM.death()
  def call(slot, module, function, args) do
    with {:ok, answer} <-
           VM.call(slot.vm, {module, function, args},
             on_note: &note(&1, slot),
             silence: @silence_ms
           ),
         do: answer
  end

  @doc "Handles a note, as if from the worker."
  @spec note({atom(), term()}, t()) :: term()
  def note({:idle, idle?}, slot), do: send(slot.pool, {:idle, self(), idle?})

  def note({key, value}, _slot),
    do: Process.put({:note, key}, [value | Process.get({:note, key}, [])])

  @doc "Takes the worker's notes under `key`, the latest first."
  @spec notes(atom()) :: list()
  def notes(key), do: Process.delete({:note, key}) || []

  @doc """
  Replaces the worker with one that has run `mix test` up to its test files. `mutant` is the
  switches to set, or `{:plain, patch}` for the original with any one file replaced.
  """
  @spec boot(t(), recipe(), [:mutare_rt.switch()] | {:plain, {Path.t(), binary()} | nil}) ::
          {{:ok, Worker.Boot.info()} | failure(), t()}
  def boot(slot, %{sandbox: sandbox} = recipe, mutant) do
    {vm, slot} = {slot.spare || VM.start(slot.memory_mb), retire(%{slot | spare: nil})}
    slot = %{slot | vm: vm}
    tree = Sandbox.tree(sandbox, slot.index)
    plain? = is_tuple(mutant)
    Sandbox.reset(sandbox, slot.index, if(plain?, do: :plain, else: :metamutant))

    with {:plain, {path, text}} <- mutant,
         do: patch(Path.expand(path, tree), text, Sandbox.box(sandbox, slot.index))

    {env, databases} =
      Sharing.assign(recipe.partition, slot.index, not is_map_key(slot.memo, :booted))

    options =
      Map.merge(recipe.boot, %{
        box: Sandbox.box(sandbox, slot.index),
        template: Sandbox.box(sandbox, 0),
        compile?: plain?,
        switches: if(plain?, do: [], else: mutant),
        databases: databases
      })

    with :ok <-
           call(slot, Worker, :enter, [tree, Map.merge(Sandbox.env(sandbox, slot.index), env)]),
         {:ok, info} <- call(slot, Worker.Boot, :start, [options]) do
      {{:ok, info}, put_in(slot.memo[:booted], true)}
    else
      {:failed, message} -> {{:failed, String.trim(VM.output(vm) <> "\n" <> message)}, slot}
      failure -> {failure, slot}
    end
  end

  # Mix can miss an edit that keeps a file's size. The file may be a link out of the box.
  defp patch(path, text, box) do
    true = Worker.Paths.within?(Path.dirname(path), box)
    same_size? = File.stat!(path).size == byte_size(text)
    File.rm!(path)
    File.write!(path, if(same_size?, do: [text, "\n"], else: text))
  end

  @doc "Loads the compiled test files, and compiles the rest along with those in `stale`."
  @spec load_tests(t(), recipe(), [Path.t()]) :: {:ok, Worker.Loader.loaded()} | failure()
  def load_tests(slot, recipe, stale) do
    with :ok <- adopt_except(slot, recipe, stale),
         do: call(slot, Worker.Loader, :compile, [:rest, recipe.compile_limit])
  end

  @doc "Loads the compiled test files that need no compile in this worker."
  @spec adopt_except(t(), recipe(), [Path.t()]) :: :ok | VM.death()
  def adopt_except(slot, recipe, stale) do
    units = Enum.reject(recipe.units, &(&1.path in stale or &1.path in recipe.uncached))
    adopt(slot, recipe.sandbox, units)
  end

  @doc "Loads test files that were compiled in any box."
  @spec adopt(t(), Sandbox.t(), [Worker.Suite.unit()]) :: :ok | VM.death()
  def adopt(slot, sandbox, units) do
    move = fn {module, beam} -> {module, Sandbox.relocate(sandbox, slot.index, beam)} end

    call(slot, Worker.Suite, :adopt, [
      Enum.map(units, &%{&1 | beams: Enum.map(&1.beams, move), calls: [], used: []})
    ])
  end

  @doc "Makes sure of a live worker that was prepared for `purpose`, by `prepare` if it is new."
  @spec ensure(t(), recipe(), term(), (t() -> :ok | failure())) :: {:ok | failure(), t()}
  def ensure(%{ready: purpose} = slot, _recipe, purpose, _prepare), do: {:ok, slot}

  def ensure(slot, recipe, purpose, prepare) do
    {booted, slot} = boot(slot, recipe, [])

    with {:ok, _} <- booted,
         {:ok, _} <- load_tests(slot, recipe, []),
         :ok <- call(slot, Worker, :use_one_core, []),
         :ok <- prepare.(slot),
         :ok <- call(slot, Worker.State, :anchor, []) do
      {:ok, %{slot | ready: purpose}}
    else
      failure -> {failure, retire(slot)}
    end
  end
end
