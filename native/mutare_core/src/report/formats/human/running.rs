//! The sections of the terminal report that tell how the run went.

use super::page::{CYAN, FAINT, GREEN, PLAIN, Page, RED, YELLOW};

use crate::report::{Report, Status};

const UNDECIDED: usize = 5;
const REASON_LINES: usize = 2;
const NOTICES: usize = 20;
const CULPRITS: usize = 5;

/// The mutants with these statuses, which the score leaves out.
pub fn undecided(page: &mut Page, report: &Report, statuses: &[Status]) {
    for &status in statuses {
        // In a run cut short, the one reason for pending mutants is given once, at the end.
        let is_explained = status == Status::Pending && report.run.cut_short.is_some();
        let found: Vec<_> = report
            .verdicts()
            .filter(|(_, v)| v.status == status)
            .collect();
        if found.is_empty() || is_explained {
            continue;
        }
        page.heading(&format!("Left out of the score: {}", status.name()));
        let shown = page.first(&found, UNDECIDED);
        for (file, verdict) in shown {
            let (place, edit) = (report.place(&verdict.mutant), file.edit(&verdict.mutant));
            page.spans(2, &[(CYAN, &place), (PLAIN, "  "), (PLAIN, &edit)]);
            let reason: Vec<_> = verdict.explanation().unwrap_or("").trim().lines().collect();
            for line in page.first(&reason, REASON_LINES) {
                page.lines(4, FAINT, line);
            }
        }
        page.more(2, found.len() - shown.len());
    }
}

pub fn notices(page: &mut Page, report: &Report) {
    let notices = &report.run.notices;
    if notices.is_empty() {
        return;
    }
    page.heading("Notices");
    let shown = page.first(notices, NOTICES);
    for notice in shown {
        let (first, rest) = notice.split_once('\n').unwrap_or((notice, ""));
        page.spans(2, &[(YELLOW, "* "), (PLAIN, first)]);
        page.lines(4, PLAIN, rest);
    }
    page.more(2, notices.len() - shown.len());
}

pub fn lanes(page: &mut Page, report: &Report) {
    let lanes = report.lane_rows();
    if lanes.is_empty() {
        return;
    }
    page.heading("Lanes");
    let rows = lanes
        .into_iter()
        .map(|cells| cells.map(|cell| (PLAIN, cell)).to_vec());
    page.table(2, 1, &rows.collect::<Vec<_>>());

    let slowdowns = report.slowdowns();
    let shown = page.first(&slowdowns, CULPRITS);
    for slowdown in shown {
        let effect = format!(" {}", slowdown.effect());
        page.spans(2, &[(CYAN, &slowdown.culprit), (FAINT, &effect)]);
    }
    page.more(2, slowdowns.len() - shown.len());
}

pub fn audit(page: &mut Page, report: &Report) {
    if let (Some(audit), Some(agreement)) = (&report.run.audit, report.agreement()) {
        page.gap();
        page.lines(
            0,
            if audit.differences.is_empty() {
                GREEN
            } else {
                RED
            },
            &agreement,
        );
        for difference in &audit.differences {
            page.lines(2, PLAIN, difference);
        }
    }
}
