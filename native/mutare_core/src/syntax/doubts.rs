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
            masked[open + 2 + at] = b'*';
            found = true;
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
    if &node.tree().text()[node.op_span()] == ";" {
        return true;
    }
    let resumes = match node.call() {
        Some(call) => call.arguments.map(Node::from),
        None => {
            (node.is(Kind::Binary) && matches!(node.op(), "+" | "-")).then(|| node.op_span().start)
        }
    };
    (resumes.zip(node.first_child()))
        .is_some_and(|(at, first)| node.tree().text()[first.to()..at].contains('\n'))
}
