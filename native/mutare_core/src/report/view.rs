//! A run arranged for reading: by file, by function and by lane. Every format starts from here.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::diff::{self, Row};
use super::source::{Location, Source};
use super::text::{counted, duration, excerpt, shell_word};
use super::{Error, Lane, Run, Settings, Slowdown, Status, Tally, Test, Verdict};
use crate::mutant::{Function, Mutant};

pub struct Report<'a> {
    pub run: &'a Run,
    pub settings: &'a Settings,
    /// The files that have mutants, by path.
    pub files: Vec<FileView<'a>>,
    pub tally: Tally,
}

pub struct FileView<'a> {
    pub path: &'a str,
    pub source: Source<'a>,
    /// In source order.
    pub verdicts: Vec<&'a Verdict>,
    pub tally: Tally,
}

/// The mutants of one function, or of a file's module bodies.
pub struct FunctionView<'a> {
    pub file: &'a FileView<'a>,
    pub function: Option<&'a Function>,
    /// In source order, and never empty.
    pub verdicts: Vec<&'a Verdict>,
    pub tally: Tally,
}

#[derive(Default)]
pub struct LaneCost {
    pub mutants: usize,
    /// Summed over all workers.
    pub us: u64,
}

impl<'a> Report<'a> {
    pub fn new(run: &'a Run, settings: &'a Settings) -> Result<Self, Error> {
        let sources: HashMap<_, _> = (run.files.iter().map(|f| (&f.path, &f.source))).collect();
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for verdict in &run.results {
            let Mutant {
                id, path, from, to, ..
            } = &verdict.mutant;
            if sources
                .get(path)
                .and_then(|text| text.get(*from..*to))
                .is_none()
            {
                let (id, path) = (id.clone(), path.clone());
                return Err(Error::Misplaced { id, path });
            }
            by_path.entry(path).or_default().push(verdict);
        }
        let files = by_path.into_iter().map(|(path, mut verdicts)| {
            verdicts.sort_by_key(|verdict| (verdict.mutant.from, verdict.mutant.number));
            FileView {
                path,
                source: Source::new(sources[path]),
                tally: Tally::of(verdicts.iter().copied()),
                verdicts,
            }
        });
        Ok(Report {
            run,
            settings,
            files: files.collect(),
            tally: Tally::of(&run.results),
        })
    }

    pub fn worst_files(&self) -> Vec<&FileView<'a>> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by(|a, b| a.tally.worst_first(&b.tally));
        files
    }

    pub fn worst_functions(&self) -> Vec<FunctionView<'_>> {
        let mut functions: Vec<_> = self.files.iter().flat_map(FileView::functions).collect();
        functions.sort_by(|a, b| a.tally.worst_first(&b.tally));
        functions
    }

    /// Every verdict with its file, by path and then in source order.
    pub fn verdicts(&self) -> impl Iterator<Item = (&FileView<'a>, &'a Verdict)> {
        (self.files.iter()).flat_map(|file| file.verdicts.iter().map(move |&v| (file, v)))
    }

    pub fn lanes(&self) -> BTreeMap<Lane, LaneCost> {
        let mut lanes = BTreeMap::<_, LaneCost>::new();
        for verdict in &self.run.results {
            if let Some(lane) = verdict.lane {
                let cost = lanes.entry(lane).or_default();
                cost.mutants += 1;
                cost.us = cost.us.saturating_add(verdict.duration_us);
            }
        }
        lanes
    }

    /// Each lane's name, mutants and time, in words.
    pub fn lane_rows(&self) -> Vec<[String; 3]> {
        (self.lanes().iter())
            .map(|(lane, cost)| {
                [
                    lane.name().into(),
                    counted(cost.mutants, "mutant"),
                    duration(cost.us),
                ]
            })
            .collect()
    }

    /// Those that slowed the most mutants first.
    pub fn slowdowns(&self) -> Vec<&'a Slowdown> {
        let mut slowdowns: Vec<_> = self.run.slowdowns.iter().collect();
        slowdowns.sort_by_key(|slowdown| Reverse(slowdown.mutants));
        slowdowns
    }

    /// How long the run took, and with what.
    pub fn how(&self) -> String {
        let Run {
            tests,
            workers,
            duration_us,
            seed,
            ..
        } = self.run;
        let (tests, workers) = (
            counted(tests.len(), "test"),
            counted(*workers as usize, "worker"),
        );
        format!(
            "{} with {tests}, {workers} and seed {seed}",
            duration(*duration_us)
        )
    }

    pub fn tests(&self, positions: &[u32]) -> impl Iterator<Item = &'a Test> {
        (positions.iter()).filter_map(|&position| self.run.tests.get(position as usize))
    }

    /// A path of the project as seen from the current folder, so that a terminal can open it.
    pub fn local(&self, path: &str) -> String {
        match &self.settings.project {
            Some(project) => Path::new(project).join(path).display().to_string(),
            None => path.into(),
        }
    }

    pub fn place(&self, mutant: &Mutant) -> String {
        self.local(&mutant.place())
    }

    /// What turns a path of the project into one from the top of its git repository, as code hosts
    /// want. It is empty or ends in a slash.
    pub fn repository_prefix(&self) -> String {
        let root = Path::new(&self.run.root);
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let below = top.and_then(|top| root.strip_prefix(top).ok());
        (below.into_iter().flatten())
            .map(|name| format!("{}/", name.display()))
            .collect()
    }

    /// The shell command that tests this mutant again.
    pub fn rerun(&self, mutant: &Mutant) -> String {
        let place = mutant.place();
        let words = (["mix", "mutare"].into_iter())
            .chain(self.settings.project.as_deref())
            .chain(["--line", &place, "--mutators", &mutant.family])
            .chain(self.settings.origin.rerun_args.iter().map(String::as_str));
        words.map(shell_word).collect::<Vec<_>>().join(" ")
    }

    /// What a reader must know before trusting the score.
    pub fn caveats(&self) -> Vec<String> {
        let shard = (self.settings.shard).map(|shard| {
            format!(
                "This is shard {} of {}. Join them with mix mutare.merge.",
                shard.index, shard.count
            )
        });
        let cut_short = (self.run.cut_short.as_ref()).map(|why| {
            format!(
                "The run was cut short: {}. The score is partial.",
                why.trim_end_matches('.')
            )
        });
        shard.into_iter().chain(cut_short).collect()
    }

    /// The agreement of the audit, if there was one.
    pub fn agreement(&self) -> Option<String> {
        let audit = self.run.audit.as_ref()?;
        let agreed = audit.checked.saturating_sub(audit.differences.len());
        Some(format!(
            "Audit: {agreed} of {} verdicts agree with a plain patch and mix test",
            audit.checked
        ))
    }
}

impl<'a> FileView<'a> {
    pub fn location(&self, mutant: &Mutant) -> Location {
        Location {
            start: self.source.position(mutant.from),
            end: self.source.position(mutant.to),
        }
    }

    pub fn diff(&self, mutant: &Mutant) -> Vec<Row> {
        diff::rows(&self.source, mutant)
    }

    /// The edit on one short line.
    pub fn edit(&self, mutant: &Mutant) -> String {
        let old = excerpt(&self.source.text[mutant.from..mutant.to]);
        match excerpt(&mutant.replacement) {
            new if new.is_empty() => format!("{old} → (removed)"),
            new => format!("{old} → {new}"),
        }
    }

    /// First and last lines of each stretch of uncovered mutants. A stretch goes on over other
    /// lines only inside one function, and not past a mutant that tests may reach or that was out
    /// of scope.
    pub fn uncovered(&self) -> Vec<(u32, u32)> {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        // The function of the open stretch, and the number that its next mutant must have.
        let mut open = None;
        for Verdict { mutant, status, .. } in self.verdicts.iter().copied() {
            let goes_on = open.take() == Some((&mutant.function, mutant.number));
            let is_uncovered = *status == Status::NoCoverage;
            if is_uncovered {
                match ranges.last_mut() {
                    Some((_, last)) if goes_on || mutant.line <= *last + 1 => *last = mutant.line,
                    _ => ranges.push((mutant.line, mutant.line)),
                }
            }
            if is_uncovered || (goes_on && matches!(status, Status::Ignored | Status::Poisoned)) {
                open = Some((&mutant.function, mutant.number.wrapping_add(1)));
            }
        }
        ranges
    }

    fn functions(&self) -> Vec<FunctionView<'_>> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for &verdict in &self.verdicts {
            let function = verdict.mutant.function.as_ref();
            groups.entry(function).or_default().push(verdict);
        }
        let mut functions: Vec<_> = (groups.into_iter())
            .map(|(function, verdicts)| FunctionView {
                file: self,
                function,
                tally: Tally::of(verdicts.iter().copied()),
                verdicts,
            })
            .collect();
        functions.sort_by_key(|function| function.verdicts[0].mutant.number);
        functions
    }
}

impl<'a> FunctionView<'a> {
    pub fn name(&self) -> String {
        match self.function {
            Some(f) => format!("{}.{}/{}", f.module, f.name, f.arity),
            None => format!("{}, outside functions", self.file.path),
        }
    }

    /// Whether this is a function in which no mutant was detected, and none is still to be tried.
    pub fn is_unguarded(&self) -> bool {
        self.function.is_some()
            && self.tally.score() == Some(0.0)
            && self.tally.count(Status::Pending) == 0
    }

    pub fn survivors(&self) -> impl Iterator<Item = &'a Verdict> {
        (self.verdicts.iter().copied()).filter(|verdict| verdict.status == Status::Survived)
    }
}

/// Ranges of lines as `3-5, 9`.
pub fn line_ranges(ranges: &[(u32, u32)]) -> String {
    let range = |&(first, last): &(u32, u32)| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    };
    ranges.iter().map(range).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::super::sample::run;
    use super::*;
    use Status::*;

    fn uncovered(run: &Run) -> String {
        line_ranges(&Report::new(run, &Settings::default()).unwrap().files[0].uncovered())
    }

    #[test]
    fn uncovered_lines_join_within_a_function_until_a_test_reaches_one() {
        let run = run(&[
            ("f", 1, NoCoverage),
            ("f", 2, Ignored),
            ("f", 4, NoCoverage),
            ("f", 5, Killed),
            ("f", 6, NoCoverage),
            ("g", 7, NoCoverage),
            ("h", 9, NoCoverage),
        ]);
        assert_eq!(uncovered(&run), "1-4, 6-7, 9");
    }

    #[test]
    fn nothing_is_claimed_of_mutants_that_were_not_tried() {
        let mut run = run(&[
            ("f", 1, NoCoverage),
            ("f", 2, Pending),
            ("f", 3, NoCoverage),
        ]);
        assert_eq!(uncovered(&run), "1, 3");
        let settings = Settings::default();
        assert!(!Report::new(&run, &settings).unwrap().worst_functions()[0].is_unguarded());
        run.results.remove(1);
        assert_eq!(uncovered(&run), "1, 3");
    }
}
