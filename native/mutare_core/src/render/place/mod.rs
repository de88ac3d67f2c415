//! Finds each mutant the cheapest selector that gives exactly its plain patch.
//!
//! The rule that always holds is a `case` around the smallest expression that can take one, with a
//! copy of that expression for the mutant. Everything else here avoids the copy.

mod expressions;
mod heads;
mod literals;
mod paths;

use std::ops::Range;

use super::facts::Facts;
use super::flatten::{flatten, prepare};
use super::names::Names;
use crate::mutant::Mutant;
use crate::scan::context::{Attribute, Context, Place, Zone};
use crate::scan::{Change, Scanned};
use crate::syntax::{Kind, Node};
pub use expressions::{Operation, exports};
pub use heads::{Construct, Gate, Head, HeadKind, sections};
pub use paths::key_value;
use paths::{Path, Paths};

/// Where a mutant is switched, and how.
#[derive(Debug)]
pub enum Spot<'t> {
    /// A change to the value of `root`, once that is computed.
    Pick {
        root: Node<'t>,
        path: Path,
        value: String,
    },
    /// `code` in place of `host`. A `def` as host stands for its implicit `try`.
    Branch {
        host: Node<'t>,
        code: String,
    },
    /// `code` in place of what follows the left operand of `host`.
    Rest {
        host: Node<'t>,
        code: String,
    },
    /// Another operator, `swap`, `true` or `false`, on the operands of `host`.
    Operator {
        host: Node<'t>,
        other: &'static str,
    },
    /// A constant in place of the condition `host`, which is harmless to evaluate.
    Forced {
        host: Node<'t>,
        value: &'static str,
    },
    /// A constant in place of the condition `host`, which must then not be evaluated.
    Skipped {
        host: Node<'t>,
        value: &'static str,
    },
    Gated {
        head: Head<'t>,
        gate: Gate<'t>,
    },
}

/// Why no switch can hold a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    CompileTime,
    Hook,
    DefaultsDropped,

    Unreadable,
    NoHost,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::CompileTime => "it takes effect while the module compiles",
            Self::Hook => "an @on_definition hook reads the function's head",
            Self::DefaultsDropped => "it removes a clause that declares default arguments",

            Self::Unreadable => "the edited code cannot be parsed on its own",
            Self::NoHost => "no expression or clause around it can hold a switch",
        }
    }
}

pub struct Placer<'t> {
    pub file: &'t Scanned,
    pub facts: Facts<'t>,
    paths: Paths,
    /// The source as [`prepare`] gives it.
    joined: String,
    /// Whether a function's heads have to stay as they are.
    hooked: bool,

    pub names: Names<'t>,
}

/// One mutant, at one of the nodes where it shows.
struct Subject<'t> {
    mutant: &'t Mutant,
    change: Change,
    node: Node<'t>,
    /// The attribute that the edit is in. `node` is then one of its uses.
    attribute: Option<&'t Attribute>,
    /// The constant that the mutant puts at this path in the value of `node`.
    constant: Option<(Path, String)>,
}

impl<'t> Placer<'t> {
    pub fn new(file: &'t Scanned, key: &str, hooked: bool) -> Self {
        let sets_hook = |node: Node| {
            node.attribute()
                .is_some_and(|(name, _)| name == "on_definition")
                && file.analysis.definition(node).is_none()
        };
        let hooked = hooked
            || file.text().contains("@on_definition") && file.tree.root().subtree().any(sets_hook);
        Self {
            file,
            facts: Facts::new(file),
            paths: Paths::new(&file.tree),
            joined: prepare(&file.tree),
            hooked,

            names: Names::new(file, key),
        }
    }

    fn context(&self, node: Node) -> Context {
        self.file.analysis.context(node)
    }

    pub fn place(&self, number: u32) -> Result<Vec<Spot<'t>>, Obstacle> {
        let index = number as usize - 1;
        let (mutant, node) = (&self.file.mutants[index], self.file.node(number));
        let change = self.file.sites[index].change;
        let constant = self
            .constant(mutant, node)
            .map(|value| (Path::new(), value));
        let mut subject = Subject {
            mutant,
            change,
            node,
            attribute: None,
            constant,
        };
        if change == Change::DropClause || self.context(node).place != Place::Module {
            return Ok(vec![self.spot(&subject)?]);
        }

        let attribute = (self.file.analysis.attribute(node))
            .filter(|attribute| attribute.is_switchable)
            .ok_or(Obstacle::CompileTime)?;
        let value = self.file.tree.node(attribute.value);
        subject.constant = subject.constant.and_then(|(_, new)| {
            let (_, path) = self
                .paths
                .outwards(node, &new)
                .find(|(outer, _)| *outer == value)?;
            Some((path, new))
        });
        (subject.attribute, subject.change) = (Some(attribute), Change::Other);
        let spots = attribute.uses.iter().map(|&id| {
            subject.node = self.file.tree.node(id);
            self.spot(&subject)
        });
        spots.collect()
    }

    /// What `node` becomes, if that is a constant.
    fn constant(&self, mutant: &Mutant, node: Node) -> Option<String> {
        // A long text with a short edit is no constant that `literal` knows, and is slow to build.
        let kept = node.span().len().checked_sub(mutant.to - mutant.from)?;
        let text = (kept <= 32).then(|| edited(self.file.text(), node.span(), mutant))?;
        let text = if node.is(Kind::Key) {
            key_value(&text)
        } else {
            text
        };
        super::facts::literal(&text).map(|_| text)
    }

    fn spot(&self, subject: &Subject<'t>) -> Result<Spot<'t>, Obstacle> {
        let in_head = self.context(subject.node).zone != Zone::Expression
            || subject.change == Change::DropClause;
        if let Some(capture) = self.reshaped_capture(subject) {
            return self.copied(subject, capture);
        }
        let found = if in_head {
            self.gated(subject)?
        } else {
            self.uncopied(subject)
        };
        found.map_or_else(|| self.copied(subject, subject.node), Ok)
    }

    /// The source in `span` as the mutant has it, still to be flattened.
    fn mutated(&self, subject: &Subject, span: Range<usize>) -> Result<String, Obstacle> {
        // Without a clause, the `;` on either side of it would meet.
        let source = if subject.change == Change::DropClause {
            self.file.text()
        } else {
            &self.joined
        };
        let Some(attribute) = subject.attribute else {
            return Ok(edited(source, span, subject.mutant));
        };
        let value = self.file.tree.node(attribute.value);
        let new = flatten(edited(source, value.span(), subject.mutant), value.line());
        let new = format!("({})", new.ok_or(Obstacle::Unreadable)?);
        let (mut out, mut done) = (String::new(), span.start);
        let uses = attribute.uses.iter().map(|&id| self.file.tree.node(id));
        for read in uses.filter(|read| span.start <= read.from() && read.to() <= span.end) {
            out += &source[done..read.from()];
            // No guard may hold these operators, but a fragment runs when the attribute would.
            let is_call = |part: Node| matches!(part.op(), "**" | "++" | "--");
            if self.context(read).zone != Zone::Guard || !value.subtree().any(is_call) {
                out += &new;
            } else if self.context(read).definition.is_some() {
                out += &format!("unquote(Elixir.Macro.escape({new}))");
            } else {
                return Err(Obstacle::NoHost);
            }
            done = read.to();
        }
        Ok(out + &source[done..span.end])
    }

    /// `node` as the mutant has it, on one line.
    fn copy(&self, subject: &Subject, node: Node) -> Result<String, Obstacle> {
        flatten(self.mutated(subject, node.span())?, node.line()).ok_or(Obstacle::Unreadable)
    }
}

/// The text of `span`, with the edit if that lies inside.
fn edited(source: &str, span: Range<usize>, mutant: &Mutant) -> String {
    if !holds(&span, mutant) {
        return source[span].to_owned();
    }
    [
        &source[span.start..mutant.from],
        &mutant.replacement,
        &source[mutant.to..span.end],
    ]
    .concat()
}

fn holds(span: &Range<usize>, mutant: &Mutant) -> bool {
    span.start <= mutant.from && mutant.to <= span.end
}

impl Subject<'_> {
    /// Whether the whole change lies in `span`.
    fn is_within(&self, span: Range<usize>) -> bool {
        match self.attribute {
            Some(_) => span.start <= self.node.from() && self.node.to() <= span.end,
            None => holds(&span, self.mutant),
        }
    }
}
