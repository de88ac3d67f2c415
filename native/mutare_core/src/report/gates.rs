//! The conditions under which a finished run fails.

use super::score::percent;
use super::text::{counted, printable};
use super::{Status, Tally};

/// The gates that were asked for, and what they need to know of the run besides its tally.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Gates {
    pub min_score: Option<f64>,
    pub max_no_coverage: Option<usize>,
    pub fail_on_poisoned: bool,
    pub fail_on_harness_error: bool,
    pub strict_ignores: bool,
    /// Whether the run was meant to stop before any test, as under `--check`.
    pub preview: bool,
    pub since: Option<String>,
    pub cut_short: Option<String>,
    pub idle_ignores: Vec<String>,
}

impl Gates {
    /// A line for each gate that fails, starting with its flag.
    pub fn failures(&self, tally: &Tally) -> Vec<String> {
        let void = self.void(tally);
        (self.asked(tally).into_iter())
            .filter_map(|(flag, breach)| Some(format!("{flag}: {}", void.clone().or(breach)?)))
            .map(|line| printable(&line))
            .collect()
    }

    /// Why this run can pass no gate, if so.
    fn void(&self, tally: &Tally) -> Option<String> {
        let empty_change = self.since.is_some() && tally.total() == tally.count(Status::Ignored);
        match &self.cut_short {
            Some(why) => Some(format!("the run was cut short ({why})")),
            None if tally.score().is_none() && !empty_change && !self.preview => {
                Some("no mutant was tested".into())
            }
            None => None,
        }
    }

    /// Each gate that was asked for: its flag, and its breach if there is one.
    fn asked(&self, tally: &Tally) -> Vec<(String, Option<String>)> {
        let at_most = |most, status, what| {
            let count = tally.count(status);
            (count > most).then(|| format!("{} {what}", counted(count, "mutant")))
        };
        let mut asked = Vec::new();
        if let Some(least) = self.min_score {
            let low = tally.score().filter(|&score| score < least);
            let breach = low.map(|_| format!("the score is {}", percent(low)));
            asked.push((format!("--min-score {least}"), breach));
        }
        if let Some(most) = self.max_no_coverage {
            let breach = at_most(most, Status::NoCoverage, "had no coverage");
            asked.push((format!("--max-no-coverage {most}"), breach));
        }
        if self.fail_on_poisoned {
            let breach = at_most(0, Status::Poisoned, "did not compile");
            asked.push(("--fail-on-poisoned".into(), breach));
        }
        if self.fail_on_harness_error {
            let breach = at_most(0, Status::HarnessError, "met a harness error");
            asked.push(("--fail-on-harness-error".into(), breach));
        }
        if self.strict_ignores {
            let breach = (!self.idle_ignores.is_empty()).then(|| self.idle_ignores.join("; "));
            asked.push(("--strict-ignores".into(), breach));
        }
        asked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    fn failures(gates: &Gates, statuses: &[Status]) -> Vec<String> {
        gates.failures(&statuses.iter().copied().collect())
    }

    fn min_score(least: f64) -> Gates {
        Gates {
            min_score: Some(least),
            ..Gates::default()
        }
    }

    #[test]
    fn the_score_gate_counts_uncovered_mutants_and_holds_at_its_bound() {
        assert!(failures(&min_score(50.0), &[Killed, NoCoverage]).is_empty());
        assert_eq!(
            failures(&min_score(50.1), &[Killed, NoCoverage]),
            ["--min-score 50.1: the score is 50.0%"]
        );
    }

    #[test]
    fn each_gate_fails_on_its_own_condition() {
        let mut gates = Gates {
            max_no_coverage: Some(1),
            fail_on_poisoned: true,
            fail_on_harness_error: true,
            strict_ignores: true,
            ..Gates::default()
        };
        assert!(failures(&gates, &[Survived, NoCoverage]).is_empty());
        gates.idle_ignores.push("lib/a.ex:3 is idle".into());
        assert_eq!(
            failures(&gates, &[NoCoverage, NoCoverage, Poisoned, HarnessError]),
            [
                "--max-no-coverage 1: 2 mutants had no coverage",
                "--fail-on-poisoned: 1 mutant did not compile",
                "--fail-on-harness-error: 1 mutant met a harness error",
                "--strict-ignores: lib/a.ex:3 is idle",
            ]
        );
    }

    #[test]
    fn a_run_that_tested_nothing_passes_only_for_an_empty_change() {
        let mut gates = min_score(0.0);
        let failed = ["--min-score 0: no mutant was tested"];
        assert_eq!(failures(&gates, &[]), failed);
        gates.since = Some("main".into());
        assert!(failures(&gates, &[Ignored]).is_empty());
        assert_eq!(failures(&gates, &[HarnessError]), failed);
    }

    #[test]
    fn a_compile_check_is_judged_on_what_it_found() {
        let gates = Gates {
            preview: true,
            fail_on_poisoned: true,
            ..Gates::default()
        };
        assert!(failures(&gates, &[Pending]).is_empty());
        assert_eq!(failures(&gates, &[Pending, Poisoned]).len(), 1);
    }

    #[test]
    fn a_run_cut_short_passes_no_gate() {
        let mut gates = min_score(0.0);
        gates.cut_short = Some("out of time".into());
        assert_eq!(
            failures(&gates, &[Killed]),
            ["--min-score 0: the run was cut short (out of time)"]
        );
    }
}
