//! One mutant: where, what changed, why it has its status, the tests, and how to rerun it.

use unicode_width::UnicodeWidthStr;

use super::page::{CYAN, FAINT, GREEN, GREEN_MARK, PLAIN, Page, RED, RED_MARK, YELLOW};
use crate::report::diff::Row;
use crate::report::text::counted;
use crate::report::view::FileView;
use crate::report::{Report, Verdict};

const TESTS: usize = 3;

/// `above` is the mutant shown just before, whose tests are not repeated.
pub fn show(
    page: &mut Page,
    indent: usize,
    report: &Report,
    file: &FileView,
    verdict: &Verdict,
    above: Option<&Verdict>,
) {
    let mutant = &verdict.mutant;
    let kind = format!("  {}, {}", mutant.family, verdict.status.name());
    page.spans(indent, &[(CYAN, &report.place(mutant)), (FAINT, &kind)]);
    let indent = indent + 2;
    diff(page, indent, &file.diff(mutant));
    page.lines(indent, YELLOW, verdict.explanation().unwrap_or(""));

    let (relation, tests) = verdict.witnesses();
    let count = counted(tests.len(), "test");
    if !tests.is_empty() && above.is_some_and(|above| above.witnesses().1 == tests) {
        page.lines(indent, PLAIN, &format!("{relation} the {count} above."));
    } else if !tests.is_empty() {
        let end = if tests.len() > TESTS {
            ", such as:"
        } else {
            ":"
        };
        page.lines(indent, PLAIN, &format!("{relation} {count}{end}"));
        for test in report.tests(tests).take(TESTS) {
            let place = report.local(&test.place()) + "  ";
            page.spans(indent + 2, &[(FAINT, &place), (PLAIN, &test.name)]);
        }
    }
    page.spans(indent, &[(FAINT, &report.rerun(mutant))]);
}

fn diff(page: &mut Page, indent: usize, rows: &[Row]) {
    for side in rows.chunk_by(|a, b| a.sign == b.sign) {
        let (style, mark) = match side[0].sign {
            '-' => (RED, RED_MARK),
            _ => (GREEN, GREEN_MARK),
        };
        for row in side {
            let before = format!("{} {}", row.sign, row.before);
            page.spans(
                indent,
                &[(style, &before), (mark, &row.changed), (style, &row.after)],
            );
            // Without colour, carets mark the change, unless it is the whole of its lines.
            let is_partial = !(row.before.trim().is_empty() && row.after.is_empty());
            if !page.settings.color && side.len() == 1 && is_partial {
                page.lines(
                    indent + before.width(),
                    PLAIN,
                    &"^".repeat(row.changed.width()),
                );
            }
        }
    }
}
