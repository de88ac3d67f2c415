//! What can be told of a value from its spelling.

use std::cell::Cell;

use crate::scan::Scanned;
use crate::scan::context::Form;
use crate::syntax::{Kind, Node};

pub const COMPARISONS: [&str; 8] = ["==", "!=", "===", "!==", "<", "<=", ">", ">="];

#[derive(Debug, Clone, Copy, Default)]
pub struct Fact {
    /// A literal that, as a pattern, matches itself and nothing else.
    pub exact: bool,
    /// Evaluating it has no effect, binds nothing and cannot raise.
    pub harmless: bool,
    /// If it has a value, that is `true` or `false`, and comes from no call of the user's.
    pub boolean: bool,
}

const EXACT: Fact = Fact {
    exact: true,
    harmless: true,
    boolean: false,
};

pub struct Facts<'t> {
    file: &'t Scanned,
    known: Vec<Cell<Option<Fact>>>,
}

impl<'t> Facts<'t> {
    pub fn new(file: &'t Scanned) -> Self {
        Self {
            file,
            known: vec![Cell::new(None); file.tree.node_count()],
        }
    }

    pub fn of(&self, node: Node<'t>) -> Fact {
        let cell = &self.known[node.id() as usize];
        let fact = cell.get().unwrap_or_else(|| self.derive(node));
        cell.set(Some(fact));
        fact
    }

    fn all(&self, parts: impl Iterator<Item = Node<'t>>) -> Fact {
        parts
            .map(|part| self.of(part))
            .fold(EXACT, |all, one| Fact {
                exact: all.exact && one.exact,
                harmless: all.harmless && one.harmless,
                boolean: false,
            })
    }

    fn derive(&self, node: Node<'t>) -> Fact {
        let harmless = |harmless| Fact {
            harmless,
            ..Fact::default()
        };
        let context = self.file.analysis.context(node);
        let is_plain = node.first_child().is_none();
        match node.kind() {
            Kind::Boolean => Fact {
                boolean: true,
                ..EXACT
            },
            Kind::Integer | Kind::Float | Kind::Char | Kind::Nil | Kind::Alias => EXACT,
            Kind::Atom | Kind::Key | Kind::String | Kind::Charlist if is_plain => EXACT,
            Kind::Sigil if is_plain && !context.frozen => match node.quoted() {
                Some(quoted) if TEXT_SIGILS.contains(&quoted.sigil) => EXACT,
                _ => harmless(true),
            },
            Kind::Identifier => harmless(context.form != Form::Stage),
            Kind::Fn | Kind::StructName => harmless(true),
            Kind::List | Kind::Tuple | Kind::Keywords | Kind::Pair => self.all(node.children()),
            Kind::Map => harmless(!is_update(node) && self.all(node.children()).harmless),
            Kind::Bitstring if is_bytes(node) => harmless(true),
            Kind::Block if node.unwrapped() != node => self.of(node.unwrapped()),
            Kind::Binary if matches!(node.op(), "|" | "=>") => self.all(node.children()),
            Kind::Unary if matches!(node.op(), "@" | "&") => harmless(true),
            Kind::Unary if is_signed_number(node) => EXACT,
            Kind::Unary | Kind::Binary | Kind::Call if context.form != Form::Stage => {
                self.operation(node).unwrap_or_default()
            }
            _ => Fact::default(),
        }
    }

    fn operation(&self, node: Node<'t>) -> Option<Fact> {
        let name = self.file.analysis.builtin(node)?;
        let operands: Vec<_> = match node.call() {
            Some(call) => call.args().collect(),
            None => node.children().collect(),
        };
        let (harmless, boolean) = match (name, &operands[..]) {
            ("!", &[only]) => (self.of(only).harmless, true),
            ("not", &[only]) => (self.of(only).harmless && self.of(only).boolean, true),
            (_, &[only]) if name.starts_with("is_") => (self.of(only).harmless, true),
            ("match?", &[_, subject]) => (self.of(subject).harmless, true),
            ("in", &[left, right]) => (self.of(left).harmless && self.is_searchable(right), true),
            ("and" | "or" | "&&" | "||", &[left, right]) => {
                let (left, right) = (self.of(left), self.of(right));
                let accepted = left.boolean || matches!(name, "&&" | "||");
                (
                    accepted && left.harmless && right.harmless,
                    left.boolean && right.boolean,
                )
            }
            (_, &[left, right]) if COMPARISONS.contains(&name) => {
                (self.of(left).harmless && self.of(right).harmless, true)
            }
            _ => return None,
        };
        Some(Fact {
            exact: false,
            harmless,
            boolean,
        })
    }

    /// Whether `in` can look through `node` without raising.
    fn is_searchable(&self, node: Node<'t>) -> bool {
        let is_proper = || {
            node.last_child()
                .is_none_or(|last| last.binary("|").is_none())
        };
        let is_integer = |bound: Node| matches!(bound.kind(), Kind::Integer | Kind::Char);
        node.is(Kind::List) && is_proper() && self.of(node).harmless
            || node.binary("..").is_some() && node.children().all(is_integer)
    }
}

const TEXT_SIGILS: [&str; 6] = ["s", "S", "c", "C", "w", "W"];

pub fn is_update(map: Node) -> bool {
    map.children()
        .take(2)
        .any(|entry| entry.binary("|").is_some())
}

/// `<<1, 2, ?c>>`.
pub fn is_bytes(bitstring: Node) -> bool {
    bitstring
        .children()
        .all(|byte| matches!(byte.kind(), Kind::Integer | Kind::Char))
}

fn is_signed_number(node: Node) -> bool {
    let is_number = |operand: Node| matches!(operand.kind(), Kind::Integer | Kind::Float);
    matches!(node.op(), "-" | "+") && node.first_child().is_some_and(is_number)
}

/// What a replacement's text spells, if it is a constant on one line. Replacements are not parsed,
/// as there are too many; one that is not recognised only takes a longer selector.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Integer,
    /// As [`Fact::exact`].
    Exact,
    /// A map or a struct, which as a pattern would match more than itself.
    Loose,
}

pub fn literal(text: &str) -> Option<Literal> {
    let text = unparenthesised(text);
    let is_word =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.starts_with(|c: char| c.is_ascii_digit()) {
        let is_float = || digits.replace('_', "").parse::<f64>().is_ok();
        return if is_word(digits) {
            Some(Literal::Integer)
        } else {
            is_float().then_some(Literal::Exact)
        };
    }
    let name = text
        .strip_prefix("[:")
        .and_then(|rest| rest.strip_suffix(']'));
    let exact = match text {
        "%{}" => return Some(Literal::Loose),
        "nil" | "true" | "false" | "[]" | "{}" | "<<>>" | "Mutare.Mutant" => true,
        _ if text.starts_with('?') && text.chars().count() == 2 => return Some(Literal::Integer),
        _ if text.starts_with(['"', '\'']) => is_plainly_quoted(text),
        _ if text.starts_with('~') => return sigil(text),
        _ => name.or(text.strip_prefix(':')).is_some_and(is_word),
    };
    exact.then_some(Literal::Exact)
}

fn sigil(text: &str) -> Option<Literal> {
    let quoted = text
        .get(2..)?
        .trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let kind = match &text[1..2] {
        "D" | "T" | "N" | "U" => Literal::Loose,
        name if TEXT_SIGILS.contains(&name) => Literal::Exact,
        _ => return None,
    };
    is_plainly_quoted(quoted).then_some(kind)
}

/// Two delimiters, with nothing between them that could be another or an escape.
fn is_plainly_quoted(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || " _-:.+".contains(c);
    let delimiters = text.chars().filter(|&c| !is_plain(c)).count();
    delimiters == 2 && !text.starts_with(is_plain) && !text.ends_with(is_plain)
}

/// Right only for text that is then found to hold no other parenthesis.
fn unparenthesised(text: &str) -> &str {
    let inner = text
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    inner.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::{Literal, literal};

    #[test]
    fn constants_are_told_from_code() {
        for text in ["0", "(-1)", "0xFF", "1_000", "?a"] {
            assert_eq!(literal(text), Some(Literal::Integer), "{text}");
        }
        for text in [
            "-0.5",
            "1.0e-3",
            ":ok",
            "\"\"",
            "~w(mutare)a",
            "[:mutare]",
            "nil",
        ] {
            assert_eq!(literal(text), Some(Literal::Exact), "{text}");
        }
        assert_eq!(literal("~D[2020-01-02]"), Some(Literal::Loose));
        for text in [
            "x",
            "1-x",
            "1..2",
            "\"a\" <> \"b\"",
            "\"#{x}\"",
            "~r/a/",
            ":m.f",
            "(1) + (2)",
        ] {
            assert_eq!(literal(text), None, "{text}");
        }
    }
}
