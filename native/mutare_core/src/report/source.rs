//! Between byte offsets and the positions that reports give.

use serde::{Deserialize, Serialize};

/// Both count from 1, and `column` counts UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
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
    starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = std::iter::once(0).chain(breaks).collect();
        Source { text, starts }
    }

    /// The line that holds the byte at `offset`, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    /// The text of the line that holds `offset`, before and from that byte, without the line's end.
    pub fn around(&self, offset: usize) -> (&'a str, &'a str) {
        let line = self.line_of(offset);
        let end = self
            .starts
            .get(line)
            .map_or(self.text.len(), |next| next - 1);
        let after = self.text[offset..end].trim_end_matches('\r');
        (&self.text[self.starts[line - 1]..offset], after)
    }

    pub fn position(&self, offset: usize) -> Position {
        Position {
            line: self.line_of(offset),
            column: utf16_len(self.around(offset).0) + 1,
        }
    }

    /// `None` if the position is outside its line or inside a character.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let mut offset = *self.starts.get(position.line.checked_sub(1)?)?;
        let mut units = position.column.checked_sub(1)?;
        let mut chars = self.text[offset..].chars().take_while(|&c| c != '\n');
        while units > 0 {
            let c = chars.next()?;
            units = units.checked_sub(c.len_utf16())?;
            offset += c.len_utf8();
        }
        Some(offset)
    }
}

pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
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
