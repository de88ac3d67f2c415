//! The finer rules of the families. `reference` covers the plain case of each.

use super::*;

#[test]
fn operators_spare_what_cannot_change() {
    check(
        "arithmetic",
        &[
            (
                "{a * 1, a / 1.0, a + 0, -0, &div/2}",
                &["{a * 1, a / 1.0, a + 0, -0, &rem/2}"],
            ),
            ("{&f/2, &(&1.size * 2), <<a::16-little>>}", &[]),
        ],
    );
    check(
        "bitwise",
        &[
            ("{a <<< 0, bsr(a, 0)}", &[]),
            ("band(a, b)", &["Bitwise.bor(a, b)"]),
        ],
    );
    check(
        "strict_equality",
        &[("{a === :b, \"a\" !== b, a === nil}", &[])],
    );
    check("logical", &[("!!a", &["!a"]), ("not (a == b)", &[])]);
    check(
        "if_condition",
        &[("{if(true, do: a), if(a > b, do: a), if(c = a, do: c)}", &[])],
    );
    check(
        "conditional",
        &[
            ("a || b", &["true", "false"]),
            ("not (a > b)", &["not (true)", "not (false)"]),
        ],
    );
    check("list", &[("defaults ++ []", &[]), ("[a] = b in [1]", &[])]);
    check(
        "operand_swap",
        &[(
            "{a - a, abs(a - b), a - b == 0, Date.compare(a, b) == :eq, a <> \"\"}",
            &[],
        )],
    );
}

#[test]
fn replacements_keep_the_grouping() {
    check(
        "operand_swap",
        &[
            ("a - b - c", &["c - (a - b)", "b - a - c"]),
            ("a <> b <> c", &["(b <> c) <> a", "a <> c <> b"]),
        ],
    );
    check(
        "logical",
        &[
            ("a and b and c", &["(a or b) and c", "a and b or c"]),
            ("a or b or c", &["(a or b) and c", "a and b or c"]),
        ],
    );
    check(
        "call_removal",
        &[
            ("abs(a + b) * c", &["(a + b) * c"]),
            ("Keyword.take([a: 1], b)", &["[a: 1]"]),
        ],
    );
    check(
        "relational",
        &[("a==b", &["a != b"]), ("a>-1", &["a >= -1", "a < -1"])],
    );
    check("integer", &[("a-0", &["a-1", "a-(-1)"])]);
    check(
        "float",
        &[("-0.5", &["0.5", "-1.5", "0.0"]), ("1.0e300", &["0.0"])],
    );
}

#[test]
fn edits_keep_bindings_and_capture_parameters() {
    check(
        "conditional",
        &[
            ("(c = a) > b; c", &[]),
            ("(c = a) > b; a", &["true; a", "false; a"]),
            ("&(&1 > 2)", &[]),
        ],
    );
    check(
        "tuple",
        &[("&f(&1, {&1})", &["&f(&1, {})"]), ("&f(&1, {&2})", &[])],
    );
    check(
        "default_drop",
        &[("&Map.get(&1, a, &2)", &[]), ("Map.get(a, b, nil)", &[])],
    );
}

#[test]
fn integers_keep_their_base_and_merge_labels() {
    check(
        "integer",
        &[
            ("0xFF", &["0x100", "0xFE", "0"]),
            ("-1", &["0", "-2"]),
            ("?b", &["?c", "?a", "0"]),
            ("a..b//1", &["a..b//2"]),
            (
                "999_999_999_999_999_999_999_999_999_999_999_999_999",
                &[
                    "1000000000000000000000000000000000000000",
                    "999999999999999999999999999999999999998",
                    "0",
                ],
            ),
        ],
    );
    let file = scan_text(&function("1"), &only(&["integer"])).unwrap();
    assert_eq!(file.mutants[1].labels, ["pred", "zero"]);
}

#[test]
fn timeouts_are_spared() {
    let waits = "Process.sleep(5); a |> GenServer.call(b, 5 * 1000); Process.send_after(a, b, :timer.seconds(1)); receive do after 0 -> a end";
    check(
        "integer",
        &[
            (waits, &[]),
            ("@wait 5\ndef f, do: Process.sleep(@wait)", &[]),
            (
                "GenServer.call(a, 0)",
                &["GenServer.call(a, 1)", "GenServer.call(a, -1)"],
            ),
        ],
    );
    check(
        "atom",
        &[
            ("Task.await(a, :infinity)", &[]),
            ("f(:infinity)", &["f(:mutare)"]),
        ],
    );
}

#[test]
fn atoms_that_are_syntax_are_spared() {
    check(
        "atom",
        &[
            ("for a <- b, into: c, do: %URI{host: :lists.last(a.b)}", &[]),
            ("{nil, :ok, Enum.sort(a, :desc)}", &[]),
        ],
    );
    check(
        "convention",
        &[
            ("%{ok: a, error: b} = c", &[]),
            ("[ok: a]", &["[error: a]"]),
        ],
    );
    check("alias", &[("alias A.B; %URI{} = B.f(&B.g/1)", &[])]);
}

#[test]
fn texts_in_patterns_are_emptied_only_as_a_prefix() {
    check(
        "string",
        &[
            ("\"a\" = b", &["\"mutare\" = b"]),
            ("\"a\" <> _ = b", &["\"\" <> _ = b", "\"mutare\" <> _ = b"]),
            ("\"\"", &["\"mutare\""]),
        ],
    );
    check("word_list", &[("a in ~w(b c)a", &["a in ~w(mutare)a"])]);
}

#[test]
fn containers_are_spared_where_they_are_syntax() {
    check(
        "map",
        &[("%{a: c} = {%URI{host: a}, %{a | b: 1}, %{}}", &[])],
    );
    check(
        "bitstring",
        &[("for <<c <- a>>, <<(d <- b)>>, do: c + d", &[])],
    );
    check(
        "bitstring_spec",
        &[(
            "<<c::utf8>> = <<a::8-little, 0::16-big, b::16-native>>",
            &[],
        )],
    );
}

#[test]
fn regex_edits_compile() {
    check(
        "regex",
        &[
            ("~r/#{a}+/", &[]),
            ("~r/(?<=a{2})/", &["~r//", "~r/mutare/"]),
            ("~r/#?{/", &["~r//", "~r/mutare/", "~r/#??{/"]),
            (
                "~r/a{0,1}/s",
                &[
                    "~r//s",
                    "~r/mutare/s",
                    "~r/a{1,1}/s",
                    "~r/a{0,0}/s",
                    "~r/a{0,2}/s",
                    "~r/a{0,1}?/s",
                ],
            ),
            (
                "~r/\\d\\z/",
                &["~r//", "~r/mutare/", "~r/\\D\\z/", "~r/\\d/", "~r/\\d$/"],
            ),
        ],
    );
}

#[test]
fn dates_roll_over() {
    check(
        "datetime",
        &[
            ("~U[2023-12-31 10:00:00Z]", &["~U[2024-01-01 10:00:00Z]"]),
            ("~D[2100-02-28]", &["~D[2100-03-01]"]),
            ("~D[9999-12-31]", &[]),
        ],
    );
}

#[test]
fn calls_follow_aliases_pipes_and_captures() {
    check(
        "collection",
        &[
            (
                "alias Enum, as: E; E.min(a)",
                &["alias Enum, as: E; E.max(a)"],
            ),
            ("alias My.Enum; Enum.min(a)", &[]),
            ("&Enum.any?/1", &["&Enum.all?/1"]),
        ],
    );
    check(
        "collection_arity",
        &[
            ("a |> Enum.count_until(f, 3)", &["a |> Enum.count_until(3)"]),
            ("&Enum.sort/2", &["fn arg1, _ -> Enum.reverse(arg1) end"]),
        ],
    );
    check(
        "operand_swap",
        &[
            ("a |> div(b)", &["div(b, a)"]),
            (
                "a\n|> div(b)",
                &["a\n|> then(fn piped -> div(b, piped) end)"],
            ),
        ],
    );
    check(
        "mode_swap",
        &[
            (
                "Date.shift(a, year: 1, month: 1)",
                &["Date.shift(a, year: 1, week: 1)"],
            ),
            (
                "Base.encode16(a, case: :lower)",
                &["Base.encode16(a, case: :upper)"],
            ),
        ],
    );
}

#[test]
fn operators_are_mutated_by_name_too() {
    check(
        "arithmetic",
        &[
            ("a |> Kernel.+(b)", &["a |> Kernel.-(b)"]),
            ("f(&*/2)", &["f(&//2)"]),
        ],
    );
    check("relational", &[("&>=/2", &["&>/2", "&<=/2"])]);
}

#[test]
fn return_values_are_found_through_branches() {
    let tails = |code: &str| {
        edits(
            &scan_text(
                &format!("defmodule A do\n{code}\nend"),
                &only(&["return_value"]),
            )
            .unwrap(),
        )
    };
    assert_eq!(
        tails(
            "def f(a) do\ncase a do\n1 -> a <> a\n2 -> a > 1\n3 -> :b\nend\nrescue\n_ -> a ++ a\nafter\ng(a)\nend"
        ),
        [
            "a <> a -> \"\"",
            "a <> a -> \"mutare\"",
            "a ++ a -> []",
            "a ++ a -> [:mutare]"
        ]
    );
    let procedure = "def f([]), do: :ok\ndef f(a), do: if(a, do: IO.puts(a), else: f([]))";
    assert_eq!(tails(procedure), [""; 0]);
    assert_eq!(tails(&format!("@impl true\n{procedure}")).len(), 4);
}

#[test]
fn patterns_swap_only_plain_variables() {
    check(
        "pattern_swap",
        &[
            ("def f(a, b, {_c, d}, <<n, e::size(n)>>), do: 1", &[]),
            ("[a | b] = c", &["[b | a] = c"]),
        ],
    );
    check(
        "pattern_wildcard",
        &[
            ("{a, ^a} = b", &[]),
            ("{c, c} = b; c", &["{_, c} = b; c", "{c, _} = b; c"]),
        ],
    );
}

#[test]
fn a_guard_is_dropped_only_if_nothing_else_mutates_it() {
    let file = scan::snippet(
        "defmodule A do\ndef f(a) when is_atom(a), do: nil\ndef g(a) when a > a, do: nil\nend",
    );
    let dropped: Vec<_> = file
        .mutants
        .iter()
        .filter(|m| m.family == "guard_drop")
        .map(|m| m.line)
        .collect();
    assert_eq!(dropped, [2]);
}

#[test]
fn the_only_clause_that_is_compiled_stays() {
    check(
        "clause_drop",
        &[
            ("def f(a \\\\ 1)\ndef f(a), do: a", &[]),
            ("if b do\ndef f, do: 1\nelse\ndef f, do: 2\nend", &[]),
        ],
    );
    check(
        "clause_drop",
        &[("def f, do: 1\ndefoverridable f: 0\ndef f, do: super()", &[])],
    );
    check("genserver", &[("def f(a), do: {:noreply, a}", &[])]);
}

#[test]
fn two_edits_that_give_one_program_are_one_mutant() {
    let file = scan_text(&function("~r/a|a/"), &only(&["regex"])).unwrap();
    assert_eq!(
        edits(&file),
        ["~r/a|a/ -> ~r//", "~r/a|a/ -> ~r/mutare/", "a| -> "]
    );
}
