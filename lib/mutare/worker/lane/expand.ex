defmodule Mutare.Worker.Lane.Expand do
  @moduledoc false
  # Expands some of the project's files with the mutant on, in a live worker. That tells whether
  # they still compile, and which of their loaded functions a real compile would change.

  alias Mutare.Worker.{Bench, Builder, Shape, Watch}

  @typedoc "The functions that differ, and the error of any file that does not compile."
  @type outcome :: {:changed, [mfa()], String.t() | nil} | :unknown

  @doc "`files` are the path and app of each file."
  @spec run(:mutare_rt.switch(), [{Path.t(), map()}], Watch.cost()) :: outcome()
  def run(switch, files, limit) do
    Enum.reduce_while(files, {:changed, [], nil}, fn file, {:changed, changed, error} ->
      case compare(switch, file, limit) do
        {:ok, more} -> {:cont, {:changed, more ++ changed, error}}
        {:error, message} -> {:cont, {:changed, changed, error || message}}
        :unknown -> {:halt, :unknown}
      end
    end)
  end

  defp compare(switch, file, limit) do
    with {{:ok, usual}, left} <- Bench.once({:shape, file}, fn -> expand(nil, file, limit) end),
         _ = :mutare_rt.ran?(),
         mutated = expand(switch, file, limit),
         # If it did not run, the boot has changed something that the compile reads.
         true <- :mutare_rt.ran?() do
      case mutated do
        {{:ok, shapes}, ^left} -> differences(usual, shapes)
        {{:error, _lines, message}, _} -> {:error, message}
        _ -> :unknown
      end
    else
      _ -> :unknown
    end
  end

  defp differences(usual, shapes) do
    found = for {module, shape} <- usual, do: {module, Shape.changed(shape, shapes[module])}

    if map_size(usual) != map_size(shapes) or List.keymember?(found, :unknown, 1),
      do: :unknown,
      else: {:ok, for({module, ids} <- found, {name, arity} <- ids, do: {module, name, arity})}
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
