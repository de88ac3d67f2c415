use super::counterpart;
use crate::scan::Change;
use crate::scan::context::Zone;
use crate::scan::editor::Editor;
use crate::scan::families::literals::is_literal;
use crate::scan::families::{Family, Rule};
use crate::scan::invocation::Invocation;
use crate::syntax::{Kind, Node};

const EQUALITIES: [&str; 6] = ["==", "!=", "===", "!==", "in", "not in"];

/// A comparison, or `and`, `or`, `not` and their lenient forms.
pub fn is_boolean_operation<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    editor.kernel_op(node.unwrapped()).is_some_and(|op| {
        EQUALITIES.contains(&op)
            || matches!(
                op,
                "<" | "<=" | ">" | ">=" | "=~" | "and" | "or" | "&&" | "||" | "not" | "!"
            )
    })
}

fn is_negation<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    matches!(editor.kernel_op(node), Some("not" | "!"))
}

pub const LOGICAL: Family = Family {
    name: "logical",
    summary: "Swaps and with or, and && with ||, and drops not and !.",
    notes: "Leaves alone the inner of a double negation, and the negation of an equality, which \
        `relational` already reverses.",
    labels: &["and", "or", "&&", "||"],
    examples: &["paid and not expired"],
    rules: &[Rule::Values(&[Kind::Binary, Kind::Unary], logical)],
};

fn logical<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    if !is_negation(editor, node) {
        let other = counterpart(&[["and", "or"], ["&&", "||"]], editor.kernel_op(node)?)?;
        return editor.operator(node, other);
    }
    let of_equality = editor
        .kernel_op(node.first_child()?.unwrapped())
        .is_some_and(|op| EQUALITIES.contains(&op));
    let is_inner = is_negation(editor, node.wrapped().parent()?);
    (!of_equality && !is_inner)
        .then(|| editor.unwrap(node))?
        .map(drop)
}

pub const CONDITIONAL: Family = Family {
    name: "conditional",
    summary: "Forces a comparison or a boolean operation to true, and to false.",
    notes: "Leaves out a constant that forcing the left operand already gives.",
    labels: &["true", "false"],
    examples: &["count > 0 and open?(shop)"],
    rules: &[Rule::Values(&[Kind::Binary, Kind::Unary], conditional)],
};

fn conditional<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    (is_boolean_operation(editor, node) && !editor.in_pattern(node)).then_some(())?;
    let left = node.first_child()?.unwrapped();
    let left_is_forced = is_boolean_operation(editor, left)
        && !editor.context(left).frozen
        && editor.can_drop([left]).is_some();
    let values: &[bool] = match node.op() {
        "and" | "&&" if left_is_forced => &[true],
        "or" | "||" if left_is_forced => &[false],
        "not" | "!" if left_is_forced => &[],
        _ => &[true, false],
    };
    force(editor, node, values)
}

fn force(editor: &mut Editor, node: Node, values: &[bool]) -> Option<()> {
    for &value in values {
        let text = if value { "true" } else { "false" };
        editor
            .constant(node, text)?
            .label(text)
            .change(Change::Constant(value));
    }
    Some(())
}

pub const IF_CONDITION: Family = Family {
    name: "if_condition",
    summary: "Forces any other condition of if, unless or cond to true, and to false.",
    notes: "Leaves alone a literal, and a condition that binds a variable which is read later.",
    labels: &["true", "false"],
    examples: &["if valid?(user), do: save(user)"],
    rules: &[Rule::Calls(if_condition)],
};

fn if_condition<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    let conditions: Vec<Node> = match call.callee.builtin()? {
        "if" | "unless" => vec![*call.args.first()?],
        "cond" => call
            .call
            .section("do")?
            .clauses()
            .filter_map(|clause| clause.patterns?.first_child())
            .collect(),
        _ => return None,
    };
    for node in conditions.into_iter().map(Node::unwrapped) {
        let context = editor.context(node);
        if context.zone != Zone::Raw
            && !context.frozen
            && !is_literal(node)
            && !is_boolean_operation(editor, node)
        {
            force(editor, node, &[true, false]);
        }
    }
    Some(())
}
