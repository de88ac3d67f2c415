//! Workflow commands that GitHub Actions shows as annotations. It keeps only the first few of each
//! level, so the most useful come first.

use std::io::{self, Write};

use crate::report::Report;
use crate::report::findings::{self, UNCOVERED};
use crate::report::text::printable;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let summary = [report.tally.headline(), report.tally.breakdown()];
    let summary: Vec<_> = (summary.into_iter().chain(report.caveats()))
        .map(|line| printable(&line))
        .collect();
    writeln!(out, "::notice title=Mutare::{}", data(&summary.join("\n")))?;

    let prefix = report.repository_prefix();
    let file = |path| property(&format!("{prefix}{path}"));
    for survivor in findings::survivors(report) {
        let (start, end) = (survivor.location.start, survivor.location.end);
        let file = file(survivor.mutant.path.as_str());
        write!(
            out,
            "::warning file={file},line={},endLine={}",
            start.line, end.line
        )?;
        // An annotation over several lines may not have columns.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, end.column)?;
        }
        writeln!(
            out,
            ",title={}::{}",
            property(&survivor.title),
            data(&survivor.message)
        )?;
    }
    for (path, first, last) in findings::uncovered(report) {
        writeln!(
            out,
            "::notice file={},line={first},endLine={last},title=No coverage::{UNCOVERED}.",
            file(path)
        )?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
