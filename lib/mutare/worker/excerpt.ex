defmodule Mutare.Worker.Excerpt do
  @moduledoc false
  # A test file cut down to a few of its tests. It compiles in a fraction of the time, as the other
  # tests are gone and the file's other modules are already loaded.

  @doc "`wanted` and `others` are the lines on which tests are declared."
  @spec cut(Macro.t(), [pos_integer()], [pos_integer()]) :: Macro.t()
  def cut(ast, wanted, others), do: prune(ast, {wanted, MapSet.new(others -- wanted)}, false)

  defp prune({kind, meta, [name | _] = args}, {wanted, _} = lines, nested?)
       when kind in [:defmodule, :defprotocol, :defimpl] do
    cond do
      Enum.any?(wanted, &(&1 >= meta[:line] and &1 <= meta[:end][:line])) ->
        {kind, meta, prune(args, lines, true)}

      nested? and kind != :defimpl ->
        implied_alias(name)

      true ->
        :ok
    end
  end

  defp prune({kind, _, _} = function, _lines, _nested?)
       when kind in [:def, :defp, :defmacro, :defmacrop, :quote],
       do: function

  defp prune({form, meta, args} = call, {wanted, others} = lines, nested?) when is_list(args) do
    cond do
      form == :__block__ -> {form, meta, prune(args, lines, nested?)}
      meta[:line] in wanted -> call
      meta[:line] in others -> quote(do: unquote(__MODULE__).drop_tags(__MODULE__))
      form in [:setup, :setup_all] -> call
      true -> {form, meta, prune(args, lines, nested?)}
    end
  end

  defp prune({key, value}, lines, nested?), do: {key, prune(value, lines, nested?)}

  defp prune(list, lines, nested?) when is_list(list),
    do: Enum.map(list, &prune(&1, lines, nested?))

  defp prune(leaf, _lines, _nested?), do: leaf

  defp implied_alias({:__aliases__, meta, [first | _]})
       when is_atom(first) and first != :"Elixir",
       do:
         {:alias, meta, [{:__aliases__, meta, [{:__MODULE__, meta, nil}, first]}, [warn: false]]}

  defp implied_alias(_absolute), do: :ok

  @doc "Stands where a test was, so that its tags do not pass to the next one."
  @spec drop_tags(module()) :: :ok
  def drop_tags(module) do
    registered = Module.get_attribute(module, :ex_unit_registered_test_attributes) || []
    Enum.each([:tag | registered], &Module.delete_attribute(module, &1))
  end
end
