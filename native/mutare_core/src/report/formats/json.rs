//! The mutation testing report schema, version 2. Keys that the schema does not name carry the
//! rest of the run, so that shards can be read back and merged.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::report::score::{HIGH, LOW};
use crate::report::source::{Location, Position};
use crate::report::view::FileView;
use crate::report::{
    Audit, Infection, Lane, Origin, Report, Shard, Slowdown, Stage, Status, Verdict,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'a> {
    schema_version: String,
    thresholds: Value,
    pub framework: Value,
    pub project_root: String,
    pub config: Config,
    pub files: BTreeMap<String, File<'a>>,
    pub test_files: BTreeMap<String, TestFile>,
}

/// The schema leaves this object's keys to the tool.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub seed: i64,
    pub shard: Option<Shard>,
    pub origin: Origin,
    pub digest: Option<String>,
    summary: Value,
    lanes: Value,
    pub slowdowns: Vec<Slowdown>,
    pub stages: Vec<Stage>,
    pub workers: u32,
    pub duration_us: u64,
    pub cut_short: Option<String>,
    pub audit: Option<Audit>,
    pub notices: Vec<String>,
    pub idle_ignores: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct File<'a> {
    language: String,
    pub source: Cow<'a, str>,
    pub mutants: Vec<Entry<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    pub id: String,
    pub mutator_name: String,
    pub location: Location,
    pub replacement: Cow<'a, str>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    /// In milliseconds.
    pub duration: f64,
    pub covered_by: TestIds<'a>,
    pub killed_by: TestIds<'a>,
    pub number: u32,
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<crate::mutant::Function>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub infection: Option<Infection>,
    #[serde(default, skip_serializing_if = "TestIds::is_empty")]
    pub infected_by: TestIds<'a>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TestFile {
    pub tests: Vec<TestEntry>,
}

#[derive(Serialize, Deserialize)]
pub struct TestEntry {
    pub id: TestId,
    pub name: String,
    pub module: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Start>,
}

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub start: Position,
}

/// A test's position in the run. The schema wants a string, and there can be millions of them.
#[derive(Clone, Copy)]
pub struct TestId(pub u32);

impl Serialize for TestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(itoa::Buffer::new().format(self.0))
    }
}

impl<'de> Deserialize<'de> for TestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = <&str>::deserialize(deserializer)?.parse();
        id.map(TestId).map_err(serde::de::Error::custom)
    }
}

#[derive(Default)]
pub struct TestIds<'a>(pub Cow<'a, [u32]>);

impl TestIds<'_> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for TestIds<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().copied().map(TestId))
    }
}

impl<'de> Deserialize<'de> for TestIds<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ids = Vec::<TestId>::deserialize(deserializer)?;
        Ok(TestIds(ids.into_iter().map(|id| id.0).collect()))
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let document = Document {
        schema_version: "2".into(),
        thresholds: json!({"high": HIGH, "low": LOW}),
        framework: json!({"name": "Mutare", "version": env!("CARGO_PKG_VERSION")}),
        project_root: report.run.root.clone(),
        config: config(report),
        files: (report
            .files
            .iter()
            .map(|view| (view.path.into(), file(view))))
        .collect(),
        test_files: test_files(report),
    };
    // A buffer of a known type lets the many small writes be inlined.
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &document)?;
    writeln!(out)?;
    out.flush()
}

fn config(report: &Report) -> Config {
    let (run, settings) = (report.run, report.settings);
    let lanes = (report.lanes().into_iter())
        .map(|(lane, cost)| (lane.name(), json!({"mutants": cost.mutants, "us": cost.us})));
    Config {
        seed: run.seed,
        shard: settings.shard,
        origin: settings.origin.clone(),
        digest: run.digest.clone(),
        summary: json!(report.tally.summary()),
        lanes: lanes.collect(),
        slowdowns: run.slowdowns.clone(),
        stages: run.stages.clone(),
        workers: run.workers,
        duration_us: run.duration_us,
        cut_short: run.cut_short.clone(),
        audit: run.audit.clone(),
        notices: run.notices.clone(),
        idle_ignores: run.idle_ignores.clone(),
    }
}

fn file<'a>(view: &FileView<'a>) -> File<'a> {
    File {
        language: "elixir".into(),
        source: view.source.text.into(),
        mutants: view.verdicts.iter().map(|v| entry(view, v)).collect(),
    }
}

fn entry<'a>(view: &FileView, verdict: &'a Verdict) -> Entry<'a> {
    let mutant = &verdict.mutant;
    Entry {
        id: mutant.id.clone(),
        mutator_name: mutant.family.clone(),
        location: view.location(mutant),
        replacement: mutant.replacement.as_str().into(),
        status: verdict.status,
        status_reason: verdict.explanation().map(String::from),
        duration: verdict.duration_us as f64 / 1000.0,
        covered_by: TestIds((&verdict.covered_by).into()),
        killed_by: TestIds((&verdict.killed_by).into()),
        number: mutant.number,
        labels: mutant.labels.clone(),
        function: mutant.function.clone(),
        lane: verdict.lane,
        infection: verdict.infection,
        infected_by: TestIds((&verdict.infected_by).into()),
    }
}

fn test_files(report: &Report) -> BTreeMap<String, TestFile> {
    let mut files = BTreeMap::<_, TestFile>::new();
    for (id, test) in (0..).zip(&report.run.tests) {
        let line = test.line;
        files
            .entry(test.file.clone())
            .or_default()
            .tests
            .push(TestEntry {
                id: TestId(id),
                name: test.name.clone(),
                module: test.module.clone(),
                location: (line > 0).then_some(Start {
                    start: Position { line, column: 1 },
                }),
            });
    }
    files
}
