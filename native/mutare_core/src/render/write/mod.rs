//! Gathers the placed mutants by the node that holds them, and writes the selectors.

mod bodies;
mod clauses;
mod clean;
mod table;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::Names;
use super::place::{Placer, Spot};
use super::selector;
use super::splice::{Layer, Splices};
use super::{Metamutant, Unhosted, Weighed};
use crate::scan::Scanned;
use crate::syntax::{Node, NodeId};
use bodies::Host;
use clauses::Constructs;

pub struct Plan<'t> {
    hosts: BTreeMap<NodeId, Host>,
    constructs: Constructs<'t>,
    weighed: Vec<Weighed>,
}

impl<'t> Plan<'t> {
    pub fn new(file: &'t Scanned) -> Self {
        Self {
            hosts: BTreeMap::new(),
            constructs: Constructs::new(file),
            weighed: Vec::new(),
        }
    }

    /// Mutants come in rising order.
    pub fn add(&mut self, number: u32, spot: Spot<'t>) {
        if let Spot::Operator { .. } | Spot::Forced { .. } | Spot::Skipped { .. } = spot {
            let exact = !matches!(spot, Spot::Skipped { .. });
            self.weighed.push(Weighed { number, exact });
        }
        match spot {
            Spot::Gated { head, gate } => self.constructs.add(number, head, gate),
            Spot::Pick { root, path, value } => {
                let changes = self.host(root).picks.entry(number).or_default();
                changes.push(selector::change(&path, &value));
            }
            Spot::Branch { host, code } => push_once(&mut self.host(host).branches, number, code),
            Spot::Rest { host, code } => push_once(&mut self.host(host).rests, number, code),
            Spot::Operator { host, other } => self.host(host).operators.push((number, other)),
            Spot::Forced { host, value } => self.host(host).forced.push((number, value)),
            Spot::Skipped { host, value } => {
                self.host(host).skipped.push((number, value));
                self.host(host).branches.push((number, value.to_owned()));
            }
        }
    }

    fn host(&mut self, node: Node) -> &mut Host {
        self.hosts.entry(node.id()).or_default()
    }

    pub fn write(self, placer: &Placer<'t>, unhosted: Vec<Unhosted>) -> Metamutant {
        let file = placer.file;
        let mut writer = Writer {
            file,
            names: &placer.names,
            hosts: &self.hosts,
            splices: Splices::default(),
            slots: HashMap::new(),
            scopes: BTreeSet::new(),
            folded_fns: BTreeSet::new(),
            tries: BTreeSet::new(),
        };
        writer.constructs(&self.constructs);
        for (&id, host) in &self.hosts {
            writer.host(file.tree.node(id), host);
        }
        let clean = writer.clean_regions();
        let slots = writer.slots.len() as u32;
        Metamutant {
            text: writer.finish(),
            slots,
            unhosted,
            weighed: self.weighed,
            clean,
        }
    }
}

/// One copy holds every use of an attribute that lies in it.
fn push_once(copies: &mut Vec<(u32, String)>, number: u32, code: String) {
    if copies.last().is_none_or(|last| last.0 != number) {
        copies.push((number, code));
    }
}

struct Writer<'w, 't> {
    file: &'t Scanned,
    names: &'w Names<'t>,
    hosts: &'w BTreeMap<NodeId, Host>,
    splices: Splices,
    slots: HashMap<Vec<u32>, u32>,
    /// The bodies whose code uses the switch's variable.
    scopes: BTreeSet<NodeId>,
    folded_fns: BTreeSet<NodeId>,
    /// The `def`s whose implicit `try` has to be spelt out.
    tries: BTreeSet<NodeId>,
}

impl<'t> Writer<'_, 't> {
    fn slot(&mut self, numbers: &[u32]) -> u32 {
        let next = self.slots.len() as u32;
        *self.slots.entry(numbers.to_vec()).or_insert(next)
    }

    fn record(&mut self, numbers: impl IntoIterator<Item = u32>) -> String {
        let numbers: Vec<_> = numbers.into_iter().collect();
        selector::record(self.slot(&numbers), &numbers)
    }

    /// The code that gives the switch's value at `node`.
    fn switch(&mut self, node: Node<'t>) -> String {
        let Some(scope) = self.names.scope(node) else {
            return selector::read_switch(&self.names.key);
        };
        self.scopes.insert(scope.id());
        self.names.switch(node)
    }

    fn bind_switch(&self, node: Node) -> String {
        format!(
            "{} = {}; ",
            self.names.switch(node),
            selector::read_switch(&self.names.key)
        )
    }

    /// Puts text around an expression, or around the implicit `try` of a `def`.
    fn wrap(&mut self, layer: Layer, node: Node<'t>, around: selector::Around) {
        let is_def = self
            .file
            .analysis
            .definition(node)
            .is_some_and(|def| def.node == node.id());
        let sections = is_def.then(|| super::place::sections(node)).flatten();
        if sections.is_some() {
            self.tries.insert(node.id());
        }
        self.splices
            .wrap(layer.of(node), sections.unwrap_or(node).span(), around);
    }

    /// An inlined function would bring its selectors to every call, which can multiply the time
    /// to compile a module by a hundred. A folded one would also fail in its caller's name.
    fn forbid_inlining(&mut self) {
        let nodes = self.file.tree.root().subtree();
        let options = nodes.filter_map(|node| match node.attribute()? {
            ("compile", value) if self.file.analysis.definition(node).is_none() => value,
            _ => None,
        });
        for option in options.flat_map(Node::subtree) {
            if option.atom_name() == Some("inline") {
                // The compiler passes over options that it does not know.
                self.splices.replace(
                    option.span(),
                    option.text().replace("inline", "not_inlined"),
                );
            }
        }
    }

    fn finish(mut self) -> String {
        if !self.slots.is_empty() {
            self.forbid_inlining();
        }
        let tree = &self.file.tree;
        for body in std::mem::take(&mut self.scopes)
            .into_iter()
            .map(|id| tree.node(id))
        {
            let is_bound = body
                .ancestors()
                .nth(1)
                .is_some_and(|list| self.folded_fns.contains(&list.id()));
            if !is_bound {
                self.wrap(
                    Layer::Scope,
                    body,
                    (format!("({}", self.bind_switch(body)), ")".into()),
                );
            }
        }
        for def in std::mem::take(&mut self.tries)
            .into_iter()
            .map(|id| tree.node(id))
        {
            let is_block = def.call().is_some_and(|call| call.do_block.is_some());
            let [outer, inner] = if is_block {
                [("do ", " end"), ("try ", "")]
            } else {
                [("do: ", ""), ("try(", ")")]
            };
            self.wrap(Layer::Scope, def, (outer.0.into(), outer.1.into()));
            self.wrap(Layer::Operands, def, (inner.0.into(), inner.1.into()));
        }
        self.splices.apply(self.file.text())
    }
}
