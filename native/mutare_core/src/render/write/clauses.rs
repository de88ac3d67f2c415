//! Writes the gates of clauses, and the table that their construct picks on entry.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::table::{Mutation, Table, constant};
use super::{Writer, push_once};
use crate::render::place::{Construct, Gate, Head, HeadKind, key_value};
use crate::render::selector::{self, Changes};
use crate::render::splice::Layer;
use crate::scan::Scanned;
use crate::scan::context::Zone;
use crate::syntax::{Kind, Node, NodeId};

/// What the mutants do to one head.
struct Gates<'t> {
    head: Head<'t>,
    literals: BTreeMap<NodeId, Vec<Mutation>>,
    /// The values of those among the literals that are attributes after `in`.
    lists: HashMap<NodeId, Node<'t>>,
    tests: BTreeMap<NodeId, Vec<(u32, String)>>,
    copies: Vec<(u32, String)>,
    drops: Vec<u32>,
}

/// Clauses that are sure to end up in one function: their block, name and arity, and how many
/// `defoverridable` come before them.
type Function<'t> = (Option<NodeId>, &'t str, usize, usize);

pub struct Constructs<'t> {
    /// By the node of the construct; for a function, that of its first gated clause.
    all: BTreeMap<NodeId, BTreeMap<NodeId, Gates<'t>>>,
    functions: HashMap<Function<'t>, NodeId>,
    overrides: Vec<usize>,
}

impl<'t> Constructs<'t> {
    pub fn new(file: &Scanned) -> Self {
        let overrides = file
            .text()
            .match_indices("defoverridable")
            .map(|found| found.0)
            .collect();
        Self {
            all: BTreeMap::new(),
            functions: HashMap::new(),
            overrides,
        }
    }

    /// A `def` can hold two constructs, so its function goes by the node of its head.
    fn key(&mut self, head: Head<'t>) -> NodeId {
        let (Construct::Function(node) | Construct::Fn(node) | Construct::Around(node)) =
            head.construct;
        let (Construct::Function(_), Some(def)) = (head.construct, node.def()) else {
            return node.id();
        };
        let is_spliced = |parameter: Node| parameter.text().starts_with("unquote_splicing");
        if def.name().starts_with("unquote") || def.parameters().any(is_spliced) {
            return def.head.id();
        }
        let overrides = self.overrides.partition_point(|&at| at < node.from());
        let function = (
            node.parent().map(Node::id),
            def.name(),
            def.parameters().count(),
            overrides,
        );
        *self.functions.entry(function).or_insert(def.head.id())
    }

    pub fn add(&mut self, number: u32, head: Head<'t>, gate: Gate<'t>) {
        let key = self.key(head);
        let gates = self
            .all
            .entry(key)
            .or_default()
            .entry(head.node.id())
            .or_insert_with(|| Gates {
                head,
                literals: BTreeMap::new(),
                lists: HashMap::new(),
                tests: BTreeMap::new(),
                copies: Vec::new(),
                drops: Vec::new(),
            });
        match gate {
            Gate::Literal { root, path, value } => {
                gates
                    .literals
                    .entry(root.id())
                    .or_default()
                    .push((number, path, value));
            }
            Gate::Member {
                root,
                list,
                path,
                value,
            } => {
                gates.lists.insert(root.id(), list);
                gates
                    .literals
                    .entry(root.id())
                    .or_default()
                    .push((number, path, value));
            }
            Gate::Test { part, code } => {
                push_once(gates.tests.entry(part.id()).or_default(), number, code)
            }
            Gate::Copy(code) => gates.copies.push((number, code)),
            Gate::Drop => gates.drops.push(number),
        }
    }
}

impl Gates<'_> {
    fn numbers(&self) -> impl Iterator<Item = u32> {
        let literals = self.literals.values().flatten().map(|change| change.0);
        let copies = self
            .tests
            .values()
            .flatten()
            .chain(&self.copies)
            .map(|copy| copy.0);
        literals.chain(copies).chain(self.drops.iter().copied())
    }
}

impl<'t> Writer<'_, 't> {
    pub(super) fn constructs(&mut self, constructs: &Constructs<'t>) {
        let mut folding = BTreeSet::new();
        for heads in constructs.all.values() {
            let heads: Vec<_> = heads.values().collect();
            self.construct(&heads);
            if let Construct::Function(def) = heads[0].head.construct {
                folding.extend(self.file.analysis.definition(def).map(|def| def.module));
            }
        }
        for module in folding {
            let node = self.file.tree.node(self.file.analysis.modules[module].node);
            if let Some(body) = node.call().and_then(|call| call.section("do")) {
                let before = format!("({}; ", selector::ENABLE_FOLDING);
                self.splices
                    .wrap(Layer::Scope.of(node), body.span(), (before, ")".into()));
            }
        }
    }

    fn construct(&mut self, heads: &[&Gates<'t>]) {
        let first = heads[0].head;
        let numbers: BTreeSet<_> = heads.iter().flat_map(|gates| gates.numbers()).collect();
        let numbers: Vec<_> = numbers.into_iter().collect();
        let slot = self.slot(&numbers);
        let variable = match first.construct {
            Construct::Function(_) => None,
            Construct::Fn(node) | Construct::Around(node) => {
                Some(self.names.variable(node, format!("t{}", node.id())))
            }
        };
        let mut table = Table {
            slot,
            variable,
            at_rest: Vec::new(),
            changes: Changes::new(),
            pins: String::new(),
        };
        let mut tests: Vec<_> = heads
            .iter()
            .map(|gates| self.gates(gates, &mut table))
            .collect();
        let site = selector::pick_site(&selector::record(slot, &numbers), &table.changes);
        let picking = |switch: &str| {
            let picked = selector::around(
                selector::pick(switch, &site),
                &format!("{{{}}}", table.at_rest.join(", ")),
            );
            format!(
                "{} = {picked}; {}",
                table.variable.as_deref().unwrap_or_default(),
                table.pins
            )
        };
        match first.construct {
            Construct::Function(_) => {
                tests[0].push(selector::mark(
                    "true",
                    &[&format!("{{{}, {site}}}", self.names.key)],
                ));
            }
            Construct::Fn(node) => {
                let prologue = self.bind_switch(node) + &picking(&self.names.switch(node));
                self.fold(node, &prologue);
            }
            Construct::Around(node) => {
                let scope = self.names.scope(node);
                self.scopes.extend(scope.map(Node::id));
                let read = if scope.is_none() {
                    self.bind_switch(node)
                } else {
                    String::new()
                };
                let before = format!("({read}{}", picking(&self.names.switch(node)));
                self.wrap(Layer::Prologue, node, (before, ")".into()));
            }
        }
        for (gates, tests) in heads.iter().zip(&tests) {
            self.guard(gates.head, tests);
        }
    }

    /// Writes what goes inside one head, and gives the tests that its guard has to gain.
    fn gates(&mut self, gates: &Gates<'t>, table: &mut Table) -> Vec<String> {
        let (head, tree) = (gates.head, &self.file.tree);
        let mut tests = Vec::new();
        let mut pinned_keys = BTreeMap::new();
        for (&id, mutations) in &gates.literals {
            let root = tree.node(id);
            if let Some(&list) = gates.lists.get(&id) {
                self.splices
                    .substitute(root, table.push_each(list, mutations));
                continue;
            }
            let at_rest = constant(root);
            let element = table.push(&at_rest);
            for (number, path, value) in mutations {
                table.change(*number, table.at_rest.len() - 1, path, value);
            }
            let variable = self.names.variable(root, format!("p{id}"));
            let is_key = root.is(Kind::Key)
                || root
                    .parent()
                    .and_then(|entry| entry.binary("=>"))
                    .is_some_and(|(key, _)| key == root);
            if self.file.analysis.context(root).zone == Zone::Guard {
                self.splices.substitute(root, format!("({element})"));
            } else if is_key && table.variable.is_none() {
                tests.push(selector::mark(
                    "true",
                    &[&table.slot, &table.at_rest.len(), &at_rest],
                ));
            } else if is_key || head.kind == HeadKind::Match {
                table.pins += &format!("{variable} = {element}; ");
                if root.is(Kind::Key) {
                    pinned_keys.insert(id, format!("^{variable}"));
                } else {
                    self.splices.substitute(root, format!("(^{variable})"));
                }
            } else {
                tests.push(selector::equal(&variable, element));
                self.splices.substitute(root, format!("({variable})"));
            }
        }
        self.pin_keys(pinned_keys);

        let switch = self.names.guard_switch(head);
        for (&id, copies) in &gates.tests {
            self.test(tree.node(id), copies, &switch, table);
        }
        if !gates.copies.is_empty() || !gates.drops.is_empty() {
            tests.push(table.gate(
                gates.drops.iter().copied(),
                gates.copies.iter().map(|copy| copy.0),
            ));
        }
        if !gates.copies.is_empty() {
            let copies: String = gates
                .copies
                .iter()
                .map(|copy| format!("; {}", copy.1))
                .collect();
            let around = if head.node.is(Kind::Stab) {
                (String::new(), copies)
            } else {
                ("(".into(), copies + ")")
            };
            self.splices
                .wrap(Layer::Clause.of(head.node), head.node.span(), around);
        }
        tests
    }

    /// A pinned key needs `=>`, and then so does every keyword before it.
    fn pin_keys(&mut self, mut pinned: BTreeMap<NodeId, String>) {
        while let Some(&last) = pinned.keys().next_back() {
            let keywords = self.file.tree.node(last).ancestors().nth(1);
            for (key, _) in keywords
                .into_iter()
                .flat_map(Node::pairs)
                .take_while(|pair| pair.0.id() <= last)
            {
                let text = pinned
                    .remove(&key.id())
                    .unwrap_or_else(|| key_value(key.text()));
                self.splices.replace(key.span(), text + " =>");
            }
        }
    }

    fn test(&mut self, part: Node<'t>, copies: &[(u32, String)], switch: &str, table: &mut Table) {
        let (failing, others): (Vec<_>, Vec<_>) = copies.iter().partition(|copy| copy.1 == "false");
        let open = table.gate(
            failing.iter().map(|copy| copy.0),
            others.iter().map(|copy| copy.0),
        );
        let (mut before, mut after) = ("(".to_owned(), ")".to_owned());
        let mutants = others.iter().map(|(number, code)| {
            match (selector::equal(switch, number), &code[..]) {
                (active, "true") => selector::unless(&active),
                (active, _) => {
                    selector::unless(&selector::around(selector::provided(&active), code))
                }
            }
        });
        for (open, close) in mutants.chain([selector::provided(&open)]) {
            before += &open;
            after.insert_str(0, &close);
        }
        self.splices
            .wrap(Layer::Branches.of(part), part.span(), (before, after));
    }

    fn guard(&mut self, head: Head<'t>, tests: &[String]) {
        if tests.is_empty() {
            return;
        }
        let (owner, all) = (Layer::Prologue.of(head.node), selector::all(tests));
        if head.guard.is_none() {
            self.splices
                .close(owner, head.patterns.to(), format!(" when {all} "));
        }
        for guard in head.alternatives() {
            let (before, after) = selector::provided(&all);
            self.splices
                .wrap(owner, guard.span(), (format!(" {before}"), after));
        }
    }

    /// Makes the clauses of a `fn` those of a `case`, so that code can run before they are tried.
    fn fold(&mut self, node: Node<'t>, prologue: &str) {
        let heads: Vec<_> = node
            .children()
            .filter_map(|clause| Head::of_clause(clause, Construct::Fn(node)))
            .collect();
        let (Some(first), Some(last)) = (heads.first(), heads.last()) else {
            return;
        };
        let is_tupled = heads.iter().any(Head::is_tupled);
        let arity = first.patterns.children().count();
        let arguments =
            selector::join((0..arity).map(|index| self.names.variable(node, format!("a{index}"))));
        let subject = if is_tupled {
            format!("{{{arguments}}}")
        } else {
            arguments.clone()
        };
        let (mut early, mut failure) = (String::new(), selector::no_clause(&arguments));
        if self.file.text()[node.from()..last.node.to()].contains('\n') {
            // The error belongs to the line of `fn`, and a tail call leaves no other in the trace.
            let fail = self.names.variable(node, "fail");
            early = format!("{fail} = fn {arguments} -> {failure} end; ");
            failure = format!("{fail}.({arguments})");
        }
        let before = format!(" {arguments} -> {early}{prologue}case {subject} do ");
        let around = (before, format!("; _ -> {failure} end"));
        self.splices.wrap(
            Layer::Operands.of(node),
            node.from() + "fn".len()..last.node.to(),
            around,
        );
        for head in heads.iter().filter(|_| is_tupled) {
            let (whole, bare) = (head.patterns.span(), head.bare_patterns());
            if whole == bare {
                self.splices.wrap(
                    Layer::Operands.of(head.node),
                    whole,
                    ("{".into(), "}".into()),
                );
            } else {
                self.splices.replace(whole.start..bare.start, "{");
                self.splices.replace(bare.end..whole.end, "}");
            }
        }
        self.folded_fns.insert(node.id());
    }
}
