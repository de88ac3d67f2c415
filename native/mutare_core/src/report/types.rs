//! A finished run, as `Mutare.Run` and `Mutare.Result` hold it, and how to present it.

use serde::{Deserialize, Serialize};

use super::text::counted;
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
    /// Why a survivor survived and what would kill it, where that is known.
    pub fn advice(&self) -> Option<&'static str> {
        let infection = self.infection.filter(|_| self.status == Status::Survived)?;
        Some(match infection {
            Infection::Never => {
                "No test gives inputs that tell the two apart. Add a case that does."
            }
            Infection::Unnoticed => "The value changed, and no assertion noticed. Strengthen one.",
        })
    }

    /// Why the mutant has its status.
    pub fn explanation(&self) -> Option<&str> {
        let reason = self.reason.as_deref().or(self.mutant.ignored.as_deref());
        self.advice().or(reason)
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

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Test {
    pub module: String,
    pub name: String,
    pub file: String,
    /// From 1, or 0 if it is not known.
    pub line: u32,
}

impl Test {
    pub fn place(&self) -> String {
        match self.line {
            0 => self.file.clone(),
            line => format!("{}:{line}", self.file),
        }
    }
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

impl Slowdown {
    /// What the culprit did, as the rest of a sentence.
    pub fn effect(&self) -> String {
        let mutants = counted(self.mutants, "mutant");
        format!(
            "sent {mutants} to the {} lane: {}",
            self.lane.name(),
            self.why
        )
    }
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

/// The options behind a run, which all its shards share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// The options that chose the mutants and tests, each as `key: value`.
    pub selection: Vec<String>,
    pub since: Option<String>,
    /// What a rerun must repeat to face the same tests.
    pub rerun_args: Vec<String>,
}

/// What the reports need to know of the command that asks for them.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Settings {
    /// The project's folder as seen from the current one, unless they are the same.
    pub project: Option<String>,
    pub origin: Origin,
    pub shard: Option<Shard>,
    pub color: bool,
    /// Where the terminal report can be read in full. Without it, nothing is cut.
    pub rest: Option<String>,
}
