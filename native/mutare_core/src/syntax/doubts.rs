//! Where tree-sitter's reading differs from Elixir's.

use std::borrow::Cow;

use super::{Kind, Node, NodeId, Tree, precedence};

/// A node whose extent is right but whose inner structure may not be Elixir's.
#[derive(Debug, Clone, Copy)]
pub struct Doubt {
    pub node: NodeId,
    pub why: &'static str,
}

/// The text to give tree-sitter: of the same length, with what it would misread made harmless.
pub(super) fn mask(text: &str) -> Cow<'_, [u8]> {
    let mut masked = Cow::Borrowed(text.as_bytes());
    if text.contains("\\\\") {
        let mut resume = 0;
        for (at, _) in text.match_indices('~') {
            let Some(close) = (at >= resume).then(|| raw_sigil_close(text, at)).flatten() else {
                continue;
            };
            resume = close;
            // tree-sitter takes the second backslash of `~S(\\)` to escape the delimiter.
            if text[..close].ends_with("\\\\") {
                masked.to_mut()[close - 2..close].fill(b'x');
            }
        }
    }
    for (at, _) in text.match_indices("&..///") {
        masked.to_mut()[at + 1..at + 5].fill(b'x');
    }
    masked
}

/// Between clauses, tree-sitter may join a line to the one above, reading `invalid ->` as
/// `in valid ->`, `-1 ->` as a subtraction and `[a] ->` as an access. This puts a semicolon after
/// each line that was joined so, and gives the first of them.
pub(super) fn mask_joins(tree: &Tree, masked: &mut Cow<[u8]>) -> Option<usize> {
    let joined = tree.root().subtree().filter(|&node| {
        joins_lines(node) && !node.ancestors().any(|outer| outer.is(Kind::Interpolation))
    });
    let ends: Vec<_> = joined.filter_map(Node::first_child).map(Node::to).collect();
    for &end in ends
        .iter()
        .filter(|&&end| tree.text().as_bytes()[end].is_ascii_whitespace())
    {
        masked.to_mut()[end] = b';';
    }
    ends.first().copied()
}

/// Turns the semicolon of `"#{a;b}"`, which tree-sitter rejects, into an operator. The
/// interpolation is then withheld. Says whether there was one.
pub(super) fn mask_semicolons(text: &str, masked: &mut [u8]) -> bool {
    let mut found = false;
    for (open, _) in text.match_indices("#{") {
        let inside = text[open + 2..]
            .split(['{', '}', '\n'])
            .next()
            .unwrap_or_default();
        for (at, _) in inside.match_indices(';') {
            found |= std::mem::replace(&mut masked[open + 2 + at], b'*') == b';';
        }
    }
    found
}

/// Where an upper-case sigil that starts at `tilde` closes, or else where its line ends.
fn raw_sigil_close(text: &str, tilde: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    bytes
        .get(tilde + 1)
        .filter(|first| first.is_ascii_uppercase())?;
    let open = tilde + 1 + text[tilde + 1..].find(|c: char| !c.is_ascii_alphanumeric())?;
    let close = b")]}>/|\"'"[b"([{</|\"'".iter().position(|&c| c == bytes[open])?];
    let mut at = open + 1;
    while ![close, b'\n'].contains(bytes.get(at)?) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}

impl Tree {
    pub fn doubts(&self) -> Vec<Doubt> {
        let found = self.root().subtree().filter_map(doubt);
        found
            .map(|(node, why)| Doubt {
                node: node.id(),
                why,
            })
            .collect()
    }
}

fn doubt(node: Node<'_>) -> Option<(Node<'_>, &'static str)> {
    match node.kind() {
        Kind::Binary if node.op() == "in" => {
            let left = node.first_child()?;
            left.unary("not").or(left.unary("!"))?;
            Some((node, "a negation before `in`; write `a not in b`"))
        }
        Kind::Unary if node.op() == "&" && node.placeholder().is_none() => {
            let outer = continued(node)?;
            (!outer.is(Kind::Binary) || precedence::of_binary(outer.op()) > precedence::CAPTURE)
                .then(|| {
                    (
                        statement(node),
                        "an operator after `&(...)`; add parentheses",
                    )
                })
        }
        Kind::Unary if node.op() != "@" => {
            node.first_child()?.call()?.do_block?;
            continued(node)?;
            Some((
                statement(node),
                "an operator on each side of a `do` block; add parentheses",
            ))
        }
        Kind::OperatorName if node.text().starts_with("not") && node.text().ends_with("in") => {
            node.parent().filter(|parent| parent.is(Kind::Dot))?;
            Some((
                statement(node),
                "a field named `not` before `in`; add parentheses",
            ))
        }
        Kind::Interpolation if node.text().contains(['\n', ';']) => {
            (node.subtree().any(joins_lines)).then_some((
                node,
                "two expressions in one interpolation; add parentheses",
            ))
        }
        _ => None,
    }
}

/// The nearest operator that takes what ends with `node` as its left side.
fn continued(node: Node<'_>) -> Option<Node<'_>> {
    let is_operator = |outer: &Node| {
        matches!(
            outer.kind(),
            Kind::Binary | Kind::Unary | Kind::Dot | Kind::Access
        )
    };
    let outer = node
        .ancestors()
        .take_while(is_operator)
        .find(|outer| outer.to() > node.to())?;
    (!outer.is(Kind::Unary) && outer.first_child()?.contains(node)).then_some(outer)
}

fn statement(node: Node<'_>) -> Node<'_> {
    let ends = |outer: &Node| {
        let holds_section = outer.pair().and_then(|pair| pair.0.atom_name()) == Some("do");
        holds_section || matches!(outer.kind(), Kind::Source | Kind::Body | Kind::Block)
    };
    node.ancestors()
        .take_while(|outer| !ends(outer))
        .last()
        .unwrap_or(node)
}

/// Whether tree-sitter read on past a line break or a semicolon at which Elixir ends an expression.
fn joins_lines(node: Node) -> bool {
    if !matches!(node.kind(), Kind::Binary | Kind::Call | Kind::Access) {
        return false;
    }
    let Some(first) = node.first_child() else {
        return false;
    };
    let text = node.tree().text();
    let (op, after_op) = (&text[node.op_span()], &text[node.op_span().end..]);
    let splits_word = op.ends_with(char::is_alphabetic)
        && after_op.starts_with(|c: char| c.is_alphanumeric() || "_?!".contains(c));
    let may_not_follow = match node.kind() {
        Kind::Binary => matches!(op, "+" | "-") || splits_word,
        _ => first
            .next_sibling()
            .is_some_and(|next| !next.is(Kind::DoBlock)),
    };
    op == ";"
        || may_not_follow
            && text[first.to()..]
                .trim_start_matches([' ', '\t', '\r'])
                .starts_with(['\n', '#'])
}
