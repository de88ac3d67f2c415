use std::ops::Range;

use super::regex_tokens::{Piece, Token, tokens};
use super::text::with_content;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule, SENTINEL};
use crate::syntax::{Kind, Node, Quoted};

pub const REGEX: Family = Family {
    name: "regex",
    summary: "Replaces a regex's pattern, and changes its anchors, classes, quantifiers and flags.",
    notes: "Leaves alone interpolated regexes, and edits that would not compile or would form `#{`.",
    labels: &[
        "pattern",
        "anchor",
        "class",
        "dot",
        "quantifier",
        "laziness",
        "alternation",
        "modifier",
    ],
    examples: &["~r/^[a-f]+\\.(ex|exs)/i"],
    rules: &[Rule::Values(&[Kind::Sigil], regex)],
};

/// A span of the pattern, its new text, and the label.
type Rewrite = (Range<usize>, String, &'static str);

fn regex<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let quoted = node
        .quoted()
        .filter(|quoted| matches!(quoted.sigil, "r" | "R") && node.first_child().is_none())?;
    let pattern = quoted.content;
    for whole in ["", SENTINEL] {
        editor
            .constant(node, with_content(node, whole)?)?
            .label("pattern");
    }
    // Elixir unescapes a closing delimiter, which may then mean something to the regex.
    if "|)]}>".contains(quoted.close) && pattern.contains(&format!("\\{}", quoted.close)) {
        return None;
    }
    let tokens = tokens(pattern, quoted.modifiers.contains('x'))?;
    let mut rewrites: Vec<Rewrite> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_repeated = tokens.get(index + 1).is_some_and(|next| {
            next.piece == Piece::Quantifier && next.span.start == token.span.end
        });
        let changes = changes(&quoted, token, is_repeated);
        rewrites.extend(
            changes
                .into_iter()
                .map(|(text, label)| (token.span.clone(), text, label)),
        );
    }
    rewrites.extend(
        alternatives(&quoted, &tokens)
            .into_iter()
            .map(|span| (span, String::new(), "alternation")),
    );
    for (span, text, label) in rewrites {
        let before = pattern[..span.start].ends_with('#');
        let after = if text.is_empty() {
            &pattern[span.end..]
        } else {
            &text
        };
        if !(before && after.starts_with('{')) {
            let start = quoted.span.start;
            editor
                .splice(node, start + span.start..start + span.end, text)
                .label(label);
        }
    }
    let flags = node.to() - quoted.modifiers.len();
    for (at, flag) in quoted.modifiers.char_indices() {
        if can_drop_flag(flag, pattern, &tokens) {
            editor
                .splice(node, flags + at..flags + at + 1, "")
                .label("modifier");
        }
    }
    Some(())
}

fn changes(quoted: &Quoted, token: &Token, is_repeated: bool) -> Vec<(String, &'static str)> {
    let text = &quoted.content[token.span.clone()];
    let all = |texts: &[&str], label| texts.iter().map(|&text| (text.to_owned(), label)).collect();
    // Without the `m` flag, `^` is `\A` and `$` is `\Z`.
    let is_multiline = quoted.modifiers.contains('m');
    match (token.piece, text) {
        (Piece::Anchor, _) if is_repeated => Vec::new(),
        (Piece::Anchor, "^") if is_multiline => all(&["", "\\A"], "anchor"),
        (Piece::Anchor, "\\A") if is_multiline => all(&["", "^"], "anchor"),
        (Piece::Anchor, "$" | "\\Z") => all(&["", "\\z"], "anchor"),
        (Piece::Anchor, "\\z") => all(&["", "$"], "anchor"),
        (Piece::Anchor, "\\b") => all(&["", "\\B"], "anchor"),
        (Piece::Anchor, "\\B") => all(&["", "\\b"], "anchor"),
        (Piece::Anchor, _) => all(&[""], "anchor"),
        // Upper and lower case differ in one bit.
        (Piece::Shorthand, _) => vec![(
            format!("\\{}", char::from(text.as_bytes()[1] ^ 0x20)),
            "class",
        )],
        (Piece::ClassStart, "[") => all(&["[^"], "class"),
        (Piece::ClassStart, _)
            if quoted.content[token.span.end..].starts_with(['^', ':', '.', '=']) =>
        {
            Vec::new()
        }
        (Piece::ClassStart, _) => all(&["["], "class"),
        (Piece::Range, _) => {
            let (low, high) = (text.as_bytes()[0], text.as_bytes()[2]);
            let narrowed = [(low + 1, high), (low, high - 1)].into_iter();
            (narrowed.filter(|(low, high)| {
                low <= high && low.is_ascii_alphanumeric() && high.is_ascii_alphanumeric()
            }))
            .map(|(low, high)| (format!("{}-{}", char::from(low), char::from(high)), "class"))
            .collect()
        }
        (Piece::Dot, ".") => all(&["\\."], "dot"),
        (Piece::Dot, _) => all(&["."], "dot"),
        (Piece::Quantifier, _) if !token.in_lookbehind && !is_repeated => quantifiers(text),
        _ => Vec::new(),
    }
}

fn quantifiers(text: &str) -> Vec<(String, &'static str)> {
    let (count, suffix) = text.split_at(text.find('}').map_or(1, |at| at + 1));
    let bounds: Vec<Option<u32>> = count
        .trim_matches(['{', '}'])
        .split(',')
        .map(|bound| bound.parse::<u16>().ok().map(u32::from))
        .collect();
    // PCRE counts to 65,535 at most.
    let near = |bound: u32| {
        [bound.checked_sub(1), Some(bound + 1)]
            .into_iter()
            .flatten()
            .filter(|&n| n <= 0xFFFF)
    };
    let others: Vec<String> = match (count, &bounds[..]) {
        ("*", _) => vec!["+".into()],
        ("+", _) => vec!["*".into()],
        (_, &[Some(exact)]) => near(exact).map(|n| format!("{{{n}}}")).collect(),
        (_, &[Some(low), None]) => near(low).map(|n| format!("{{{n},}}")).collect(),
        (_, &[Some(low), Some(high)]) => (near(low)
            .map(|n| (n, high))
            .chain(near(high).map(|n| (low, n))))
        .filter(|(low, high)| low <= high)
        .map(|(low, high)| format!("{{{low},{high}}}"))
        .collect(),
        _ => Vec::new(),
    };
    let mut changes: Vec<_> = others
        .into_iter()
        .map(|other| (other + suffix, "quantifier"))
        .collect();
    if count.len() == 1 {
        changes.push((String::new(), "quantifier"));
    }
    let is_exact = matches!(bounds[..], [Some(_)])
        || matches!(bounds[..], [Some(low), Some(high)] if low == high);
    if suffix.is_empty() && !is_exact {
        changes.push((format!("{count}?"), "laziness"));
    }
    changes
}

/// Each alternative, with one of the bars beside it.
fn alternatives(quoted: &Quoted, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut close = |bounds: Vec<usize>, end: usize| {
        if let [.., _, last] = bounds[..] {
            spans.extend(bounds.windows(2).map(|pair| pair[0]..pair[1]));
            spans.push(last - 1..end);
        }
    };
    // For each open group, where its alternatives start.
    let mut open = vec![vec![0]];
    for token in tokens {
        match token.piece {
            Piece::GroupStart => open.push(vec![token.span.end]),
            Piece::Bar => open
                .last_mut()
                .into_iter()
                .for_each(|bounds| bounds.push(token.span.end)),
            Piece::GroupEnd => close(open.pop().unwrap_or_default(), token.span.start),
            _ => {}
        }
    }
    // A heredoc needs the line breaks at both its ends.
    if quoted.open.len() == 1 {
        close(open.pop().unwrap_or_default(), quoted.content.len());
    }
    if tokens.iter().any(|token| token.piece == Piece::Reference) {
        spans.retain(|span| !quoted.content[span.clone()].contains('('));
    }
    spans
}

/// Whether the pattern still compiles without `flag`, and could match differently.
fn can_drop_flag(flag: char, pattern: &str, tokens: &[Token]) -> bool {
    let has = |texts: &[&str]| {
        tokens
            .iter()
            .any(|token| texts.contains(&&pattern[token.span.clone()]))
    };
    match flag {
        'i' => pattern.contains(char::is_alphabetic),
        's' => has(&["."]),
        'm' => has(&["^", "$"]),
        'x' => pattern.contains(char::is_whitespace) && !pattern.contains('#'),
        'u' => {
            !pattern.contains("\\x{")
                && !pattern.contains("\\u")
                && (pattern.is_ascii() || !has(&["[", "[^"]))
        }
        _ => true,
    }
}
