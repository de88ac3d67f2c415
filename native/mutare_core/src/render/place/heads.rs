//! Places the mutants of patterns and guards.
//!
//! A construct with such mutants picks a table on entry. A mutated literal is read from that table,
//! so it costs no code. Any other mutant is a gated copy: of a part of the guard, or of the clause.

use std::ops::Range;

use super::paths::{self, Path, key_value, map_of};
use super::{Obstacle, Placer, Spot, Subject};
use crate::render::facts::{Literal, literal};
use crate::render::flatten::flatten;
use crate::render::selector;
use crate::scan::Change;
use crate::scan::context::{Place, Zone};
use crate::syntax::{Def, Kind, Node};

/// What picks the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Construct<'t> {
    /// The function that this `def` is a clause of.
    Function(Node<'t>),
    Fn(Node<'t>),
    /// An expression, or a `def` for its implicit `try`.
    Around(Node<'t>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeadKind {
    /// Of a `def` or before `->`: it can be guarded and copied.
    Clause,
    /// Before `<-` or in `match?`: it can be guarded.
    Single,
    /// Before `=`: it can only have pins.
    Match,
}

#[derive(Debug, Clone, Copy)]
pub struct Head<'t> {
    pub kind: HeadKind,
    pub construct: Construct<'t>,
    /// The `def`, the `Stab`, or what else holds the patterns.
    pub node: Node<'t>,
    pub patterns: Node<'t>,
    pub guard: Option<Node<'t>>,
}

#[derive(Debug)]
pub enum Gate<'t> {
    /// `value` at `path` in the literal or attribute `root`.
    Literal {
        root: Node<'t>,
        path: Path,
        value: String,
    },
    /// The same for the attribute in `x in @root`, whose `list` a guard has to spell out.
    Member {
        root: Node<'t>,
        list: Node<'t>,
        path: Path,
        value: String,
    },
    /// `code` in place of `part`, which is a guard or an operand of its `and`, `or` or `not`.
    Test {
        part: Node<'t>,
        code: String,
    },
    /// The whole clause, guarded on the mutant's number, in place of the original.
    Copy(String),
    Drop,
}

impl<'t> Head<'t> {
    /// The guards of `when a when b`.
    pub fn alternatives(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        std::iter::successors(self.guard, |rest| rest.guarded().1).map(|rest| rest.guarded().0)
    }

    /// In a folded `fn`, several arguments are matched as one tuple.
    pub fn is_tupled(&self) -> bool {
        let mut parameters = self.patterns.children();
        let is_single = parameters
            .next()
            .is_some_and(|only| !only.is(Kind::Keywords))
            && parameters.next().is_none();
        matches!(self.construct, Construct::Fn(_)) && !is_single
    }

    /// The patterns without the parentheses around them.
    pub fn bare_patterns(&self) -> Range<usize> {
        let inset = usize::from(self.patterns.has_own_parentheses());
        self.patterns.from() + inset..self.patterns.to() - inset
    }

    pub fn of_clause(node: Node<'t>, construct: Construct<'t>) -> Option<Self> {
        let clause = node.clause()?;
        Some(Self {
            kind: HeadKind::Clause,
            construct,
            node,
            patterns: clause.patterns?,
            guard: clause.guard,
        })
    }
}

/// The `do` block of a `def`, or the keywords that stand for one.
pub fn sections(def: Node) -> Option<Node> {
    let call = def.call()?;
    call.do_block
        .or(call.args().nth(1).filter(|last| last.is(Kind::Keywords)))
}

impl<'t> Placer<'t> {
    pub(super) fn gated(&self, subject: &Subject<'t>) -> Result<Option<Spot<'t>>, Obstacle> {
        let Some(head) = self.head(subject.node) else {
            return Ok(None);
        };
        if self.hooked && matches!(head.construct, Construct::Function(_)) {
            return Err(Obstacle::Hook);
        }
        let gate = if subject.change == Change::DropClause {
            if defaults(head).next().is_some() {
                return Err(Obstacle::DefaultsDropped);
            }
            if self.is_overridden(head) {
                return Err(Obstacle::Overridden);
            }
            Some(Gate::Drop)
        } else if subject.change == Change::DropGuard {
            head.alternatives().next().map(|part| Gate::Test {
                part,
                code: "true".to_owned(),
            })
        } else if let Some(gate) = self.literal(subject, head) {
            Some(gate)
        } else if let Some(part) = self.tested_part(subject, head) {
            Some(Gate::Test {
                part,
                code: self.copy(subject, part)?,
            })
        } else if head.kind == HeadKind::Clause && subject.is_within(head.patterns.span()) {
            Some(Gate::Copy(self.clause_copy(subject, head)?))
        } else {
            None
        };
        Ok(gate.map(|gate| Spot::Gated { head, gate }))
    }

    /// Dropping the only clause of an override, or of what it overrides, drops the override.
    fn is_overridden(&self, head: Head<'t>) -> bool {
        let Some(def) = head.node.def().filter(|_| self.has_overrides) else {
            return false;
        };
        let statements: Vec<_> = head
            .node
            .parent()
            .into_iter()
            .flat_map(Node::children)
            .collect();
        let overrides = |node: &Node| {
            node.call()
                .is_some_and(|call| call.name() == "defoverridable")
        };
        let is_clause = |other: &Def| {
            other.name() == def.name() && other.parameters().count() == def.parameters().count()
        };
        let mut sides = statements
            .split(overrides)
            .filter(|side| side.contains(&head.node));
        statements.iter().any(overrides)
            && sides.any(|side| {
                side.iter()
                    .filter_map(|node| node.def())
                    .filter(is_clause)
                    .count()
                    == 1
            })
    }

    fn head(&self, node: Node<'t>) -> Option<Head<'t>> {
        let analysis = &self.file.analysis;
        if self.context(node).place == Place::Head {
            let def = self.file.tree.node(analysis.definition(node)?.node).def()?;
            let (node, guard) = (def.call.node, def.guard);
            let patterns = def.head.wrapped();
            let construct = Construct::Function(node);
            return Some(Head {
                kind: HeadKind::Clause,
                construct,
                node,
                patterns,
                guard,
            });
        }
        let is_holder = |outer: &Node| self.context(*outer).zone == Zone::Expression;
        let holder = std::iter::once(node)
            .chain(node.ancestors())
            .find(is_holder)?;
        if holder.is(Kind::Stab) && holder.parent()?.is(Kind::Fn) {
            return Head::of_clause(holder, Construct::Fn(holder.parent()?));
        }
        let (patterns, guard) = holder.first_child()?.guarded();
        if holder.binary("=").is_some() {
            let construct = self.around(holder)?;
            return Some(Head {
                kind: HeadKind::Match,
                construct,
                node: holder,
                patterns,
                guard,
            });
        }
        let call = holder.ancestors().find(|outer| outer.is(Kind::Call))?;
        let construct = self.around(call)?;
        let single = Head {
            kind: HeadKind::Single,
            construct,
            node: holder,
            patterns,
            guard,
        };
        match (holder.kind(), analysis.builtin(call)?) {
            (Kind::Stab, name) if name != "cond" => {
                let section = call
                    .call()?
                    .sections()
                    .find(|section| section.body.contains(holder))?;
                Head::of_clause(holder, construct).filter(|_| section.name != "rescue")
            }
            (Kind::Binary, "with" | "for") if !holder.parent()?.is(Kind::Bitstring) => Some(single),
            (Kind::Arguments, "match?") => Some(single),
            _ => None,
        }
    }

    /// A block around `node`, which leaves its bindings alone. No capture's body may be a block.
    fn around(&self, node: Node<'t>) -> Option<Construct<'t>> {
        if self
            .file
            .analysis
            .definition(node)
            .is_some_and(|def| def.node == node.id())
        {
            return sections(node).map(|_| Construct::Around(node));
        }
        let whole = if node.piped().is_some() {
            node.wrapped().parent()?
        } else {
            node
        };
        self.takes_call(whole).then_some(Construct::Around(whole))
    }

    fn literal(&self, subject: &Subject<'t>, head: Head<'t>) -> Option<Gate<'t>> {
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

    /// The smallest part of the guard that holds the change and has to be `true` or `false`.
    fn tested_part(&self, subject: &Subject<'t>, head: Head<'t>) -> Option<Node<'t>> {
        let mut part = head
            .alternatives()
            .find(|guard| guard.contains(subject.node))?;
        loop {
            let is_logic = part.unwrapped() != part
                || matches!(self.file.analysis.builtin(part), Some("and" | "or" | "not"))
                    && !part.is(Kind::Call);
            match part
                .children()
                .find(|operand| is_logic && operand.contains(subject.node))
            {
                Some(operand) => part = operand,
                None => return Some(part),
            }
        }
    }

    fn clause_copy(&self, subject: &Subject<'t>, head: Head<'t>) -> Result<String, Obstacle> {
        let piece = |span| self.mutated(subject, span);
        let mut code = String::new();
        if head.is_tupled() {
            code = format!("{{{}}}", piece(head.bare_patterns())?);
        } else {
            // Only one clause may declare the defaults.
            let mut done = head.node.from();
            for default in defaults(head) {
                code += &piece(done..default.start)?;
                done = default.end;
            }
            code += &piece(done..head.patterns.to())?;
            if defaults(head).any(|default| {
                default.start < subject.mutant.to && subject.mutant.from < default.end
            }) {
                return Err(Obstacle::NoHost);
            }
        }
        let active = selector::equal(&self.names.guard_switch(head), subject.mutant.number);
        if head.guard.is_none() {
            code += &format!(" when {active}");
        }
        for guard in head.alternatives() {
            code += " when ";
            code += &selector::around(selector::provided(&active), &piece(guard.span())?);
        }
        code += &piece(head.guard.unwrap_or(head.patterns).to()..head.node.to())?;

        let (open, close) = if head.node.is(Kind::Stab) {
            ("fn ", " end")
        } else {
            ("", "")
        };
        let flat = flatten(format!("{open}{code}{close}"), head.node.line())
            .ok_or(Obstacle::Unreadable)?;
        Ok(flat[open.len()..flat.len() - close.len()].to_owned())
    }
}

/// Each `\\ default` of a function's head.
fn defaults(head: Head<'_>) -> impl Iterator<Item = Range<usize>> {
    let parameters = head.node.def().into_iter().flat_map(|def| def.parameters());
    parameters.filter_map(|parameter| Some(parameter.binary("\\\\")?.0.to()..parameter.to()))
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
