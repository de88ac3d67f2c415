defmodule Mutare.AST do
  @moduledoc """
  Reads, builds and prints the quoted code that a `Mutare.Mutator` sees.

  It is ordinary quoted Elixir, except that each literal is wrapped so that it can carry metadata:
  `1` is `{:__block__, meta, [1]}`, and so are atoms, strings, lists and two-element tuples. This is
  the shape that Sourceror uses.

      iex> {:+, _, [left, right]} = Mutare.AST.parse!("price + 1_000")
      iex> Mutare.AST.literal_value(right)
      {:ok, 1000}
      iex> Mutare.AST.to_string({:-, [], [left, Mutare.AST.literal(-1)]})
      "price - -1"
  """

  import Kernel, except: [to_string: 1]

  @type t :: Macro.t()

  ## Source text

  @doc "Parses source text. Comments are dropped."
  @spec parse!(String.t()) :: t()
  def parse!(source) do
    Code.string_to_quoted!(source,
      literal_encoder: &{:ok, {:__block__, &2, [&1]}},
      token_metadata: true,
      columns: true,
      emit_warnings: false
    )
  end

  @doc """
  Prints a node, with no comments and whatever `.formatter.exs` says.

  Takes the options of `Code.quoted_to_algebra/2`, and `:line_length`, which may be `:infinity`.

      iex> Mutare.AST.to_string(Mutare.AST.parse!("assert  ready? # soon"))
      "assert(ready?)"
  """
  @spec to_string(t(), keyword()) :: String.t()
  def to_string(node, options \\ []) do
    {line_length, options} = options |> render_opts() |> Keyword.pop!(:line_length)

    node
    |> Macro.prewalk(&printable/1)
    |> Code.quoted_to_algebra(options)
    |> Inspect.Algebra.format(line_length)
    |> IO.iodata_to_binary()
  end

  # A heredoc's text is printed escaped, on one line, which only plain quotes can hold.
  defp printable({:__block__, meta, [text]}) when is_binary(text),
    do: {:__block__, Keyword.put(meta, :delimiter, "\""), [text]}

  # The printer escapes only the quotes of an interpolated string.
  defp printable({:<<>>, meta, parts} = node) do
    if string_binary?(node),
      do: {:<<>>, Keyword.put(meta, :delimiter, "\""), Enum.map(parts, &escape/1)},
      else: node
  end

  # The printer leaves out the parentheses of calls like `assert`, unless told where they close.
  defp printable({name, meta, args}) when is_atom(name) and is_list(args) do
    if meta[:do], do: {name, meta, args}, else: {name, Keyword.put_new(meta, :closing, []), args}
  end

  defp printable(node), do: node

  defp escape(text) when is_binary(text) do
    quoted = inspect(text, binaries: :as_strings, printable_limit: :infinity)
    quoted |> binary_slice(1..-2//1) |> String.replace(~S(\"), ~S("))
  end

  defp escape(interpolation), do: interpolation

  @doc "The options that `to_string/2` prints with: the given ones, completed."
  @spec render_opts(keyword()) :: keyword()
  def render_opts(options) do
    [line_length: 98, locals_without_parens: []]
    |> Keyword.merge(options)
    |> Keyword.put(:comments, [])
  end

  @doc "Removes the comments that Sourceror keeps in metadata."
  @spec strip_comments(t()) :: t()
  def strip_comments(node) do
    drop = &Keyword.drop(&1, [:leading_comments, :trailing_comments])
    Macro.prewalk(node, &Macro.update_meta(&1, drop))
  end

  ## Literals

  @doc """
  A new literal.

      iex> Mutare.AST.literal(0)
      {:__block__, [token: "0"], [0]}
      iex> Mutare.AST.literal("")
      {:__block__, [delimiter: "\\""], [""]}
      iex> Mutare.AST.literal(-1)
      {:-, [], [{:__block__, [token: "1"], [1]}]}
  """
  @spec literal(term()) :: t()
  def literal(number) when (is_number(number) and number < 0) or number === -0.0,
    do: {:-, [], [literal(-number)]}

  def literal(number) when is_number(number), do: {:__block__, [token: "#{number}"], [number]}
  def literal(string) when is_binary(string), do: {:__block__, [delimiter: "\""], [string]}
  def literal(value), do: {:__block__, [], [value]}

  @doc """
  The number, binary or atom that a node holds, bare or wrapped. A negative number is an operator
  on a literal, and so gives `:error`.

      iex> Enum.map([:ok, Mutare.AST.parse!("2.5"), Mutare.AST.literal(-1)], &Mutare.AST.literal_value/1)
      [{:ok, :ok}, {:ok, 2.5}, :error]
  """
  @spec literal_value(t()) :: {:ok, number() | binary() | atom()} | :error
  def literal_value(node) do
    case unwrap_literal(node) do
      value when is_number(value) or is_binary(value) or is_atom(value) -> {:ok, value}
      _other -> :error
    end
  end

  @doc "Removes one wrapper, and returns any other node as it is."
  @spec unwrap_literal(t()) :: t()
  def unwrap_literal({:__block__, _meta, [value]}), do: value
  def unwrap_literal(node), do: node

  @doc "Whether a node is `nil`, bare or wrapped."
  @spec nil_literal?(t()) :: boolean()
  def nil_literal?(node), do: unwrap_literal(node) == nil

  @doc ~S|Whether a node is `[]`, `~w()` or `~c""`.|
  @spec empty_collection_literal?(t()) :: boolean()
  def empty_collection_literal?({sigil, _, [{:<<>>, _, parts}, _modifiers]})
      when sigil in [:sigil_w, :sigil_W, :sigil_c, :sigil_C],
      do: parts in [[], [""]]

  def empty_collection_literal?(node), do: unwrap_literal(node) == []

  @doc "Whether a `<<>>` node is an interpolated string, and not a bitstring."
  @spec string_binary?(t()) :: boolean()
  def string_binary?({:<<>>, meta, _parts}), do: Keyword.has_key?(meta, :delimiter)
  def string_binary?(_node), do: false

  @doc """
  What the `integer` and `float` families put in place of a number, with their labels.

      iex> Mutare.AST.numeric_alternatives(5, 1, 0)
      [{6, ["succ"]}, {4, ["pred"]}, {0, ["zero"]}]
      iex> Mutare.AST.numeric_alternatives(1, 1, 0)
      [{2, ["succ"]}, {0, ["pred", "zero"]}]
  """
  @spec numeric_alternatives(number(), number(), number()) :: [{number(), [String.t()]}]
  def numeric_alternatives(value, step, zero),
    do: Mutare.Native.numeric_alternatives(value, value + step, value - step, zero)

  @doc "The string that built-in families put in place of another."
  @spec sentinel_string() :: String.t()
  def sentinel_string, do: "mutare"

  @doc "The atom that built-in families put in place of another."
  @spec sentinel_atom() :: :mutare
  def sentinel_atom, do: :mutare

  @doc "The segments of the alias that built-in families put in place of another."
  @spec sentinel_alias() :: [atom(), ...]
  def sentinel_alias, do: [:Mutare, :Mutant]

  ## Calls and variables

  @doc "An alias that no `alias` in the user's code can redirect."
  @spec absolute_alias([atom()]) :: t()
  def absolute_alias(segments), do: {:__aliases__, [], [:"Elixir" | segments]}

  @doc "A call on the module that the node `module` gives."
  @spec remote_call(t(), atom(), [t()]) :: t()
  def remote_call(module, function, args), do: {{:., [], [module, function]}, [], args}

  @doc """
  A call on an absolute alias.

      iex> Mutare.AST.to_string(Mutare.AST.absolute_call([:Kernel], :abs, [Mutare.AST.literal(1)]))
      "Elixir.Kernel.abs(1)"
  """
  @spec absolute_call([atom()], atom(), [t()]) :: t()
  def absolute_call(segments, function, args),
    do: remote_call(absolute_alias(segments), function, args)

  @doc "A call on `:erlang`."
  @spec erlang_call(atom(), [t()]) :: t()
  def erlang_call(function, args), do: remote_call(:erlang, function, args)

  @doc "The arguments, if the node calls this function of `:erlang`."
  @spec erlang_call_args(t(), atom()) :: {:ok, [t()]} | :error
  def erlang_call_args({{:., _, [module, function]}, _, args}, function),
    do: if(unwrap_literal(module) == :erlang, do: {:ok, args}, else: :error)

  def erlang_call_args(_node, _function), do: :error

  @doc "The same variable with no metadata."
  @spec clean_var({atom(), keyword(), atom()}) :: {atom(), [], atom()}
  def clean_var({name, _meta, context}) when is_atom(context), do: {name, [], context}

  ## Keyword lists

  @doc "A key that prints as `key:`."
  @spec keyword_key(atom()) :: t()
  def keyword_key(key), do: {:__block__, [format: :keyword], [key]}

  @doc "Whether a node is a key written as `key:`."
  @spec keyword_label?(t()) :: boolean()
  def keyword_label?({:__block__, meta, [key]}) when is_atom(key), do: meta[:format] == :keyword
  def keyword_label?(_node), do: false

  @doc "The atom of a bare or wrapped key, or `nil`."
  @spec key_atom(t()) :: atom()
  def key_atom(node) do
    key = unwrap_literal(node)
    if is_atom(key), do: key
  end

  @doc """
  The value of `key` in a quoted keyword list, with or without brackets, or else `default`.

      iex> options = Mutare.AST.parse!("[trim: true]")
      iex> Mutare.AST.literal_value(Mutare.AST.opts_get(options, :trim, false))
      {:ok, true}
      iex> Mutare.AST.opts_get(options, :parts, :infinity)
      :infinity
  """
  @spec opts_get(t(), atom(), default) :: t() | default when default: var
  def opts_get(options, key, default \\ nil) do
    entries = options |> unwrap_literal() |> List.wrap()

    values =
      for entry <- entries, {k, value} <- [unwrap_literal(entry)], key_atom(k) == key, do: value

    List.first(values, default)
  end

  @doc "Maps the `:do` value of a quoted keyword list, and keeps everything else."
  @spec update_do_block(t(), (t() -> t())) :: t()
  def update_do_block(options, fun),
    do: options |> update_do_block_reduce(nil, &{fun.(&1), &2}) |> elem(0)

  @doc "Like `update_do_block/2`, with an accumulator."
  @spec update_do_block_reduce(t(), acc, (t(), acc -> {t(), acc})) :: {t(), acc} when acc: var
  def update_do_block_reduce({:__block__, meta, [options]}, acc, fun) do
    {options, acc} = update_do_block_reduce(options, acc, fun)
    {{:__block__, meta, [options]}, acc}
  end

  def update_do_block_reduce(options, acc, fun) when is_list(options) do
    Enum.map_reduce(options, acc, fn entry, acc ->
      with {key, body} <- entry, :do <- key_atom(key) do
        {body, acc} = fun.(body, acc)
        {{key, body}, acc}
      else
        _other -> {entry, acc}
      end
    end)
  end

  def update_do_block_reduce(other, acc, _fun), do: {other, acc}
end
