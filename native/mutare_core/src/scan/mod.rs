//! From a file's text to its mutants.

pub mod catalogue;
pub mod context;
pub mod custom;
mod editor;
pub mod families;
pub mod ignores;
mod invocation;
pub mod notices;
mod selection;

use rayon::prelude::*;

use crate::mutant::Mutant;
use crate::resolve::{Event, UserRoute};
use crate::syntax::{self, Node, NodeId, Refusal, Tree};
use context::Analysis;
use custom::{CustomFamily, Proposal};
use editor::Editor;
use ignores::Ignore;

#[derive(Debug, Clone, Default)]
pub struct Source {
    pub path: String,
    pub text: Vec<u8>,
    /// Empty if no tracer has seen the file.
    pub calls: Vec<Event>,
    /// The edits of custom mutators.
    pub proposals: Vec<Proposal>,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Settings {
    /// The built-in families that are on.
    pub families: Vec<String>,
    pub custom: Vec<CustomFamily>,
    pub routes: Vec<UserRoute>,
}

impl Settings {
    fn is_on(&self, family: &str) -> bool {
        self.families.iter().any(|name| name == family)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let families = families::ALL
            .iter()
            .map(|family| family.name.to_owned())
            .collect();
        Self {
            families,
            custom: Vec::new(),
            routes: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The run goes on without the file.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The run goes on without the file.
    #[error("Mutare failed while reading it, which is a bug in Mutare")]
    Bug,
    /// An ignore comment on this line is wrong.
    #[error("{0}: {1}")]
    Comment(u32, String),
    /// A custom mutator's edit on this line is wrong.
    #[error("{0}: {1}")]
    Proposal(u32, String),
}

/// Scans files in parallel.
pub fn scan_all(sources: Vec<Source>, settings: &Settings) -> Vec<Result<Scanned, Failure>> {
    let guarded = |source| {
        std::panic::catch_unwind(|| scan_here(source, settings)).unwrap_or(Err(Failure::Bug))
    };
    syntax::with_deep_stack(|| sources.into_par_iter().map(guarded).collect())
}

pub fn scan(source: Source, settings: &Settings) -> Result<Scanned, Failure> {
    syntax::with_deep_stack(|| scan_here(source, settings))
}

/// Scans Mutare's own sample code with every family on. Panics if the text is refused.
pub fn snippet(text: &str) -> Scanned {
    let source = Source {
        path: "nofile".into(),
        text: text.into(),
        ..Source::default()
    };
    scan(source, &Settings::default()).expect("the sample is valid Elixir")
}

fn scan_here(source: Source, settings: &Settings) -> Result<Scanned, Failure> {
    let tree = Tree::parse(String::from_utf8(source.text).map_err(|_| Refusal::Encoding)?)?;
    let analysis = Analysis::new(&tree, &source.calls, &settings.routes);
    let mut editor = Editor::new(&tree, &analysis);
    families::propose(&mut editor, settings);
    custom::propose(&mut editor, &source.proposals)?;
    let (mut mutants, sites) = selection::mutants(&source.path, editor);
    let ignores = ignores::apply(&tree, settings, &mut mutants)?;
    Ok(Scanned {
        path: source.path,
        tree,
        analysis,
        mutants,
        sites,
        ignores,
    })
}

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
    pub ignores: Vec<Ignore>,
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
