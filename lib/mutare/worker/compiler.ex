defmodule Mutare.Worker.Compiler do
  @moduledoc false
  # Compiles as cheaply as the result allows: no type checker, little of the Erlang optimiser, and
  # no backend at all where only the expansion matters. Recursive deletes get their guard here.

  alias Mutare.Worker.{Deletes, Shape}

  @typedoc """
  `:load` is an ordinary compile. `:shadow` compiles a module that is already built, and leaves the
  built one in use. So do the others: `:taped` prepares a metamutant for `:mutare_tape`, `:expand`
  gives a module with no functions, and `:shape` adds its `Mutare.Worker.Shape` to that.
  """
  @type mode :: :load | :shadow | :taped | :expand | :shape
  @type beams :: [{module(), binary()}]
  @type outcome :: {:ok, [{Path.t(), module(), binary()}]} | {:error, [map()]}

  # Of the SSA optimiser only the removal of dead code stays. With `:no_ssa_opt`, OTP 28 can give a
  # variable that leaves a `case` the value of an unused one.
  @ssa_passes ~w(alias bc_size bs_create_bin bs_ensure bs_puts bsm bsm_shortcut coalesce_phis cse
                 dead destructive_update element float get_tuple_element merge_blocks merge_updates
                 ne no_reuse ranges record redundant_br sink split_blocks sw tail_literals tail_phis
                 try tuple_size type_continue type_finish type_start unfold_literals update_tuple)
  @quick ~w(no_module_opt no_bool_opt no_share_opt no_throw_opt no_bsm_opt no_postopt)a ++
           Enum.map(@ssa_passes, &:"no_ssa_opt_#{&1}")

  @doc "Compiles `files` together. `each_module` and a throw keep the verifier out on any Elixir."
  @spec run([Path.t()], (list(), keyword() -> term())) :: outcome()
  def run(files, compile) do
    ref = make_ref()

    options = [
      return_diagnostics: true,
      each_module: &send(self(), {ref, {&1, &2, &3}}),
      each_cycle: fn -> throw(ref) end
    ]

    try do
      {:error, errors, _warnings} = compile.(files, options)
      _ = collected(ref)
      {:error, errors}
    catch
      ^ref -> {:ok, collected(ref)}
    end
  end

  @doc "Runs `fun` under the parallel compiler, which some macros need and which takes only files."
  @spec inside((-> term()), (list(), keyword() -> term())) :: outcome()
  def inside(fun, compile) do
    Process.put(:mutare_inside, fun)
    run([Mutare.Worker.stub()], compile)
  end

  @spec run_inside() :: term()
  def run_inside do
    {:parent, parent} = Process.info(self(), :parent)
    {:dictionary, dictionary} = Process.info(parent, :dictionary)
    :proplists.get_value(:mutare_inside, dictionary).()
  end

  defp collected(ref) do
    receive do
      {^ref, module} -> [module | collected(ref)]
    after
      0 -> []
    end
  end

  @doc "Runs `fun` under compiler `options` and this module's tracer."
  @spec with_options(keyword(), (-> result)) :: result when result: var
  def with_options(options, fun) do
    tracers = [__MODULE__ | Keyword.get(options, :tracers, [])]

    previous =
      options
      |> Keyword.take(Code.available_compiler_options() -- [:warnings_as_errors])
      |> Keyword.put(:tracers, Enum.uniq(tracers ++ Code.get_compiler_option(:tracers)))
      |> Code.compiler_options()

    try do
      fun.()
    after
      Code.compiler_options(previous)
    end
  end

  @doc "Leaves later compiles, such as those that tests make, as they would be without Mutare."
  @spec untrace() :: :ok
  def untrace do
    theirs = Enum.reject(Code.get_compiler_option(:tracers), &Mutare.Worker.own?/1)
    Code.put_compiler_option(:tracers, theirs)
  end

  @doc "Sets the mode for modules that the calling process goes on to define."
  @spec put_mode(mode()) :: :ok
  def put_mode(mode) do
    Process.put(:mutare_mode, mode)
    :ok
  end

  # A module takes no attribute yet at its `:defmodule` event, so the next event in it sets them.
  @spec trace(term(), Macro.Env.t()) :: :ok
  def trace(:defmodule, env) do
    Process.put({:mutare_unmarked, env.module}, true)
    :ok
  end

  def trace(_event, %{module: module}) do
    if Process.get({:mutare_unmarked, module}) && Module.open?(module) do
      Process.delete({:mutare_unmarked, module})
      mark(module, Process.get(:mutare_mode, :load))
    end

    :ok
  end

  defp mark(module, mode) do
    mode = if mode == :load or :code.which(module) == :non_existing, do: :load, else: mode
    options = [{:core_transform, __MODULE__}, {:mutare_mode, mode} | @quick]
    options = if mode == :load, do: options, else: [{:autoload, false} | options]
    Module.put_attribute(module, :compile, options)
  rescue
    # An empty module's first event comes when it is already closed to writing.
    ArgumentError -> :ok
  end

  @spec core_transform(:cerl.c_module(), list()) :: :cerl.cerl()
  def core_transform(core, options) do
    # The compiler finds this transform both in its options and in the module's attributes.
    if Process.delete(__MODULE__) === core,
      do: core,
      else: tap(transform(core, options), &Process.put(__MODULE__, &1))
  end

  defp transform(core, options) do
    cond do
      {:mutare_mode, :expand} in options -> hollow(core, [])
      {:mutare_mode, :shape} in options -> hollow(core, [Shape.attribute(core)])
      Mutare.Worker.own?(:cerl.concrete(:cerl.module_name(core))) -> core
      {:mutare_mode, :taped} in options -> :cerl_trees.map(&tape(guard(&1)), core)
      true -> :cerl_trees.map(&guard/1, core)
    end
  end

  defp hollow(core, attributes) do
    info? = &(:cerl.fname_id(&1) == :module_info)
    exports = Enum.filter(:cerl.module_exports(core), info?)
    definitions = Enum.filter(:cerl.module_defs(core), &info?.(elem(&1, 0)))
    :cerl.update_c_module(core, :cerl.module_name(core), exports, attributes, definitions)
  end

  defp tape(node) do
    with {_, _} = function <- callee(node), true <- :mutare_tape.taped?(function) do
      args = [:cerl.abstract(function), :cerl.make_list(:cerl.call_args(node))]
      :cerl.update_c_call(node, :cerl.c_atom(:mutare_tape), :cerl.c_atom(:ask), args)
    else
      _ -> node
    end
  end

  defp guard(node) do
    cond do
      :cerl.is_literal(node) ->
        guard_capture(node, :cerl.concrete(node))

      callee(node) in Deletes.guarded() ->
        :cerl.update_c_call(
          node,
          :cerl.c_atom(Deletes),
          :cerl.call_name(node),
          :cerl.call_args(node)
        )

      true ->
        node
    end
  end

  defp callee(node) do
    with true <- :cerl.is_c_call(node),
         {module, name} = {:cerl.call_module(node), :cerl.call_name(node)},
         true <- :cerl.is_c_atom(module) and :cerl.is_c_atom(name),
         do: {:cerl.concrete(module), :cerl.concrete(name)}
  end

  defp guard_capture(node, fun) when is_function(fun, 1) do
    {:name, name} = Function.info(fun, :name)
    {:module, module} = Function.info(fun, :module)

    if {module, name} in Deletes.guarded(),
      do: :cerl.abstract(Function.capture(Deletes, name, 1)),
      else: node
  end

  defp guard_capture(node, _literal), do: node

  @doc "Loads `beams` in place of any earlier versions."
  @spec load(beams()) :: :ok
  def load(beams) do
    purge(Keyword.keys(beams))

    with {:error, _on_load} <- :code.atomic_load(for {m, beam} <- beams, do: {m, ~c"", beam}) do
      Enum.each(beams, fn {module, beam} -> :code.load_binary(module, ~c"", beam) end)
    end

    purge(Keyword.keys(beams))
  end

  @spec unload([module()]) :: :ok
  def unload(modules) do
    purge(modules)
    for module <- modules, :erlang.module_loaded(module), do: :code.delete(module)
    purge(modules)
  end

  defp purge(modules), do: Enum.each(modules, &(:erlang.check_old_code(&1) and :code.purge(&1)))
end
