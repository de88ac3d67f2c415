//! Between byte offsets and the positions that reports give.

use serde::{Deserialize, Serialize};

use crate::syntax::Lines;

/// Both count from 1, and `column` counts UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// `end` is exclusive.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

/// A file's text, with its lines indexed. Only `\n` ends a line.
pub struct Source<'a> {
    pub text: &'a str,
    lines: Lines,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines = Lines::new(text);
        Source { text, lines }
    }

    /// The text of the line that holds `offset`, before and from that byte, without the line's end.
    pub fn around(&self, offset: usize) -> (&'a str, &'a str) {
        let line = self.lines.span(self.lines.line(offset));
        let after = self.text[offset..line.end].trim_end_matches(['\r', '\n']);
        (&self.text[line.start..offset], after)
    }

    pub fn position(&self, offset: usize) -> Position {
        let (line, column) = self.lines.position(offset);
        Position { line, column }
    }

    /// `None` if the position is outside its line or inside a character.
    pub fn offset(&self, Position { line, column }: Position) -> Option<usize> {
        let mut offset = (1..=self.lines.count())
            .contains(&line)
            .then(|| self.lines.span(line).start)?;
        let mut units = (column as usize).checked_sub(1)?;
        let mut chars = self.text[offset..].chars().take_while(|&c| c != '\n');
        while units > 0 {
            let c = chars.next()?;
            units = units.checked_sub(c.len_utf16())?;
            offset += c.len_utf8();
        }
        Some(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_lead_back_to_the_offset() {
        let source = Source::new("a\r\n\t😀é + 1\n");
        let plus = source.text.find('+').unwrap();
        assert_eq!(source.position(plus), Position { line: 2, column: 6 });
        for offset in (0..=source.text.len()).filter(|&at| source.text.is_char_boundary(at)) {
            assert_eq!(source.offset(source.position(offset)), Some(offset));
        }
    }

    #[test]
    fn a_position_that_names_no_character_has_no_offset() {
        let source = Source::new("😀\nb");
        for (line, column) in [(0, 1), (1, 0), (1, 2), (1, 4), (3, 1)] {
            assert_eq!(source.offset(Position { line, column }), None);
        }
    }
}
