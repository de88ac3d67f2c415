defmodule Mutare.Render.ClausesTest do
  use ExUnit.Case

  import Mutare.Faithful

  setup do: start_runtime()

  defp each(names, values), do: for(name <- names, value <- values, do: {name, [value]})

  test "function heads: literals, keys, prefixes, swaps and repeats" do
    assert_faithful(
      """
      def run({:ok, [1, "a"]}), do: :nested
      def run(%{:size => -1, "k" => v}), do: v
      def run(%{id: x, inner: %{id: x}}), do: x
      def run("ab" <> rest), do: rest
      def run(<<1, rest::binary>>), do: rest
      def run({a, b}), do: [a, b]
      """,
      each([:run], [
        {:ok, [1, "a"]},
        {:error, [1, "a"]},
        {:ok, [2, "a"]},
        {:ok, [1.0, "a"]},
        %{:size => -1, "k" => 1},
        %{:mutare => -1, "k" => 1},
        %{:size => 0, "k" => 1},
        %{id: 1, inner: %{id: 1}},
        %{id: 1, inner: %{id: 2}},
        %{mutare: 1, inner: %{id: 1}},
        "abc",
        "mutare!",
        <<1, 2>>,
        <<2, 2>>
      ])
    )
  end

  test "guards, flat alternatives and guards that raise" do
    assert_faithful(
      """
      def run(x) when length(x) > 1 when x in [:a, 5], do: :first
      def run(x) when is_integer(x) and (x < 0 or x in 2..3), do: :second
      def run(x) when not is_atom(x), do: :third
      def run(x) when is_boolean(x), do: :fourth
      def run(x) when x == [:b, 1], do: :fifth
      """,
      each([:run], [[], [1], [1, 2], :a, :mutare, -1, 0, 1, 2, 3, 4, 5, 6, true, nil])
    )
  end

  test "case, fn and match? fail as they did" do
    assert_faithful(
      """
      def choose(x) do
        case note(x) do
          {:ok, 1} -> :one
          %{a: a, b: b} when a > b -> a
          {a, b} -> note(a) && b
        end
      end
      def single(x), do: Enum.map([x], fn # on later lines
        {:ok, y} -> y
        0 -> x
      end)
      def double(x), do: (fn (0, _) -> :zero; {a, b}, y when y > 0 -> [a, b] end).(x, 1)
      def test(x), do: match?({:ok, y} when y > 1, x)
      """,
      each(~w(choose single double test)a, [{:ok, 1}, {:error, 2}, {:ok, 2}, %{a: 2, b: 1}, 0, 1])
    )
  end

  test "with, for and =" do
    assert_faithful(
      """
      def chain(x) do
        with {:ok, y} when y > 0 <- x,
             [a, b] <- note([y, 2]) do
          a - b
        else
          {:error, 1} -> :one
          {:ok, y} -> y
        end
      end
      def filter(x), do: for({:ok, y} <- [x], <<1, z <- <<1, 2>> >>, do: {y, z})
      def total(x), do: for(y <- [x], reduce: 0, do: (0 -> y))
      def bind(x) do
        {:ok, y} = x
        %{size: size, other: 1} = %{size: y, other: y}
        size
      end
      """,
      each(~w(chain filter total bind)a, [{:ok, 1}, {:ok, 0}, {:error, 1}, {:error, 2}])
    )
  end

  test "receive leaves the messages that it left" do
    assert_faithful(
      """
      def run(message) do
        send(self(), message)
        got =
          receive do
            {:ok, n} when n > 1 -> n
            [a, b] -> a - b
          after
            0 -> :none
          end
        {got, Process.info(self(), :messages)}
      end
      """,
      each([:run], [{:ok, 1}, {:ok, 2}, {:error, 2}, [3, 1]])
    )
  end

  test "try, in a function's own sections too" do
    assert_faithful(
      """
      def inner(fun) do
        try do
          fun.()
        rescue
          e in [ArgumentError, KeyError] -> e.__struct__
          RuntimeError -> :runtime
        catch
          :throw, 1 -> :thrown
        else
          :ok -> :fine
        end
      end
      def outer(fun) do
        fun.()
      rescue
        e in [ArgumentError, KeyError] -> e.__struct__
      catch
        :throw, n when n > 1 -> n
      end
      def inline(fun), do: fun.(), catch: (1 -> :one), rescue: (KeyError -> :key; ArgumentError -> :argument)
      """,
      each(~w(inner outer inline)a, [
        fn -> :ok end,
        fn -> :error end,
        fn -> throw(1) end,
        fn -> throw(2) end,
        fn -> raise ArgumentError end,
        fn -> raise KeyError end,
        fn -> raise "other" end
      ])
    )
  end

  test "clauses that are apart, generated, delegated or injected" do
    assert_faithful(
      """
      defmodule Late do
        defmacro __before_compile__(_), do: quote(do: def(run(:injected), do: __ENV__.function))
      end
      @before_compile Late
      @doc "First."
      def run(1), do: :one
      def other(:a), do: :a
      for n <- [10, 20] do
        def run({unquote(n), :tag}), do: unquote(n)
      end
      @doc false
      def run(x) when x == 2, do: __ENV__.function
      def size(:none), do: 0
      defdelegate size(list), to: Enum, as: :count
      """,
      each([:run], [0, 1, 2, 3, {20, :tag}, {20, :mutare}, :injected]) ++
        each([:size, :other], [:none, :a, [1]])
    )
  end

  test "defaults, heads with no body, operators and overrides" do
    assert_faithful(
      """
      def run(a, b \\\\ :x)
      def run(1, :x), do: :one
      def run(_, b), do: b
      def only({a, b}, 0 \\\\ 0), do: a - b
      def 1 <~> b, do: b
      def base(:a), do: :first
      defoverridable base: 1
      def base(:b), do: super(:a)
      """,
      each([:run, :only, :base], [1, 2, {5, 3}, :a, :b]) ++ [{:<~>, [1, 0]}, {:<~>, [2, 0]}]
    )
  end

  test "an instrumented function is not inlined, so it fails in its own name" do
    body =
      "@compile {:inline, one: 1}\n@compile inline: [one: 1]\ndef run(x), do: [one(x)]\ndefp one(1), do: 1"

    load!(render(source(body)).text)
    assert [%{frames: [{"one", 5}, {"run", 4} | _]}] = observe([run: [2]], 0)
  end

  test "macro heads, also where the module calls the macro itself" do
    expand = fn argument ->
      fn -> elem(Code.eval_string("require Subject; Subject.twice(#{argument})"), 0) end
    end

    %{mutants: mutants} =
      assert_faithful(
        """
        defmacro twice(:nothing), do: nil
        defmacro twice(n) when is_integer(n), do: n * 2
        def own, do: twice(4)
        """,
        Enum.map(~w(:nothing :mutare 2 2.0), expand)
      )

    assert Enum.any?(mutants, &(&1.family == "guard_drop"))
  end

  test "attributes are switched at their uses, each with the value that it had there" do
    assert_faithful(
      """
      @limit 2
      @names [:a, :b]
      @prefix "p"
      @span 2 * 3
      @joined [7] ++ [8]
      def run(x) when x in @joined, do: :joined
      def run(x) when x in @names, do: {@names, <<@prefix, 0>>}
      def run(x) when x < @limit, do: @limit * @limit + @span
      @limit 5
      def run(x) when x < @limit and x < @span, do: [limit: @limit]
      """,
      each([:run], [:a, :mutare, 0, 1, 2, 3, 4, 5, 7, 8, 9])
    )
  end

  test "an attribute in a pattern, and a head that a hook reads, are left to the patch lane" do
    metamutant =
      assert_faithful(
        """
        @one 1
        def run(@one), do: :one
        """,
        [run: [1]],
        unhosted: [2]
      )

    assert Enum.all?(metamutant.unhosted, & &1.compile_time)

    metamutant =
      assert_faithful(
        """
        @on_definition {Mutare.Render.ClausesTest, :hook}
        def run(1),
          do: :one
        """,
        [run: [1]],
        unhosted: [3]
      )

    assert [%{compile_time: false, reason: "an @on_definition hook" <> _} | _] =
             metamutant.unhosted
  end

  def hook(_env, _kind, _name, [pattern], guards, _body),
    do: true = is_integer(pattern) and guards == []

  test "a clause's mutants are covered by a call that matches another clause" do
    metamutant = render(source("def run(:a), do: nil\ndef run(_), do: nil"), mutators: [:atom])
    load!(metamutant.text)
    assert probe({:run, [:b]}, metamutant).covered == [1]
  end
end
