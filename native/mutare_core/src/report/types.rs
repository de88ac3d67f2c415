//! A finished run, as `Mutare.Run` and `Mutare.Result` hold it, and how to present it.

use serde::{Deserialize, Serialize};

use crate::mutant::Mutant;

/// Serialises to the names of the mutation testing report schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    Ignored,
    #[serde(rename = "CompileError")]
    Poisoned,
    #[serde(rename = "RuntimeError")]
    HarnessError,
    Pending,
}

impl Status {
    pub const ALL: [Status; 8] = [
        Status::Killed,
        Status::Timeout,
        Status::Survived,
        Status::NoCoverage,
        Status::Ignored,
        Status::Poisoned,
        Status::HarnessError,
        Status::Pending,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Status::Killed => "killed",
            Status::Timeout => "timeout",
            Status::Survived => "survived",
            Status::NoCoverage => "no coverage",
            Status::Ignored => "ignored",
            Status::Poisoned => "poisoned",
            Status::HarnessError => "harness error",
            Status::Pending => "pending",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    Warm,
    Reload,
    Fresh,
    Patch,
}

impl Lane {
    pub fn name(self) -> &'static str {
        match self {
            Lane::Warm => "warm",
            Lane::Reload => "reload",
            Lane::Fresh => "fresh",
            Lane::Patch => "patch",
        }
    }
}

/// Whether a survivor's edit ever gave another value than the original.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
#[serde(rename_all = "lowercase")]
pub enum Infection {
    Never,
    Unnoticed,
}

/// The verdict on one mutant. Tests are positions in [`Run::tests`], from 0.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "nif", derive(rustler::NifStruct), module = "Mutare.Result")]
pub struct Verdict {
    pub mutant: Mutant,
    pub status: Status,
    pub reason: Option<String>,
    pub lane: Option<Lane>,
    pub covered_by: Vec<u32>,
    pub killed_by: Vec<u32>,
    pub infection: Option<Infection>,
    pub infected_by: Vec<u32>,
    pub duration_us: u64,
}

impl Verdict {
    /// Why the mutant has its status. For a survivor, that is also what would kill it.
    pub fn explanation(&self) -> Option<&str> {
        match (self.status, self.infection) {
            (Status::Survived, Some(Infection::Never)) => {
                Some("No test gives inputs that tell the two apart. Add a case that does.")
            }
            (Status::Survived, Some(Infection::Unnoticed)) => {
                Some("The value changed, and no assertion noticed. Strengthen one.")
            }
            _ => self.reason.as_deref().or(self.mutant.ignored.as_deref()),
        }
    }

    /// The tests that a reader should look at first, and how they relate to the mutant.
    pub fn witnesses(&self) -> (&'static str, &[u32]) {
        if !self.killed_by.is_empty() {
            ("Killed by", &self.killed_by)
        } else if self.status == Status::Survived && !self.infected_by.is_empty() {
            ("Changed in", &self.infected_by)
        } else {
            ("Reached by", &self.covered_by)
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct SourceFile {
    pub path: String,
    pub source: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Test {
    pub module: String,
    pub name: String,
    pub file: String,
    /// From 1, or 0 if it is not known.
    pub line: u32,
}

/// A test or test file that sent mutants to a slower lane.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Slowdown {
    pub lane: Lane,
    pub culprit: String,
    pub why: String,
    pub mutants: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Stage {
    pub name: String,
    pub us: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Audit {
    pub checked: usize,
    pub differences: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "nif", derive(rustler::NifStruct), module = "Mutare.Run")]
pub struct Run {
    pub root: String,
    pub seed: i64,
    pub digest: Option<String>,
    pub files: Vec<SourceFile>,
    pub tests: Vec<Test>,
    pub results: Vec<Verdict>,
    pub notices: Vec<String>,
    pub idle_ignores: Vec<String>,
    pub slowdowns: Vec<Slowdown>,
    pub stages: Vec<Stage>,
    pub workers: u32,
    pub duration_us: u64,
    pub cut_short: Option<String>,
    pub audit: Option<Audit>,
}

/// Share `index` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifTuple))]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// What the reports need to know of the command that made the run.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Settings {
    /// The project's folder as seen from the current one, unless they are the same.
    pub project: Option<String>,
    /// What a rerun must repeat to face the same tests.
    pub rerun_args: Vec<String>,
    pub shard: Option<Shard>,
    pub since: Option<String>,
    /// The options that chose the mutants and tests, as text. Shards must agree on it.
    pub selection: String,
    pub color: bool,
    /// Where the terminal report can be read in full. Without it, nothing is cut.
    pub rest: Option<String>,
}
