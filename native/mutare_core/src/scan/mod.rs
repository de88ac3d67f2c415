//! From a file's text to its mutants.

pub mod context;

use crate::mutant::Mutant;
use crate::syntax::{Node, NodeId, Tree};
use context::Analysis;

/// A scanned file: all that the renderer needs to place its mutants.
#[derive(Debug)]
pub struct Scanned {
    pub path: String,
    pub tree: Tree,
    pub analysis: Analysis,
    /// In source order, so the mutant numbered `n` is at `n - 1`. Ignored ones are included.
    pub mutants: Vec<Mutant>,
    /// One for each mutant.
    pub sites: Vec<Site>,
}

/// Where a mutant sits in the tree, and what it does there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Site {
    /// The node whose meaning changes. Its span holds the edit's, and the edited text of this node
    /// can stand wherever the node stood, unless `change` drops it.
    pub node: NodeId,
    pub change: Change,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Kernel's operator or function of this name takes the node's two operands in their order.
    Operator(&'static str),
    /// The node's two operands trade places.
    Swap,
    /// The node, a condition, becomes this constant.
    Constant(bool),
    /// The node, a `def` or a `Stab`, is removed.
    DropClause,
    /// The node, a `when`, loses its guard.
    DropGuard,
    Other,
}

impl Scanned {
    pub fn text(&self) -> &str {
        self.tree.text()
    }

    /// The node that the mutant with this number changes.
    pub fn node(&self, number: u32) -> Node<'_> {
        self.tree.node(self.sites[number as usize - 1].node)
    }
}
