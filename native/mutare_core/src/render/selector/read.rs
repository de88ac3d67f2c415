//! Finds the selectors in a metamutant, from its text alone.

use std::ops::Range;

use super::{CALCULATE, COMPARE, ELSEWHERE, ENTER, EQUAL, MARK, PICK, SWITCH};
use crate::syntax::{Kind, Node, NodeId, Tree};

/// A mutant's number, where the text names it.
#[derive(Debug, Clone, Copy)]
pub struct Mention {
    pub number: u32,
    pub at: NodeId,
}

#[derive(Debug, Default)]
pub struct Reading {
    /// Code or data that takes effect under one mutant.
    pub branches: Vec<Mention>,
    pub records: Vec<Mention>,
    /// The nodes of the code that runs only under a mutant.
    pub regions: Vec<(Range<usize>, u32)>,
    /// Mutants with a branch that is the same as the original beside it.
    pub unchanged: Vec<u32>,
    pub clean: Vec<(u32, u32)>,
}

/// `source` is what the metamutant was made from, and `key` the name of its switch.
pub fn read(metamutant: &Tree, source: &str, key: &str) -> Reading {
    let prefix = super::prefix(source);
    let switches = [
        super::variable(&prefix, SWITCH, false),
        super::variable(&prefix, SWITCH, true),
        super::read_switch(&super::key(key)),
        super::mark("0", &[]),
    ];
    let is_switch = |node: Node| switches.iter().any(|switch| switch == node.text());
    let mut reading = Reading::default();
    for call in metamutant.root().subtree().filter_map(Node::call) {
        let target = call.node.first_child().map_or("", Node::text);
        if !target.starts_with(':') {
            continue;
        }
        let args: Vec<_> = call.args().collect();
        // A selector that has lost its shape reads as none, and its mutants as missing.
        let _ = match (target, &args[..]) {
            (ENTER, &[switch, _, numbers]) if is_switch(switch) => reading.case(call.node, numbers),
            (PICK, &[value, switch, site]) if is_switch(switch) => reading.picks(site, Some(value)),
            (COMPARE | CALCULATE, &[_, _, switch, site]) if is_switch(switch) => {
                reading.operation(site)
            }
            (EQUAL, &[switch, number]) if is_switch(switch) => reading.gate(call.node, number),
            (MARK, &[list]) => reading.mark(list),
            (ELSEWHERE, &[switch, first, last]) if is_switch(switch) => integer(first)
                .zip(integer(last))
                .map(|range| reading.clean.push(range)),
            _ => None,
        };
    }
    reading
}

fn integer(node: Node) -> Option<u32> {
    node.text().parse().ok()
}

fn parts<const N: usize>(node: Node) -> Option<[Node; N]> {
    node.children().collect::<Vec<_>>().try_into().ok()
}

/// The call that `argument` is the first argument of.
fn caller(argument: Node) -> Option<Node> {
    let list = argument.parent().filter(|list| list.is(Kind::Arguments))?;
    list.parent()
        .filter(|_| list.first_child() == Some(argument))
}

impl Reading {
    fn branch(&mut self, number: u32, node: Node) {
        self.branches.push(Mention {
            number,
            at: node.id(),
        });
    }

    fn record(&mut self, list: Node) -> Option<Vec<u32>> {
        let mut numbers = Vec::new();
        for item in list.children() {
            let [first, last] = parts(item).unwrap_or([item, item]);
            numbers.extend(integer(first)?..=integer(last)?);
        }
        let at = list.id();
        self.records
            .extend(numbers.iter().map(|&number| Mention { number, at }));
        Some(numbers)
    }

    fn case(&mut self, enter: Node, numbers: Node) -> Option<()> {
        self.record(numbers)?;
        let clauses = caller(enter)?.call()?.section("do")?;
        let code = |clause: Node| {
            Some(
                clause
                    .last_child()?
                    .last_child()?
                    .unwrapped()
                    .text()
                    .to_owned(),
            )
        };
        let original = code(clauses.last_child()?);
        for clause in clauses.children() {
            let Some(number) = clause.first_child().and_then(integer) else {
                continue;
            };
            self.branch(number, clause);
            self.regions.push((clause.ids(), number));
            if code(clause) == original && clause.last_child()?.children().count() == 1 {
                self.unchanged.push(number);
            }
        }
        Some(())
    }

    fn picks(&mut self, site: Node, original: Option<Node>) -> Option<()> {
        let [_, numbers, entries] = parts(site)?;
        self.record(numbers)?;
        for entry in entries.children() {
            let (number, changes) = entry.binary("=>")?;
            let number = integer(number)?;
            // A bare position only closes a gate, for a branch that is elsewhere.
            for [path, value] in changes.children().filter_map(parts) {
                self.branch(number, entry);
                let is_same =
                    |original: Node| original.unwrapped().text() == value.unwrapped().text();
                if path.first_child().is_none() && original.is_some_and(is_same) {
                    self.unchanged.push(number);
                }
            }
        }
        Some(())
    }

    fn operation(&mut self, site: Node) -> Option<()> {
        let [_, numbers, operator, others] = parts(site)?;
        let recorded = self.record(numbers)?;
        for [number, other] in others.children().filter_map(parts) {
            let number = integer(number)?;
            // A constant whose branch is further out is listed here only to be weighed.
            if recorded.contains(&number) || !matches!(other.text(), ":true" | ":false") {
                self.branch(number, other);
            }
            if other.text() == operator.text() {
                self.unchanged.push(number);
            }
        }
        Some(())
    }

    fn gate(&mut self, test: Node, number: Node) -> Option<()> {
        let number = integer(number)?;
        self.branch(number, test);
        let is_conjunction =
            |outer: &Node| outer.call().is_some_and(|call| call.name() == "andalso");
        let mut region = caller(test).filter(is_conjunction).unwrap_or(test);
        if region.parent()?.binary("when").is_some() {
            region = region
                .ancestors()
                .find(|outer| outer.is(Kind::Stab) || outer.is(Kind::Call))?;
        }
        self.regions.push((region.ids(), number));
        Some(())
    }

    fn mark(&mut self, list: Node) -> Option<()> {
        let [_, tag, what] = parts(list)?;
        let [_, site] = parts(what).filter(|_| tag.text() == ":mutare")?;
        self.picks(site, None)
    }
}
