defmodule Mutare.Worker.Lane.Expand do
  @moduledoc false
  # Expands some of the project's files with the mutant on, in a live worker. That tells whether
  # they still compile, and which of their loaded functions a real compile would change.

  alias Mutare.Worker.{Bench, Builder, Shape, Watch}

  @type outcome :: {:changed, [mfa()]} | {:poisoned, String.t()} | :unknown

  @doc "`files` are the path and app of each file."
  @spec run(:mutare_rt.switch(), [{Path.t(), map()}], Watch.cost()) ::
          outcome()
  def run(switch, files, limit) do
    # What broke under the last mutant tends to break again.
    files = Enum.sort_by(files, &(&1 != Process.get(__MODULE__)))
    Enum.reduce_while(files, {:changed, []}, &step(switch, &1, &2, limit))
  end

  defp step(switch, file, {:changed, changed}, limit) do
    with {{:ok, usual}, left} <- Bench.once({:shape, file}, fn -> expand(nil, file, limit) end),
         {{:ok, shapes}, ^left} <- mutated(switch, file, limit),
         true <- Map.keys(usual) == Map.keys(shapes),
         found = for({module, shape} <- usual, do: {module, Shape.changed(shape, shapes[module])}),
         false <- List.keymember?(found, :unknown, 1) do
      more = for {module, ids} <- found, {name, arity} <- ids, do: {module, name, arity}
      {:cont, {:changed, more ++ changed}}
    else
      {:poisoned, _} = poisoned -> {:halt, poisoned}
      _ -> {:halt, :unknown}
    end
  end

  defp mutated(switch, file, limit) do
    with {{:error, _lines, message}, _} <- expand(switch, file, limit) do
      Process.put(__MODULE__, file)
      {:poisoned, message}
    end
  end

  defp expand(switch, {path, app}, limit) do
    job = %{path: Path.expand(path), text: File.read!(path), app: app, switch: nil}

    Bench.attempt(switch, fn ->
      case Watch.run(fn -> Builder.shapes(job) end, limit) do
        {:ok, outcome} -> outcome
        # The compile may still be running.
        _ -> Bench.wear()
      end
    end)
  end
end
