//! From a scanned file to its metamutant: one text that holds every mutant behind a switch.

mod facts;
mod flatten;
mod invariants;
mod names;
mod place;
mod selector;
mod splice;
#[cfg(test)]
mod tests;
mod write;

use crate::scan::Scanned;
pub use invariants::{Violation, check};
use place::{Obstacle, Placer};
use write::Plan;

#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub file: &'a Scanned,
    /// The mutants to deliver. Each must be one of the file's.
    pub numbers: &'a [u32],
    /// The name of the file's switch in `:persistent_term`.
    pub key: &'a str,
    /// Whether an `@on_definition` hook that the source does not show reads its functions' heads.
    pub hooked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Metamutant {
    pub text: String,
    /// How many distinct coverage records the text has.
    pub slots: u32,
    pub unhosted: Vec<Unhosted>,
    pub weighed: Vec<Weighed>,
    /// The first and the last mutant that each clean region leaves out.
    pub clean: Vec<(u32, u32)>,
}

/// A mutant that only its plain patch can test.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Unhosted {
    pub number: u32,
    pub reason: String,
    pub compile_time: bool,
}

/// A mutant of which the probe learns whether it would have given another value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Weighed {
    pub number: u32,
    /// Whether the value is all that can differ.
    pub exact: bool,
}

/// Recurses as deep as the tree; see [`crate::syntax::with_deep_stack`].
pub fn render(job: Job) -> Metamutant {
    let mut numbers = job.numbers.to_vec();
    numbers.sort_unstable();
    numbers.dedup();

    let placer = Placer::new(job.file, job.key, job.hooked);
    let mut plan = Plan::new(job.file);
    let mut unhosted = Vec::new();
    for number in numbers {
        match placer.place(number) {
            Ok(spots) => spots.into_iter().for_each(|spot| plan.add(number, spot)),
            Err(obstacle) => unhosted.push(Unhosted {
                number,
                reason: obstacle.reason().to_owned(),
                compile_time: obstacle == Obstacle::CompileTime,
            }),
        }
    }
    plan.write(&placer, unhosted)
}
