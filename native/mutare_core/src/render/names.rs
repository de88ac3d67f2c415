//! The generated variables, and where each piece of code gets the switch from.

use std::collections::HashSet;
use std::fmt::Display;

use super::place::{Construct, Head};
use super::selector;
use crate::scan::Scanned;
use crate::syntax::{Kind, Node};

pub struct Names<'t> {
    file: &'t Scanned,
    prefix: String,
    pub key: String,
    /// The definitions that list their own variables. `None` is code outside any.
    listing: HashSet<Option<u32>>,
    /// The definitions that wait in a `receive`, and so can outlive a flip of the switch.
    waiting: HashSet<Option<u32>>,
}

impl<'t> Names<'t> {
    pub fn new(file: &'t Scanned, key: &str) -> Self {
        let calling = |names: &[&str]| {
            let is_named = names.iter().any(|name| file.text().contains(name));
            let nodes = is_named
                .then(|| file.tree.root().subtree())
                .into_iter()
                .flatten();
            nodes
                .filter(|node| node.is(Kind::Identifier) && names.contains(&node.text()))
                .filter(|node| {
                    node.piped().is_some()
                        || node
                            .parent()
                            .is_some_and(|call| matches!(call.kind(), Kind::Call | Kind::Dot))
                })
                .map(|node| file.analysis.context(node).definition)
                .collect()
        };
        Self {
            file,
            prefix: selector::prefix(file.text()),
            key: selector::key(key),
            listing: calling(&["binding", "dbg"]),
            waiting: calling(&["receive"]),
        }
    }

    /// A variable for the code at `node`.
    pub fn variable(&self, node: Node, name: impl Display) -> String {
        let hidden = self
            .listing
            .contains(&self.file.analysis.context(node).definition);
        selector::variable(&self.prefix, name, hidden)
    }

    pub fn switch(&self, node: Node) -> String {
        self.variable(node, selector::SWITCH)
    }

    pub fn guard_switch(&self, head: Head) -> String {
        match head.construct {
            Construct::Function(_) => selector::mark("0", &[]),
            _ => self.switch(head.node),
        }
    }

    /// The body that reads the switch once for `node`. `None` if `node` has to read it itself:
    /// it cannot see that body's variables, or may run long after it began.
    pub fn scope(&self, node: Node<'t>) -> Option<Node<'t>> {
        let analysis = &self.file.analysis;
        if self.waiting.contains(&analysis.context(node).definition) {
            return None;
        }
        let definition = analysis.definition(node).map(|def| def.node);
        let mut inner = node;
        for outer in node.ancestors() {
            if Some(outer.id()) == definition {
                let section = outer
                    .call()?
                    .sections()
                    .find(|section| section.body.contains(node))?;
                let is_plain = matches!(section.name, "do" | "after");
                let mut bodies = section.body.clauses().filter_map(|clause| clause.body);
                return if is_plain {
                    Some(section.body)
                } else {
                    bodies.find(|body| body.contains(node))
                };
            }
            if inner.is(Kind::Body) && outer.parent().is_some_and(|list| list.is(Kind::Fn)) {
                return Some(inner);
            }
            let call = outer
                .binary("|>")
                .map_or(outer, |(_, stage)| stage.unwrapped());
            let moves_code = analysis
                .callee(call)
                .is_some_and(|callee| callee.is_macro && callee.builtin().is_none());
            if moves_code || outer.unary("&").is_some() {
                return None;
            }
            inner = outer;
        }
        None
    }
}
