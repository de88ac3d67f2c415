use super::is_one_of;
use crate::resolve::KERNEL;
use crate::scan::Change;
use crate::scan::editor::{Code, Editor};
use crate::scan::families::calls::calendar::CALENDAR;
use crate::scan::families::{Family, Functions, Rule};
use crate::scan::invocation::Invocation;
use crate::syntax::{Kind, Node};

pub const OPERAND_SWAP: Family = Family {
    name: "operand_swap",
    summary: "Swaps the operands of an operation in which their order matters.",
    notes: "Covers `-`, `/`, `**`, `<>`, `++`, `--`, `div`, `rem`, the calendar types' `compare` and \
        `diff`, `Version.compare`, and `MapSet`'s `difference` and `subset?`. Leaves alone equal \
        operands, and a swap that the surrounding code cannot see, as in `abs(a - b)` or \
        `compare(a, b) == :eq`.",
    labels: &["-", "/", "**", "<>", "++", "--", "div", "rem"],
    examples: &["paid - owed", "Date.diff(due, today)"],
    rules: &[
        Rule::Values(&[Kind::Binary], operator),
        Rule::Calls(function),
    ],
};

const ORDERED: [Functions; 4] = [
    Functions(&[KERNEL], &["div", "rem"], &[2]),
    Functions(CALENDAR, &["compare", "diff"], &[2, 3]),
    Functions(&["Version"], &["compare"], &[2]),
    Functions(&["MapSet"], &["difference", "subset?"], &[2]),
];

fn operator<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let op = editor
        .kernel_op(node)
        .filter(|op| OPERAND_SWAP.labels.contains(op))?;
    let (left, right) = node.operands()?;
    let joins_nothing =
        matches!(op, "<>" | "++") && node.children().any(|side| is_one_of(side, &["\"\"", "[]"]));
    if editor.in_pattern(node)
        || are_equal(left, right)
        || joins_nothing
        || is_unseen(editor, node, op)
    {
        return None;
    }
    let between = &editor.tree.text()[left.to()..right.from()];
    let swapped = Code::binary(Code::of(right), op, between, Code::of(left));
    editor.replace(node, swapped).label(op).change(Change::Swap);
    Some(())
}

fn function<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    ORDERED.iter().find(|set| set.has(&call.callee))?;
    let name = call.callee.name;
    if matches!(call.args[..], [a, b, ..] if are_equal(a, b))
        || is_unseen(editor, call.whole(), name)
    {
        return None;
    }
    let edit = editor.swap_arguments(call)?;
    if call.callee.module == KERNEL {
        let is_plain = call.pipe().is_none() && !call.is_capture();
        edit.label(name).change(if is_plain {
            Change::Swap
        } else {
            Change::Other
        });
    }
    Some(())
}

fn are_equal(a: Node, b: Node) -> bool {
    a.unwrapped().text() == b.unwrapped().text()
}

/// Whether what takes the result of `node` gives the same answer after the swap.
fn is_unseen<'a>(editor: &Editor<'a>, node: Node<'a>, operation: &str) -> bool {
    let node = node.wrapped();
    let Some(parent) = node.parent() else {
        return false;
    };
    let taker = match parent.binary("|>") {
        Some((_, stage)) => stage,
        None if parent.is(Kind::Arguments) => parent.parent().unwrap_or(parent),
        None => parent,
    };
    let against = |literals| {
        taker
            .children()
            .any(|other| other != node && is_one_of(other, literals))
    };
    match (operation, editor.analysis.builtin(taker)) {
        ("-" | "diff", Some("abs")) | ("++", Some("length")) | ("<>", Some("byte_size")) => true,
        ("-" | "diff", Some("==" | "!=" | "===" | "!==")) => against(&["0"]),
        ("compare", Some("==" | "!=" | "===" | "!==")) => against(&[":eq"]),
        _ => false,
    }
}
