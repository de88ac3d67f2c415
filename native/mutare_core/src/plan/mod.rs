//! For each mutant, the cheapest steps that give the verdict of a plain patch and `mix test`.

pub mod budget;
mod evidence;
mod planner;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use rayon::prelude::*;

use evidence::Reach;
pub use evidence::{Evidence, Habit, Test, TestFile, invert};
use planner::Planner;

#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Candidate {
    pub key: u32,
    /// The position of its own file among the evidence's sources.
    pub source: Option<u32>,
    /// The same for all mutants of one function. `None` in a module's body.
    pub function: Option<u64>,
    /// Why no switch holds the mutant, if none does.
    pub unhosted: Option<String>,
    /// A test in which the mutant never gave another value cannot tell it from the original.
    pub exact: bool,
}

#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Settings {
    pub compile_time: bool,
    pub per_file: bool,
    pub full: bool,
}

/// Tests and files are positions in the evidence. `None` stands for all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifTaggedEnum))]
pub enum Step {
    /// Finds what the mutant changes in these files of the project. The later steps hold if that is
    /// nothing. Otherwise a patch follows the live ones, and starts with the test files in `first`.
    Expand { sources: Vec<u32>, first: Vec<u32> },
    /// Each of `groups` runs as one, after `tests`.
    Warm {
        tests: Vec<u32>,
        groups: Vec<Vec<u32>>,
    },
    /// Each of `tests` is compiled without the rest of its file, and then `files` whole.
    Reload { tests: Vec<u32>, files: Vec<u32> },
    /// The tests in `first` are likely to fail, and go ahead.
    Fresh {
        first: Vec<u32>,
        tests: Option<Vec<u32>>,
    },
    /// The files in `first` run before the others are compiled.
    Patch {
        first: Vec<u32>,
        files: Option<Vec<u32>>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Cause {
    pub culprit: String,
    pub why: String,
}

/// What holds for a mutant that needs no step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum Foregone {
    #[default]
    Unreached,
    /// It runs only while the project compiles.
    CompileTime,
    /// It runs only in compiles, and changes none of them.
    Inert,
    BreaksBuild,
    BreaksTests,
}

/// A mutant survives if it passes every step.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Plan {
    pub steps: Vec<Step>,
    pub covered_by: Vec<u32>,
    pub infected_by: Vec<u32>,
    /// Test files that a new worker must compile with the mutant on.
    pub recompile: Vec<u32>,
    /// The modules that a test helper defines may be stale in a live worker.
    pub fenced: bool,
    pub foregone: Foregone,
    /// What forced the last step.
    pub cause: Option<Cause>,
}

/// How far below a mutant to look for one that fewer tests reach.
const NEIGHBOURS: usize = 40;

/// `candidates` are in the order of the source.
pub fn plan(candidates: &[Candidate], evidence: &Evidence, settings: Settings) -> Vec<Plan> {
    let reach = evidence.by_mutant();
    let planner = Planner::new(evidence, settings);
    let nothing = Reach::default();
    let mut functions: HashMap<u64, Vec<&Reach>> = HashMap::new();
    for candidate in candidates {
        if let (Some(function), Some(reach)) = (candidate.function, reach.get(&candidate.key)) {
            functions.entry(function).or_default().push(reach);
        }
    }
    let reach_of = |candidate: &Candidate| reach.get(&candidate.key).unwrap_or(&nothing);
    candidates
        .par_iter()
        .enumerate()
        .map(
            |(at, candidate)| match (&candidate.unhosted, candidate.function) {
                (None, _) => {
                    let own = reach_of(candidate);
                    let below = candidates[at..].iter().take(NEIGHBOURS);
                    // A head is reached by every call, and its clause's body only by those it matches.
                    let narrower = below
                        .take_while(|other| other.function == candidate.function)
                        .map(reach_of)
                        .find(|other| (1..own.tests.len()).contains(&other.tests.len()));
                    planner.hosted(candidate, own, &narrower.unwrap_or(&nothing).tests)
                }
                (Some(_), None) => planner.compile_time(),
                (Some(why), Some(function)) => {
                    planner.unhosted(why, functions.get(&function).map_or(&[], Vec::as_slice))
                }
            },
        )
        .collect()
}
