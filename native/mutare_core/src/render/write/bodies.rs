//! Writes the selectors around expressions.

use super::Writer;
use crate::render::facts::literal;
use crate::render::place::{Operation, exports};
use crate::render::selector::{self, Changes};
use crate::render::splice::Layer;
use crate::syntax::{Kind, Node};

/// The mutants that one expression holds, by their kind of [`crate::render::place::Spot`].
#[derive(Debug, Default)]
pub struct Host {
    pub branches: Vec<(u32, String)>,
    pub rests: Vec<(u32, String)>,
    pub picks: Changes,
    pub operators: Vec<(u32, &'static str)>,
    pub forced: Vec<(u32, &'static str)>,
    /// These are among the branches too.
    pub skipped: Vec<(u32, &'static str)>,
}

fn numbers<T>(mutants: &[(u32, T)]) -> impl Iterator<Item = u32> {
    mutants.iter().map(|mutant| mutant.0)
}

impl Host {
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        let copies = numbers(&self.branches).chain(numbers(&self.rests));
        let others = numbers(&self.operators).chain(numbers(&self.forced));
        copies.chain(others).chain(self.picks.keys().copied())
    }
}

impl<'t> Writer<'_, 't> {
    pub(super) fn host(&mut self, node: Node<'t>, host: &Host) {
        let switch = &self.switch(node);
        if !host.branches.is_empty() {
            self.branches(node, switch, &host.branches);
        }
        if !host.forced.is_empty() {
            let site = selector::operation_site(
                &self.record(numbers(&host.forced)),
                "truthy",
                &host.forced,
            );
            let (before, after) = selector::compare(switch, &site);
            self.wrap(
                Layer::Condition,
                node,
                (before + "(", format!("), nil{after}")),
            );
        }
        if !host.picks.is_empty() {
            let site = selector::pick_site(&self.record(host.picks.keys().copied()), &host.picks);
            let (mut before, mut after) = selector::pick(switch, &site);
            if node.is(Kind::Keywords) {
                before.push('[');
                after.insert(0, ']');
            }
            self.wrap(Layer::Pick, node, (before, after));
        }
        if !host.rests.is_empty() {
            self.rests(node, switch, &host.rests);
        }
        match Operation::of(self.file, node).filter(|_| !host.operators.is_empty()) {
            Some(operation) => self.operation(node, switch, operation, host),
            None if host.skipped.is_empty() => {}
            None => self.wrap(
                Layer::Condition,
                node,
                selector::watch(switch, &host.skipped),
            ),
        }
    }

    fn branches(&mut self, node: Node<'t>, switch: &str, branches: &[(u32, String)]) {
        let record = self.record(numbers(branches));
        let value = self.names.variable(node, "v");
        let names = if node.def().is_some() {
            None
        } else {
            exports(&self.file.analysis, node)
        };
        let around = if let Some(names) = names.filter(|names| !names.is_empty()) {
            // Every branch hands on its value with the variables that it bound.
            let all = format!("{{{value}, {}}}", names.join(", "));
            let handing =
                |(number, code): &(u32, String)| (*number, format!("{value} = ({code}); {all}"));
            let branches: Vec<_> = branches.iter().map(handing).collect();
            let (before, after) = selector::branches(switch, &record, &branches);
            (
                format!("({all} = {before}{value} = ("),
                format!("); {all}{after}; {value})"),
            )
        } else if branches.iter().all(|(_, code)| literal(code).is_some()) {
            let changes = branches
                .iter()
                .map(|(number, code)| (*number, vec![selector::change(&[], code)]));
            selector::constants(
                switch,
                &selector::pick_site(&record, &changes.collect()),
                &value,
            )
        } else {
            selector::branches(switch, &record, branches)
        };
        self.wrap(Layer::Branches, node, around);
    }

    fn rests(&mut self, node: Node<'t>, switch: &str, rests: &[(u32, String)]) {
        let left = self.names.variable(node, "l");
        let branches: Vec<_> = rests
            .iter()
            .map(|(number, rest)| (*number, format!("{left}{rest}")))
            .collect();
        let (before, after) = selector::branches(switch, &self.record(numbers(rests)), &branches);
        let owner = Layer::Operands.of(node);
        self.splices
            .wrap(owner, node.span(), ("(case (".into(), after + " end)"));
        let end = node.first_child().map_or(node.from(), Node::to);
        self.splices
            .close(owner, end, format!(") do {left} -> {before}{left}"));
    }

    fn operation(&mut self, node: Node<'t>, switch: &str, operation: Operation<'t>, host: &Host) {
        let Operation { name, left, right } = operation;
        let weighed = [&host.operators[..], &host.skipped].concat();
        let site = selector::operation_site(&self.record(numbers(&host.operators)), name, &weighed);
        if operation.is_comparison() {
            return self.operands(node, operation, selector::compare(switch, &site));
        }
        let value = self.names.variable(node, "v");
        let is_plain = |operand: Node| {
            matches!(
                operand.kind(),
                Kind::Identifier | Kind::Integer | Kind::Float
            ) && !self.hosts.contains_key(&operand.id())
        };
        if is_plain(left) && is_plain(right) && node.line() == right.line() {
            let operands = format!("{}, {}", left.text(), right.text());
            return self.wrap(
                Layer::Operands,
                node,
                selector::calculate(&operands, switch, &site, &value),
            );
        }
        let operands = selector::join(["l", "r"].map(|name| self.names.variable(node, name)));
        let original = format!(":erlang.{name}({operands})");
        let body = selector::around(
            selector::calculate(&operands, switch, &site, &value),
            &original,
        );
        self.operands(
            node,
            operation,
            (
                "(case {".into(),
                format!("}} do {{{operands}}} -> {body} end)"),
            ),
        );
    }

    /// Takes the operation away, and leaves its operands with a comma between them.
    fn operands(
        &mut self,
        node: Node<'t>,
        operation: Operation<'t>,
        (before, after): selector::Around,
    ) {
        let owner = Layer::Operands.of(node);
        if let Some(arguments) = node.call().and_then(|call| call.arguments) {
            let lines = self.file.text()[node.from()..arguments.from()]
                .matches('\n')
                .count();
            self.splices.replace(
                node.from()..arguments.from() + 1,
                before + &"\n".repeat(lines),
            );
            return self.splices.replace(node.to() - 1..node.to(), after);
        }
        self.splices
            .wrap(owner, operation.left.span(), (before + "(", "),".into()));
        self.splices.replace(node.op_span(), "");
        self.splices.wrap(
            owner,
            operation.right.span(),
            ("(".into(), format!("){after}")),
        );
    }
}
