defmodule Mutare.Mutator do
  @moduledoc """
  The behaviour of a custom mutator, which is shown each node that Mutare may edit and answers with
  the nodes to try in its place. Nodes have the shape that `Mutare.AST` describes.

      defmodule MyMutators.Floor do
        @behaviour Mutare.Mutator

        @impl true
        def name, do: :floor

        @impl true
        def mutate({:max, _, [value, _floor]}), do: [value]
        def mutate(_node), do: :skip
      end

  A stage of a pipeline is shown as a plain call, with the piped value as its first argument.
  `Mutare.Test` helps to test a mutator.
  """

  @typedoc """
  What `c:mutate/2` knows of a node.

    * `:opts` - the options from `{Module, options}`, or what `c:init/1` made of them
    * `:call` - the function or macro that a call, operator or capture resolves to
    * `:zone` - whether the node is in an expression, a guard or a pattern
    * `:path` and `:line` - where it starts
  """
  @type context :: %{
          opts: term(),
          call: mfa() | nil,
          zone: :expression | :guard | :pattern,
          path: String.t(),
          line: pos_integer()
        }

  @typedoc "A module, alone or with its options, as in the `mutators` option."
  @type entry :: module() | {module(), term()}

  @doc "The family's name in reports and ignore comments: lower case, digits and underscores."
  @callback name() :: atom() | String.t()

  @doc "The replacements for a node of an expression or a guard."
  @callback mutate(node :: Macro.t()) :: :skip | [Macro.t()]

  @doc "Like `c:mutate/1`, but it is shown patterns too. It is used if both are defined."
  @callback mutate(node :: Macro.t(), context()) :: :skip | [Macro.t()]

  @doc "Turns the options into the context's `:opts`, once a run. It may raise on bad ones."
  @callback init(options :: term()) :: term()

  @doc "The labels that the mutator gives with `label/2`."
  @callback variants() :: [atom() | String.t()]

  @optional_callbacks mutate: 1, mutate: 2, init: 1, variants: 0

  @doc """
  Marks a replacement with some of the mutator's `c:variants/0`, so that
  `# mutare:ignore[family:label]` can name it.
  """
  @spec label(Macro.t(), atom() | String.t() | [atom() | String.t()]) :: Macro.t()
  def label({form, meta, args}, labels),
    do: {form, Keyword.put(meta, :mutare_labels, Enum.map(List.wrap(labels), &to_string/1)), args}

  def label(literal, labels), do: label(Mutare.AST.literal(literal), labels)
end
