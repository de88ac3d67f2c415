//! Holds a metamutant against its list of mutants. Of the writer's work it takes only the claims:
//! which mutants it left out, and which clean regions it decided on.

use std::collections::{BTreeMap, BTreeSet};

use super::selector::read::{Mention, Reading, read};
use super::{Job, Metamutant, render};
use crate::mutant::Mutant;
use crate::syntax::Tree;

/// In the order in which they are reported.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifTaggedEnum))]
pub enum Violation {
    UnparseableMetamutant(String),
    MissingBranch(Mutant),
    /// With the mutants whose branches hold it.
    UnreachableBranch(Mutant, Vec<u32>),
    StrayBranch((u32, Option<Mutant>)),
    MissingRecord(Mutant),
    StrayRecord((u32, Option<Mutant>)),
    UnreadCleanRegion((u32, u32)),
    StrayCleanRegion((u32, u32)),
    UnchangedMutant(Mutant),
    NondeterministicRender(Vec<String>),
}

/// Recurses as deep as the source's tree; see [`crate::syntax::with_deep_stack`].
pub fn check(job: Job, metamutant: &Metamutant) -> Vec<Violation> {
    let mut found = match Tree::parse_to_depth(metamutant.text.clone(), usize::MAX) {
        Ok(tree) => compare(job, metamutant, &read(&tree, job.file.text(), job.key)),
        Err(refusal) => vec![Violation::UnparseableMetamutant(refusal.to_string())],
    };
    let differences = differences(metamutant, &render(job));
    if !differences.is_empty() {
        found.push(Violation::NondeterministicRender(differences));
    }
    found
}

fn compare(job: Job, metamutant: &Metamutant, reading: &Reading) -> Vec<Violation> {
    let site = |number: u32| {
        job.file
            .mutants
            .get((number as usize).wrapping_sub(1))
            .cloned()
    };
    let left_out: BTreeSet<_> = metamutant.unhosted.iter().map(|one| one.number).collect();
    let delivered: BTreeSet<_> = job
        .numbers
        .iter()
        .copied()
        .filter(|n| !left_out.contains(n))
        .collect();
    let failing = |fails: &dyn Fn(u32) -> bool| -> Vec<Mutant> {
        delivered
            .iter()
            .copied()
            .filter(|&number| fails(number))
            .filter_map(site)
            .collect()
    };
    let branches = enclosures(&reading.branches, reading, true);
    let records = enclosures(&reading.records, reading, false);
    let strays = |named: &Enclosures| -> Vec<_> {
        named
            .keys()
            .filter(|number| !delivered.contains(number))
            .map(|&number| (number, site(number)))
            .collect()
    };
    let is_free =
        |named: &Enclosures, number| named.get(&number).is_some_and(|all| all.contains(&None));
    let unchanged: BTreeSet<_> = reading.unchanged.iter().copied().collect();
    let is_unchanged = |number: u32| {
        let mutant = &job.file.mutants[number as usize - 1];
        unchanged.contains(&number)
            || job.file.text()[mutant.from..mutant.to].trim() == mutant.replacement.trim()
    };
    let lacking = |these: &[(u32, u32)], those: &[(u32, u32)]| -> Vec<_> {
        let those: BTreeSet<_> = those.iter().collect();
        these
            .iter()
            .copied()
            .filter(|range| !those.contains(range))
            .collect()
    };

    let mut found = Vec::new();
    found.extend(
        failing(&|n| !branches.contains_key(&n))
            .into_iter()
            .map(Violation::MissingBranch),
    );
    for mutant in failing(&|n| branches.contains_key(&n) && !is_free(&branches, n)) {
        let enclosing = branches[&mutant.number].iter().flatten().copied().collect();
        found.push(Violation::UnreachableBranch(mutant, enclosing));
    }
    found.extend(strays(&branches).into_iter().map(Violation::StrayBranch));
    found.extend(
        failing(&|n| !is_free(&records, n))
            .into_iter()
            .map(Violation::MissingRecord),
    );
    found.extend(strays(&records).into_iter().map(Violation::StrayRecord));
    found.extend(
        lacking(&metamutant.clean, &reading.clean)
            .into_iter()
            .map(Violation::UnreadCleanRegion),
    );
    found.extend(
        lacking(&reading.clean, &metamutant.clean)
            .into_iter()
            .map(Violation::StrayCleanRegion),
    );
    found.extend(
        failing(&is_unchanged)
            .into_iter()
            .map(Violation::UnchangedMutant),
    );
    found
}

/// For each number, the mutant whose branch holds each mention of it, or `None` where none does.
type Enclosures = BTreeMap<u32, BTreeSet<Option<u32>>>;

fn enclosures(mentions: &[Mention], reading: &Reading, own_is_free: bool) -> Enclosures {
    let mut mentions = mentions.to_vec();
    mentions.sort_by_key(|mention| mention.at);
    let mut regions: Vec<_> = reading.regions.iter().collect();
    regions.sort_by_key(|region| region.0.start);

    let mut regions = regions.into_iter().peekable();
    let mut open = Vec::new();
    let mut found = Enclosures::new();
    for Mention { number, at } in mentions {
        let at = at as usize;
        open.extend(std::iter::from_fn(|| {
            regions.next_if(|region| region.0.start <= at)
        }));
        open.retain(|region| region.0.end > at);
        let holder = open
            .iter()
            .map(|region| region.1)
            .rfind(|&holder| !own_is_free || holder != number);
        found.entry(number).or_default().insert(holder);
    }
    found
}

fn differences(first: &Metamutant, second: &Metamutant) -> Vec<String> {
    let same_lines = first
        .text
        .lines()
        .zip(second.text.lines())
        .take_while(|(a, b)| a == b);
    let parts = [
        (
            first.text != second.text,
            format!("the text, from line {}", same_lines.count() + 1),
        ),
        (
            first.slots != second.slots,
            "the number of slots".to_owned(),
        ),
        (
            first.unhosted != second.unhosted,
            "the unhosted mutants".to_owned(),
        ),
        (
            first.weighed != second.weighed,
            "the weighed mutants".to_owned(),
        ),
        (first.clean != second.clean, "the clean regions".to_owned()),
    ];
    parts
        .into_iter()
        .filter(|part| part.0)
        .map(|part| part.1)
        .collect()
}
