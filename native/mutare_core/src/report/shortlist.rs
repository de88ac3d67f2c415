//! Which survivors to show when there is room for only a few.

use std::collections::HashSet;

use super::Verdict;
use super::view::FunctionView;

/// How many of one function's survivors are shown before other functions get their turn.
const PER_TURN: usize = 3;

/// At most `most` survivors, under their functions and in source order. `functions` come worst
/// first and take turns. One test often kills every survivor of a line, so within a function each
/// line gets one place before any gets a second, and survivors whose cause is known go first.
pub fn shortlist<'a>(
    functions: &'a [FunctionView<'a>],
    most: Option<usize>,
) -> Vec<(&'a FunctionView<'a>, Vec<&'a Verdict>)> {
    let mut ranked = Vec::new();
    for (rank, function) in functions.iter().enumerate() {
        let mut survivors: Vec<_> = function.survivors().collect();
        survivors.sort_by_key(|verdict| verdict.infection.is_none());
        let mut lines = HashSet::new();
        let (leading, repeats): (Vec<_>, Vec<_>) =
            (survivors.into_iter()).partition(|verdict| lines.insert(verdict.mutant.line));
        let in_turn = leading.into_iter().chain(repeats).enumerate();
        ranked.extend(in_turn.map(|(place, verdict)| (place / PER_TURN, rank, verdict)));
    }
    ranked.sort_by_key(|&(turn, rank, _)| (turn, rank));
    ranked.truncate(most.unwrap_or(usize::MAX));
    ranked.sort_by_key(|&(_, rank, verdict)| (rank, verdict.mutant.from, verdict.mutant.number));
    (ranked.chunk_by(|a, b| a.1 == b.1))
        .map(|group| {
            (
                &functions[group[0].1],
                group.iter().map(|entry| entry.2).collect(),
            )
        })
        .collect()
}
