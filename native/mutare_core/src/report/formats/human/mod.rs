//! The terminal report. It ends with the score, as the end is what stays on screen.

mod gaps;
mod mutant;
mod page;
mod running;

use std::io::{self, Write};

use page::{BOLD, CYAN, FAINT, PLAIN, Page, YELLOW, score_style};

use crate::report::text::counted;
use crate::report::{Report, Status};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::new(report.settings);
    let functions = report.worst_functions();
    gaps::files(&mut page, report);
    gaps::unguarded(&mut page, report, &functions);
    gaps::survivors(&mut page, report, &functions);
    gaps::uncovered(&mut page, report);
    running::undecided(
        &mut page,
        report,
        &[Status::HarnessError, Status::Poisoned, Status::Pending],
    );
    running::notices(&mut page, report);
    running::lanes(&mut page, report);
    running::audit(&mut page, report);

    let tally = &report.tally;
    page.gap();
    page.lines(0, PLAIN, &tally.breakdown());
    page.lines(0, FAINT, &report.how());
    page.lines(0, score_style(tally.score()), &tally.headline());
    for caveat in report.caveats() {
        page.lines(0, YELLOW, &caveat);
    }
    page.finish(out)
}

/// Every mutant in full, whatever its status.
pub fn mutants(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::new(report.settings);
    for (file, verdict) in report.verdicts() {
        page.gap();
        mutant::show(&mut page, 0, report, file, &[verdict], None);
    }
    page.finish(out)
}

/// What `--dry-run` prints: a line for each mutant.
pub fn listing(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::new(report.settings);
    for (file, verdict) in report.verdicts() {
        let mutant = &verdict.mutant;
        let (place, family) = (report.place(mutant), format!("  {}  ", mutant.family));
        let note = match (verdict.status, verdict.explanation()) {
            (Status::Ignored, None | Some("")) => "  (ignored)".into(),
            (Status::Ignored, Some(why)) => format!("  (ignored: {why})"),
            _ => String::new(),
        };
        page.spans(
            0,
            &[
                (CYAN, &place),
                (FAINT, &family),
                (PLAIN, &file.edit(mutant)),
                (FAINT, &note),
            ],
        );
    }
    conclude(page, report, &[Status::Ignored], "None was run.", out)
}

/// What `--check` prints: the mutants that do not compile.
pub fn check(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = Page::new(report.settings);
    running::undecided(&mut page, report, &[Status::HarnessError, Status::Poisoned]);
    let counts = [Status::Ignored, Status::Poisoned];
    conclude(
        page,
        report,
        &counts,
        "Compiled only; no mutant was run.",
        out,
    )
}

fn conclude(
    mut page: Page,
    report: &Report,
    counts: &[Status],
    end: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    running::notices(&mut page, report);
    let (mutants, files) = (
        counted(report.tally.total(), "mutant"),
        counted(report.files.len(), "file"),
    );
    let counts: String = (counts.iter())
        .map(|&status| format!(", {} {}", report.tally.count(status), status.name()))
        .collect();
    page.gap();
    page.lines(0, BOLD, &format!("{mutants} in {files}{counts}. {end}"));
    page.finish(out)
}
