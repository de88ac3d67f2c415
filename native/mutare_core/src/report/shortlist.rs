//! Which survivors to show when there is room for only a few.

use std::collections::HashSet;

use super::Verdict;
use super::view::FunctionView;

/// How many of one function's survivors are shown before other functions get their turn.
const PER_TURN: usize = 3;

/// Every survivor with its function's position, the most useful first. `functions` come worst
/// first and take turns. One test often kills every survivor of a line, so within a function each
/// line gets one place before any gets a second, and survivors whose cause is known go first.
pub fn ranked<'a>(functions: &[FunctionView<'a>]) -> Vec<(usize, &'a Verdict)> {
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
    ranked
        .into_iter()
        .map(|(_, rank, verdict)| (rank, verdict))
        .collect()
}

/// The `most` most useful survivors, under their functions and in source order.
pub fn shortlist<'a>(
    functions: &'a [FunctionView<'a>],
    most: usize,
) -> Vec<(&'a FunctionView<'a>, Vec<&'a Verdict>)> {
    let mut chosen = ranked(functions);
    chosen.truncate(most);
    chosen.sort_by_key(|&(rank, verdict)| (rank, verdict.mutant.from, verdict.mutant.number));
    (chosen.chunk_by(|a, b| a.0 == b.0))
        .map(|group| {
            (
                &functions[group[0].0],
                group.iter().map(|entry| entry.1).collect(),
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::Status::*;
    use super::super::{Report, Settings, sample};
    use super::*;

    #[test]
    fn the_worst_function_leads_and_each_line_and_function_gets_a_turn() {
        let mut mutants = vec![("better", 1, Survived), ("better", 1, Killed)];
        mutants.extend([2, 2, 2, 3].map(|line| ("worse", line, Survived)));
        let (run, settings) = (sample::run(&mutants), Settings::default());
        let report = Report::new(&run, &settings).unwrap();
        let ranked = ranked(&report.worst_functions());
        let lines: Vec<_> = ranked.iter().map(|(_, v)| v.mutant.line).collect();
        assert_eq!(lines, [2, 3, 2, 1, 2]);
    }
}
