//! Follows each variable from where it is bound to where it is read.

use std::collections::HashMap;

use super::Context;
use crate::syntax::{Node, NodeId, Tree};

/// A binding in force. One with no name stands for whatever a macro binds with `var!`.
#[derive(Clone, Copy)]
pub struct Binding<'t> {
    name: &'t str,
    node: NodeId,
    /// The position of the binding of the same name that this one hides.
    hides: Option<usize>,
}

/// The lowest and the highest node that reads a binding.
type Reach = Option<(NodeId, NodeId)>;

pub struct Variables<'t> {
    stack: Vec<Binding<'t>>,
    latest: HashMap<&'t str, usize>,
    /// Where on the stack the pattern being walked began.
    pattern: Option<usize>,
    binders: Vec<Option<NodeId>>,
    /// By binding node: its certain reads, and its certain or possible ones.
    reach: Vec<[Reach; 2]>,
}

const MACRO: &str = "";

impl<'t> Variables<'t> {
    pub fn new(nodes: usize) -> Self {
        Self {
            stack: Vec::new(),
            latest: HashMap::new(),
            pattern: None,
            binders: vec![None; nodes],
            reach: vec![[None; 2]; nodes],
        }
    }

    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Ends the bindings made since `mark`, and returns them.
    pub fn release(&mut self, mark: usize) -> Vec<Binding<'t>> {
        let ended = self.stack.split_off(mark);
        for binding in ended.iter().rev() {
            match binding.hides {
                Some(hidden) => self.latest.insert(binding.name, hidden),
                None => self.latest.remove(binding.name),
            };
        }
        ended
    }

    pub fn restore(&mut self, bindings: Vec<Binding<'t>>) {
        bindings
            .into_iter()
            .for_each(|binding| self.push(binding.name, binding.node));
    }

    fn push(&mut self, name: &'t str, node: NodeId) {
        let hides = self.latest.insert(name, self.stack.len());
        self.stack.push(Binding { name, node, hides });
    }

    /// Starts a pattern, and returns what [`Variables::end_pattern`] needs.
    pub fn start_pattern(&mut self) -> Option<usize> {
        self.pattern.replace(self.stack.len())
    }

    pub fn end_pattern(&mut self, outer: Option<usize>) {
        self.pattern = outer;
    }

    fn in_pattern(&self, position: usize) -> bool {
        self.pattern.is_some_and(|start| position >= start)
    }

    pub fn bind(&mut self, node: Node<'t>) {
        let repeated = self
            .latest
            .get(node.text())
            .filter(|&&at| self.in_pattern(at));
        let binder = repeated.map_or(node.id(), |&at| self.stack[at].node);
        self.binders[node.id() as usize] = Some(binder);
        if binder == node.id() {
            self.push(node.text(), binder);
        }
    }

    /// A variable that is certainly read. If nothing visible bound it, a macro did.
    pub fn read(&mut self, node: Node<'t>) {
        let found = self.latest.get(node.text()).copied();
        self.read_from(found, node, found.is_none());
    }

    /// A pin reads past the pattern that it stands in.
    pub fn pin(&mut self, node: Node<'t>) {
        let mut found = self.latest.get(node.text()).copied();
        while let Some(at) = found.filter(|&at| self.in_pattern(at)) {
            found = self.stack[at].hides;
        }
        self.read_from(found, node, found.is_none());
    }

    /// A name in raw code, which is a read if such a variable exists.
    pub fn mention(&mut self, name: &str, node: Node<'t>) {
        self.read_from(self.latest.get(name).copied(), node, false);
    }

    fn read_from(&mut self, found: Option<usize>, node: Node, macro_bound: bool) {
        if let Some(at) = found {
            self.binders[node.id() as usize] = Some(self.stack[at].node);
            self.reached(at, node, true);
        }
        let mut next = self.latest.get(MACRO).copied();
        while let Some(at) = next.filter(|&at| found.is_none_or(|found| at > found)) {
            self.reached(at, node, macro_bound);
            next = self.stack[at].hides;
        }
    }

    /// `node` may read any variable, as `binding()` does.
    pub fn read_all(&mut self, node: Node) {
        (0..self.stack.len()).for_each(|at| self.reached(at, node, false));
    }

    /// `node` may read and bind any variable.
    pub fn opaque(&mut self, node: Node) {
        self.read_all(node);
        self.push(MACRO, node.id());
    }

    fn reached(&mut self, position: usize, reader: Node, certain: bool) {
        let id = reader.id();
        let reach = &mut self.reach[self.stack[position].node as usize];
        for reach in &mut reach[usize::from(!certain)..] {
            *reach = Some(reach.map_or((id, id), |(low, high)| (low.min(id), high.max(id))));
        }
    }

    /// Marks every node that holds a binding but not all of its reads.
    pub fn finish(mut self, tree: &Tree, contexts: &mut [Context]) -> Vec<Option<NodeId>> {
        for node in tree.root().subtree().rev() {
            let (id, inside) = (node.id() as usize, node.ids());
            let escaping = self.reach[id].map(|reach| {
                reach.filter(|&(low, high)| {
                    (low as usize) < inside.start || high as usize >= inside.end
                })
            });
            [contexts[id].leaks, contexts[id].may_leak] = escaping.map(|reach| reach.is_some());
            let Some(parent) = node.parent() else {
                continue;
            };
            for (outer, inner) in self.reach[parent.id() as usize].iter_mut().zip(escaping) {
                if let Some((low, high)) = inner {
                    *outer = Some(outer.map_or((low, high), |(a, b)| (a.min(low), b.max(high))));
                }
            }
        }
        self.binders
    }
}
