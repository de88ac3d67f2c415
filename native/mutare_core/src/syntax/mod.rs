//! Elixir source as a tree that is cheap to walk in every direction.
//!
//! tree-sitter's own tree costs a C call for each step, so it is copied once into an arena, in
//! preorder. Punctuation and comments are left out, and spans hold no surrounding white space.

mod doubts;
mod lines;
mod parse;
pub mod precedence;
mod views;

use std::ops::Range;
use std::sync::LazyLock;

pub use doubts::Doubt;
pub use lines::Lines;
pub use parse::{MAX_BYTES, MAX_DEPTH, Refusal, raw_parse};
pub use views::{Call, Clause, Def, Quoted, Section};

/// A node's position in preorder. Its descendants follow it without a gap.
pub type NodeId = u32;

/// Each variant's comment lists the node's children.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The statements of a file.
    Source,
    /// The statements or `Stab`s inside `( )`.
    Block,
    /// The statements or `Stab`s after `do`, `else`, `rescue`, `catch`, `after` or `->`. That word
    /// is the node's `op`, and lies outside its span.
    Body,
    /// One `Body` for `do` and one for each further word.
    DoBlock,
    Identifier,
    /// An operator used as a name, as in `&+/2`.
    OperatorName,
    /// A whole dotted name such as `Foo.Bar`.
    Alias,
    Integer,
    Float,
    Char,
    Boolean,
    Nil,
    /// `Interpolation`s, if it is quoted.
    Atom,
    /// `Interpolation`s.
    String,
    /// `Interpolation`s.
    Charlist,
    /// `Interpolation`s.
    Sigil,
    /// One expression, or none.
    Interpolation,
    /// The key of a `Pair`, with its colon. `Interpolation`s, if it is quoted.
    Key,
    /// A `Key` and its value.
    Pair,
    /// `Pair`s.
    Keywords,
    /// Elements, of which the last may be `Keywords`. So too for the next three.
    List,
    Tuple,
    Bitstring,
    /// A `StructName` if it is a struct, then the entries. An update is a first entry with `|`.
    Map,
    StructName,
    /// The operand.
    Unary,
    /// The left and right operands.
    Binary,
    /// The receiver, then the name unless it is the dot of `fun.()`.
    Dot,
    /// The target, then `Arguments` and a `DoBlock` where present. `map.key` is a call too.
    Call,
    /// The arguments, of which the last may be `Keywords`. The span includes any parentheses.
    Arguments,
    /// The container and the key.
    Access,
    /// `Stab`s.
    Fn,
    /// A clause with `->`; see [`Clause`].
    Stab,
}

#[derive(Debug, Clone)]
struct Entry {
    kind: Kind,
    /// tree-sitter's symbol for the operator, or 0.
    op: u16,
    op_from: u32,
    op_to: u32,
    from: u32,
    to: u32,
    parent: NodeId,
    /// The id just past the last descendant.
    end: NodeId,
}

#[derive(Debug)]
pub struct Tree {
    text: String,
    entries: Vec<Entry>,
    comments: Vec<Range<usize>>,
    lines: Lines,
}

impl Tree {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    /// The byte spans of the comments, in order.
    pub fn comments(&self) -> &[Range<usize>] {
        &self.comments
    }

    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// The smallest node that holds all of the bytes `span`.
    pub fn covering(&self, span: Range<usize>) -> Node<'_> {
        let started = (self.entries).partition_point(|entry| entry.from as usize <= span.start);
        let last = self.node(started.saturating_sub(1) as NodeId);
        (std::iter::once(last).chain(last.ancestors()))
            .find(|node| node.to() >= span.end)
            .unwrap_or(self.root())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: NodeId,
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.id as usize]
    }

    pub fn tree(self) -> &'t Tree {
        self.tree
    }

    pub fn id(self) -> NodeId {
        self.id
    }

    /// The ids of this node and all its descendants, as indices into a table by node.
    pub fn ids(self) -> Range<usize> {
        self.id as usize..self.entry().end as usize
    }

    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Byte offset of the first byte, from 0.
    pub fn from(self) -> usize {
        self.entry().from as usize
    }

    /// Byte offset just past the last byte.
    pub fn to(self) -> usize {
        self.entry().to as usize
    }

    pub fn span(self) -> Range<usize> {
        self.from()..self.to()
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.span()]
    }

    /// The line of the first byte, from 1.
    pub fn line(self) -> u32 {
        self.tree.lines.line(self.from())
    }

    /// The operator of a `Unary`, `Binary` or `Stab`, or the word that opens a `Body`; else `""`.
    pub fn op(self) -> &'static str {
        parse::symbol_name(self.entry().op)
    }

    /// The bytes of [`Node::op`].
    pub fn op_span(self) -> Range<usize> {
        self.entry().op_from as usize..self.entry().op_to as usize
    }

    pub fn parent(self) -> Option<Node<'t>> {
        (self.id != 0).then(|| self.tree.node(self.entry().parent))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'t>> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Node<'t>> + Clone {
        std::iter::successors(self.first_child(), |node| node.next_sibling())
    }

    pub fn first_child(self) -> Option<Node<'t>> {
        (self.id + 1 < self.entry().end).then(|| self.tree.node(self.id + 1))
    }

    pub fn last_child(self) -> Option<Node<'t>> {
        self.children().last()
    }

    pub fn next_sibling(self) -> Option<Node<'t>> {
        let next = self.entry().end;
        (next < self.parent()?.entry().end).then(|| self.tree.node(next))
    }

    /// This node and its descendants, in source order.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Node<'t>> {
        self.ids().map(move |id| self.tree.node(id as NodeId))
    }

    /// Whether `other` is this node or one of its descendants.
    pub fn contains(self, other: Node) -> bool {
        self.ids().contains(&(other.id as usize))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Node<'_> {}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}({:?})", self.kind(), self.text())
    }
}

/// Runs `work`, and any rayon iterator in it, on threads whose stacks hold a recursive walk of a
/// tree [`MAX_DEPTH`] deep. A scheduler's own stack does not.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .stack_size(MAX_DEPTH * 32 * 1024)
            .build()
            .expect("the system refused to start a thread")
    });
    POOL.install(work)
}
