//! How tightly Elixir's operators bind, and so where an expression needs parentheses.

use super::{Kind, Node};

/// Higher binds tighter.
pub type Power = u8;

/// A call without parentheses, which takes in everything to its right, commas included.
pub const OPEN: Power = 0;
pub const CAPTURE: Power = 6;
pub const UNARY: Power = 20;
/// A literal, a variable, or anything closed by brackets.
pub const CLOSED: Power = 30;

/// Each level from the loosest, with whether it groups to the right.
const LEVELS: [(Power, bool, &[&str]); 18] = [
    (1, false, &["<-", "\\\\"]),
    (2, true, &["when"]),
    (3, true, &["::"]),
    (4, true, &["|"]),
    (5, true, &["=>"]),
    (7, true, &["="]),
    (8, false, &["||", "|||", "or"]),
    (9, false, &["&&", "&&&", "and"]),
    (10, false, &["==", "!=", "=~", "===", "!=="]),
    (11, false, &["<", ">", "<=", ">="]),
    (
        12,
        false,
        &["|>", "<<<", ">>>", "<<~", "~>>", "<~", "~>", "<~>", "<|>"],
    ),
    (13, false, &["in", "not in"]),
    (14, false, &["^^^"]),
    (15, true, &["//"]),
    (16, true, &["++", "--", "+++", "---", "<>", ".."]),
    (17, false, &["+", "-"]),
    (18, false, &["*", "/"]),
    (19, false, &["**"]),
];

fn level(op: &str) -> (Power, bool) {
    let level = LEVELS.iter().find(|level| level.2.contains(&op));
    level.map_or((OPEN, false), |level| (level.0, level.1))
}

pub fn of_binary(op: &str) -> Power {
    level(op).0
}

/// The least power that the left and the right operand of `op` can have without parentheses.
pub fn of_operands(op: &str) -> (Power, Power) {
    match level(op) {
        // `not a in b` negates the whole test.
        (power, _) if matches!(op, "in" | "not in") => (UNARY + 1, power + 1),
        (power, true) => (power + 1, power),
        (power, false) => (power, power + 1),
    }
}

/// How well the text of `node` holds together when it is moved.
pub fn of_node(node: Node) -> Power {
    let last = || node.last_child().map_or(CLOSED, of_node);
    match node.kind() {
        Kind::Binary => of_binary(node.op()).min(last()),
        Kind::Unary if node.placeholder().is_some() => CLOSED,
        Kind::Unary if node.op() == "&" && node.has_own_parentheses() => CAPTURE,
        Kind::Unary if node.op() == "&" => CAPTURE.min(last()),
        Kind::Unary if node.op() == "@" => last(),
        Kind::Unary => UNARY.min(last()),
        Kind::Keywords => OPEN,
        Kind::Call => match node.call() {
            Some(call) if call.do_block.is_some() => OPEN,
            Some(call) if call.arguments.is_some() && !call.has_parentheses() => OPEN,
            _ => CLOSED,
        },
        _ => CLOSED,
    }
}

/// The least power that an expression needs to stand in place of `node` without parentheses.
pub fn of_slot(node: Node) -> Power {
    let Some(parent) = node.parent() else {
        return OPEN;
    };
    let first = parent.first_child() == Some(node);
    match parent.kind() {
        Kind::Source | Kind::Block | Kind::Body | Kind::Interpolation => OPEN,
        Kind::Binary if first => of_operands(parent.op()).0,
        Kind::Binary => of_operands(parent.op()).1,
        Kind::Unary if parent.has_own_parentheses() => OPEN,
        Kind::Unary if parent.op() == "&" => CAPTURE + 1,
        // One more than a unary operator's own, or two minus signs would fuse.
        Kind::Unary => UNARY + 1,
        Kind::Dot | Kind::StructName => CLOSED,
        Kind::Access if first => CLOSED,
        _ => CAPTURE,
    }
}
