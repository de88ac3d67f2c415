defmodule Mutare.SampleRun do
  @moduledoc false
  # A run put together by hand, with every status and with text that formats could misread.

  alias Mutare.{Mutation, Result, Run}

  @cart """
  defmodule Shop.Cart do
    @limit 3

    def shipping(total) do
      if total >= 100, do: 0, else: 5
    end

    def label(n), do: {"😀 é", n + 1}

    def refund(total) do
      fee = total * 2
      total - fee
    end
  end
  """

  @hostile "</script><!-- <img src=x onerror=alert(1)> ``` %0A ::error ##[error] | \e[2J"
  @page "defmodule Shop.Page do\r\n\tdef text, do: \"#{@hostile}\"\r\nend\r\n"

  @sources %{"lib/cart.ex" => @cart, "lib/my page, 1.ex" => @page}

  @spec hostile() :: String.t()
  def hostile, do: @hostile

  @spec new(Path.t()) :: Run.t()
  def new(root \\ File.cwd!()) do
    %Run{
      root: root,
      seed: 7,
      digest: "d1",
      workers: 2,
      duration_us: 1_500_000,
      stages: [%{name: "run", us: 900_000}],
      files: for({path, source} <- @sources, do: %{path: path, source: source}),
      tests: [
        %{module: "CartTest", name: "test ships free", file: "test/cart_test.exs", line: 4},
        %{module: "CartTest", name: "test labels", file: "test/cart_test.exs", line: 9},
        %{module: "PageTest", name: "test " <> @hostile, file: "test/page_test.exs", line: 0}
      ],
      notices: ["lib/big.ex was refused\nIt is too large."],
      slowdowns: [%{lane: :fresh, culprit: "test/page_test.exs", why: "passes once", mutants: 1}],
      results: cart() ++ page()
    }
  end

  defp cart do
    shipping = &result("lib/cart.ex", {"Shop.Cart", "shipping", 1}, &1, &2)
    label = &result("lib/cart.ex", {"Shop.Cart", "label", 1}, &1, &2)
    refund = &result("lib/cart.ex", {"Shop.Cart", "refund", 1}, &1, &2)
    warm = [lane: :warm, covered_by: [0], duration_us: 1500]
    unnoticed = [infection: :unnoticed, covered_by: [0, 1], infected_by: [1]]

    [
      result("lib/cart.ex", nil, {"3", "4", "integer"}, status: :ignored, reason: "tuning"),
      shipping.({">=", ">", "relational"}, warm ++ [status: :survived, infection: :never]),
      shipping.({">=", "<=", "relational"}, warm ++ [status: :killed, killed_by: [0]]),
      shipping.({"100", "101", "integer"}, warm ++ [status: :timeout]),
      shipping.({"5", "6", "integer"}, status: :poisoned, reason: "bad byte \xFF"),
      label.({"n + 1", "n - 1", "arithmetic"}, warm ++ unnoticed ++ [status: :survived]),
      refund.({"*", "/", "arithmetic"}, status: :no_coverage),
      refund.({"total - fee", "fee - total", "operand_swap"}, status: :no_coverage)
    ]
  end

  defp page do
    edit = {~s("#{@hostile}"), ~s(""), "string"}
    fields = [status: :survived, lane: :fresh, covered_by: [2], duration_us: 400_000]
    [result("lib/my page, 1.ex", {"Shop.Page", "text", 0}, edit, fields)]
  end

  defp result(path, function, {old, new, family}, fields) do
    [before, _] = String.split(@sources[path], old, parts: 2)
    lines = String.split(before, "\n")
    units = lines |> List.last() |> :unicode.characters_to_binary(:utf8, :utf16) |> byte_size()

    mutant = %Mutation{
      id: "#{path}:#{byte_size(before)}:#{new}",
      number: byte_size(before) + byte_size(new),
      path: path,
      from: byte_size(before),
      to: byte_size(before <> old),
      line: length(lines),
      column: div(units, 2) + 1,
      replacement: new,
      family: family,
      labels: [],
      function: enclosing(function)
    }

    struct!(%Result{mutant: mutant}, fields)
  end

  defp enclosing(nil), do: nil

  defp enclosing({module, name, arity}),
    do: %{module: module, name: name, arity: arity, is_macro: false}
end
