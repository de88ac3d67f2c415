defmodule Mutare.Engine.Stages do
  @moduledoc false
  # Announces and times the stages of a run. Any process may begin the next one.

  @type t :: %{table: :ets.table(), emit: (term() -> term())}

  @spec new((term() -> term())) :: t()
  def new(emit), do: %{table: :ets.new(__MODULE__, [:public, :ordered_set]), emit: emit}

  @spec begin(t(), String.t()) :: :ok
  def begin(stages, name) do
    :ets.insert(stages.table, {System.monotonic_time(:microsecond), name})
    stages.emit.({:stage, name})
    :ok
  end

  @doc "The time in each stage so far, in the order that they first began."
  @spec times(t()) :: [%{name: String.t(), us: non_neg_integer()}]
  def times(stages) do
    marks = :ets.tab2list(stages.table)
    ends = Enum.map(tl(marks), &elem(&1, 0)) ++ [System.monotonic_time(:microsecond)]
    spans = Enum.zip_with(marks, ends, fn {from, name}, to -> {name, to - from} end)

    for {_, name} <- marks,
        uniq: true,
        do: %{name: name, us: Enum.sum(for {^name, us} <- spans, do: us)}
  end
end
