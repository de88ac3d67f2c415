//! Chooses one mutant's lanes and tests.

use std::collections::BTreeSet;

use super::evidence::{Evidence, Habit, Reach, Test, TestFile};
use super::{Candidate, Cause, Foregone, Plan, Settings, Step};

/// How many tests, and how slow, may run twice for the chance to spare the whole suite.
const FIRST_TESTS: usize = 100;
const FIRST_US: u64 = 20_000;

/// How much dearer than another a likely test may be, and still run first.
const ODDS: u64 = 50;

pub struct Planner<'a> {
    evidence: &'a Evidence,
    settings: Settings,
    /// Files whose coverage is not known in full, and the first test to blame.
    blind: (Vec<u32>, Option<u32>),
    /// Whether some test depends on the tests before it, so that no part of the suite stands alone.
    ordered: bool,
}

impl<'a> Planner<'a> {
    pub fn new(evidence: &'a Evidence, settings: Settings) -> Self {
        let ordered = evidence.tests.iter().any(|test| test.habit == Habit::Needy);
        let mut planner = Planner {
            evidence,
            settings,
            blind: (vec![], None),
            ordered,
        };
        let blind = planner.tests_where(|test| test.opaque || test.habit == Habit::Broken);
        planner.blind = (planner.files_of(&blind), blind.first().copied());
        planner
    }

    fn test(&self, index: u32) -> &Test {
        &self.evidence.tests[index as usize]
    }

    fn tests_where(&self, keep: impl Fn(&Test) -> bool) -> Vec<u32> {
        (0..)
            .zip(&self.evidence.tests)
            .filter(|(_, test)| keep(test))
            .map(|(i, _)| i)
            .collect()
    }

    fn tests_in(&self, files: &[u32]) -> Vec<u32> {
        if files.is_empty() {
            return vec![];
        }
        self.tests_where(|test| {
            test.file
                .is_some_and(|file| files.binary_search(&file).is_ok())
        })
    }

    fn files_of(&self, tests: &[u32]) -> Vec<u32> {
        sorted(tests.iter().filter_map(|&test| self.test(test).file))
    }

    fn blame(&self, test: u32, why: &str) -> Option<Cause> {
        cause(&self.test(test).label, why)
    }

    pub fn compile_time(&self) -> Plan {
        if self.settings.compile_time {
            self.patch(
                vec![],
                cause("the project's compile", "runs the mutated code"),
            )
        } else {
            foregone(Foregone::CompileTime, vec![])
        }
    }

    /// With no record of its own, a mutant is taken to run where the rest of its function does.
    pub fn unhosted(&self, why: &str, siblings: &[&Reach]) -> Plan {
        if !siblings.is_empty() && !siblings.iter().any(|reach| reach.is_tested()) {
            return self.compile_time();
        }
        let covered_by = sorted(siblings.iter().flat_map(|reach| self.covering(reach)));
        self.patch(covered_by, cause("no switch fits", why))
    }

    fn first_files(&self, covered_by: &[u32]) -> Vec<u32> {
        let mut first = self.files_of(if self.ordered { &[] } else { covered_by });
        first.sort_by_key(|&file| self.evidence.files[file as usize].size);
        first
    }

    fn patch(&self, covered_by: Vec<u32>, cause: Option<Cause>) -> Plan {
        let first = self.first_files(&covered_by);
        let steps = vec![Step::Patch { first, files: None }];
        Plan {
            steps,
            covered_by,
            cause,
            ..Plan::default()
        }
    }

    fn covering(&self, reach: &Reach) -> Vec<u32> {
        let direct = reach.tests.iter().chain(&reach.compiled).copied();
        sorted(direct.chain(self.tests_in(&reach.files)))
    }

    /// `likely` are tests with a better chance than the rest to kill it.
    pub fn hosted(&self, candidate: &Candidate, reach: &Reach, likely: &[u32]) -> Plan {
        let covered_by = self.covering(reach);
        if reach.built && !reach.is_tested() && !self.settings.compile_time {
            return self.compile_time();
        } else if reach.fatal {
            return foregone(Foregone::BreaksBuild, covered_by);
        } else if reach.untraced || reach.sources.iter().any(|&s| Some(s) == candidate.source) {
            let cause = cause("the project's compile", "runs the mutated code");
            return self.patch(covered_by, cause);
        }
        let mut plan = self.after_build(candidate, reach, likely, covered_by);
        if !reach.sources.is_empty() {
            let (sources, first) = (reach.sources.clone(), self.first_files(&plan.covered_by));
            plan.steps.insert(0, Step::Expand { sources, first });
        }
        plan
    }

    /// The plan for a mutant that leaves the project's build as it is.
    fn after_build(
        &self,
        candidate: &Candidate,
        reach: &Reach,
        likely: &[u32],
        covered_by: Vec<u32>,
    ) -> Plan {
        if reach.breaking {
            return foregone(Foregone::BreaksTests, covered_by);
        }
        let ran = reach.built || reach.is_tested();
        let mut plan = Plan {
            infected_by: reach.infected.clone(),
            recompile: self.recompile(reach),
            ..foregone(
                if ran {
                    Foregone::Inert
                } else {
                    Foregone::Unreached
                },
                covered_by,
            )
        };
        if let Some(cause) = self.built_earlier(reach) {
            plan.steps.push(self.whole_suite(reach));
            plan.cause = Some(cause);
        } else if reach.is_tested() {
            self.live_steps(&self.choose(candidate, reach, likely), reach, &mut plan);
            if reach.helper {
                plan.steps
                    .retain(|step| !matches!(step, Step::Fresh { .. }));
                plan.steps.push(self.whole_suite(reach));
                plan.cause = cause(
                    "a module of test_helper.exs",
                    "runs the mutated code as it compiles",
                );
                plan.fenced = true;
            }
        }
        if let (files, Some(test)) = &self.blind {
            let files = Some(files.clone()).filter(|files| !self.ordered && !files.is_empty());
            let broken = self.test(*test).habit == Habit::Broken;
            let why = if broken {
                Habit::Broken.describe()
            } else {
                "runs the project in another VM"
            };
            plan.steps.push(Step::Patch {
                first: vec![],
                files,
            });
            plan.cause = self.blame(*test, why);
        }
        plan
    }

    /// A test that leaves nothing behind may go first, unless it might fill a cache for another.
    fn whole_suite(&self, reach: &Reach) -> Step {
        let alone = |test: &u32| {
            let test = self.test(*test);
            test.habit == Habit::Clean && test.group.is_none() && test.us < FIRST_US
        };
        let mut first: Vec<u32> = reach.tests.iter().copied().filter(alone).collect();
        first.sort_by_key(|&test| self.test(test).us);
        first.truncate(if self.ordered || reach.lost.is_some() {
            0
        } else {
            FIRST_TESTS
        });
        Step::Fresh { first, tests: None }
    }

    fn recompile(&self, reach: &Reach) -> Vec<u32> {
        let stale = |file: &TestFile| reach.everywhere || (reach.boot && file.reads_state);
        let files = (0..).zip(&self.evidence.files);
        let stale = files
            .filter(|(_, file)| stale(file))
            .map(|(index, _)| index);
        let reached = reach
            .files
            .iter()
            .copied()
            .chain(self.files_of(&reach.compiled));
        sorted(stale.chain(reached))
    }

    /// Why no live worker can be trusted: tests may use something that this code built earlier.
    fn built_earlier(&self, reach: &Reach) -> Option<Cause> {
        let sticky = reach
            .tests
            .iter()
            .find(|&&test| self.test(test).habit == Habit::Sticky);
        if reach.boot {
            cause(
                "application start or test_helper.exs",
                "runs the mutated code",
            )
        } else if reach.everywhere {
            cause(
                "a file that tests require",
                "runs the mutated code as it compiles",
            )
        } else if let Some(test) = reach.lost {
            self.blame(test, "runs the mutated code only the first time")
        } else if let Some(&test) = sticky {
            self.blame(test, Habit::Sticky.describe())
        } else if let Some(test) = reach.late.filter(|_| reach.tests.is_empty()) {
            self.blame(test, "runs the mutated code only sometimes")
        } else {
            None
        }
    }

    fn live_steps(&self, chosen: &[u32], reach: &Reach, plan: &mut Plan) {
        let groups = sorted(chosen.iter().filter_map(|&test| self.test(test).group));
        let groups: Vec<_> = groups
            .iter()
            .map(|&group| self.tests_where(|test| test.group == Some(group)))
            .collect();

        // A test that shares its setup is compiled with those that it shares it with.
        let (shared, alone): (Vec<u32>, Vec<u32>) = reach
            .compiled
            .iter()
            .partition(|&&test| self.test(test).group.is_some());
        let files = sorted(reach.files.iter().copied().chain(self.files_of(&shared)));
        let in_files = self.tests_in(&files);
        let recompiled = sorted(in_files.iter().chain(&alone).copied());

        let repeats = |test: &u32| self.test(*test).habit.repeats();
        let warm = |test: &u32| repeats(test) && recompiled.binary_search(test).is_err();
        let tests: Vec<u32> = chosen.iter().copied().filter(warm).collect();
        if !tests.is_empty() {
            let groups = groups
                .iter()
                .filter(|group| group.len() > 1 && group.iter().all(warm));
            plan.steps.push(Step::Warm {
                tests,
                groups: groups.cloned().collect(),
            });
        }

        let involved = sorted(
            groups
                .iter()
                .flatten()
                .chain(&recompiled)
                .chain(chosen)
                .copied(),
        );
        let slow = |test: &u32| !repeats(test) && self.test(*test).habit != Habit::Broken;
        let slow: Vec<u32> = involved.into_iter().filter(slow).collect();
        let unrepeatable: Vec<u32> = in_files
            .iter()
            .copied()
            .filter(|test| !repeats(test))
            .collect();
        self.reload(
            alone.into_iter().filter(repeats).collect(),
            files,
            &unrepeatable,
            reach,
            plan,
        );

        if let Some(&test) = slow.first().or(unrepeatable.first()) {
            let once = |&test: &u32| {
                self.test(test).habit == Habit::Once && self.test(test).group.is_none()
            };
            let stands_alone = !self.ordered && unrepeatable.is_empty() && slow.iter().all(once);
            plan.cause = self.blame(test, self.test(test).habit.describe());
            plan.steps.push(Step::Fresh {
                first: vec![],
                tests: stands_alone.then_some(slow),
            });
        }
    }

    /// Files that hold an `unrepeatable` test are left to the fresh lane.
    fn reload(
        &self,
        mut tests: Vec<u32>,
        mut files: Vec<u32>,
        unrepeatable: &[u32],
        reach: &Reach,
        plan: &mut Plan,
    ) {
        let size = |file: &u32| self.evidence.files[*file as usize].size;
        let (fresh, runs_it) = (self.files_of(unrepeatable), self.files_of(&reach.tests));
        files.retain(|file| !fresh.contains(file));
        files.sort_by_key(|file| (!runs_it.contains(file), size(file)));
        tests.sort_by_key(|&test| self.test(test).file.map(|file| (size(&file), file)));
        if let Some(&file) = files.first().or(self.files_of(&tests).first()) {
            let path = &self.evidence.files[file as usize].path;
            plan.cause = cause(path, "runs the mutated code as it compiles");
            plan.steps.push(Step::Reload { tests, files });
        }
    }

    /// The tests to run, the likeliest and cheapest first.
    fn choose(&self, candidate: &Candidate, reach: &Reach, likely: &[u32]) -> Vec<u32> {
        let infected = |test: &u32| reach.infected.binary_search(test).is_ok();
        let mut tests = match self.settings {
            Settings { full: true, .. } => self.tests_where(|_| true),
            Settings { per_file: true, .. } => sorted(
                self.tests_in(&self.files_of(&reach.tests))
                    .into_iter()
                    .chain(reach.tests.clone()),
            ),
            _ => reach.tests.clone(),
        };
        tests.sort_by_cached_key(|test| {
            let covers = reach.tests.binary_search(test).is_ok();
            (
                !covers,
                !infected(test),
                self.test(*test).habit,
                self.test(*test).us
                    / if likely.binary_search(test).is_ok() {
                        ODDS
                    } else {
                        1
                    },
            )
        });
        if candidate.exact
            && reach.files.is_empty()
            && reach.compiled.is_empty()
            && !self.settings.full
            && !self.settings.per_file
        {
            // One test stays, as the proof that the mutant's branch runs.
            tests.truncate(tests.iter().filter(|test| infected(test)).count().max(1));
        }
        tests
    }
}

fn foregone(foregone: Foregone, covered_by: Vec<u32>) -> Plan {
    Plan {
        foregone,
        covered_by,
        ..Plan::default()
    }
}

fn cause(culprit: &str, why: &str) -> Option<Cause> {
    Some(Cause {
        culprit: culprit.to_owned(),
        why: why.to_owned(),
    })
}

fn sorted(items: impl Iterator<Item = u32>) -> Vec<u32> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}
