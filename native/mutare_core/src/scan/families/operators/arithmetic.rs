use super::{counterpart, is_one_of};
use crate::resolve::KERNEL;
use crate::scan::Change;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Functions, Rule};
use crate::scan::invocation::Invocation;
use crate::syntax::{Kind, Node};

pub const ARITHMETIC: Family = Family {
    name: "arithmetic",
    summary: "Swaps + with -, * with / and div with rem, and drops a minus sign.",
    notes: "Leaves alone `* 1`, `/ 1`, `+ 0`, `- 0` and `-0`.",
    labels: &["+", "-", "*", "/", "div", "rem"],
    examples: &["price * count - discount", "div(-total, size)"],
    rules: &[
        Rule::Values(&[Kind::Binary, Kind::Unary], operator),
        Rule::Calls(division),
        Rule::Swaps(&[
            Functions(&[KERNEL], &["+", "-"], &[2]),
            Functions(&[KERNEL], &["*", "/"], &[2]),
        ]),
    ],
};

fn operator<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let op = editor.kernel_op(node)?;
    if let Some(operand) = node.unary("-") {
        return (!is_one_of(operand, &["0", "0.0"]))
            .then(|| editor.unwrap(node))?
            .map(drop);
    }
    let ((left, right), other) = (
        node.operands()?,
        counterpart(&[["+", "-"], ["*", "/"]], op)?,
    );
    let neutral = if matches!(op, "+" | "-") {
        ["0", "0.0"]
    } else {
        ["1", "1.0"]
    };
    // Elixir reads `&(&1.size / 2)` as the capture of a function of arity 2.
    let becomes_capture = other == "/"
        && right.is(Kind::Integer)
        && left.call().is_some_and(|call| call.args().next().is_none())
        && node.wrapped().parent()?.unary("&").is_some();
    (!is_one_of(right, &neutral) && !becomes_capture).then(|| editor.operator(node, other))?
}

fn division<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    let other = counterpart(&[["div", "rem"]], call.callee.name)
        .filter(|_| call.callee.module == KERNEL)?;
    let is_plain = call.pipe().is_none() && !call.is_capture();
    editor.rename(call, other).label(other).change(if is_plain {
        Change::Operator(other)
    } else {
        Change::Other
    });
    Some(())
}

pub const BITWISE: Family = Family {
    name: "bitwise",
    summary: "Swaps bitwise and with or, and left with right shifts, and drops bnot.",
    notes: "Leaves alone shifts by 0.",
    labels: &["&&&", "|||", "<<<", ">>>", "band", "bor", "bsl", "bsr"],
    examples: &[
        "flags &&& mask <<< 2",
        "Bitwise.band(flags, Bitwise.bnot(mask))",
    ],
    rules: &[
        Rule::Values(&[Kind::Binary, Kind::Unary], bit_operator),
        Rule::Swaps(&[Functions(&["Bitwise"], &["band", "bor"], &[2])]),
        Rule::Calls(bit_function),
    ],
};

fn bit_operator<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    editor
        .analysis
        .callee(node)
        .filter(|callee| callee.module == "Bitwise")?;
    if node.op() == "~~~" {
        return editor.unwrap(node).map(drop);
    }
    let other = counterpart(&[["&&&", "|||"], ["<<<", ">>>"]], node.op())?;
    let shifts_by_nothing = matches!(other, "<<<" | ">>>") && is_one_of(node.operands()?.1, &["0"]);
    (!shifts_by_nothing).then(|| editor.operator(node, other))?
}

fn bit_function<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    if call.callee.is("Bitwise", "bnot") {
        return editor.bypass(call).map(drop);
    }
    let other = counterpart(&[["bsl", "bsr"]], call.callee.name)
        .filter(|_| call.callee.module == "Bitwise")?;
    if !call
        .args
        .get(1)
        .is_some_and(|&count| is_one_of(count, &["0"]))
    {
        editor.rename(call, other).label(other);
    }
    Some(())
}
