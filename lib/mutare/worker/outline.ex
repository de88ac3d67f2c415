defmodule Mutare.Worker.Outline do
  @moduledoc false
  # What a file's code outside its functions does with the calls that it makes.

  @typedoc "`doc_calls` name the functions whose results go into documentation and nowhere else."
  @type t :: %{rescues?: boolean(), doc_calls: [atom()]}

  @docs [:moduledoc, :doc, :typedoc]
  @functions [:def, :defp, :test, :property, :setup, :setup_all]
  @rescuers [:try, :assert_raise, :catch_error, :catch_exit, :catch_throw, :rescue, :catch]

  @spec read(Path.t()) :: t()
  def read(path) do
    with {:ok, text} <- File.read(path),
         {:ok, ast} <- Code.string_to_quoted(text, emit_warnings: false) do
      nodes = ast |> Macro.prewalk(&without_bodies/1) |> Macro.prewalker() |> Enum.to_list()

      in_docs =
        for {:@, _, [{doc, _, [value]}]} when doc in @docs <- nodes,
            call <- prose_calls(value),
            do: name(call)

      elsewhere = Enum.map(nodes, &name/1) -- in_docs
      read_back? = Enum.any?(Macro.prewalker(ast), &reads_docs?/1)

      %{
        rescues?:
          Enum.any?(nodes, &(name(&1) in @rescuers or match?({key, _} when key in @rescuers, &1))),
        doc_calls: if(read_back?, do: [], else: Enum.reject(in_docs, &(&1 in elsewhere)))
      }
    else
      _ -> %{rescues?: true, doc_calls: []}
    end
  end

  # Of a function, only what it unquotes runs while the file compiles.
  defp without_bodies({kind, _, [_ | _] = args}) when kind in @functions,
    do: for({:unquote, _, [fragment]} <- Macro.prewalker(args), do: fragment)

  defp without_bodies(node), do: node

  defp name({{:., _, [_, name]}, _, _}), do: name
  defp name({name, _, args}) when is_atom(name) and is_list(args), do: name
  defp name(_node), do: nil

  defp reads_docs?({:@, _, [{doc, _, context}]}) when doc in @docs, do: is_atom(context)
  defp reads_docs?({{:., _, [_, :get_attribute]}, _, [_, doc | _]}), do: doc in @docs
  defp reads_docs?(_node), do: false

  # Text that follows a prompt in its paragraph is part of a doctest.
  defp prose_calls({:<<>>, _, parts}) do
    {calls, _paragraph} =
      Enum.flat_map_reduce(parts, "", fn
        text, paragraph when is_binary(text) ->
          {[], List.last(String.split(paragraph <> text, "\n\n"))}

        {:"::", _, [{_, _, [value]}, _]}, paragraph ->
          {if(paragraph =~ "iex", do: [], else: [value]), paragraph}

        _other, paragraph ->
          {[], paragraph}
      end)

    calls
  end

  defp prose_calls(value), do: [value]
end
