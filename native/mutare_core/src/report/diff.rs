//! A mutant as the lines that it removes and adds, with the changed characters singled out.

use super::source::Source;
use super::text::{head, printable, tail};
use crate::mutant::Mutant;

/// The most lines shown of each side.
const LINES: usize = 6;
/// The most characters shown of each part of a line.
const WIDTH: usize = 100;

/// One line of a diff. Its text is printable.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub sign: char,
    pub before: String,
    pub changed: String,
    pub after: String,
}

impl Row {
    pub fn plain(&self) -> String {
        format!(
            "{} {}{}{}",
            self.sign, self.before, self.changed, self.after
        )
    }
}

pub fn rows(source: &Source, mutant: &Mutant) -> Vec<Row> {
    let (old, new) = (&source.text[mutant.from..mutant.to], &mutant.replacement);
    let same_start = shared_len(old.chars(), new.chars());
    let (old, new) = (&old[same_start..], &new[same_start..]);
    let same_end = shared_len(old.chars().rev(), new.chars().rev());
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
    let before = source.around(mutant.from + same_start).0;
    let after = source.around(mutant.to - same_end).1;

    let mut rows = side('-', before, old, after);
    rows.extend(side('+', before, new, after));
    let indent = |row: &Row| {
        let text = row.before.chars().chain(row.changed.chars());
        text.chain(row.after.chars()).position(|c| c != ' ')
    };
    let margin = rows.iter().filter_map(indent).min().unwrap_or(0);
    for row in &mut rows {
        let mut left = margin;
        for part in [&mut row.before, &mut row.changed, &mut row.after] {
            left -= part.drain(..left.min(part.len())).count();
        }
    }
    rows
}

/// The bytes with which both start, in whole words and operators: `>=` and `>` share nothing.
fn shared_len(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    let (mut old, mut new) = (old.peekable(), new.peekable());
    let (mut seen, mut whole) = (0, 0);
    while let Some(c) = old.next().filter(|&c| new.next() == Some(c)) {
        seen += c.len_utf8();
        let continues = |next: Option<&char>| next.is_some_and(|&next| same_token(c, next));
        if !continues(old.peek()) && !continues(new.peek()) {
            whole = seen;
        }
    }
    whole
}

fn same_token(a: char, b: char) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || "_?:@".contains(c);
    let is_operator = |c: char| "<>=!&|+-*/~^".contains(c);
    (is_word(a) && is_word(b)) || (is_operator(a) && is_operator(b))
}

fn side(sign: char, before: &str, changed: &str, after: &str) -> Vec<Row> {
    let lines: Vec<_> = changed.split('\n').collect();
    let mut rows: Vec<_> = (lines.iter().enumerate().take(LINES))
        .map(|(index, line)| Row {
            sign,
            before: printable(&tail(if index == 0 { before } else { "" }, WIDTH)),
            changed: printable(&head(line.trim_end_matches('\r'), WIDTH)),
            after: match lines.len() - index - 1 {
                0 => printable(&head(after, WIDTH)),
                more if index + 1 == LINES => format!(" … (+{more} lines)"),
                _ => String::new(),
            },
        })
        .collect();
    rows.retain(|row| row.plain()[1..].trim() != "");
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample::mutant;

    fn marked(text: &str, old: &str, new: &str) -> Vec<String> {
        (rows(&Source::new(text), &mutant(text, old, new)).iter())
            .map(|row| format!("{} {}«{}»{}", row.sign, row.before, row.changed, row.after))
            .collect()
    }

    #[test]
    fn only_the_tokens_that_differ_are_marked() {
        assert_eq!(
            marked("x\r\n\t\tif a >= b do\r\n", "a >= b", "a > b"),
            ["- if a «>=» b do", "+ if a «>» b do"]
        );
        assert_eq!(
            marked("Enum.min(é)", "Enum.min(é)", "Enum.max(é)"),
            ["- Enum.«min»(é)", "+ Enum.«max»(é)"]
        );
    }

    #[test]
    fn a_removed_clause_has_no_added_line_and_a_long_one_is_cut() {
        let clause = format!("def f do\n{}  end", "    x\n".repeat(9));
        let shown = marked(&format!("  {clause}\n"), &clause, "");
        assert_eq!(shown[..2], ["- «def f do»", "- «  x»"]);
        assert_eq!(shown[5..], ["- «  x» … (+5 lines)"]);
    }
}
