defmodule Mutare.MutatorTest do
  use ExUnit.Case, async: true

  import Mutare.Test

  alias Mutare.{AST, Mutator, Options}

  # Its option is the function that answers.
  defmodule Given do
    @behaviour Mutator
    def name, do: :given
    def variants, do: [:low, :high]
    def mutate(node, context), do: context.opts.(node, context)
  end

  defmodule Seven do
    @behaviour Mutator
    def name, do: "seven"
    def mutate(node), do: if(AST.literal_value(node) == {:ok, 1}, do: [7], else: :skip)
  end

  defmodule Usurper do
    @behaviour Mutator
    def name, do: :integer
    def mutate(_node), do: :skip
  end

  defp on(call, answer),
    do: {Given, fn node, context -> if context.call == call, do: answer.(node), else: :skip end}

  test "a replacement gets the parentheses that its place needs" do
    sum = on({Kernel, :max, 2}, fn {_, _, args} -> [{:+, [], args}] end)
    assert mutated("2 * max(a, b)", sum) == ["2 * (a + b)"]
    assert mutated(~s|"é😀"\r\n\tmax(a, b)|, sum) == [~s|"é😀"\r\n\ta + b|]
  end

  test "a stage is shown as a call, and written back as a stage where it can be" do
    take =
      on({Enum, :take, 2}, fn {_, _, [list, count]} ->
        [AST.remote_call(AST.parse!("Enum"), :drop, [list, count]), {:++, [], [list, []]}]
      end)

    assert Enum.sort(edits("a |> f()\n|> Enum.take(2)\n|> g()", take)) ==
             [{"Enum.take(2)", "Enum.drop(2)"}, {"a |> f()\n|> Enum.take(2)", "(a |> f()) ++ []"}]
  end

  test "only mutate/2 sees patterns" do
    code = "def f(1) when 1 > 0, do: [a: 1]"

    assert mutated(code, Seven) ==
             ["def f(1) when 7 > 0, do: [a: 1]", "def f(1) when 1 > 0, do: [a: 7]"]

    zone = fn node, context -> if Seven.mutate(node) == :skip, do: :skip, else: [context.zone] end

    assert edits(code, {Given, zone}) == [
             {"1", ":pattern"},
             {"1", ":guard"},
             {"1", ":expression"}
           ]
  end

  test "ignore comments take a custom family and its labels" do
    both = on({Kernel, :abs, 1}, fn _ -> [Mutator.label(0, :low), Mutator.label(9, "high")] end)
    assert edits("abs(a) # mutare:ignore[given:low]", both) == [{"abs(a)", "9"}]
    assert edits("abs(a) # mutare:ignore[given]", both) == []
  end

  test "a replacement that changes nothing is dropped" do
    assert edits("f a,  b: 1", {Given, fn node, _ -> [node] end}) == []
  end

  test "a mutator that misbehaves is named, with the site" do
    for {answer, why} <- [
          {fn _ -> raise "out of ideas" end, "out of ideas"},
          {fn _ -> exit(:tired) end, ":tired"},
          {& &1, "not :skip or a list of nodes"},
          {fn _ -> [%{a: 1}] end, "%{a: 1}, which is not quoted code"},
          {fn _ -> [Mutator.label(1, :middle)] end, "label middle"}
        ] do
      error =
        assert_raise Mutare.Error, fn -> edits("a\nabs(a)", on({Kernel, :abs, 1}, answer)) end

      assert error.title == "The custom mutator #{inspect(Given)} failed at nofile:2."
      assert error.detail =~ why
    end

    assert_raise Mutare.Error, ~r/nofile:1: the mutator given proposed .*does not parse/, fn ->
      edits("abs(a)", on({Kernel, :abs, 1}, fn _ -> [{:"not ) valid", [], nil}] end))
    end

    assert_raise Mutare.Error, ~r/belongs to a built-in family/, fn -> edits("1", Usurper) end
  end

  @tag :tmp_dir
  test "a flag picks a configured mutator by name or module, with its options", %{tmp_dir: root} do
    File.write!(Path.join(root, ".mutare.exs"), "[mutators: [:builtins, {#{inspect(Seven)}, 3}]]")

    for name <- ["seven", inspect(Seven)] do
      assert Options.load!(root, mutators: "float,#{name}").mutators == ["float", {Seven, 3}]
    end

    assert_raise Mutare.Error, ~r/Enum is not a mutator/, fn ->
      Options.load!(root, mutators: [Enum])
    end
  end
end
