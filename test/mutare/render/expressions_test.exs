defmodule Mutare.Render.ExpressionsTest do
  use ExUnit.Case

  import Mutare.Faithful

  setup do: start_runtime()

  test "a replacement keeps its place among its neighbours" do
    assert_faithful(
      ~S'''
      def signs(a), do: {-0.5, - -a, a - -1}
      def grouped(a, b), do: (a + b) * a - b
      def piped(a), do: a == 0 |> max(a)
      def bare(a), do: note a + 1
      def block(a), do: note(if a in[1], do: :one, else: :other)
      def outermost(a) do
        both a > 1 do
          :big
        end
      end
      defp both(value, block), do: {value, block}
      ''',
      for(name <- ~w(signs piped bare block outermost)a, a <- [0, 1, 2], do: {name, [a]}) ++
        [grouped: [2, 3]]
    )
  end

  test "effects keep their order, and a mutant that skips code skips its effects" do
    assert_faithful(
      """
      def sum(a, b), do: note(a) - note(b)
      def less(a, b), do: note(a) < note(b) and note(true)
      def member(a, b), do: note(a) in [note(b), 2]
      def quotient(a, b), do: div(note(a), b)
      """,
      for(
        name <- ~w(sum less member quotient)a,
        pair <- [[1, 2], [2, 2], [:x, 0]],
        do: {name, pair}
      )
    )
  end

  test "bindings escape as they did" do
    assert_faithful(
      """
      def argument(a) do
        b = div(y = a + 9, 2)
        {b, y}
      end
      def condition(a), do: if((u = note(a)) && u > 1, do: u, else: :none)
      def spread(a) do
        destructure([x, y], [a, 1] ++ [a])
        x - y
      end
      def sibling(a), do: {(a = a + 1) - a, a}
      def pair(a) do
        {x, y} = {a, 7}
        x - y
      end
      """,
      for(name <- ~w(argument condition spread sibling pair)a, a <- [1, 2], do: {name, [a]})
    )
  end

  test "a macro that binds with var! is seen through" do
    assert_faithful(
      """
      defmacrop bump, do: quote(do: var!(n) = var!(n) * 2)
      def run(n) do
        note([bump()] ++ [n])
        n
      end
      """,
      run: [3]
    )
  end

  test "pipelines, with every kind of stage" do
    assert_faithful(
      """
      def run(list) do
        list
        |> Enum.map(&note/1)
        # a comment between stages
        |> Enum.sort
        |> Enum.take(2)
        |> Enum.reverse()
        |> then(&Enum.drop(&1, -1))
        |> case do
          [] -> 0
          [x | _] -> x
        end
        |> div(2)
      end
      def base(a), do: a
      defoverridable base: 1
      def base(a), do: a |> abs() |> super()
      """,
      run: [[9, 4, 6]],
      run: [[]],
      run: [:no_list],
      base: [-1]
    )
  end

  test "captures keep their arity, and named ones stay equal" do
    assert_faithful(
      """
      def each(list), do: {Enum.filter(list, &(&1 > 2)), Enum.map(list, &{&1 + 1, :a})}
      def fold(list), do: Enum.reduce(list, true, &(&1 > 1 and &2))
      def nested(list), do: Enum.map([list], &Enum.map(&1, fn x -> x * 2 end))
      def named(_), do: {&Enum.min/1, &Enum.max(&1), &(&1 + &2)}
      """,
      for(name <- ~w(each fold nested named)a, do: {name, [[2, 3]]})
    )
  end

  test "generated code needs nothing from Kernel, and none of the user's names" do
    assert_faithful(
      """
      import Kernel, except: [==: 2, ===: 2, and: 2, +: 2, if: 2, elem: 2]
      alias String, as: Module, warn: false
      def a + b, do: {a, b}
      def run(:a, mutare_m) when mutare_m > 1, do: mutare_m + (mutare_m - 1)
      def run(_, mutare_v), do: mutare_v * 2
      """,
      run: [:a, 2],
      run: [:a, 1]
    )
  end

  test "generated variables stay out of binding()" do
    assert_faithful(
      """
      def run(:a, x) do
        {:ok, y} = {:ok, x - 1}
        (fn 1, z -> {z, binding()} end).(y, x * 2)
      end
      """,
      run: [:a, 2]
    )
  end

  test "defaults, handlers and nested modules do not see the body's variables" do
    assert_faithful(
      """
      def run(a, b \\\\ 1 + 1) do
        div(a, b - 2)
      rescue
        ArithmeticError -> a + 1
      after
        note(a > 0)
      end
      def make(a) do
        defmodule Inner do
          def value, do: 1 + 2
        end
        a + apply(Subject.Inner, :value, [])
      end
      """,
      run: [4],
      run: [4, 4]
    )
  end

  test "bitstrings, structs and comprehensions keep their syntax" do
    assert_faithful(
      ~S"""
      defstruct size: 0
      def bits(n, k), do: {<<"x", n::size(k), 2::4, 1.5, "é"::utf8, "y"::binary>>, <<1, 2>>}
      def build(n, _), do: %{%__MODULE__{size: 2} | size: n + 1}
      def collect(n, k), do: for(<<x <- <<n, k>> >>, x > 1, into: %{}, uniq: true, do: {x, :a})
      """,
      for(name <- ~w(bits build collect)a, do: {name, [1, 4]})
    )
  end

  test "literals change inside containers, keys too" do
    assert_faithful(
      """
      def run(a) do
        note(%{1 => :a, 2 => :b, "c" => [a, d: 1.0]})
        note(%{a => 1, 0 => 2})
        note(size: 1, other: {:ok, a, last: true})
        [0, {-1, note("s")} | [a]]
      end
      """,
      run: [0],
      run: [5]
    )
  end

  test "sigils that are checked at compile time" do
    assert_faithful(
      ~S"""
      def run(text), do: {text =~ ~r/^a+$/, ~D[2020-02-28], ~w(a b)a, ~c"c"}
      """,
      run: ["aa"],
      run: ["baa"],
      run: [""]
    )
  end

  test "lines are the user's, through heredocs and comments" do
    body = ~S'''
    def run(:text, a) do
      text = """
        one "#{a + 1}" \
      two
      """ <> ~S"""
      \raw #{a}
      """
      # a comment; with a semicolon
      {text, line(__ENV__.line)}
    end
    def run({:sum, b}, a) do
      c =
        a +
          b *
            2
      {c - 1, line(__ENV__.line)}
    end
    def run([a, b], _) do
      {
        :ok,
        1
      } =
        {a, b}
    end
    '''

    calls = [
      run: [:text, 1],
      run: [:text, :a],
      run: [{:sum, 1}, 2],
      run: [{:sum, :b}, 2],
      run: [{:sum, 1}, :a],
      run: [[:ok, 2], 0],
      run: [:other, 0]
    ]

    assert_faithful(body, calls)

    assert_faithful(String.replace(body, "\n", "\r\n"), calls,
      mutators: [:pattern_swap, :operand_swap]
    )
  end

  test "a mutant's copy of the code knows its own lines" do
    assert_faithful("def run({a, b}) do\n[a,\nb, __ENV__.line]\nend", [run: [{1, 2}]],
      mutators: [:pattern_swap]
    )
  end

  test "tail calls stay tail calls" do
    source =
      source("""
      def loop(0), do: elem(Process.info(self(), :stack_size), 1)
      def loop(n) when n > 0 do
        case rem(n, 3) do
          0 -> n > 0 and loop(n - 1)
          1 -> n |> Kernel.-(1) |> abs() |> max(0) |> loop()
          _ -> (fn 1 -> loop(n - 1) end).(1)
        end
      end
      """)

    metamutant = render(source)
    load!(metamutant.text)
    assert [short, long] = observe([loop: [3], loop: [3000]], 0)
    assert short == long
    assert probe({:loop, [3000]}, metamutant).outcome == short
  end

  test "a closure and a waiting process follow the switch" do
    source =
      source("""
      def closures, do: {fn -> 1 end, &{&1, 1}}
      def wait, do: receive(do: (from -> send(from, 1)))
      """)

    %{text: text, mutants: mutants} = render(source, mutators: [:integer])
    load!(text)
    [closure, capture, sent] = for %{replacement: "2", number: number} <- mutants, do: number
    {fun, captured} = apply(Subject, :closures, [])
    waiter = spawn_link(Subject, :wait, [])

    flip(closure)
    assert fun.() == 2
    flip(capture)
    assert captured.(:a) == {:a, 2}
    flip(sent)
    send(waiter, self())
    assert_receive 2, 10_000
  end

  test "a small loop has a clean copy, which probing passes by" do
    body = """
    def sum([], _, total), do: total
    def sum([x | rest], k, total), do: sum(rest, k * 2, total + x * k - 1)
    """

    assert %{clean: [_]} = assert_faithful(body, sum: [[1, 2], 3, 0], sum: [[:a], 1, 0])
  end

  test "the probe tells a boundary that no call touches from one that a call does" do
    source = source("def run(a, b), do: if(note(a), do: b >= 10, else: b + a)")
    %{mutants: mutants} = metamutant = render(source)
    load!(metamutant.text)
    boundary = Enum.find(mutants, &(&1.replacement == ">"))
    always = Enum.find(mutants, &(&1.family == "if_condition" and &1.replacement == "true"))

    assert %{number: boundary.number, exact: true} in metamutant.weighed
    assert %{number: always.number, exact: false} in metamutant.weighed
    refute boundary.number in probe({:run, [1, 11]}, metamutant).infected
    assert boundary.number in probe({:run, [1, 10]}, metamutant).infected
    refute always.number in probe({:run, [1, 10]}, metamutant).infected
    assert always.number in probe({:run, [nil, 10]}, metamutant).infected
  end
end
