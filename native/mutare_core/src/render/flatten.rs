//! Writes code on one line. A mutant's copy of the code must add none, or every line after it
//! would be misreported.

use std::ops::Range;

use super::splice::Splices;
use crate::syntax::{Kind, MAX_DEPTH, Node, Tree};

const OWN_LINE: &str = "__ENV__.line";

/// The same program as `code`, which begins on `line`. `None` if it does not parse.
pub fn flatten(code: String, line: u32) -> Option<String> {
    if !code.contains('\n') && !code.contains(OWN_LINE) {
        return Some(code);
    }
    let tree = Tree::parse_to_depth(code, 2 * MAX_DEPTH).ok()?;
    let mut splices = Splices::default();
    for node in tree.root().subtree() {
        if node.is(Kind::Call) && node.text() == OWN_LINE && !is_quoted_code(node) {
            splices.replace(node.span(), (line + node.line() - 1).to_string());
        } else if node.is(Kind::Char) && holds_line_end(node) {
            splices.replace(node.span(), "?\\n");
        } else if holds_line_end(node) {
            unfold(node, &mut splices)?;
        }
    }
    Some(splices.apply(&join_lines(&tree)))
}

/// The source to cut copies from: at the same offsets, and so that few of them need parsing again.
pub fn prepare(tree: &Tree) -> String {
    if tree.text().contains(OWN_LINE) {
        tree.text().to_owned()
    } else {
        join_lines(tree)
    }
}

fn is_quoted_code(node: Node) -> bool {
    (node.ancestors().filter_map(Node::call)).any(|call| call.name() == "quote")
}

fn holds_line_end(node: Node) -> bool {
    let is_literal = matches!(
        node.kind(),
        Kind::String | Kind::Charlist | Kind::Atom | Kind::Sigil | Kind::Char
    );
    is_literal && node.text().contains('\n')
}

/// Blanks the comments and the line ends outside literals, with a `;` where one parted statements.
fn join_lines(tree: &Tree) -> String {
    let text = tree.text();
    let mut bytes = text.as_bytes().to_vec();
    for comment in tree.comments() {
        bytes[comment.clone()].fill(b' ');
    }
    for (at, _) in text.match_indices('\n') {
        let line = text[..at].strip_suffix('\r').unwrap_or(&text[..at]);
        // `?\\` ends in two backslashes, a continued line in one.
        let continued = line.strip_suffix('\\').filter(|rest| !rest.ends_with('\\'));
        bytes[continued.unwrap_or(line).len()..=at].fill(b' ');
    }
    for node in tree.root().subtree() {
        if matches!(
            node.kind(),
            Kind::Source | Kind::Block | Kind::Body | Kind::Fn
        ) {
            for (one, next) in node.children().zip(node.children().skip(1)) {
                let gap = &mut bytes[one.to()..next.from()];
                if !gap.is_empty() && !gap.contains(&b';') {
                    gap[0] = b';';
                }
            }
        } else if holds_line_end(node) {
            let starts = std::iter::once(node.from()).chain(node.children().map(Node::to));
            for (from, to) in starts.zip(node.children().map(Node::from).chain([node.to()])) {
                bytes[from..to].copy_from_slice(&text.as_bytes()[from..to]);
            }
        }
    }
    String::from_utf8(bytes).expect("only whole characters are blanked")
}

/// Rewrites a literal of several lines with escapes. A sigil becomes the call that it stands for,
/// as its own text cannot spell a line end.
fn unfold(node: Node, splices: &mut Splices) -> Option<()> {
    let quoted = node.quoted()?;
    let text = node.tree().text();
    let (mut start, mut end, mut indent) = (quoted.span.start, quoted.span.end, 0);
    if quoted.open.len() == 3 {
        start += quoted.content.find('\n')? + 1;
        end = quoted.span.start + quoted.content.rfind('\n')? + 1;
        indent = quoted.span.end - end;
    }
    let is_sigil = !quoted.sigil.is_empty();
    let quote = if is_sigil { "\"" } else { &quoted.open[..1] };
    let (mut before, mut after) = (quote.to_owned(), quote.to_owned());
    if node.is(Kind::Atom) {
        before.insert(0, ':');
    } else if is_sigil {
        let plain = node.first_child().is_none();
        let (open, close) = if plain { ("<<", ">>") } else { ("", "") };
        before = format!("sigil_{}({open}\"", quoted.sigil);
        after = format!("\"{close}, {:?})", quoted.modifiers.as_bytes());
    }

    let escape = |span: Range<usize>| {
        let starts_line = text[..span.start].ends_with('\n');
        let piece = unindent(&text[span], indent, starts_line);
        if is_sigil {
            escape_raw(&piece, quoted.close)
        } else {
            escape_lines(&piece, quote)
        }
    };
    let mut from = node.from();
    for code in node.children() {
        splices.replace(from..code.from(), before + &escape(start..code.from()));
        (from, start, before) = (code.to(), code.to(), String::new());
    }
    splices.replace(from..node.to(), before + &escape(start..end) + &after);
    Some(())
}

fn unindent(piece: &str, indent: usize, starts_line: bool) -> String {
    let lines = piece.split_inclusive('\n').enumerate();
    lines
        .map(|(index, line)| {
            let blank = line.len() - line.trim_start_matches([' ', '\t']).len();
            if index > 0 || starts_line {
                &line[blank.min(indent)..]
            } else {
                line
            }
        })
        .collect()
}

/// For text whose escapes the compiler reads.
fn escape_lines(piece: &str, quote: &str) -> String {
    let mut out = String::new();
    let mut chars = piece.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '\\' => match chars.next() {
                Some('\r') if chars.next_if_eq(&'\n').is_some() => {}
                Some('\n') | None => {}
                Some(escaped) => out.extend(['\\', escaped]),
            },
            _ => push_escaped(&mut out, char, quote),
        }
    }
    out
}

/// For a sigil's text, which its macro gets as it stands but for escaped closing delimiters.
fn escape_raw(piece: &str, close: &str) -> String {
    let mut out = String::new();
    let mut chars = piece.chars();
    while let Some(char) = chars.next() {
        if char != '\\' {
            push_escaped(&mut out, char, "\"");
        } else if !chars.as_str().starts_with(close) {
            out.push_str("\\\\");
            if let Some(escaped) = chars.next() {
                push_escaped(&mut out, escaped, "\"");
            }
        }
    }
    out
}

fn push_escaped(out: &mut String, char: char, quote: &str) {
    match char {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        _ if matches!(char, '\\' | '#') || quote.starts_with(char) => out.extend(['\\', char]),
        _ => out.push(char),
    }
}

#[cfg(test)]
mod tests {
    fn flat(code: &str) -> String {
        super::flatten(code.to_owned(), 10)
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn line_ends_part_statements_but_not_operands() {
        assert_eq!(
            flat("case a do # why; not\n  1 ->\n    b\n    |> c()\n    d\n  _ -> e\nend"),
            "case a do 1 -> b |> c(); d; _ -> e end"
        );
        assert_eq!(flat("a;\r\nb \\\n+ ?\\\\\nc"), "a; b + ?\\\\;c");
    }

    #[test]
    fn heredocs_lose_their_indentation() {
        assert_eq!(
            flat("\"\"\"\n  a \"b\" \\\n   c #{\n x} d\n  \"\"\""),
            r#""a \"b\" c #{ x} d\n""#
        );
    }

    #[test]
    fn sigils_keep_their_raw_text() {
        assert_eq!(
            flat("~r/a\\/\\d\n#/x"),
            r#"sigil_r(<<"a/\\d\n\#">>, [120])"#
        );
        assert_eq!(flat("~s(a\n#{b})"), r#"sigil_s("a\n#{b}", [])"#);
    }

    #[test]
    fn a_copy_knows_its_own_line() {
        assert_eq!(flat("[1,\n__ENV__.line]"), "[1, 11]");
    }

    #[test]
    fn what_does_not_parse_has_no_flat_form() {
        assert_eq!(super::flatten("a +\n)".to_owned(), 1), None);
    }
}
