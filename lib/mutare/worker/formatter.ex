defmodule Mutare.Worker.Formatter do
  @moduledoc false
  # Passes ExUnit's events on to the worker's main process, cut down to what it needs.

  use GenServer

  alias Mutare.Worker

  @type id :: {module(), atom()}
  @type event ::
          {:formatter, pid()}
          | {:barrier, GenServer.from()}
          | {:case_starting, boolean()}
          | {:case_started, module()}
          | {:case_finished, module(), String.t() | nil}
          | {:test_started, id()}
          | {:test_finished, id(), non_neg_integer(), String.t() | nil}

  @doc """
  Makes the runner wait before each event until the worker has answered a `:barrier`, so that the
  worker sees the VM between tests. The runner asks the formatters' supervisor for its children
  before every event, and this holds that supervisor up.
  """
  @spec hold(pid()) :: :ok
  def hold(formatter) do
    {:parent, supervisor} = Process.info(formatter, :parent)

    barrier = fn
      state, {:in, _}, _ -> with :ok <- GenServer.call(formatter, :barrier, :infinity), do: state
      state, _event, _ -> state
    end

    :sys.install(supervisor, {barrier, nil})
  end

  @doc "How a failed `assert_receive` is named."
  @spec no_message() :: String.t()
  def no_message, do: "an awaited message did not come"

  @impl true
  def init(options) do
    emit({:formatter, self()})
    {:ok, options[:mutare_details] == true}
  end

  @impl true
  def handle_call(:barrier, from, details?) do
    emit({:barrier, from})
    {:noreply, details?}
  end

  @impl true
  def handle_cast(event, details?) do
    if slim = slim(event, details?), do: emit(slim)
    {:noreply, details?}
  end

  defp emit(event), do: send(Worker, {:event, event})

  defp slim({:case_started, module}, _), do: {:case_starting, module.setup_all?}
  defp slim({:module_started, module}, _), do: {:case_started, module.name}

  defp slim({:test_started, %{state: nil} = test}, _),
    do: {:test_started, {test.module, test.name}}

  defp slim({:module_finished, module}, details?),
    do: {:case_finished, module.name, failure(module, details?)}

  defp slim({:test_finished, %{state: {kind, _}}}, _) when kind != :failed, do: nil

  defp slim({:test_finished, test}, details?),
    do: {:test_finished, {test.module, test.name}, test.tags[:line] || 0, failure(test, details?)}

  defp slim(_event, _details?), do: nil

  defp failure(%{state: nil}, _details?), do: nil

  defp failure(%ExUnit.Test{state: {:failed, errors}} = test, true),
    do: ExUnit.Formatter.format_test_failure(test, errors, 1, 80, fn _, text -> text end)

  defp failure(%{state: {:failed, errors}} = module, true),
    do: ExUnit.Formatter.format_test_all_failure(module, errors, 1, 80, fn _, text -> text end)

  # A mutant's failure is only named. Printing it would run the mutated code, and can take long.
  defp failure(%{state: {:failed, [{kind, reason, _} | _]}}, false) do
    case {kind, reason} do
      {:error, %ExUnit.AssertionError{message: "Assertion failed, no matching message" <> _}} ->
        no_message()

      {:error, %ExUnit.AssertionError{}} ->
        "an assertion failed"

      {:error, %{__struct__: name}} ->
        "raised #{inspect(name)}"

      {:throw, _} ->
        "threw a value"

      _ ->
        "exited"
    end
  end
end
