# Writes a Mix project whose source and tests grow in step with SCALE, to measure how a run scales.
#
#     elixir bench/generate.exs tmp/1x 1
#     elixir bench/generate.exs tmp/10x 10

defmodule Bench.Generate do
  @modules_per_scale 10

  def main([folder, scale]) do
    case {File.exists?(folder), Integer.parse(scale)} do
      {false, {scale, ""}} when scale > 0 -> write(folder, scale * @modules_per_scale)
      {true, _} -> abort("#{folder} exists already.")
      _ -> abort("SCALE must be a whole number above 0.")
    end
  end

  def main(_), do: abort("usage: elixir bench/generate.exs FOLDER SCALE")

  defp abort(message) do
    IO.puts(:stderr, message)
    System.halt(1)
  end

  defp write(folder, count) do
    files =
      [{"mix.exs", project()}, {"test/test_helper.exs", "ExUnit.start()\n"}] ++
        Enum.flat_map(1..count, fn n ->
          [{"lib/ledger_#{n}.ex", source(n)}, {"test/ledger_#{n}_test.exs", tests(n)}]
        end)

    for {name, text} <- files do
      path = Path.join(folder, name)
      File.mkdir_p!(Path.dirname(path))
      File.write!(path, text)
    end

    IO.puts("Wrote #{count} modules and their tests to #{folder}")
  end

  defp project do
    """
    defmodule Generated.MixProject do
      use Mix.Project

      def project, do: [app: :generated, version: "0.1.0"]
    end
    """
  end

  # Every module also calls the first, as real projects have a core that most tests reach.
  defp source(n) do
    """
    defmodule Ledger#{n} do
      @limit #{1_000 + n}

      def post(entries, {kind, amount}) when kind in [:credit, :debit] and amount > 0 do
        if kind == :debit and balance(entries) - amount < -@limit do
          {:error, :over_limit}
        else
          {:ok, [{kind, amount} | entries]}
        end
      end

      def post(_entries, _entry), do: {:error, :invalid}

      def balance([]), do: 0
      def balance([{:credit, amount} | rest]), do: balance(rest) + amount
      def balance([{:debit, amount} | rest]), do: balance(rest) - amount

      def fee(amount) do
        cond do
          amount >= 10_000 -> 0
          amount >= 1_000 -> div(amount, 100)
          true -> min(amount, #{n + 5})
        end
      end

      def largest(entries, count) do
        entries
        |> Enum.filter(fn {kind, _} -> kind == :debit end)
        |> Enum.map(&elem(&1, 1))
        |> Enum.sort(:desc)
        |> Enum.take(count)
      end

      def label(name), do: name |> String.trim() |> String.upcase()

      def statement(name, entries), do: Ledger1.label(name) <> ": \#{balance(entries)}"
    end
    """
  end

  defp tests(n) do
    """
    defmodule Ledger#{n}Test do
      use ExUnit.Case, async: true

      import Ledger#{n}

      @entries [credit: 900, debit: 50, debit: 200, debit: 75]

      test "posts a credit" do
        assert post([], {:credit, 5}) == {:ok, [credit: 5]}
      end

      test "refuses a debit over the limit" do
        assert post([], {:debit, #{1_001 + n}}) == {:error, :over_limit}
        assert {:ok, _} = post(@entries, {:debit, #{1_001 + n}})
      end

      test "refuses nonsense" do
        assert post([], {:credit, 0}) == {:error, :invalid}
      end

      test "sums entries" do
        assert balance(@entries) == 575
      end

      test "charges by size" do
        assert Enum.map([3, 2_000, 50_000], &fee/1) == [3, 20, 0]
      end

      test "finds the largest debits" do
        assert largest(@entries, 2) == [200, 75]
      end

      test "prints a statement" do
        assert statement(" ann ", @entries) == "ANN: 575"
      end
    end
    """
  end
end

Bench.Generate.main(System.argv())
