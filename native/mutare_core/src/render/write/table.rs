//! The tuple that a construct picks on entry: the literals of its heads, and their gates.

use crate::render::flatten::flatten;
use crate::render::place::key_value;
use crate::render::selector::{self, Changes};
use crate::syntax::{Kind, Node};

/// A mutant's number, and the value that it puts at a path.
pub type Mutation = (u32, Vec<String>, String);

pub struct Table {
    pub slot: u32,
    /// `None` in a function's heads, where the fold supplies it.
    pub variable: Option<String>,
    pub at_rest: Vec<String>,
    pub changes: Changes,
    /// Statements that bind the variables which patterns pin.
    pub pins: String,
}

impl Table {
    /// Adds an element, and gives the code that reads it in a guard.
    pub fn push(&mut self, at_rest: &str) -> String {
        self.at_rest.push(at_rest.to_owned());
        let index = self.at_rest.len();
        match &self.variable {
            Some(table) => selector::element(index, table),
            None => selector::mark(at_rest, &[&self.slot, &index]),
        }
    }

    /// Adds each element of a list, and gives the code of the list.
    pub fn push_each(&mut self, list: Node, mutations: &[Mutation]) -> String {
        let first = self.at_rest.len();
        let elements = selector::join(list.children().map(|item| self.push(&constant(item))));
        for (number, path, value) in mutations {
            let index: usize = path[0]
                .parse()
                .expect("a path into a list starts with a position");
            self.change(*number, first + index, &path[1..], value);
        }
        format!("([{elements}])")
    }

    /// `index` counts from 0.
    pub fn change(&mut self, number: u32, index: usize, path: &[String], value: &str) {
        let path = [&[index.to_string()], path].concat();
        self.changes
            .entry(number)
            .or_default()
            .push(selector::change(&path, value));
    }

    /// A test that fails under the mutants that remove the code, and those that bring their own.
    pub fn gate(
        &mut self,
        removing: impl Iterator<Item = u32>,
        replacing: impl Iterator<Item = u32>,
    ) -> String {
        let test = self.push("true");
        removing.for_each(|number| self.change(number, self.at_rest.len() - 1, &[], "false"));
        for number in replacing {
            self.changes
                .entry(number)
                .or_default()
                .push((self.at_rest.len() - 1).to_string());
        }
        test
    }
}

/// A literal as an expression on one line.
pub fn constant(node: Node) -> String {
    let text = if node.is(Kind::Key) {
        key_value(node.text())
    } else {
        node.text().to_owned()
    };
    flatten(text, node.line()).expect("a literal parses on its own")
}
