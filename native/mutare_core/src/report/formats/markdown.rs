//! GitHub-flavoured Markdown, short enough for a comment on a pull request. Users' text appears
//! only as code.

use std::io::{self, Write};

use crate::report::score::percent;
use crate::report::shortlist::shortlist;
use crate::report::text::{counted, head, printable};
use crate::report::view::line_ranges;
use crate::report::{Report, Status};

const FILES: usize = 20;
const SURVIVORS: usize = 20;
const NOTICE_LINES: usize = 30;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let tally = &report.tally;
    writeln!(
        out,
        "## Mutation testing\n\n**{}**\n\n{}.",
        tally.headline(),
        tally.breakdown()
    )?;
    for line in report.caveats().into_iter().chain(report.agreement()) {
        writeln!(out, "\n> {}", printable(&line))?;
    }
    files(report, out)?;
    survivors(report, out)?;

    let notices = report.run.notices.iter().flat_map(|notice| notice.lines());
    let notices: Vec<_> = notices.map(|line| printable(&head(line, 200))).collect();
    if !notices.is_empty() {
        let shown = &notices[..notices.len().min(NOTICE_LINES)];
        writeln!(
            out,
            "\n<details><summary>Notices</summary>\n\n{}",
            block("text", shown)
        )?;
        more(out, notices.len() - shown.len(), "more line")?;
        writeln!(out, "\n</details>")?;
    }
    Ok(())
}

fn files(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if report.files.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "\n| File | Score | Detected | Survived | No coverage | Uncovered lines |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|---|")?;
    for file in report.worst_files().into_iter().take(FILES) {
        writeln!(
            out,
            "| {} | {} | {} | {} | {} | {} |",
            code(file.path).replace('|', r"\|"),
            percent(file.tally.score()),
            file.tally.detected(),
            file.tally.count(Status::Survived),
            file.tally.count(Status::NoCoverage),
            head(&line_ranges(&file.uncovered()), 60),
        )?;
    }
    more(out, report.files.len().saturating_sub(FILES), "more file")
}

fn survivors(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let functions = report.worst_functions();
    for (function, survivors) in shortlist(&functions, SURVIVORS) {
        writeln!(out, "\n### {}", code(&function.name()))?;
        for verdict in survivors {
            let mutant = &verdict.mutant;
            let rows: Vec<_> = function
                .file
                .diff(mutant)
                .iter()
                .map(|row| row.plain())
                .collect();
            writeln!(
                out,
                "\n{} ({})\n",
                code(&mutant.place()),
                code(&mutant.family)
            )?;
            writeln!(out, "{}\n", block("diff", &rows))?;
            if let Some(advice) = verdict.advice() {
                write!(out, "{advice} ")?;
            }
            let (relation, tests) = verdict.witnesses();
            if !tests.is_empty() {
                write!(out, "{relation} {}. ", counted(tests.len(), "test"))?;
            }
            writeln!(out, "Rerun: {}", code(&report.rerun(mutant)))?;
        }
    }
    let left_out = report
        .tally
        .count(Status::Survived)
        .saturating_sub(SURVIVORS);
    more(out, left_out, "more survivor")
}

fn more(out: &mut dyn Write, count: usize, noun: &str) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    writeln!(
        out,
        "\n… and {}. The HTML report has everything.",
        counted(count, noun)
    )
}

/// A run of at least `least` backticks that is longer than any in `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let space = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{space}{}{space}{fence}", printable(text))
}

fn block(language: &str, lines: &[String]) -> String {
    let text = lines.join("\n");
    let fence = fence(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_cannot_close_a_span_or_a_block() {
        assert_eq!(code("a"), "`a`");
        assert_eq!(code("`a``\n"), r"``` `a``\n ```");
        assert_eq!(block("diff", &["```".into()]), "````diff\n```\n````");
    }
}
