//! What a run covers: which files are scanned, and which of their mutants are tested.

mod changes;
mod files;
mod mutants;
mod share;

pub use changes::Changes;
pub use files::{App, files};
pub use mutants::{Source, select};

/// A `--line`: a path relative to the project's root, a line from 1, and perhaps a column.
pub type Place = (String, u32, Option<u32>);

/// The options that narrow a run. Paths and globs are relative to the project's root.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Scope {
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub app: Vec<String>,
    pub line: Vec<Place>,
    pub changes: Option<Changes>,
    pub max_mutants: Option<u32>,
    /// The Kth of N shares, with K from 1.
    pub shard: Option<(u32, u32)>,
    pub seed: u64,
}

/// An option that is malformed or that selects nothing, which is nearly always a typing mistake.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifTaggedEnum))]
pub enum Error {
    /// The glob, and what is wrong with it.
    BadGlob(String, String),
    UnknownApp(String),
    UnknownPath(String),
    /// The file of a `--line` is compiled, but other options leave it out.
    OutOfScope(String),
    /// The place, and the nearest ones in its file that have a mutant.
    NoMutantAt(Place, Vec<Place>),
}
