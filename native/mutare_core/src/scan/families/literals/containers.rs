use super::is_searched;
use crate::resolve::KERNEL;
use crate::scan::editor::Editor;
use crate::scan::families::operators::{counterpart, is_one_of};
use crate::scan::families::{Family, Functions, Rule};
use crate::syntax::{Kind, Node};

pub const LIST: Family = Family {
    name: "list",
    summary: "Swaps ++ with --, and empties a list.",
    notes: "Leaves alone patterns, and the list after `in`, which `conditional` covers.",
    labels: &["++", "--", "empty"],
    examples: &["defaults ++ [extra]"],
    rules: &[
        Rule::Values(&[Kind::Binary], concatenation),
        Rule::Swaps(&[Functions(&[KERNEL], &["++", "--"], &[2])]),
        Rule::Values(&[Kind::List], |editor, node| empty(editor, node, "[]")),
    ],
};

fn concatenation<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let other = counterpart(&[["++", "--"]], editor.kernel_op(node)?)?;
    (!editor.in_pattern(node) && !is_one_of(node.operands()?.1, &["[]"]))
        .then(|| editor.operator(node, other))?
}

pub const MAP: Family = Family {
    name: "map",
    summary: "Empties a map.",
    notes: "Leaves alone structs, updates and patterns.",
    labels: &["empty"],
    examples: &["%{id: id}"],
    rules: &[Rule::Values(&[Kind::Map], |editor, node| {
        node.first_child()
            .filter(|first| !first.is(Kind::StructName) && first.binary("|").is_none())?;
        empty(editor, node, "%{}")
    })],
};

pub const TUPLE: Family = Family {
    name: "tuple",
    summary: "Empties a tuple.",
    notes: "Leaves alone patterns.",
    labels: &["empty"],
    examples: &["{key, value}"],
    rules: &[Rule::Values(&[Kind::Tuple], |editor, node| {
        empty(editor, node, "{}")
    })],
};

pub const BITSTRING: Family = Family {
    name: "bitstring",
    summary: "Empties a bitstring.",
    notes: "Leaves alone patterns, and the brackets of a generator in `for`.",
    labels: &["empty"],
    examples: &["<<size::16, body::binary>>"],
    rules: &[Rule::Values(&[Kind::Bitstring], |editor, node| {
        empty(editor, node, "<<>>")
    })],
};

fn empty<'a>(editor: &mut Editor<'a>, node: Node<'a>, text: &str) -> Option<()> {
    node.first_child()
        .filter(|_| !editor.in_pattern(node) && !is_searched(editor, node))?;
    editor.constant(node, text)?.label("empty");
    Some(())
}
