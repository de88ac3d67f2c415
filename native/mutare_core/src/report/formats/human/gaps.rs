//! The sections of the terminal report that show where the tests are weak.

use super::mutant;
use super::page::{BOLD, CYAN, FAINT, PLAIN, Page, score_style};
use crate::report::score::percent;
use crate::report::shortlist::shortlist;
use crate::report::text::{counted, head};
use crate::report::view::{FunctionView, line_ranges};
use crate::report::{Report, Status};

const FILES: usize = 20;
const FUNCTIONS: usize = 10;
const SURVIVORS: usize = 15;

pub fn files(page: &mut Page, report: &Report) {
    let files = report.worst_files();
    if files.is_empty() {
        return;
    }
    let titles = ["File", "Score", "Detected", "Survived", "No coverage"];
    let shown = page.first(&files, FILES);
    let mut rows = vec![titles.map(|title| (BOLD, title.into())).to_vec()];
    rows.extend(shown.iter().map(|file| {
        let tally = &file.tally;
        let count = |count: usize| (if count == 0 { FAINT } else { PLAIN }, count.to_string());
        vec![
            (PLAIN, file.path.into()),
            (score_style(tally.score()), percent(tally.score())),
            count(tally.detected()),
            count(tally.count(Status::Survived)),
            count(tally.count(Status::NoCoverage)),
        ]
    }));
    page.table(0, 1, &rows);
    page.more(0, files.len() - shown.len());
}

pub fn unguarded(page: &mut Page, report: &Report, functions: &[FunctionView]) {
    let unguarded: Vec<_> = (functions.iter())
        .filter(|view| view.is_unguarded())
        .collect();
    if unguarded.is_empty() {
        return;
    }
    page.heading("Functions in which no mutant was detected");
    let shown = page.first(&unguarded, FUNCTIONS);
    let rows = shown.iter().map(|view| {
        let first = &view.verdicts[0].mutant;
        vec![
            (PLAIN, view.name()),
            (
                CYAN,
                format!("{}:{}", report.local(&first.path), first.line),
            ),
            (FAINT, view.tally.missed()),
        ]
    });
    page.table(2, 3, &rows.collect::<Vec<_>>());
    page.more(2, unguarded.len() - shown.len());
}

pub fn survivors(page: &mut Page, report: &Report, functions: &[FunctionView]) {
    let total = report.tally.count(Status::Survived);
    if total == 0 {
        return;
    }
    page.heading("Survivors");
    let mut left_out = total;

    for (view, survivors) in shortlist(functions, page.limit(SURVIVORS)) {
        let all = view.tally.count(Status::Survived);
        let count = match survivors.len() {
            shown if shown < all => format!("  {shown} of {all} survivors"),
            _ => format!("  {}", counted(all, "survivor")),
        };
        page.gap();
        page.spans(0, &[(BOLD, &view.name()), (FAINT, &count)]);
        let mut above = None;
        for line in survivors.chunk_by(|a, b| a.mutant.line == b.mutant.line) {
            if above.is_some() {
                page.gap();
            }
            for alike in line.chunk_by(mutant::are_alike) {
                mutant::show(page, 2, report, view.file, alike, above.replace(alike[0]));
            }
        }
        left_out -= survivors.len();
    }
    page.gap();
    page.more(0, left_out);
}

pub fn uncovered(page: &mut Page, report: &Report) {
    let mut files = report.worst_files();
    files.retain(|file| file.tally.count(Status::NoCoverage) > 0);
    if files.is_empty() {
        return;
    }
    page.heading("Lines with mutants that no test reaches");
    let shown = page.first(&files, FILES);
    let width = page.limit(100);
    let rows = shown.iter().map(|file| {
        let lines = line_ranges(&file.uncovered());
        vec![
            (CYAN, report.local(file.path)),
            (PLAIN, head(&lines, width).into()),
        ]
    });
    page.table(2, 2, &rows.collect::<Vec<_>>());
    page.more(2, files.len() - shown.len());
}
