defmodule Mutare.Worker.Boot do
  @moduledoc false
  # Runs the project's own `mix test`, with its alias, configuration and helper, and takes over at
  # the point where Mix would load the test files.

  alias Mutare.Worker
  alias Mutare.Worker.{Compiler, Databases, Deletes, Effects, Project, Recorder, State, Suite}
  alias Mutare.Worker.Watch

  @type options :: %{
          box: Path.t(),
          template: Path.t(),
          modules: [module()],
          args: [String.t()],
          compile?: boolean(),
          record?: boolean(),
          switches: [:mutare_rt.switch()],
          keys: pos_integer(),
          deletes: [Path.t()] | :record,
          databases: Databases.setup(),
          memory: pos_integer() | nil,
          limit: Watch.cost() | nil
        }
  @typedoc "`recording` and the modules `defined` by the helper are known only with `record?`."
  @type info :: %{
          cost: Watch.cost(),
          recording: Recorder.recording(),
          defined: [module()],
          resources: [Effects.resource()],
          repos: [Databases.repo()],
          files: [Path.t()]
        }

  @unit "(boot)"

  @spec start(options()) ::
          {:ok, info()}
          | {:failed, String.t()}
          | {:uncompilable, String.t() | :endless}
          | {:breach, atom()}
  def start(options) do
    start = Watch.now()
    Effects.start(options.box)
    Deletes.start(options.box, options.deletes)
    # The cap is scaled from tests, and says nothing about a compile.
    Watch.cap_memory(unless options.compile?, do: options.memory)
    State.start(options)
    :mutare_rt.count(options.keys)
    Enum.each(options.switches, &:mutare_rt.flip/1)
    intercept()

    run = fn -> Watch.run(fn -> mix_test(options) end, options.limit, [], &{[&1 | &2], :keep}) end
    {outcome, loose} = if options.record?, do: :mutare_rt.by_unit(run), else: {run.(), nil}

    case outcome do
      {{:ok, mix}, suites} ->
        # A crash that reaches Mix's process ends a plain run, so it ends this one.
        Process.link(mix)
        Watch.cap_memory(options.memory)
        Suite.start(Enum.reverse(suites) -- [:compiled])

        {:ok,
         Map.merge(recorded(loose), %{
           cost: Watch.since(start),
           resources: Effects.resources(),
           repos: Databases.repos(),
           files: Suite.files()
         })}

      {{:exit, {kind, message}}, _} when kind in [:failed, :uncompilable] ->
        {kind, message}

      {{:exit, reason}, _} ->
        {:failed, Exception.format_exit(reason)}

      {{:breach, _kind, _, _}, []} when options.compile? ->
        {:uncompilable, :endless}

      {{:breach, kind, _, _}, _} ->
        {:breach, kind}
    end
  end

  defp recorded(nil), do: %{recording: %{calls: [], used: []}, defined: []}

  defp recorded(loose) do
    defined = Recorder.defined()
    loose = %{@unit => Enum.concat(Map.values(loose))}
    %{recording: Recorder.of(@unit, Recorder.finish(), loose), defined: defined}
  end

  defp start_recording(modules) do
    Recorder.start(modules)
    Process.put(:mutare_unit, @unit)
    Recorder.attach(@unit)
    [Recorder]
  end

  defp mix_test(options) do
    args = Project.unchecked() ++ options.args
    System.argv(["test" | args])
    step(:failed, &Project.load/0)

    if options.compile?,
      do: step(:uncompilable, &compile/0),
      else: step(:failed, &Project.use_build/0)

    send(Worker, {:event, :compiled})

    step(:failed, fn ->
      tracers = if options.record?, do: start_recording(options.modules), else: []
      Databases.prepare(options.databases)
      Compiler.with_options([tracers: tracers], fn -> Mix.Task.run("test", args) end)
    end)

    park()
  end

  defp compile do
    # A mutant may well leave a variable unused.
    args = ["--no-warnings-as-errors", "--return-errors" | Project.unchecked()]

    with {:error, diagnostics} <-
           Compiler.with_options([], fn -> Mix.Task.run("compile", args) end) do
      error = Enum.find(diagnostics, &(&1.severity == :error))
      exit({:uncompilable, if(error, do: error.message, else: "the compile failed")})
    end
  end

  defp step(failure, fun) do
    fun.()
  catch
    :exit, {:uncompilable, _} = reason -> exit(reason)
    kind, reason -> exit({failure, Exception.format(kind, reason, __STACKTRACE__)})
  end

  # Mix's process owns whatever the test helper started, so it stays.
  defp park do
    Compiler.untrace()
    Watch.finish(Worker, self())
    Process.sleep(:infinity)
  end

  # `Mix.Compilers.Test.require_and_run/4` is the last call that `mix test` makes.
  defp intercept do
    at = :erl_anno.new(1)
    args = for name <- [:A, :B, :C, :D], do: {:var, at, name}
    call = {:call, at, {:remote, at, {:atom, at, __MODULE__}, {:atom, at, :take_over}}, args}

    forms = [
      {:attribute, at, :module, Mix.Compilers.Test},
      {:attribute, at, :export, [require_and_run: 4]},
      {:function, at, :require_and_run, 4, [{:clause, at, args, [], [call]}]}
    ]

    {:ok, module, beam} = :compile.noenv_forms(forms, [])
    Compiler.load([{module, beam}])
  end

  @spec take_over([Path.t()], [Path.t()], keyword(), keyword()) :: :noop
  def take_over(files, _test_paths, elixirc_options, _options) do
    {:ok, _} = Application.ensure_all_started(:ex_unit)
    send(Worker, {:event, Suite.describe(files, elixirc_options)})
    # An umbrella goes on to its next app. Elsewhere, later steps of an alias must not run.
    if Mix.Task.recursing?(), do: skip_later_steps(), else: park()
  end

  defp skip_later_steps do
    current = fn ->
      {Mix.Project.get(), Enum.drop_while(Project.test_steps(), &(&1 != "test"))}
    end

    {projects, steps} = Enum.unzip([current.(), Mix.ProjectStack.on_recursing_root(current)])
    later = steps |> Enum.concat() |> Enum.reject(&(&1 == "test"))
    Enum.each(projects, &Project.skip_tasks(later, &1))
    :noop
  end
end
