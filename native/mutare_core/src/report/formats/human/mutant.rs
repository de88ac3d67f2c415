//! Mutants in full: where, what changed, why each has its status, the tests, and how to rerun them.

use unicode_width::UnicodeWidthStr;

use super::page::{CYAN, FAINT, GREEN, GREEN_MARK, PLAIN, Page, RED, RED_MARK, Style, YELLOW};
use crate::report::diff::Row;
use crate::report::text::counted;
use crate::report::view::FileView;
use crate::report::{Report, Verdict};

const TESTS: usize = 3;

/// Whether two mutants differ only in their edits and causes, so that the rest is said once.
pub fn are_alike(a: &&Verdict, b: &&Verdict) -> bool {
    (a.mutant.from, &a.mutant.family, a.status) == (b.mutant.from, &b.mutant.family, b.status)
        && a.witnesses() == b.witnesses()
}

/// Shows one or more mutants that are alike. `above` is the one shown just before, whose tests are
/// not repeated.
pub fn show(
    page: &mut Page,
    indent: usize,
    report: &Report,
    file: &FileView,
    alike: &[&Verdict],
    above: Option<&Verdict>,
) {
    let (verdict, mutant) = (alike[0], &alike[0].mutant);
    let count = if alike.len() > 1 {
        format!("{} ", alike.len())
    } else {
        String::new()
    };
    let kind = format!("  {}, {count}{}", mutant.family, verdict.status.name());
    page.spans(indent, &[(CYAN, &report.place(mutant)), (FAINT, &kind)]);
    let indent = indent + 2;
    let mut original = Vec::new();
    for verdict in alike {
        let (removed, added): (Vec<_>, Vec<_>) = file
            .diff(&verdict.mutant)
            .into_iter()
            .partition(|row| row.sign == '-');
        if removed != original || added.is_empty() {
            side(page, indent, (RED, RED_MARK), &removed);
            original = removed;
        }
        side(page, indent, (GREEN, GREEN_MARK), &added);
        page.lines(indent, YELLOW, verdict.explanation().unwrap_or(""));
    }

    let (relation, tests) = verdict.witnesses();
    let count = counted(tests.len(), "test");
    if !tests.is_empty() && above.is_some_and(|above| above.witnesses().1 == tests) {
        let same = if tests.len() == 1 { "test" } else { &count };
        page.lines(indent, PLAIN, &format!("{relation} the same {same}."));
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

fn side(page: &mut Page, indent: usize, (style, mark): (Style, Style), rows: &[Row]) {
    for row in rows {
        let before = format!("{} {}", row.sign, row.before);
        page.spans(
            indent,
            &[(style, &before), (mark, &row.changed), (style, &row.after)],
        );
        // Without colour, carets mark the change, unless it is the whole of its lines.
        let is_partial = !(row.before.trim().is_empty() && row.after.is_empty());
        if !page.settings.color && rows.len() == 1 && is_partial {
            page.lines(
                indent + before.width(),
                PLAIN,
                &"^".repeat(row.changed.width()),
            );
        }
    }
}
