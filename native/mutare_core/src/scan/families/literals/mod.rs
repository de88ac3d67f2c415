//! Literals.

pub mod atoms;
pub mod bitstring_spec;
pub mod containers;
pub mod datetime;
pub mod numbers;
pub mod regex;
mod regex_tokens;
pub mod text;
mod timeouts;

use crate::scan::editor::Editor;
use crate::syntax::{Kind, Node};

/// A scalar, a text, a list, or a tuple or map of those: whatever a family here already replaces.
pub fn is_literal(node: Node) -> bool {
    match node.kind() {
        Kind::Integer
        | Kind::Float
        | Kind::Char
        | Kind::Boolean
        | Kind::Nil
        | Kind::Atom
        | Kind::Key
        | Kind::Alias
        | Kind::String
        | Kind::Charlist
        | Kind::List => true,
        Kind::Sigil => node
            .quoted()
            .is_some_and(|quoted| quoted.sigil.len() == 1 && "sScCwWrRDTNU".contains(quoted.sigil)),
        Kind::Unary => matches!(node.op(), "-" | "+") && node.children().all(is_literal),
        Kind::Binary => node.op() == "=>" && node.children().all(is_literal),
        Kind::Tuple | Kind::Map | Kind::Keywords | Kind::Pair | Kind::Bitstring => {
            node.children().all(is_literal)
        }
        _ => false,
    }
}

/// Whether `node` is what `in` searches. To empty it is to force the test, as `conditional` does.
fn is_searched<'a>(editor: &Editor<'a>, node: Node<'a>) -> bool {
    let node = node.wrapped();
    node.parent().is_some_and(|test| {
        editor.analysis.builtin(test) == Some("in") && test.last_child() == Some(node)
    })
}
