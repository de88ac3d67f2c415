//! Byte offsets to lines and columns.

use std::ops::Range;

#[derive(Debug)]
pub struct Lines {
    starts: Vec<u32>,
    /// For each character outside ASCII: its offset, and how many more bytes than UTF-16 code
    /// units the text holds up to and including it. This keeps columns cheap on a very long line.
    surplus: Vec<(u32, u32)>,
    len: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let mut surplus = Vec::new();
        if !text.is_ascii() {
            let mut total = 0;
            for (at, wide) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                total += (wide.len_utf8() - wide.len_utf16()) as u32;
                surplus.push((at as u32, total));
            }
        }
        Self {
            starts: std::iter::once(0).chain(breaks).collect(),
            surplus,
            len: text.len(),
        }
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The line of a byte offset, from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.starts
            .partition_point(|&start| start as usize <= offset) as u32
    }

    /// The bytes of a line, counted from 1, with its line break.
    pub fn span(&self, line: u32) -> Range<usize> {
        let end = self
            .starts
            .get(line as usize)
            .map_or(self.len, |&next| next as usize);
        self.starts[line as usize - 1] as usize..end
    }

    /// The line and the column in UTF-16 code units, both from 1.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.line(offset);
        (
            line,
            self.units(offset) - self.units(self.span(line).start) + 1,
        )
    }

    /// Whether everything before `offset` on its line is ASCII.
    pub fn is_ascii_up_to(&self, offset: usize) -> bool {
        let start = self.span(self.line(offset)).start;
        (self.units(offset) - self.units(start)) as usize == offset - start
    }

    fn units(&self, offset: usize) -> u32 {
        let before = self
            .surplus
            .partition_point(|&(at, _)| (at as usize) < offset);
        offset as u32 - self.surplus[..before].last().map_or(0, |&(_, total)| total)
    }
}
