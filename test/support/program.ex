defmodule Mutare.Program do
  @moduledoc false
  # Generates the bodies of modules from the process's `:rand` seed. Every program ends, and so does
  # every mutant of one, as nothing in it recurs or waits.

  @values ["0", "1", "2", ":ok", ":a", "{:ok, 1}", "{2, 3}", "[1, 2]", "%{a: 1}", ~s("ab"), "nil"]

  def arguments, do: Enum.map(@values, &elem(Code.eval_string(&1), 0))

  @doc "A body that defines `run/2`."
  def generate do
    clauses =
      for _ <- 1..:rand.uniform(2) do
        {pattern, bound} = pattern(["p", "q"])
        variables = ["n" | bound]
        "def run(#{pattern}, n)#{guard(variables)} do\n#{any(variables, 2)}\nend\n"
      end

    "@limit 2\n#{clauses}def run(x, n) when n < @limit do\n#{any(["x", "n"], 1)}\nend"
  end

  defp one(options), do: Enum.random(options).()
  defp gap, do: Enum.random([" ", " ", " ", "\n", " # why; not\n"])

  defp pattern([a, b]) do
    Enum.random([
      {Enum.random(@values), []},
      {a, [a]},
      {"{:ok,#{gap()}#{a}}", [a]},
      {"{#{a}, #{b}}", [a, b]},
      {"[#{a}, #{b} | _]", [a, b]},
      {"[1 | #{a}]", [a]},
      {"%{a: #{a}}", [a]},
      {"%{a: 1} = #{a}", [a]},
      {~s("a" <> #{a}), [a]},
      {"<<97, #{a}>>", [a]}
    ])
  end

  defp guard(variables) do
    test = fn ->
      x = Enum.random(variables)
      Enum.random(["is_integer(#{x})", "#{x} > 0", "#{x} in [1, :a]", "#{x} + 1 != @limit"])
    end

    one([
      fn -> "" end,
      fn -> "" end,
      fn -> " when #{test.()}" end,
      fn -> " when #{test.()} #{Enum.random(~w(and or when))} #{test.()}" end
    ])
  end

  defp number(variables, 0),
    do: Enum.random(["n", "n", "1", "-2", "@limit", Enum.random(variables)])

  defp number(variables, depth) do
    inner = fn -> number(variables, depth - 1) end

    one([
      inner,
      fn -> "#{inner.()} #{Enum.random(~w(+ - *))}#{gap()}#{inner.()}" end,
      fn -> "(#{inner.()} - #{inner.()})" end,
      fn -> "div(#{inner.()}, #{inner.()})" end,
      fn -> "note(#{inner.()})" end,
      fn -> "([n, #{inner.()}]#{gap()}|> Enum.map(&(&1 * 2))#{gap()}|> Enum.sort() |> hd())" end
    ])
  end

  defp condition(variables, depth) do
    number = fn -> number(variables, depth) end
    inner = fn -> condition(variables, max(depth - 1, 0)) end
    simple = fn -> "#{number.()} #{Enum.random(~w(< >= == !==))}#{gap()}#{number.()}" end

    one([
      simple,
      simple,
      simple,
      fn -> Enum.random(variables) end,
      fn -> "note(#{Enum.random(variables)}) in [1, 2]" end,
      fn -> "#{inner.()} #{Enum.random(~w(and or && ||))}#{gap()}#{simple.()}" end,
      fn -> "!(#{inner.()})" end
    ])
  end

  defp any(variables, 0),
    do: Enum.random([Enum.random(@values), "line(__ENV__.line)" | variables])

  defp any(variables, depth) do
    inner = fn -> any(variables, depth - 1) end
    subject = fn -> Enum.random([hd(variables), Enum.random(variables), "note(#{inner.()})"]) end
    condition = fn -> condition(variables, depth - 1) end
    {pattern, bound} = pattern(["a#{depth}", "b#{depth}"])
    within = fn -> any(bound ++ variables, depth - 1) end
    guarded = pattern <> guard(bound ++ variables)

    clauses = fn ->
      "#{guarded} ->#{gap()}#{within.()}\n#{Enum.random(~w(_ 1))} -> #{inner.()}"
    end

    one([
      fn -> number(variables, depth) end,
      condition,
      fn -> "{:ok,#{gap()}#{inner.()}}" end,
      fn -> "note(key: #{inner.()}, other: %{a: 1})" end,
      fn -> ~s|"""\n  a \#{inspect(#{number(variables, 0)})}\n  """| end,
      fn -> "if(#{condition.()}, do: #{inner.()}, else: #{inner.()})" end,
      fn -> "cond do\n#{condition.()} -> #{inner.()}\ntrue -> #{inner.()}\nend" end,
      fn -> "case #{subject.()} do\n#{clauses.()}\nend" end,
      fn -> "Enum.map([#{subject.()}], fn #{clauses.()} end)" end,
      fn -> "(#{pattern} = #{subject.()}\n#{within.()})" end,
      fn -> "(note((c = #{number(variables, 1)}) - 1)\n#{any(["c" | variables], depth - 1)})" end,
      fn -> "with(#{guarded} <- #{subject.()}, do: #{within.()}, else: (:a -> #{inner.()}))" end,
      fn -> "for(#{guarded} <- [#{subject.()}], do: #{within.()})" end,
      fn -> "try do\nthrow(#{subject.()})\ncatch\n#{clauses.()}\nend" end
    ])
  end
end
