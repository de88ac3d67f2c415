use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule};
use crate::scan::invocation::Invocation;
use crate::syntax::{Kind, Node};

pub const RELATIONAL: Family = Family {
    name: "relational",
    summary: "Moves a comparison's boundary, and reverses it.",
    notes: "",
    labels: &[
        ">", ">=", "<", "<=", "==", "!=", "===", "!==", "in", "not in",
    ],
    examples: &["age >= 18", "role in allowed"],
    rules: &[
        Rule::Values(&[Kind::Binary], relational),
        Rule::Calls(by_name),
    ],
};

/// `&>=/2` and `|> Kernel.>=(limit)`.
fn by_name<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    for other in others(call.callee.builtin().filter(|&name| name != "in")?) {
        editor.rename(call, other).label(other);
    }
    Some(())
}

fn relational<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let op = editor
        .kernel_op(node)
        .filter(|_| !editor.in_pattern(node))?;
    others(op)
        .iter()
        .try_for_each(|other| editor.operator(node, other))
}

fn others(op: &str) -> &'static [&'static str] {
    match op {
        ">" => &[">=", "<"],
        ">=" => &[">", "<="],
        "<" => &["<=", ">"],
        "<=" => &["<", ">="],
        "==" => &["!="],
        "!=" => &["=="],
        "===" => &["!=="],
        "!==" => &["==="],
        "in" => &["not in"],
        "not in" => &["in"],
        _ => &[],
    }
}

pub const STRICT_EQUALITY: Family = Family {
    name: "strict_equality",
    summary: "Loosens === to == and !== to !=.",
    notes: "Leaves alone a comparison with an atom or a string, where the two agree.",
    labels: &["==", "!="],
    examples: &["value === 1"],
    rules: &[Rule::Values(&[Kind::Binary], strict_equality)],
};

fn strict_equality<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let loose = match editor.kernel_op(node)? {
        "===" => "==",
        "!==" => "!=",
        _ => return None,
    };
    let holds_no_number = |operand: Node| {
        matches!(
            operand.unwrapped().kind(),
            Kind::Atom | Kind::Boolean | Kind::Nil | Kind::Alias | Kind::String
        )
    };
    (!node.children().any(holds_no_number)).then(|| editor.operator(node, loose))?
}
