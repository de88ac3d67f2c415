//! Small runs for tests.

use super::{Run, SourceFile, Status, Verdict};
use crate::mutant::{Function, Mutant};

/// The mutant of `lib/a.ex` that replaces the first `old` in `text`.
pub fn mutant(text: &str, old: &str, new: &str) -> Mutant {
    let from = text.find(old).unwrap();
    let start = super::source::Source::new(text).position(from);
    Mutant {
        id: format!("{from}{new}"),
        number: from as u32 + 1,
        path: "lib/a.ex".into(),
        from,
        to: from + old.len(),
        line: start.line,
        column: start.column,
        replacement: new.into(),
        family: "relational".into(),
        labels: Vec::new(),
        function: None,
        ignored: None,
    }
}

/// A run on one file of nine lines, from each mutant's function, line and status.
pub fn run(mutants: &[(&str, u32, Status)]) -> Run {
    let source: String = (1..=9).map(|line| format!("{line}\n")).collect();
    let verdict = |(number, &(name, line, status)): (u32, &(&str, u32, Status))| Verdict {
        mutant: Mutant {
            number,
            function: Some(Function {
                module: "A".into(),
                name: name.into(),
                arity: 0,
                is_macro: false,
            }),
            ..mutant(&source, &line.to_string(), "0")
        },
        status,
        reason: None,
        lane: None,
        covered_by: Vec::new(),
        killed_by: Vec::new(),
        infection: None,
        infected_by: Vec::new(),
        duration_us: 0,
    };
    Run {
        results: (1..).zip(mutants).map(verdict).collect(),
        files: vec![SourceFile {
            path: "lib/a.ex".into(),
            source,
        }],
        ..Run::default()
    }
}
