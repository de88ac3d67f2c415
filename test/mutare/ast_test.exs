defmodule Mutare.ASTTest do
  use ExUnit.Case, async: true

  import Kernel, except: [to_string: 1]
  import Mutare.AST

  doctest Mutare.AST

  test "printed code means what the source meant" do
    for source <- [
          ~S|"a \"b\" \\r \#{c} #{d}\n\xFF"|,
          ~S|"\\n \#{c} é"|,
          ~s|"""\n  a "b"\n  """|,
          ~s|"""\n  a "b" \#{c} \\\\d\n  """|,
          ~S|{~r/a\/b#{c}\d/i, ~c"a\n", :"a b", 1_000, ?a, -0.5}|,
          "(a + b) * -c",
          "if a, do: %{b | c: [1 | d]}, else: <<e::8, f::binary>>",
          "case a do\n {b, c} when b > c -> &(&1 + b)\n end"
        ] do
      assert meaning(to_string(parse!(source))) == meaning(source)
    end
  end

  defp meaning(source) do
    source |> Code.string_to_quoted!() |> Macro.prewalk(&Macro.update_meta(&1, fn _ -> [] end))
  end

  test "printing honours the line length and leaves comments out" do
    long = "call(#{Enum.map_join(1..40, ", ", &"argument#{&1}")})"
    assert to_string(parse!(long), line_length: :infinity) == long
    assert to_string(parse!(long)) =~ "\n"
    assert render_opts(comments: [%{text: "# a"}])[:comments] == []

    assert strip_comments(
             {:f, [leading_comments: [1], line: 1], [{:a, [trailing_comments: []], nil}]}
           ) ==
             {:f, [line: 1], [{:a, [], nil}]}
  end

  test "literals" do
    assert Enum.map([-0.0, 2.5, nil, :a], &to_string(literal(&1))) == ~w(-0.0 2.5 nil :a)
    assert {:-, [], [_]} = literal(-0.0)
    assert unwrap_literal(literal(literal(1))) == literal(1)
    assert literal_value(parse!("[1]")) == :error
    assert Enum.map([nil, parse!("nil"), parse!("false")], &nil_literal?/1) == [true, true, false]

    for empty <- ["[]", "~w()", ~S(~c"")], do: assert(empty_collection_literal?(parse!(empty)))

    for other <- ["[1]", "~w(a)", ~S(""), "%{}"],
        do: refute(empty_collection_literal?(parse!(other)))

    assert string_binary?(parse!(~S("a#{b}")))
    refute string_binary?(parse!("<<a>>"))
    assert numeric_alternatives(0.0, 1.0, 0.0) == [{1.0, ["succ"]}, {-1.0, ["pred"]}]
  end

  test "the sentinels are those of the built-in families" do
    source = %{path: "a.ex", text: ~S|defmodule A do def f, do: g("a", :a, B) end|, calls: nil}
    [file] = Mutare.Scan.run([source], %{mutators: ~w(string atom alias), call_routes: []})
    sentinels = [sentinel_string(), sentinel_atom(), Module.concat(sentinel_alias())]
    assert Enum.map(sentinels, &inspect/1) -- Enum.map(file.mutants, & &1.replacement) == []
  end

  test "calls and variables" do
    assert absolute_alias([:Kernel]) == {:__aliases__, [], [:"Elixir", :Kernel]}
    assert to_string(remote_call(parse!("repo"), :all, [parse!("q")])) == "repo.all(q)"
    assert erlang_call_args(erlang_call(:abs, [1]), :abs) == {:ok, [1]}
    assert {:ok, [{:x, _, nil}]} = erlang_call_args(parse!(":erlang.abs(x)"), :abs)
    assert erlang_call_args(parse!(":erlang.abs(x)"), :hd) == :error
    assert erlang_call_args(parse!(":math.abs(x)"), :abs) == :error
    assert clean_var({:x, [line: 3], Elixir}) == {:x, [], Elixir}
  end

  test "keyword lists" do
    {:f, _, [[{key, _}] = options]} = parse!("f(limit: 1)")
    assert keyword_label?(key) and keyword_label?(keyword_key(:limit))
    refute keyword_label?(parse!(":limit"))
    assert Enum.map([key, :limit, parse!("1")], &key_atom/1) == [:limit, :limit, nil]
    assert literal_value(opts_get(options, :limit, nil)) == {:ok, 1}
    assert literal_value(opts_get(parse!("[{:limit, 2}]"), :limit, nil)) == {:ok, 2}
    assert opts_get(parse!("options"), :limit, :none) == :none
  end

  test "only the do block is updated" do
    {:if, meta, [condition, blocks]} = parse!("if(a, do: 1, else: 2)")
    updated = update_do_block(blocks, fn _ -> literal(9) end)
    assert to_string({:if, meta, [condition, updated]}) == "if(a, do: 9, else: 2)"

    wrapped = parse!("[do: 1, else: 2]")
    assert update_do_block_reduce(wrapped, [], &{&1, [to_string(&1) | &2]}) == {wrapped, ["1"]}
  end

  test "helpers leave alone the nodes that they are not about" do
    variable = parse!("x")
    refute string_binary?(variable)
    refute keyword_label?(:limit)
    refute empty_collection_literal?(parse!(~S|~r""|))
    assert update_do_block_reduce(variable, 0, fn _, _ -> flunk() end) == {variable, 0}
    assert literal_value(opts_get(parse!("[a: 1, a: 2]"), :a, nil)) == {:ok, 1}
  end
end
