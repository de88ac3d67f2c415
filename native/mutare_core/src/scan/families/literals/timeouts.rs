//! Literal timeouts and sleeps, whose mutants change only how long a test takes.

use crate::scan::editor::Editor;
use crate::scan::families::Functions;
use crate::syntax::{Kind, Node};

/// Functions, and the position of the argument that is a duration.
const DURATIONS: [(Functions, usize); 11] = [
    (Functions(&["Process", ":timer"], &["sleep"], &[1]), 0),
    (Functions(&["Process"], &["send_after"], &[3, 4]), 2),
    (
        Functions(
            &[":timer"],
            &[
                "send_after",
                "send_interval",
                "apply_after",
                "apply_interval",
                "exit_after",
                "kill_after",
            ],
            &[],
        ),
        0,
    ),
    (Functions(&["GenServer"], &["call"], &[3]), 2),
    (Functions(&["GenServer"], &["multi_call"], &[4]), 3),
    (
        Functions(
            &["GenServer", "Agent", "Supervisor", "DynamicSupervisor"],
            &["stop"],
            &[3],
        ),
        2,
    ),
    (Functions(&["Agent"], AGENT_CALLS, &[3]), 2),
    (Functions(&["Agent"], AGENT_CALLS, &[5]), 4),
    (Functions(&["Task"], &["await", "await_many"], &[2]), 1),
    (Functions(&["Task"], &["yield", "yield_many"], &[2]), 1),
    (Functions(&["Task"], &["shutdown"], &[2]), 1),
];
const AGENT_CALLS: &[&str] = &["get", "get_and_update", "update"];

/// Modules whose `timeout:` and `shutdown:` options are durations.
const WITH_OPTIONS: [&str; 6] = [
    "GenServer",
    "Agent",
    "Task",
    "Task.Supervisor",
    "Supervisor",
    "DynamicSupervisor",
];

pub fn is_timeout<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    let is_part = |outer: &Node<'a>| match outer.kind() {
        Kind::Block => true,
        Kind::Binary => outer.op() == "*",
        Kind::Arguments => outer
            .parent()
            .is_some_and(|call| is_conversion(editor, call)),
        _ => is_conversion(editor, *outer),
    };
    let node = node.ancestors().take_while(is_part).last().unwrap_or(node);
    if let Some(attribute) = editor
        .analysis
        .attribute(node)
        .filter(|attribute| attribute.value == node.id())
    {
        let is_waited = |&id| is_argument(editor, editor.tree.node(id));
        return !attribute.uses.is_empty() && attribute.uses.iter().all(is_waited);
    }
    is_argument(editor, node)
}

fn is_conversion<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    const CONVERSIONS: Functions = Functions(&[":timer"], &["seconds", "minutes", "hours"], &[1]);
    editor
        .analysis
        .callee(node)
        .is_some_and(|callee| CONVERSIONS.has(&callee))
}

fn is_argument<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    let Some(parent) = node.parent() else {
        return false;
    };
    if let Some((key, _)) = parent.pair().filter(|pair| pair.1 == node) {
        let call = parent
            .ancestors()
            .find(|outer| !matches!(outer.kind(), Kind::Keywords | Kind::List | Kind::Arguments));
        let module = call
            .and_then(|call| editor.analysis.callee(call))
            .map(|callee| callee.module);
        return matches!(key.atom_name(), Some("timeout" | "shutdown"))
            && (node.text() == ":infinity"
                || module.is_some_and(|module| WITH_OPTIONS.contains(&module)));
    }
    let taker = match parent.binary("|>") {
        Some((_, stage)) => Some(stage),
        None => parent.parent().filter(|_| parent.is(Kind::Arguments)),
    };
    let Some(taker) = taker else { return false };
    if taker.is(Kind::Stab) {
        return taker.parent().is_some_and(|body| body.op() == "after");
    }
    let (Some(call), Some(callee)) = (taker.call(), editor.analysis.callee(taker)) else {
        return false;
    };
    DURATIONS
        .iter()
        .any(|(set, index)| set.has(&callee) && call.all_args().nth(*index) == Some(node))
}
