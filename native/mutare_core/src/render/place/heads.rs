//! Places the mutants of patterns and guards.
//!
//! A construct with such mutants picks a table on entry. A mutated literal is read from that table,
//! so it costs no code. Any other mutant is a gated copy: of a part of the guard, or of the clause.

use std::ops::Range;

use super::paths::Path;
use super::{Obstacle, Placer, Spot, Subject};
use crate::render::flatten::flatten;
use crate::render::selector;
use crate::scan::Change;
use crate::scan::context::{Place, Zone};
use crate::syntax::{Kind, Node};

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
