//! Gaps in the tests as notes on the code, for the formats that annotate it.

use super::shortlist::ranked;
use super::source::Location;
use super::text::{counted, printable};
use super::view::FileView;
use super::{Report, Verdict};
use crate::mutant::Mutant;

pub const UNCOVERED: &str = "No test reaches this code";

pub struct Survivor<'a> {
    pub mutant: &'a Mutant,
    pub location: Location,
    pub title: String,
    /// Several lines of plain text.
    pub message: String,
}

/// Every survivor, with those that a person should see first at the front.
pub fn survivors<'a>(report: &'a Report) -> Vec<Survivor<'a>> {
    let functions = report.worst_functions();
    let survivor = |(rank, verdict): (usize, &'a Verdict)| {
        let (file, mutant) = (functions[rank].file, &verdict.mutant);
        Survivor {
            mutant,
            location: file.location(mutant),
            title: format!("Mutant survived: {}", file.edit(mutant)),
            message: message(report, file, verdict),
        }
    };
    ranked(&functions).into_iter().map(survivor).collect()
}

fn message(report: &Report, file: &FileView, verdict: &Verdict) -> String {
    let mut lines: Vec<_> = file
        .diff(&verdict.mutant)
        .iter()
        .map(|row| row.plain())
        .collect();
    lines.extend(verdict.explanation().map(String::from));
    let (relation, tests) = verdict.witnesses();
    if let Some(test) = report.tests(tests).next() {
        let count = counted(tests.len(), "test");
        let such_as = if tests.len() > 1 { ", such as" } else { "" };
        lines.push(format!(
            "{relation} {count}{such_as}: {} ({})",
            test.name,
            test.place()
        ));
    }
    lines.push(report.rerun(&verdict.mutant));
    lines
        .iter()
        .map(|line| printable(line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The path, first line and last line of each stretch of uncovered mutants.
pub fn uncovered<'a>(report: &'a Report) -> impl Iterator<Item = (&'a str, u32, u32)> {
    (report.worst_files().into_iter()).flat_map(|file| {
        file.uncovered()
            .into_iter()
            .map(|(first, last)| (file.path, first, last))
    })
}
