//! Each test gives source text and expects the exact list of mutants.

mod custom;
mod families;
mod ignores;
mod parsing;
mod places;
mod reference;

use mutare_core::scan::{self, Failure, Scanned, Settings, Source, catalogue};

fn source(text: &str) -> Source {
    Source {
        path: "a.ex".into(),
        text: text.into(),
        ..Source::default()
    }
}

/// A module whose one function has `body` from line 3 on.
fn function(body: &str) -> String {
    format!("defmodule A do\ndef f(a, b) do\n{body}\nend\nend\n")
}

fn only(families: &[&str]) -> Settings {
    Settings {
        families: families.iter().map(|&name| name.into()).collect(),
        ..Settings::default()
    }
}

fn scan_text(text: &str, settings: &Settings) -> Result<Scanned, Failure> {
    scan::scan(source(text), settings)
}

/// Each mutant as `old -> new`.
fn edits(file: &Scanned) -> Vec<String> {
    file.mutants
        .iter()
        .map(|m| format!("{} -> {}", &file.text()[m.from..m.to], m.replacement))
        .collect()
}

/// Each row is some code, and all that `family` makes of it.
#[track_caller]
fn check(family: &str, rows: &[(&str, &[&str])]) {
    for (code, expected) in rows {
        // Code that does not parse has no mutants either.
        assert!(
            mutare_core::syntax::Tree::parse(code.to_string()).is_ok(),
            "{code}"
        );
        assert_eq!(
            catalogue::mutate(family, code),
            *expected,
            "{family} on {code}"
        );
        for mutant in *expected {
            assert!(
                mutare_core::syntax::Tree::parse(mutant.to_string()).is_ok(),
                "{mutant}"
            );
        }
    }
}
