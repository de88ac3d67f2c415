//! Elixir source as lines of classified tokens.

use std::sync::LazyLock;

use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

/// The grammar's capture names that the page colours. A token's class is a position in this list,
/// from 1; 0 is plain text.
pub const CLASSES: &[&str] = &[
    "keyword",
    "function",
    "module",
    "string",
    "string.special.symbol",
    "number",
    "constant",
    "comment",
    "attribute",
    "embedded",
];

static GRAMMAR: LazyLock<HighlightConfiguration> = LazyLock::new(|| {
    let (language, query) = (
        tree_sitter_elixir::LANGUAGE,
        tree_sitter_elixir::HIGHLIGHTS_QUERY,
    );
    let mut grammar = HighlightConfiguration::new(language.into(), "elixir", query, "", "")
        .expect("the grammar accepts its own query");
    grammar.configure(CLASSES);
    grammar
});

pub type Line<'a> = Vec<(u8, &'a str)>;

/// The tokens of each line, which add up to the line without its end.
pub fn lines(source: &str) -> Result<Vec<Line<'_>>, tree_sitter_highlight::Error> {
    let mut highlighter = Highlighter::new();
    let mut classes = vec![0; source.len()];
    let mut open = Vec::new();
    for event in highlighter.highlight(&GRAMMAR, source.as_bytes(), None, None, |_| None)? {
        match event? {
            HighlightEvent::HighlightStart(class) => open.push(class.0 as u8 + 1),
            HighlightEvent::HighlightEnd => drop(open.pop()),
            HighlightEvent::Source { start, end } => {
                classes[start..end].fill(*open.last().unwrap_or(&0))
            }
        }
    }
    let mut offset = 0;
    let line = |text| {
        let start = offset;
        offset += str::len(text);
        tokens(text.trim_end_matches(['\r', '\n']), &classes[start..])
    };
    Ok(source.split_inclusive('\n').map(line).collect())
}

fn tokens<'a>(mut text: &'a str, classes: &[u8]) -> Line<'a> {
    (classes[..text.len()].chunk_by(u8::eq))
        .map(|run| {
            let token;
            (token, text) = text.split_at(run.len());
            (run[0], token)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_classified_and_cut_at_line_ends() {
        let lines = lines("def f, do: \"😀\r\nb\" # c\n").unwrap();
        let named: Vec<Vec<_>> = (lines.iter())
            .map(|line| {
                line.iter()
                    .filter(|t| t.0 > 0)
                    .map(|t| (CLASSES[usize::from(t.0) - 1], t.1.trim()))
                    .collect()
            })
            .collect();
        let first = [
            ("keyword", "def"),
            ("function", "f"),
            ("string.special.symbol", "do:"),
            ("string", "\"😀"),
        ];
        assert_eq!(
            named,
            [&first[..], &[("string", "b\""), ("comment", "# c")]]
        );
    }
}
