defmodule Mutare.Worker.State.Ownership do
  @moduledoc false
  # Tells the project's modules and processes from those of OTP, Elixir and dependencies, whose
  # private state is neither watched nor touched.

  @spec start([module()]) :: :ok
  def start(modules) do
    Process.put(__MODULE__, {MapSet.new(modules), MapSet.new(Process.list())})
    :ok
  end

  @doc "Whether a term names a loaded module that is not the project's or its tests'."
  @spec foreign?(term()) :: boolean()
  def foreign?(module) do
    is_atom(module) and :erlang.module_loaded(module) and not own?(module)
  end

  defp own?(module) do
    {modules, _} = Process.get(__MODULE__)

    module in modules or
      (:erlang.module_loaded(module) and :code.which(module) in [[], ~c"nofile"])
  end

  @doc "Whether a process was started by the project, its helper or its tests, and by no library."
  @spec started_here?(pid()) :: boolean()
  def started_here?(pid) do
    {modules, before_boot} = Process.get(__MODULE__)

    pid not in before_boot and
      case :application.get_application(pid) do
        {:ok, app} -> Enum.any?(Application.spec(app, :modules) || [], &(&1 in modules))
        :undefined -> true
      end
  end

  @doc "How to read a process that runs the project's code. `nil` for any other."
  @spec role(pid()) :: :server | :loop | :holder | nil
  def role(pid) do
    with true <- started_here?(pid),
         [registered_name: name, current_function: {loop, _, _}, dictionary: dictionary] <-
           Process.info(pid, [:registered_name, :current_function, :dictionary]) do
      named? = is_atom(name) and not foreign?(name)

      case :proplists.get_value(:"$initial_call", dictionary, nil) do
        {:supervisor, module, _} ->
          if own?(module), do: :holder

        {:application_master, _, _} ->
          :holder

        {module, _, _} ->
          if own?(module) or (named? and agent?(pid, module)), do: by_loop(loop, named?)

        nil ->
          by_loop(nil, named?)
      end
    else
      _ -> nil
    end
  end

  defp by_loop(loop, _named?) when loop in [:gen_server, :gen_statem, :gen, :erlang], do: :server
  defp by_loop(_loop, named?), do: if(named?, do: :loop, else: :holder)

  # An Agent's initial call is the function that made its state, such as `Map.new/0`.
  defp agent?(pid, module) do
    not function_exported?(module, :init, 1) and
      Process.info(pid, :current_function) |> then(&match?({_, {:gen_server, _, _}}, &1))
  end
end
