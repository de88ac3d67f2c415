//! Where tree-sitter and Elixir differ, awkward text, and the limits.

use mutare_core::scan::notices;
use mutare_core::syntax::{MAX_BYTES, MAX_DEPTH, Refusal};

use super::*;

#[test]
fn misread_code_is_withheld_and_named() {
    for code in [
        "not a in b + 2",
        "!a in b + 2",
        "!if a do b end && a + 2",
        "\"#{a\nb + 2}\"",
        "\"#{a\n-b}\"",
        "a.not in b + 2",
        "\"#{a + 2;b}\"",
    ] {
        let file = scan_text(&function(&format!("{code}\na * b")), &only(&["arithmetic"])).unwrap();
        assert_eq!(edits(&file), ["* -> /"], "{code}");
        assert!(
            notices::withheld(&file)[0].starts_with("a.ex:3: no mutants here"),
            "{code}"
        );
    }
}

#[test]
fn what_can_be_read_rightly_is() {
    for code in [
        "x = ~S(\\\\)",
        "x = &..///3",
        "x = ~S\"\\\\\"",
        "x = &(&1) <> b",
    ] {
        let file = scan_text(
            &function(&format!("{code}\ng(a * b)")),
            &only(&["arithmetic"]),
        )
        .unwrap();
        assert_eq!(edits(&file), ["* -> /"], "{code}");
    }
    check("operand_swap", &[("a - # why\n b", &["b - # why\n a"])]);
    check(
        "atom",
        &[(
            "[a:\n b, \"c d\": b]",
            &["[mutare:\n b, \"c d\": b]", "[a:\n b, mutare: b]"],
        )],
    );
}

#[test]
fn a_clause_does_not_take_the_last_line_of_the_one_before() {
    for head in [
        "invalid", "original", "android", "whenever", "-1", "+1", "^b", "<<b>>", "[b]", "(b)", "b",
    ] {
        let body = format!(
            "case a do\nc when c ->\n# why\ng(c)\n{{c}}\n\n{head} ->\nLogger.info(\na <>\nb\n)\nend"
        );
        let file = scan_text(&function(&body), &only(&["return_value"])).unwrap();
        assert_eq!(edits(&file), ["{c} -> nil", "{c} -> :mutare"], "{head}");
    }
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let clean = function("# mutare:ignore why\na + 1\n[a:\nb]\n|> Enum.sort()");
    let summary = |text: &str| {
        let mutants = scan::snippet(text).mutants.into_iter();
        mutants
            .map(|m| (m.id, m.line, m.column, m.replacement, m.ignored))
            .collect::<Vec<_>>()
    };
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace(' ', "\t"),
        format!("\u{feff}{clean}"),
    ] {
        let untabbed = |found: Vec<(String, u32, u32, String, Option<String>)>| {
            found
                .into_iter()
                .map(|m| (m.1, m.2, m.3.replace('\t', " "), m.4))
                .collect::<Vec<_>>()
        };
        assert_eq!(untabbed(summary(&text)), untabbed(summary(&clean)));
    }
    assert_eq!(summary(&clean.replace('\n', "\r\n")), summary(&clean));
}

#[test]
fn columns_count_utf16_units() {
    let file = scan_text(
        &function("{\"😀e\u{301}\", größe + 2}"),
        &only(&["arithmetic"]),
    )
    .unwrap();
    assert_eq!((file.mutants[0].line, file.mutants[0].column), (3, 16));
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let refusal = |text: &str| scan_text(text, &Settings::default()).err();
    let nested = |depth| function(&format!("{}a{}", "[".repeat(depth), "]".repeat(depth)));
    assert_eq!(
        refusal(&" ".repeat(MAX_BYTES + 1)),
        Some(Refusal::TooLarge.into())
    );
    assert_eq!(
        refusal(&nested(50 * MAX_DEPTH)),
        Some(Refusal::TooDeep(3).into())
    );
    assert_eq!(
        refusal(&function("a +* )")),
        Some(Refusal::Syntax(3).into())
    );
    assert_eq!(refusal(&nested(MAX_DEPTH - 20)), None);
    assert_eq!(
        refusal(&function(&format!(
            "a{}",
            " |> case do b -> b end".repeat(MAX_DEPTH - 20)
        ))),
        None
    );
    assert_eq!(refusal(""), None);
}
