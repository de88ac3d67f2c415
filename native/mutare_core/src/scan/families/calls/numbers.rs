use crate::resolve::KERNEL;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Functions, Rule};
use crate::scan::invocation::Invocation;

pub const NUMERIC: Family = Family {
    name: "numeric",
    summary: "Swaps min with max, round with trunc, and ceil with floor.",
    notes: "",
    labels: &[],
    examples: &["max(round(score), 0)"],
    rules: &[Rule::Swaps(&[
        Functions(&[KERNEL], &["min", "max"], &[2]),
        Functions(&[KERNEL], &["round", "trunc"], &[1]),
        Functions(&[KERNEL, "Float", ":math"], &["ceil", "floor"], &[]),
    ])],
};

pub const MATH: Family = Family {
    name: "math",
    summary: "Swaps sines with cosines and one logarithm with another, and rounds pi and tau.",
    notes: "Covers the arc and hyperbolic forms too.",
    labels: &[],
    examples: &[":math.sin(:math.pi() * turns)", ":math.log2(size)"],
    rules: &[
        Rule::Swaps(&[
            Functions(&[":math"], &["sin", "cos"], &[1]),
            Functions(&[":math"], &["asin", "acos"], &[1]),
            Functions(&[":math"], &["sinh", "cosh"], &[1]),
            Functions(&[":math"], &["asinh", "acosh"], &[1]),
            Functions(&[":math"], &["log", "log2", "log10"], &[1]),
        ]),
        Rule::Calls(constant),
    ],
};

fn constant<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    let rounded = match (call.callee.module, call.callee.name, call.callee.arity) {
        (":math", "pi", 0) => "3.0",
        (":math", "tau", 0) => "6.0",
        _ => return None,
    };
    let text = if call.is_capture() {
        format!("fn -> {rounded} end")
    } else {
        rounded.to_owned()
    };
    editor.constant(call.node, text).map(drop)
}

pub const INTEGER_CALL: Family = Family {
    name: "integer_call",
    summary: "Swaps Integer.mod with floor_div, and is_even with is_odd.",
    notes: "",
    labels: &[],
    examples: &["Integer.mod(index, size)"],
    rules: &[Rule::Swaps(&[
        Functions(&["Integer"], &["mod", "floor_div"], &[2]),
        Functions(&["Integer"], &["is_even", "is_odd"], &[1]),
    ])],
};
