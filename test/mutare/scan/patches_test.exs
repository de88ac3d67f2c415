defmodule Mutare.Scan.PatchesTest do
  # The compiler is the judge here: every plain patch of some awkward code must compile, and must
  # be the program that its replacement spells in parentheses.
  use ExUnit.Case, async: true

  alias Mutare.{Native, Scan}

  @samples [
    fusing: ~S"""
    def f(a, b), do: {a-0, a<0, a>-1, a==b, a+-0.5, -a*-b, a&&!b, <<0>>, 1..9//1, a in[1], -(a+b)}
    """,
    precedence: ~S"""
    import Bitwise
    def f(a, b, c), do: a and b and c or a - b - c == 0 |> abs()
    def g(a, b, c), do: (abs(a + b) * c) &&& a ||| b &&& bnot(c - a)
    def h(a, b), do: (a - if b do 1 else 2 end)
    def i(a, b), do: not String.equivalent?(a <> b, inspect b)
    """,
    captures: ~S"""
    def f(l), do: {&(&1 > 2), &(&1.size * 2), &!&1, &(-&1), &Map.get(l, &1, &2), &[&1 | l]}
    def h(a), do: {&*/2, &</2, &Kernel.++/2, a |> Kernel.*(2)}
    def g, do: {&Enum.sort/2, &String.trim/1, &div/2, &+/2, &Map.get/3, &:math.pi/0, &String.length/1}
    """,
    bindings: ~S"""
    def f(a), do: (div(y = 9, 2) > 1; y)
    def g(a), do: if((u = a.()) && u > 1, do: u)
    def h(a), do: (destructure([b, c], Enum.sort(a, d = :desc)); {b, c, d})
    def i(a), do: cond(do: (b = a[:b] -> b; true -> nil))
    """,
    pipes: ~S"""
    def f(a, b) do
      [
        a
        |> Enum.sort(),
        a
        # why
        |> Enum.uniq
        |> length()
        |> div(b)
        |> case do
          0 -> b
          n -> n |> rem(b)
        end
      ]
    end
    def g(a) when a |> abs() |> div(2) > 1, do: a |> String.equivalent?("b")
    """,
    patterns: ~S"""
    def f(%{1 => a, 2 => b, {0, :a} => c, {1, :a} => _, ok: d, error: a}), do: {b, c, d}
    def g(<<n, "x", m, part::binary-size(n), 0, rest::binary>>, "a" <> _), do: {m, part, rest}
    def h(%URI{host: h, port: -1} = u, ?\n, 1..2//1), do: %{u | host: h} && %URI{u | port: 0xFF}
    def i(a), do: for(<<b, c::4 <- a>>, b > 0, uniq: true, into: "", do: <<b::16-little, c::utf8>>)
    """,
    clauses: ~S"""
    def f(a, b \\ 1)
    def f(nil, b), do: b; def f(a, _) when is_atom(a) when is_list(a), do: a
    if true do
      def g(a), do: a
    else
      def g(_), do: nil
    end
    for n <- [1, 2], do: def(h(unquote(n)), do: unquote(n) + 1)
    def h(a) do
      a.()
    rescue
      e in [KeyError, ArgumentError] -> e; MatchError -> match?({x, x} when is_atom(x), a)
    end
    """,
    imports: ~S"""
    import Kernel, except: [-: 2, max: 2, rem: 2, <=: 2]
    import Bitwise, only: [&&&: 2, bsl: 2]
    alias List, as: Bitwise
    def f(a, b) when a < b, do: {a + b, min(a, b), div(a, b), a &&& b, bsl(a, b), Bitwise.first(a)}
    """,
    sigils: ~S'''
    def f, do: {~r/(?<=a{2}|b)(c|(d))\2#*{[^^a-b]\b$/mu, ~r<\x{100}+>u, ~r|a\|b|, ~r/a +# (/x}
    def g, do: {~D[2023-12-31], ~N[2024-02-28 23:59:59], ~T[23:59:59.5], ~W(a b)a, 1.0e300, 9.9e-9}
    def h(a) do
      ~s"""
      #{a + 1}
      """ <> """
      b
      """
    end
    ''',
    attributes: ~S"""
    @limit 2 * 3
    @kinds ~w(a b)a
    @table %{a: [1]}
    def f(@limit), do: @table
    def f(a) when a in @kinds, do: put_in(a.b[:c], 1)
    defguard is_small(a) when a < 3
    """
  ]

  for {name, body} <- @samples do
    test "every patch of #{name} compiles as intended" do
      text = "defmodule #{inspect(__MODULE__)}.#{Macro.camelize("#{unquote(name)}")} do\n"
      text = text <> unquote(body) <> "end\n"
      options = %{mutators: Enum.map(Scan.families(), & &1.name), call_routes: []}

      assert [%{notices: []} = file] =
               Scan.run([%{path: "a.ex", text: text, calls: nil}], options)

      assert length(file.mutants) > 10
      values = for node <- Native.scan_nodes(file.handle), do: {node.from, node.to}

      for mutant <- file.mutants do
        patched = patch(text, mutant, mutant.replacement)
        assert {errors(patched), patched} == {[], patched}

        if {mutant.from, mutant.to} in values do
          assert shape(patched) == shape(patch(text, mutant, "(#{mutant.replacement})")), patched
        end
      end
    end
  end

  test "the judge finds an unbound variable and a repeated key" do
    for body <- ["def f, do: a", "def f(%{a: 1, a: 2}), do: 1"],
        do: assert([_ | _] = errors("defmodule #{inspect(__MODULE__)}.Wrong do\n#{body}\nend\n"))
  end

  defp patch(text, mutant, replacement),
    do: binary_slice(text, 0, mutant.from) <> replacement <> binary_slice(text, mutant.to..-1//1)

  # The throw stops the compiler once every function is expanded, before the slow Erlang passes.
  defp errors(text) do
    text = String.replace_suffix(text, "end\n", "throw(:expanded)\nend\n")
    {:expanded, found} = Code.with_diagnostics(fn -> catch_throw(Code.compile_string(text)) end)
    for %{severity: :error, message: message} <- found, do: message
  rescue
    error -> [Exception.message(error)]
  end

  defp shape(text) do
    {quoted, _warnings} = Code.with_diagnostics(fn -> Code.string_to_quoted!(text) end)

    Macro.postwalk(quoted, fn
      {:__block__, _, [only]} -> only
      node -> Macro.update_meta(node, fn _ -> [] end)
    end)
  end
end
