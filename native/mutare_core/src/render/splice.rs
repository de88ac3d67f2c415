//! The metamutant is the source with text let in. No source text moves, so no line changes.

use std::ops::Range;

use crate::syntax::{Node, NodeId};

/// The wrappers that one node can have, from the outermost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Clause,
    Scope,
    Clean,
    Branches,
    Condition,
    Prologue,
    Pick,
    Operands,
}

/// Whose text a splice is. Ancestors have lower ids, so this orders wrappers from the outermost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner(NodeId, Layer);

impl Layer {
    pub fn of(self, node: Node) -> Owner {
        Owner(node.id(), self)
    }
}

/// The order of splices at one offset.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Close(std::cmp::Reverse<Owner>),
    Open(Owner),
    Replace { to: usize },
}

#[derive(Debug, Default)]
pub struct Splices(Vec<(usize, Turn, String)>);

impl Splices {
    /// Text that goes before whatever starts at `at`.
    pub fn open(&mut self, owner: Owner, at: usize, text: impl Into<String>) {
        self.0.push((at, Turn::Open(owner), text.into()));
    }

    /// Text that goes after whatever ends at `at`.
    pub fn close(&mut self, owner: Owner, at: usize, text: impl Into<String>) {
        let turn = Turn::Close(std::cmp::Reverse(owner));
        self.0.push((at, turn, text.into()));
    }

    pub fn wrap(&mut self, owner: Owner, span: Range<usize>, (before, after): (String, String)) {
        self.open(owner, span.start, before);
        self.close(owner, span.end, after);
    }

    /// No other splice may lie inside `span`.
    pub fn replace(&mut self, span: Range<usize>, text: impl Into<String>) {
        let turn = Turn::Replace { to: span.end };
        self.0.push((span.start, turn, text.into()));
    }

    /// Puts a one-line `text` in place of `node`, and keeps what follows on its line.
    pub fn substitute(&mut self, node: Node, text: String) {
        match node.text().matches('\n').count() {
            0 => self.replace(node.span(), text),
            lines => self.replace(node.span(), format!("({}{text})", "\n".repeat(lines))),
        }
    }

    pub fn apply(mut self, source: &str) -> String {
        self.0.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let added: usize = self.0.iter().map(|splice| splice.2.len()).sum();
        let mut out = String::with_capacity(source.len() + added);
        let mut done = 0;
        for (at, turn, text) in &self.0 {
            out.push_str(&source[done..*at]);
            out.push_str(text);
            done = if let Turn::Replace { to } = turn {
                *to
            } else {
                *at
            };
        }
        out + &source[done..]
    }
}
