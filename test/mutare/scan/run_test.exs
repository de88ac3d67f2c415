defmodule Mutare.Scan.RunTest do
  use ExUnit.Case, async: true

  alias Mutare.Scan

  defp scan(text, options \\ [], calls \\ nil) do
    options = Map.merge(%{mutators: ["arithmetic"], call_routes: []}, Map.new(options))
    Scan.run([%{path: "lib/a.ex", text: text, calls: calls}], options)
  end

  defp function(body), do: "defmodule A do\n  def f(a) do\n    #{body}\n  end\nend\n"

  test "a mutant crosses the boundary whole" do
    assert [%{mutants: [mutant]}] = scan(function("{\"😀\", a + 2} # mutare:ignore too slow"))

    assert %Mutare.Mutation{number: 1, line: 3, column: 14, replacement: "-", labels: ["-"]} =
             mutant

    assert %{path: "lib/a.ex", family: "arithmetic", ignored: "too slow"} = mutant
    assert mutant.function == %{module: "A", name: "f", arity: 1, is_macro: false}
  end

  test "an unreadable file is named, and has no handle" do
    assert [%{handle: nil, mutants: []}] = scanned = scan(<<255>>)
    assert Scan.notices(scanned) == ["lib/a.ex was skipped: it is not valid UTF-8."]
  end

  test "the line that the notice offers opens the macro" do
    text = function("Retry.twice(a + 2)")
    call = %{line: 3, column: 11, module: "Retry", name: "twice", arity: 1}
    calls = [Map.merge(call, %{is_macro: true, kind: :remote})]

    assert [%{mutants: []}] = scanned = scan(text, [], calls)
    [notice] = Scan.notices(scanned)
    {options, _} = Code.eval_string("[#{Regex.run(~r/call_routes.*\]/s, notice)}]")
    assert [%{mutants: [%{replacement: "-"}]}] = scanned = scan(text, options, calls)
    assert Scan.notices(scanned) == []
  end

  test "a wildcard route skips every call into a module" do
    assert [%{mutants: [%{column: 24}]}] =
             scan(function(":log.put(a + 2); a * 2"),
               call_routes: [{:log, :*, :*, :skip}]
             )
  end

  test "a wrong ignore comment is an error with its line" do
    error = assert_raise Mutare.Error, fn -> scan(function("a # mutare:ignore[integer:one]")) end
    assert error.title == "lib/a.ex:3: integer has no label one; its labels are succ, pred, zero"
  end

  test "ignore comments are listed, and idle ones named" do
    scanned = scan(function("a + 2 # mutare:ignore why\n    a # mutare:ignore[arithmetic:+]"))

    assert Scan.list_ignores(scanned) == """
           lib/a.ex:3  mutare:ignore  1 mutant  why
           lib/a.ex:4  mutare:ignore[arithmetic:+]  0 mutants  (no reason given)
           """

    assert Scan.idle_ignores(scanned) ==
             ["lib/a.ex:4: mutare:ignore[arithmetic:+] suppresses no mutant."]
  end
end
