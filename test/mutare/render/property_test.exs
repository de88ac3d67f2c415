defmodule Mutare.Render.PropertyTest do
  use ExUnit.Case

  import Mutare.Faithful

  alias Mutare.Program

  setup do: start_runtime()

  # For a longer search: MUTARE_PROGRAMS=300 mix test test/mutare/render/property_test.exs
  for seed <- 1..String.to_integer(System.get_env("MUTARE_PROGRAMS", "8")) do
    test "generated program #{seed} is its original at rest, and each patch when switched" do
      :rand.seed(:exsss, unquote(seed))
      calls = for value <- Program.arguments(), n <- [0, 1, 3], do: {:run, [value, n]}
      assert_faithful(Program.generate(), calls)
    end
  end
end
