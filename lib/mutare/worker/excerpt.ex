defmodule Mutare.Worker.Excerpt do
  @moduledoc false
  # A test file cut down to a few of its tests, which compiles in a fraction of the time.

  @typedoc """
  `:tests` leaves out the file's other modules, as the loaded ones still hold. A `:slice` keeps
  those, and leaves out the rest of each other `describe`.
  """
  @type kind :: :tests | :slice

  @modules [:defmodule, :defprotocol, :defimpl]

  @doc "`wanted` and `others` are the lines on which tests are declared."
  @spec cut(Macro.t(), kind(), [pos_integer()], [pos_integer()]) :: Macro.t()
  def cut(ast, kind, wanted, others) do
    others = MapSet.difference(MapSet.new(others), MapSet.new(wanted))
    prune(ast, %{kind: kind, wanted: wanted, others: others, nested?: false})
  end

  defp prune({form, meta, [name | _] = args} = module, cut) when form in @modules do
    cond do
      holds?(meta, cut.wanted) -> {form, meta, prune(args, %{cut | nested?: true})}
      cut.kind == :slice and not holds?(meta, cut.others) -> module
      cut.nested? and form != :defimpl -> implied_alias(name)
      true -> :ok
    end
  end

  defp prune({form, _, _} = function, _cut)
       when form in [:def, :defp, :defmacro, :defmacrop, :quote],
       do: function

  defp prune({form, meta, args} = call, cut) when is_list(args) do
    cond do
      form == :__block__ ->
        {form, meta, prune(args, cut)}

      form == :describe and cut.kind == :slice and needless?(call, cut) ->
        :ok

      meta[:line] in cut.wanted ->
        call

      MapSet.member?(cut.others, meta[:line]) ->
        quote(do: unquote(__MODULE__).drop_tags(__MODULE__))

      form in [:setup, :setup_all] ->
        call

      true ->
        {form, meta, prune(args, cut)}
    end
  end

  defp prune({key, value}, cut), do: {key, prune(value, cut)}
  defp prune(list, cut) when is_list(list), do: Enum.map(list, &prune(&1, cut))
  defp prune(leaf, _cut), do: leaf

  defp holds?(meta, lines), do: Enum.any?(lines, &(&1 >= meta[:line] and &1 <= meta[:end][:line]))

  defp needless?({_, meta, _} = describe, cut) do
    not holds?(meta, cut.wanted) and
      not Enum.any?(Macro.prewalker(describe), &match?({form, _, _} when form in @modules, &1))
  end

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
