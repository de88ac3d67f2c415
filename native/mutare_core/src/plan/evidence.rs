//! What the probe saw. A *key* numbers a mutant across the run, and a *slot* a coverage record.

use std::collections::HashMap;

/// How a test behaves when it runs again in one VM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum Habit {
    Clean,
    /// Leaves state that can be undone.
    Leaky,
    Flaky,
    /// Passes only once.
    Once,
    /// Leaves state that cannot be undone.
    Sticky,
    /// Passes only after its neighbours.
    Needy,
    /// Passes on the original, but not on the metamutant.
    Broken,
}

impl Habit {
    pub fn repeats(self) -> bool {
        self <= Habit::Flaky
    }

    pub fn describe(self) -> &'static str {
        match self {
            Habit::Clean => "passes every time",
            Habit::Leaky => "leaves state behind",
            Habit::Flaky => "is flaky",
            Habit::Once => "passes only once in a VM",
            Habit::Sticky => "leaves state that cannot be undone",
            Habit::Needy => "passes only after other tests",
            Habit::Broken => "passes only in a plain run",
        }
    }
}

/// Tests are listed in the order of a plain run, and hits in `setup_all` count for each of its tests.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Test {
    pub label: String,
    pub file: Option<u32>,
    /// The same for all tests that share state from one `setup_all`.
    pub group: Option<u32>,
    pub us: u64,
    pub habit: Habit,
    /// Runs the project's code in another VM, where no switch or record reaches.
    pub opaque: bool,
    pub hits: Vec<u32>,
    /// Slots hit in its first run and not in later ones, as when it fills a cache.
    pub lost: Vec<u32>,
    /// Slots hit only in later runs.
    pub late: Vec<u32>,
    /// Keys of the mutants that would have given another value.
    pub infected: Vec<u32>,
    /// Keys of the mutants that may change how this one test compiles.
    pub compiled: Vec<u32>,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct TestFile {
    pub path: String,
    /// Stands in for the cost of compiling it.
    pub size: u64,
    /// Keys of the mutants that may change how the whole file compiles.
    pub reached: Vec<u32>,
    /// Its module bodies read what a boot sets up.
    pub reads_state: bool,
}

#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Evidence {
    pub tests: Vec<Test>,
    pub files: Vec<TestFile>,
    /// The keys that each slot lists.
    pub records: HashMap<u32, Vec<u32>>,
    /// Keys that ran while the project compiled.
    pub built: Vec<u32>,
    /// For each of the project's files, those of `built` that may change how it compiles.
    pub sources: Vec<Vec<u32>>,
    /// Those of `built` that may change the build in a way that only a full compile shows.
    pub untraced: Vec<u32>,
    /// Those of `built` that raise in a replay.
    pub fatal: Vec<u32>,
    /// Keys that ran at boot or while test files compiled, whatever their replay showed.
    pub replayed: Vec<u32>,
    /// Those of `replayed` that raise in a replay.
    pub breaking: Vec<u32>,
    /// Keys that may change what the application's start or a test helper does.
    pub boot: Vec<u32>,
    /// Keys that may change a module that a test helper defines, and that only tests call.
    pub helper: Vec<u32>,
    /// Slots hit after the suite.
    pub after_suite: Vec<u32>,
    /// Keys that ran while test files compiled, for no one file.
    pub everywhere: Vec<u32>,
}

/// Everything that reaches one mutant. Tests and files are in ascending order.
#[derive(Debug, Default)]
pub struct Reach {
    pub tests: Vec<u32>,
    pub infected: Vec<u32>,
    pub files: Vec<u32>,
    pub compiled: Vec<u32>,
    pub lost: Option<u32>,
    pub late: Option<u32>,
    pub built: bool,
    pub sources: Vec<u32>,
    pub untraced: bool,
    pub helper: bool,
    pub fatal: bool,
    pub replayed: bool,
    pub breaking: bool,
    pub boot: bool,
    pub everywhere: bool,
}

impl Reach {
    /// Whether anything that `mix test` does after the project's compile runs the mutant.
    pub fn is_tested(&self) -> bool {
        !self.tests.is_empty()
            || !self.files.is_empty()
            || !self.compiled.is_empty()
            || self.replayed
            || self.late.is_some()
            || self.boot
            || self.everywhere
    }
}

impl Evidence {
    pub fn by_mutant(&self) -> HashMap<u32, Reach> {
        let mut reach: HashMap<u32, Reach> = HashMap::new();
        let mut mark = |keys: &[u32], note: &dyn Fn(&mut Reach)| {
            keys.iter()
                .for_each(|key| note(reach.entry(*key).or_default()));
        };
        for (index, test) in (0..).zip(&self.tests) {
            mark(&self.keys(&test.hits), &|r| r.tests.push(index));
            mark(&self.keys(&test.lost), &|r| r.lost = Some(index));
            mark(&self.keys(&test.late), &|r| r.late = Some(index));
            mark(&test.infected, &|r| r.infected.push(index));
            mark(&test.compiled, &|r| r.compiled.push(index));
        }
        for (index, file) in (0..).zip(&self.files) {
            mark(&file.reached, &|r| r.files.push(index));
        }
        mark(&self.built, &|r| r.built = true);
        for (index, keys) in (0..).zip(&self.sources) {
            mark(keys, &|r| r.sources.push(index));
        }
        mark(&self.untraced, &|r| r.untraced = true);
        mark(&self.fatal, &|r| r.fatal = true);
        mark(&self.replayed, &|r| r.replayed = true);
        mark(&self.breaking, &|r| r.breaking = true);
        mark(&self.boot, &|r| r.boot = true);
        mark(&self.keys(&self.after_suite), &|r| r.boot = true);
        mark(&self.helper, &|r| r.helper = true);
        mark(&self.everywhere, &|r| r.everywhere = true);
        reach
    }

    fn keys(&self, slots: &[u32]) -> Vec<u32> {
        let listed = slots.iter().filter_map(|slot| self.records.get(slot));
        let mut keys: Vec<u32> = listed.flatten().copied().collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// For each number in `lists`, the positions of the lists that hold it, in ascending order.
pub fn invert(lists: &[Vec<u32>]) -> HashMap<u32, Vec<u32>> {
    let mut positions: HashMap<u32, Vec<u32>> = HashMap::new();
    for (position, list) in (0..).zip(lists) {
        for &number in list {
            positions.entry(number).or_default().push(position);
        }
    }
    positions
}
