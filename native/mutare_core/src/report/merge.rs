//! Joins the JSON reports of a run's shards into the whole run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;

use super::formats::json::{Config, Document, Entry, TestFile, TestIds};
use super::source::Source;
use super::{Origin, Run, Shard, SourceFile, Test, Verdict};
use crate::mutant::Mutant;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0} cannot be read as a JSON report of Mutare: {1}")]
    Unreadable(String, String),
    #[error("{0} is not a shard: it was made without --shard")]
    NotAShard(String),
    #[error("{0} and {1} are both shard {2}")]
    Repeated(String, String, u32),
    #[error("shard {0} of {1} is missing")]
    Missing(u32, u32),
    #[error("{0} and {1} are not shards of one run: they differ in {2}")]
    Mismatched(String, String, String),
}

struct Part<'a> {
    name: &'a str,
    shard: Shard,
    document: Document<'static>,
}

/// Reads the reports at `paths`, which may come in any order.
pub fn merge(paths: &[String]) -> Result<(Run, Origin), Refusal> {
    let mut parts = paths
        .iter()
        .map(|path| read(path))
        .collect::<Result<Vec<_>, _>>()?;
    parts.sort_by_key(|part| part.shard.index);
    check(&parts)?;

    let first = &parts[0].document;
    let origin = first.config.origin.clone();
    let mut whole = Whole::default();
    whole.run.root = first.project_root.clone();
    whole.run.seed = first.config.seed;
    whole.run.digest = first.config.digest.clone();
    for part in parts {
        whole.add(part)?;
    }
    Ok((whole.finish(), origin))
}

fn read(name: &str) -> Result<Part<'_>, Refusal> {
    let unreadable = |why: String| Refusal::Unreadable(name.into(), why);
    let bytes = fs::read(name).map_err(|error| unreadable(error.to_string()))?;
    let document: Document =
        serde_json::from_slice(&bytes).map_err(|error| unreadable(error.to_string()))?;
    let shard = document
        .config
        .shard
        .filter(|shard| (1..=shard.count).contains(&shard.index));
    let shard = shard.ok_or_else(|| Refusal::NotAShard(name.into()))?;
    Ok(Part {
        name,
        shard,
        document,
    })
}

/// `parts` are in the order of their shards.
fn check(parts: &[Part]) -> Result<(), Refusal> {
    for pair in parts.windows(2) {
        let (a, b) = (&pair[0], &pair[1]);
        if let Some(what) = difference(a, b) {
            return Err(Refusal::Mismatched(a.name.into(), b.name.into(), what));
        }
        if a.shard == b.shard {
            return Err(Refusal::Repeated(
                a.name.into(),
                b.name.into(),
                a.shard.index,
            ));
        }
    }
    let count = parts.first().map_or(1, |part| part.shard.count);
    let is_present = |index: u32| {
        parts
            .get(index as usize - 1)
            .is_some_and(|part| part.shard.index == index)
    };
    match (1..=count).find(|&index| !is_present(index)) {
        Some(index) => Err(Refusal::Missing(index, count)),
        None => Ok(()),
    }
}

fn difference(a: &Part, b: &Part) -> Option<String> {
    let (this, that) = (&a.document.config, &b.document.config);
    let (these, those) = (&this.origin.selection, &that.origin.selection);
    let odd =
        (these.iter().chain(those)).find(|entry| these.contains(entry) != those.contains(entry));
    let options = match odd.and_then(|entry| entry.split_once(':')) {
        Some((key, _)) => format!("the option {key}"),
        None => "their options".into(),
    };
    let aspects = [
        (a.shard.count == b.shard.count, "the number of shards"),
        (
            a.document.framework == b.document.framework,
            "the version of Mutare",
        ),
        (this.seed == that.seed, "the seed"),
        (this.origin == that.origin, &options),
        (this.digest == that.digest, "the project's sources or tests"),
    ];
    aspects
        .into_iter()
        .find(|(same, _)| !same)
        .map(|(_, what)| what.into())
}

#[derive(Default)]
struct Whole<'a> {
    run: Run,
    /// Each file's text, and the report that first gave it.
    sources: BTreeMap<String, (String, &'a str)>,
    /// The report that gave each mutant id.
    owners: HashMap<String, &'a str>,
    positions: HashMap<Test, u32>,
}

impl<'a> Whole<'a> {
    fn add(&mut self, Part { name, document, .. }: Part<'a>) -> Result<(), Refusal> {
        let positions = self.add_tests(document.test_files);
        let mismatched = |other: &str, what| Refusal::Mismatched(other.into(), name.into(), what);
        for (path, file) in document.files {
            let (text, other) = (self.sources.entry(path.clone()))
                .or_insert_with(|| (file.source.to_string(), name));
            if *text != file.source {
                return Err(mismatched(other, format!("the source of {path}")));
            }
            let source = Source::new(text);
            for entry in file.mutants {
                let id = entry.id.clone();
                if let Some(other) = self.owners.insert(id.clone(), name) {
                    return Err(mismatched(
                        other,
                        format!("their lists of mutants, as both hold {id}"),
                    ));
                }
                let damaged = || {
                    Refusal::Unreadable(
                        name.into(),
                        format!("mutant {id} names a place or a test that is not there"),
                    )
                };
                self.run
                    .results
                    .push(verdict(entry, &path, &source, &positions).ok_or_else(damaged)?);
            }
        }
        self.add_config(document.config);
        Ok(())
    }

    /// Gives the position in the whole run of each test id of one report.
    fn add_tests(&mut self, files: BTreeMap<String, TestFile>) -> HashMap<u32, u32> {
        let mut positions = HashMap::new();
        for (file, entries) in files {
            for entry in entries.tests {
                let test = Test {
                    module: entry.module,
                    name: entry.name,
                    file: file.clone(),
                    line: entry.location.map_or(0, |location| location.start.line),
                };
                let position = self.positions.entry(test).or_insert_with_key(|test| {
                    self.run.tests.push(test.clone());
                    self.run.tests.len() as u32 - 1
                });
                positions.insert(entry.id.0, *position);
            }
        }
        positions
    }

    /// Costs add up, except for the duration: shards run side by side.
    fn add_config(&mut self, config: Config) {
        let run = &mut self.run;
        run.workers = run.workers.saturating_add(config.workers);
        run.duration_us = run.duration_us.max(config.duration_us);
        run.cut_short = run.cut_short.take().or(config.cut_short);
        run.notices.extend(config.notices);
        run.idle_ignores.extend(config.idle_ignores);
        for stage in config.stages {
            match run.stages.iter_mut().find(|known| known.name == stage.name) {
                Some(known) => known.us = known.us.saturating_add(stage.us),
                None => run.stages.push(stage),
            }
        }
        for new in config.slowdowns {
            let mut all = run.slowdowns.iter_mut();
            match all.find(|old| {
                (old.lane, &old.culprit, &old.why) == (new.lane, &new.culprit, &new.why)
            }) {
                Some(old) => old.mutants = old.mutants.saturating_add(new.mutants),
                None => run.slowdowns.push(new),
            }
        }
        if let Some(audit) = config.audit {
            let all = run.audit.get_or_insert_default();
            all.checked = all.checked.saturating_add(audit.checked);
            all.differences.extend(audit.differences);
        }
    }

    fn finish(mut self) -> Run {
        for lines in [&mut self.run.notices, &mut self.run.idle_ignores] {
            let mut seen = HashSet::new();
            lines.retain(|line| seen.insert(line.clone()));
        }
        self.run.files = (self.sources.into_iter())
            .map(|(path, (source, _))| SourceFile { path, source })
            .collect();
        self.run
    }
}

fn verdict(
    entry: Entry,
    path: &str,
    source: &Source,
    positions: &HashMap<u32, u32>,
) -> Option<Verdict> {
    let tests = |ids: TestIds| -> Option<Vec<_>> {
        ids.0.iter().map(|id| positions.get(id).copied()).collect()
    };
    let (start, end) = (entry.location.start, entry.location.end);
    let (from, to) = (source.offset(start)?, source.offset(end)?);
    (from <= to).then_some(Verdict {
        mutant: Mutant {
            id: entry.id,
            number: entry.number,
            path: path.into(),
            from,
            to,
            line: start.line,
            column: start.column,
            replacement: entry.replacement.into_owned(),
            family: entry.mutator_name,
            labels: entry.labels,
            function: entry.function,
            ignored: None,
        },
        status: entry.status,
        reason: entry.status_reason,
        lane: entry.lane,
        covered_by: tests(entry.covered_by)?,
        killed_by: tests(entry.killed_by)?,
        infection: entry.infection,
        infected_by: tests(entry.infected_by)?,
        duration_us: (entry.duration * 1000.0).round() as u64,
    })
}
