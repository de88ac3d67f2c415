defmodule :mutare_tape do
  @moduledoc false
  # Stands between a metamutant and what it asks of the compile around it. A recording notes each
  # question and its answer. By the time of a replay that compile is over, so the tape answers.

  @type t :: [{{module(), atom()}, list(), term()}]

  @module ~w(attributes_in defines? defines_type? definitions_in delete_attribute delete_definition
             get_attribute get_definition get_last_attribute has_attribute? make_overridable open?
             overridable? overridables_in put_attribute register_attribute spec_to_callback)a

  @doc "Whether a metamutant calls this function through `ask/2`."
  @spec taped?({module(), atom()}) :: boolean()
  def taped?({Module, name}), do: name in @module
  def taped?({Application, name}), do: name in [:get_env, :fetch_env, :fetch_env!]
  def taped?(_function), do: false

  @spec ask({module(), atom()}, list()) :: term()
  def ask({module, name} = function, args) do
    case Process.get(__MODULE__) do
      nil ->
        apply(module, name, args)

      {same?, tape} ->
        with [{^function, recorded, answer} | rest] <- tape, true <- same?.(args, recorded) do
          Process.put(__MODULE__, {same?, rest})
          answer
        else
          _ ->
            # The caller may catch this, so the tape tells too.
            Process.put(__MODULE__, {same?, :left})
            throw(__MODULE__)
        end
    end
  end

  @doc "Answers the calling process from `tape`, for as long as it asks what was recorded."
  @spec insert(t(), (list(), list() -> boolean())) :: :ok
  def insert(tape, same?) do
    Process.put(__MODULE__, {same?, tape})
    :ok
  end

  @doc "Removes the tape, and tells how far the process followed it."
  @spec eject() :: :whole | :part | :left
  def eject do
    case Process.delete(__MODULE__) do
      {_, []} -> :whole
      {_, [_ | _]} -> :part
      _ -> :left
    end
  end
end
