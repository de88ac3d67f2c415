//! Places the mutants of literals in patterns and guards, as elements of their construct's table.

use super::paths::{self, key_value, map_of};
use super::{Construct, Gate, Head, HeadKind, Placer, Subject};
use crate::render::facts::{Literal, literal};
use crate::scan::context::Zone;
use crate::syntax::{Kind, Node};

impl<'t> Placer<'t> {
    pub(super) fn literal(&self, subject: &Subject<'t>, head: Head<'t>) -> Option<Gate<'t>> {
        let (inner, value) = subject.constant.as_ref()?;
        let (node, value) = (subject.node, value.clone());
        let in_guard = self.context(node).zone == Zone::Guard;
        if let Some(attribute) = subject.attribute {
            let (path, list) = (inner.clone(), self.file.tree.node(attribute.value));
            let is_flat = || {
                list.is(Kind::List)
                    && list
                        .last_child()
                        .is_some_and(|last| !last.is(Kind::Keywords))
            };
            return if is_guard_operand(node) {
                Some(Gate::Literal {
                    root: node,
                    path,
                    value,
                })
            } else if is_searched(node) && !path.is_empty() && is_flat() {
                Some(Gate::Member {
                    root: node,
                    list,
                    path,
                    value,
                })
            } else {
                None
            };
        }
        let kind = literal(&value).filter(|&kind| in_guard || kind != Literal::Loose)?;
        let (root, path) = (self.paths.outwards(node, &value))
            .take_while(|(outer, _)| self.facts.of(*outer).exact)
            .filter(|(outer, _)| {
                if in_guard {
                    is_guard_operand(*outer)
                } else {
                    !outer.is(Kind::Keywords)
                }
            })
            .last()?;
        (in_guard || self.takes_variable(root, kind, head)).then_some(Gate::Literal {
            root,
            path,
            value,
        })
    }

    /// Whether a variable can stand for `root` in a pattern, and be tested for being of `kind`.
    fn takes_variable(&self, root: Node<'t>, kind: Literal, head: Head<'t>) -> bool {
        let Some(parent) = root.parent() else {
            return false;
        };
        let is_first = parent.first_child() == Some(root);
        let fits = match (parent.kind(), parent.op()) {
            (Kind::Bitstring, _) | (Kind::Binary, "::") => {
                let is_integer =
                    literal(root.text()) == Some(Literal::Integer) || root.is(Kind::Char);
                is_integer
                    && kind == Literal::Integer
                    && (parent.is(Kind::Bitstring) || !parent.text().contains("float"))
            }
            (Kind::Pair, _) | (Kind::Binary, "=>") if is_first => self.takes_key(root, head),
            _ => true,
        };
        let is_plain = |outer: Node| match outer.kind() {
            Kind::Binary => matches!(outer.op(), "=" | "|" | "=>" | "::" | "\\\\"),
            Kind::Call | Kind::Unary => false,
            _ => true,
        };
        // A key can be pinned, but not a part of one.
        let is_in_key = |outer: Node| {
            outer != root
                && outer
                    .parent()
                    .and_then(|entry| entry.binary("=>"))
                    .is_some_and(|(key, _)| key == outer)
        };
        let top = if head.kind == HeadKind::Clause {
            head.patterns.unwrapped()
        } else {
            head.node
        };
        let mut between = root
            .ancestors()
            .take_while(|&outer| outer != top && top.contains(outer));
        // `a: 1 when b` would guard the value alone.
        let ends_open = head.patterns.is(Kind::Arguments)
            && head
                .patterns
                .last_child()
                .is_some_and(|last| last.is(Kind::Keywords));
        fits && !ends_open
            && between
                .all(|outer| outer.binary("when").is_some() || is_plain(outer) && !is_in_key(outer))
    }

    fn takes_key(&self, key: Node<'t>, head: Head<'t>) -> bool {
        let entry = if key.is(Kind::Key) {
            key.ancestors().nth(1)
        } else {
            key.parent()
        };
        if entry.and_then(map_of).is_none() || key.text().contains('\n') {
            return false;
        }
        if !matches!(head.construct, Construct::Function(_)) {
            return true;
        }
        // The fold finds a key by its value, so the head must show every key, and this one once.
        let canonical = |key: Node| paths::canonical(&key_value(key.text()));
        let parts = || head.patterns.unwrapped().subtree().skip(1);
        let hides = |part: Node| {
            part.is(Kind::Call) && self.context(part).zone == Zone::Pattern
                || part.attribute().is_some()
                || part.is(Kind::Sigil)
                || part.op() == ".."
        };
        let all: Option<Vec<_>> = parts()
            .filter(|part| part.is(Kind::Map))
            .flat_map(paths::keys)
            .map(canonical)
            .collect();
        let own = canonical(key).filter(|own| own != ":__struct__");
        !parts().any(hides)
            && all.is_some_and(|all| {
                all.into_iter()
                    .filter(|other| Some(other) == own.as_ref())
                    .count()
                    == 1
            })
    }
}

/// Whether `node` is what an `in` looks through.
pub(super) fn is_searched(node: Node) -> bool {
    let outer = node.wrapped();
    let test = outer
        .parent()
        .filter(|test| matches!(test.op(), "in" | "not in"));
    test.is_some_and(|test| test.first_child() != Some(outer))
}

/// Whether any guard expression can stand where the literal `node` does.
fn is_guard_operand(node: Node) -> bool {
    let reads_spelling =
        |parent: Node| parent.is(Kind::Bitstring) || matches!(parent.op(), ".." | "//" | "::");
    !matches!(node.kind(), Kind::Key | Kind::Keywords)
        && !is_searched(node)
        && !node.wrapped().parent().is_some_and(reads_spelling)
}
