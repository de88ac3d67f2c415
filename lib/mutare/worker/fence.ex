defmodule Mutare.Worker.Fence do
  @moduledoc false
  # Watches the loaded functions that a compile under the mutant would have changed. A test that
  # calls none of them fails here just as it would after that compile. Any other proves nothing.

  @typedoc "A module stands for all its functions."
  @type t :: [mfa() | module()]

  # Tests that pass beyond the fence are given this long, in the hope of a failure within it.
  @patience_us 300_000

  @doc "Runs a lane, unless a test gets beyond the fence."
  @spec around(t(), (-> outcome)) :: outcome | {:fenced, Mutare.Worker.Runner.id() | nil}
        when outcome: var
  def around(fence, lane) do
    Process.put(__MODULE__, {Enum.flat_map(fence, &counted/1), @patience_us})
    lane.()
  catch
    {__MODULE__, result} -> {:fenced, culprit(result)}
  after
    Process.delete(__MODULE__)
  end

  defp culprit({kind, id, _}) when kind in [:failed, :breach], do: id
  defp culprit({:detected, _, id, _}), do: id
  defp culprit(_other), do: nil

  defp counted({module, _, _} = function) do
    count(module)
    [function]
  end

  defp counted(module) do
    count(module)

    for {name, arity} <- module.module_info(:exports),
        name not in [:__info__, :module_info],
        do: {module, name, arity}
  end

  defp count(module) do
    with {_, count} when not is_integer(count) <-
           :erlang.trace_info({module, :module_info, 0}, :call_count) do
      Code.ensure_loaded(module)
      :erlang.trace_pattern({module, :_, :_}, true, [:call_count])
    end
  end

  @doc "Runs tests under the mutant, and leaves `around/2` if their result is worthless."
  @spec watch((-> {result, term()})) :: {result, term()} when result: var
  def watch(run) do
    case Process.get(__MODULE__, {[], 0}) do
      {[], _} ->
        run.()

      {functions, left} ->
        before = calls(functions)
        {us, {result, _} = outcome} = :timer.tc(run)

        cond do
          calls(functions) == before -> :ok
          result == :passed and us < left -> Process.put(__MODULE__, {functions, left - us})
          true -> throw({__MODULE__, result})
        end

        outcome
    end
  end

  defp calls(functions), do: Enum.map(functions, &:erlang.trace_info(&1, :call_count))
end
