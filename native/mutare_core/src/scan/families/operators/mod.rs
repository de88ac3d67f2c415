//! Operators and conditions.

pub mod arithmetic;
pub mod comparisons;
pub mod conditions;
pub mod operand_swap;

use crate::syntax::Node;

/// The other operator of the pair that holds `op`.
pub fn counterpart(pairs: &[[&'static str; 2]], op: &str) -> Option<&'static str> {
    pairs
        .iter()
        .find_map(|&[a, b]| (op == a).then_some(b).or((op == b).then_some(a)))
}

/// Whether `node` is spelled as one of `literals`.
pub fn is_one_of(node: Node, literals: &[&str]) -> bool {
    literals.contains(&node.unwrapped().text())
}
