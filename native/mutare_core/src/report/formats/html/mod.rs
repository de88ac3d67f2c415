//! One page that works offline. Everything from the run is in one block of JSON, which the page's
//! script only ever turns into text nodes.

mod highlight;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::report::score::{Grade, percent};
use crate::report::text::{counted, excerpt};
use crate::report::view::FileView;
use crate::report::{Report, Status, Tally, Verdict};

/// The most tests named for one mutant. The JSON report has them all.
const TESTS: usize = 12;

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    score: Value,
    lines: Vec<highlight::Line<'a>>,
    mutants: Vec<Mutant<'a>>,
}

/// There can be tens of thousands, so the larger parts are tuples.
#[derive(Serialize)]
struct Mutant<'a> {
    id: &'a str,
    /// A position in `Status::ALL`.
    status: usize,
    family: &'a str,
    /// The line and column of the start, then of the end.
    span: [u32; 4],
    label: String,
    diff: Vec<(char, String, String, String)>,
    why: Option<&'a str>,
    /// How the tests relate to the mutant, their number, and the first few.
    tests: (&'static str, usize, &'a [u32]),
    rerun: String,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let files = report.files.par_iter().map(|view| file(report, view));
    let files = files.collect::<io::Result<Vec<_>>>()?;
    // Without a `<`, nothing can end the script element or open a comment in it.
    let data = serde_json::to_string(&(overview(report), files))?.replace('<', r"\u003c");
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        code = include_str!("code.js"),
        page = include_str!("page.js"),
    )
}

fn overview(report: &Report) -> Value {
    let run = report.run;
    let functions = report.worst_functions();
    let unguarded = (functions.iter().filter(|view| view.is_unguarded())).map(|view| {
        let missed = view.verdicts.iter().find(|v| matches!(v.status, Status::Survived | Status::NoCoverage));
        json!({"name": view.name(), "missed": view.tally.missed(), "mutant": missed.map(|v| &v.mutant.id)})
    });
    let slowdowns = report
        .slowdowns()
        .into_iter()
        .map(|s| format!("{} {}", s.culprit, s.effect()));
    let differences = run
        .audit
        .iter()
        .flat_map(|audit| audit.differences.iter().cloned());
    json!({
        "project": Path::new(&run.root).file_name().map(|name| name.to_string_lossy()),
        "score": score(&report.tally),
        "headline": report.tally.headline(),
        "how": format!("{} in {}", counted(report.tally.total(), "mutant"), report.how()),
        "caveats": report.caveats(),
        "statuses": Status::ALL.map(Status::name),
        "classes": highlight::CLASSES,
        "folders": folders(report),
        "worst": report.worst_files().iter().map(|file| file.path).collect::<Value>(),
        "unguarded": unguarded.collect::<Value>(),
        "notices": run.notices,
        "lanes": report.lane_rows(),
        "slowdowns": slowdowns.collect::<Value>(),
        "audit": report.agreement().into_iter().chain(differences).collect::<Value>(),
        "tests": run.tests.iter().map(|test| json!([test.name, test.place()])).collect::<Value>(),
    })
}

fn score(tally: &Tally) -> Value {
    json!({
        "text": percent(tally.score()),
        "grade": Grade::of(tally.score()),
        "detected": tally.detected(),
        "survived": tally.count(Status::Survived),
        "uncovered": tally.count(Status::NoCoverage),
    })
}

fn folders(report: &Report) -> Value {
    let mut folders = BTreeMap::<_, Tally>::new();
    for file in &report.files {
        for (end, _) in file.path.match_indices('/') {
            *folders.entry(&file.path[..end]).or_default() += file.tally;
        }
    }
    folders
        .iter()
        .map(|(&path, tally)| (path, score(tally)))
        .collect()
}

fn file<'a>(report: &Report, view: &FileView<'a>) -> io::Result<File<'a>> {
    Ok(File {
        path: view.path,
        score: score(&view.tally),
        lines: highlight::lines(view.source.text).map_err(io::Error::other)?,
        mutants: view
            .verdicts
            .iter()
            .map(|v| mutant(report, view, v))
            .collect(),
    })
}

fn mutant<'a>(report: &Report, file: &FileView, verdict: &'a Verdict) -> Mutant<'a> {
    let mutant = &verdict.mutant;
    let at = file.location(mutant);
    let (relation, tests) = verdict.witnesses();
    let rows = file.diff(mutant);
    let added: Vec<_> = rows
        .iter()
        .filter(|row| row.sign == '+')
        .map(|row| row.changed.as_str())
        .collect();
    let label = match excerpt(&added.join(" ")) {
        label if label.is_empty() => excerpt(&mutant.replacement),
        label => label,
    };
    Mutant {
        id: &mutant.id,
        status: verdict.status as usize,
        family: &mutant.family,
        span: [at.start.line, at.start.column, at.end.line, at.end.column],
        label,
        diff: rows
            .into_iter()
            .map(|row| (row.sign, row.before, row.changed, row.after))
            .collect(),
        why: verdict.explanation(),
        tests: (relation, tests.len(), &tests[..tests.len().min(TESTS)]),
        rerun: report.rerun(mutant),
    }
}
