//! Lines for a terminal. All text passes through here, so none reaches it with control characters.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::report::Settings;
use crate::report::score::Grade;
use crate::report::text::{inert, printable};

/// The parameters of an ANSI style.
#[derive(Clone, Copy, PartialEq)]
pub struct Style(&'static str);

pub const PLAIN: Style = Style("");
pub const BOLD: Style = Style("1");
pub const FAINT: Style = Style("2");
pub const RED: Style = Style("31");
pub const GREEN: Style = Style("32");
pub const YELLOW: Style = Style("33");
pub const CYAN: Style = Style("36");
pub const RED_MARK: Style = Style("1;7;31");
pub const GREEN_MARK: Style = Style("1;7;32");

pub fn score_style(score: Option<f64>) -> Style {
    match Grade::of(score) {
        Grade::High => GREEN,
        Grade::Middle => YELLOW,
        Grade::Low => RED,
        Grade::Unscored => FAINT,
    }
}

pub struct Page<'a> {
    pub settings: &'a Settings,
    text: String,
}

impl<'a> Page<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let text = String::new();
        Page { settings, text }
    }

    pub fn spans(&mut self, indent: usize, spans: &[(Style, &str)]) {
        let mut line = " ".repeat(indent);
        for &(style, text) in spans {
            let text = printable(text);
            if self.settings.color && style != PLAIN && !text.is_empty() {
                line += &format!("\x1b[{}m{text}\x1b[0m", style.0);
            } else {
                line += &text;
            }
        }
        self.text += &inert(line.trim_end());
        self.text.push('\n');
    }

    /// Text of any number of lines.
    pub fn lines(&mut self, indent: usize, style: Style, text: &str) {
        for line in text.lines() {
            self.spans(indent, &[(style, line)]);
        }
    }

    /// A blank line, unless there is one already or nothing is above.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.lines(0, BOLD, title);
    }

    /// `most` if the rest can be read elsewhere, and otherwise no limit.
    pub fn limit(&self, most: usize) -> usize {
        self.settings.rest.as_ref().map_or(usize::MAX, |_| most)
    }

    pub fn first<'i, T>(&self, items: &'i [T], most: usize) -> &'i [T] {
        &items[..items.len().min(self.limit(most))]
    }

    /// Points to what was left out, if anything was.
    pub fn more(&mut self, indent: usize, left_out: usize) {
        if let (1.., Some(rest)) = (left_out, &self.settings.rest) {
            self.lines(indent, FAINT, &format!("… and {left_out} more in {rest}"));
        }
    }

    /// Aligns the first `left` columns to the left, and the others to the right.
    pub fn table(&mut self, indent: usize, left: usize, rows: &[Vec<(Style, String)>]) {
        let width = |cell: &(Style, String)| printable(&cell.1).width();
        let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len))
            .map(|column| {
                rows.iter()
                    .map(|row| width(&row[column]))
                    .max()
                    .unwrap_or(0)
            })
            .collect();
        let blank = " ".repeat(widths.iter().copied().max().unwrap_or(0));
        for row in rows {
            let spans = row.iter().enumerate().flat_map(|(column, cell)| {
                let padding = (PLAIN, &blank[..widths[column] - width(cell)]);
                let text = (cell.0, cell.1.as_str());
                match column < left {
                    true => [text, padding, (PLAIN, "  ")],
                    false => [padding, text, (PLAIN, "  ")],
                }
            });
            self.spans(indent, &spans.collect::<Vec<_>>());
        }
    }

    pub fn finish(self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.text.as_bytes())
    }
}
