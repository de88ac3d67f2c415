//! Small runs for tests.

use crate::mutant::Mutant;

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
