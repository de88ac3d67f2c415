//! Places the mutants of expressions, and those that no gate can hold.

use super::literals::is_searched;
use super::{Obstacle, Placer, Spot, Subject};
use crate::render::facts::COMPARISONS;
use crate::render::flatten::flatten;
use crate::scan::context::{Analysis, Form, Place, Zone};
use crate::scan::{Change, Scanned};
use crate::syntax::{Kind, Node};

const ARITHMETIC: [&str; 6] = ["+", "-", "*", "/", "div", "rem"];

/// A left operand shorter than this costs less to copy than to share.
const WORTH_SHARING: usize = 24;

/// One of Kernel's operations on two values that the runtime can repeat.
#[derive(Debug, Clone, Copy)]
pub struct Operation<'t> {
    pub name: &'t str,
    pub left: Node<'t>,
    pub right: Node<'t>,
}

impl<'t> Operation<'t> {
    pub fn of(file: &'t Scanned, node: Node<'t>) -> Option<Self> {
        let name = file.analysis.builtin(node)?;
        let (left, right) = match node.call() {
            Some(call) if call.has_parentheses() && node.piped().is_none() => {
                let mut args = call.args();
                (
                    args.next()?,
                    args.next().filter(|right| !right.is(Kind::Keywords))?,
                )
            }
            _ => node.operands()?,
        };
        let operation = Self { name, left, right };
        // Arithmetic is written after its operands, and can raise, so it must end on its own line.
        let start = if node.is(Kind::Call) {
            node.from()
        } else {
            node.op_span().start
        };
        let fits =
            || !file.text()[start..node.to()].contains('\n') && !file.analysis.context(node).frozen;
        (operation.is_comparison() || ARITHMETIC.contains(&name) && fits()).then_some(operation)
    }

    pub fn is_comparison(&self) -> bool {
        COMPARISONS.contains(&self.name)
    }
}

impl<'t> Placer<'t> {
    /// Whether a call can go around `node`. Its bindings are still seen afterwards.
    pub(super) fn takes_call(&self, node: Node<'t>) -> bool {
        let context = self.context(node);
        let fits = match context.form {
            Form::Value => !self.is_read_first(node),
            Form::Fixed => is_free_capture_body(node),
            Form::Syntax => node.is(Kind::Keywords) && self.is_last_argument(node),
            Form::Stage => false,
        };
        fits && context.zone == Zone::Expression && context.place != Place::Module
    }

    /// `a in b` evaluates `b` first unless it can see a list or a range there.
    fn is_read_first(&self, node: Node<'t>) -> bool {
        let inner = node.unwrapped();
        let is_spelt_out = inner.is(Kind::List) || matches!(inner.op(), ".." | "//");
        let mut operands = node.wrapped().parent().into_iter().flat_map(Node::children);
        is_spelt_out
            && is_searched(node)
            && operands.all(|operand| !self.facts.of(operand).harmless)
    }

    fn is_last_argument(&self, keywords: Node<'t>) -> bool {
        let list = keywords.parent().filter(|list| list.is(Kind::Arguments));
        list.and_then(Node::parent).is_some_and(|call| {
            let is_macro = self
                .file
                .analysis
                .callee(call)
                .is_some_and(|callee| callee.is_macro);
            !is_macro || matches!(self.file.analysis.builtin(call), Some("raise" | "reraise"))
        })
    }

    /// A selector that needs no copy of the code.
    pub(super) fn uncopied(&self, subject: &Subject<'t>) -> Option<Spot<'t>> {
        let host = subject.node;
        let fact = self.facts.of(host);
        let operation = Operation::of(self.file, host).filter(|_| self.takes_call(host));
        let is_comparison = operation.is_some_and(|operation| operation.is_comparison());
        match (subject.change, operation) {
            (Change::Operator(other), Some(_)) => {
                let family = if is_comparison {
                    &COMPARISONS[..]
                } else {
                    &ARITHMETIC[..]
                };
                if family.contains(&other) {
                    return Some(Spot::Operator { host, other });
                }
            }
            // The swap also changes the order in which the operands are evaluated.
            (Change::Swap, Some(Operation { left, right, .. }))
                if !is_comparison
                    && (self.facts.of(left).harmless || self.facts.of(right).harmless) =>
            {
                return Some(Spot::Operator {
                    host,
                    other: "swap",
                });
            }
            (Change::Constant(value), _)
                if self.takes_call(host) && (fact.boolean || self.is_condition(host)) =>
            {
                let value = if value { "true" } else { "false" };
                if fact.harmless && is_comparison {
                    return Some(Spot::Operator { host, other: value });
                } else if fact.harmless {
                    return Some(Spot::Forced { host, value });
                } else if !self.context(host).may_leak {
                    return Some(Spot::Skipped { host, value });
                }
            }
            _ => {}
        }
        let (inner, value) = subject.constant.as_ref().filter(|_| fact.harmless)?;
        let whole = if inner.is_empty() { value } else { "" };
        let (root, mut path) = (self.paths.outwards(host, whole))
            .take_while(|(outer, _)| self.context(*outer).zone == Zone::Expression)
            .filter(|(outer, _)| self.takes_call(*outer))
            .last()?;
        path.extend_from_slice(inner);
        Some(Spot::Pick {
            root,
            path,
            value: value.clone(),
        })
    }

    /// Whether all that matters of the value of `node` is its truth.
    fn is_condition(&self, node: Node<'t>) -> bool {
        let node = node.wrapped();
        let Some(list) = node.parent().filter(|list| list.is(Kind::Arguments)) else {
            return false;
        };
        let call = list.ancestors().find(|outer| outer.is(Kind::Call));
        match call.and_then(|call| self.file.analysis.builtin(call)) {
            Some("if" | "unless") => list.first_child() == Some(node),
            name => name == Some("cond"),
        }
    }

    /// The capture whose arity the edit changes, by taking out its last `&2` for one.
    pub(super) fn reshaped_capture(&self, subject: &Subject<'t>) -> Option<Node<'t>> {
        let node = subject.node;
        if !self.context(node).in_capture || subject.attribute.is_some() {
            return None;
        }
        let capture = node.ancestors().find(|outer| outer.unary("&").is_some())?;
        let text = self.mutated(subject, capture.span()).ok()?;
        let is_lost = |part: Node| part.placeholder().is_some() && !text.contains(part.text());
        node.subtree().any(is_lost).then_some(capture)
    }

    /// A copy of `start`, or of the smallest expression around it that a `case` can hold.
    pub(super) fn copied(
        &self,
        subject: &Subject<'t>,
        start: Node<'t>,
    ) -> Result<Spot<'t>, Obstacle> {
        let definition = self.file.analysis.definition(start).map(|found| found.node);
        for host in std::iter::once(start).chain(start.ancestors()) {
            if Some(host.id()) == definition {
                return self.copied_try(subject, host);
            }
            if host.is(Kind::Keywords) || !self.takes_call(host) || !subject.is_within(host.span())
            {
                continue;
            }
            if let Some(code) = self.rest(subject, host)? {
                return Ok(Spot::Rest { host, code });
            }
            let Some(names) = exports(&self.file.analysis, host) else {
                continue;
            };
            let code = self.copy(subject, host)?;
            if names.iter().all(|name| mentions(&code, name)) {
                return Ok(Spot::Branch { host, code });
            }
        }
        Err(Obstacle::NoHost)
    }

    fn copied_try(&self, subject: &Subject<'t>, def: Node<'t>) -> Result<Spot<'t>, Obstacle> {
        let sections =
            super::heads::sections(def).filter(|sections| subject.is_within(sections.span()));
        let sections = sections.ok_or(Obstacle::NoHost)?;
        let code = format!("try {}", self.mutated(subject, sections.span())?);
        let code = flatten(code, sections.line()).ok_or(Obstacle::Unreadable)?;
        Ok(Spot::Branch { host: def, code })
    }

    /// What follows the left operand of `host` in the mutant, if that operand can be computed once
    /// for all branches. A pipeline would otherwise be copied once for each of its stages.
    fn rest(&self, subject: &Subject<'t>, host: Node<'t>) -> Result<Option<String>, Obstacle> {
        let Some((left, right)) = host.operands() else {
            return Ok(None);
        };
        let leaks = self.context(left).may_leak;
        let is_first = match self.file.analysis.builtin(host) {
            Some("and" | "or" | "&&" | "||") => true,
            // An operator's right side does not see what its left side binds.
            Some("|>") => self.takes_piped_first(right) && !self.context(left).leaks,
            Some(name) => ARITHMETIC.contains(&name) && !self.context(left).leaks,
            None => false,
        };
        let fits = is_first
            && (leaks || left.span().len() >= WORTH_SHARING)
            && self.takes_call(left)
            && !self.context(right).may_leak
            && subject.is_within(left.to()..host.to())
            && Operation::of(self.file, host).is_none();
        if !fits {
            return Ok(None);
        }
        let rest = self.mutated(subject, left.to()..host.to())?;
        let code = flatten(format!("x{rest}"), self.file.tree.lines().line(left.to()));
        Ok(Some(code.ok_or(Obstacle::Unreadable)?[1..].to_owned()))
    }

    /// Whether the first thing that `stage` evaluates is what is piped into it.
    fn takes_piped_first(&self, stage: Node<'t>) -> bool {
        let Some(call) = stage.unwrapped().call_or_name() else {
            return false;
        };
        let analysis = &self.file.analysis;
        let is_eager = analysis
            .callee(call.node)
            .is_none_or(|callee| !callee.is_macro)
            || matches!(
                analysis.builtin(call.node),
                Some("then" | "tap" | "case" | "if" | "unless" | "to_string")
            );
        is_eager
            && call
                .receiver
                .is_none_or(|receiver| self.facts.of(receiver).harmless)
    }
}

/// Whether `node` is the body of a capture that can never be the same fun as `&Module.name/arity`.
fn is_free_capture_body(node: Node) -> bool {
    let is_body = node
        .wrapped()
        .parent()
        .is_some_and(|outer| outer.unary("&").is_some());
    let body = node.unwrapped();
    let passes_on = body
        .children()
        .all(|part| part.unwrapped().placeholder().is_some());
    is_body
        && match body.kind() {
            Kind::Binary | Kind::Unary => {
                !matches!(body.op(), "|>" | "=" | "/" | "&") && !passes_on
            }
            kind => matches!(kind, Kind::Tuple | Kind::List | Kind::Map),
        }
}

/// The variables that `host` binds for the code after it, which a `case` around it has to hand on.
/// `None` if a macro may bind one.
pub fn exports<'t>(analysis: &Analysis, host: Node<'t>) -> Option<Vec<&'t str>> {
    let leaks = |node: &Node| analysis.context(*node).may_leak;
    let mut names = Vec::new();
    let mut pending: Vec<_> = Some(host).filter(leaks).into_iter().collect();
    while let Some(node) = pending.pop() {
        let before = pending.len();
        pending.extend(node.children().filter(leaks));
        if analysis.binder(node) == Some(node) {
            names.push(node.text());
        } else if pending.len() == before {
            return None;
        }
    }
    names.sort_unstable();
    names.dedup();
    Some(names)
}

fn mentions(code: &str, name: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && !"_?!".contains(c))
        .any(|word| word == name)
}
