//! Counts by status, and the two scores.

use std::cmp::Ordering;
use std::ops::AddAssign;

use serde::Serialize;

use super::{Status, Verdict};

/// Scores from which a report shows green, and below which it shows red.
pub const HIGH: u8 = 80;
pub const LOW: u8 = 60;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    High,
    Middle,
    Low,
    Unscored,
}

impl Grade {
    pub fn of(score: Option<f64>) -> Self {
        match score {
            None => Grade::Unscored,
            Some(score) if score >= f64::from(HIGH) => Grade::High,
            Some(score) if score >= f64::from(LOW) => Grade::Middle,
            Some(_) => Grade::Low,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally([usize; Status::ALL.len()]);

impl FromIterator<Status> for Tally {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut tally = Tally::default();
        for status in statuses {
            tally.0[status as usize] += 1;
        }
        tally
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }
}

impl Tally {
    pub fn of<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> Self {
        verdicts.into_iter().map(|verdict| verdict.status).collect()
    }

    pub fn count(&self, status: Status) -> usize {
        self.0[status as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    pub fn detected(&self) -> usize {
        self.count(Status::Killed) + self.count(Status::Timeout)
    }

    pub fn undetected(&self) -> usize {
        self.count(Status::Survived) + self.count(Status::NoCoverage)
    }

    /// A percentage, or `None` if nothing was tested.
    pub fn score(&self) -> Option<f64> {
        self.detected_against(self.undetected())
    }

    /// The score with mutants that no test reaches left out.
    pub fn covered_score(&self) -> Option<f64> {
        self.detected_against(self.count(Status::Survived))
    }

    fn detected_against(&self, missed: usize) -> Option<f64> {
        let all = self.detected() + missed;
        (all > 0).then(|| (100 * self.detected()) as f64 / all as f64)
    }

    /// Orders the lowest score first, then the most undetected; no score comes last.
    pub fn worst_first(&self, other: &Tally) -> Ordering {
        let score = |tally: &Tally| tally.score().unwrap_or(f64::INFINITY);
        (score(self).total_cmp(&score(other))).then(other.undetected().cmp(&self.undetected()))
    }

    pub fn summary(&self) -> Summary {
        Summary {
            score: self.score(),
            covered_score: self.covered_score(),
            total: self.total(),
            killed: self.count(Status::Killed),
            timeout: self.count(Status::Timeout),
            survived: self.count(Status::Survived),
            no_coverage: self.count(Status::NoCoverage),
            ignored: self.count(Status::Ignored),
            poisoned: self.count(Status::Poisoned),
            harness_error: self.count(Status::HarnessError),
            pending: self.count(Status::Pending),
        }
    }

    /// The undetected mutants in words.
    pub fn missed(&self) -> String {
        match (self.count(Status::Survived), self.count(Status::NoCoverage)) {
            (0, uncovered) => format!("{uncovered} not covered"),
            (survived, 0) => format!("{survived} survived"),
            (survived, uncovered) => format!("{survived} survived, {uncovered} not covered"),
        }
    }

    /// Both scores in a sentence.
    pub fn headline(&self) -> String {
        let all = self.detected() + self.undetected();
        if all == 0 {
            return "No score: no mutant was tested".into();
        }
        let (score, detected) = (percent(self.score()), self.detected());
        let mut headline = format!("Score {score} ({detected} of {all} detected)");
        if let covered @ Some(_) = self.covered_score() {
            headline += &format!(", {} on covered code", percent(covered));
        }
        headline
    }

    /// The number of mutants, and of those with each status that occurs.
    pub fn breakdown(&self) -> String {
        let counts: Vec<_> = (Status::ALL.into_iter())
            .filter(|&status| self.count(status) > 0)
            .map(|status| format!("{} {}", self.count(status), status.name()))
            .collect();
        let total = super::text::counted(self.total(), "mutant");
        if counts.is_empty() {
            total
        } else {
            format!("{total}: {}", counts.join(", "))
        }
    }
}

/// A tally with its parts named, for Elixir and for JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub score: Option<f64>,
    pub covered_score: Option<f64>,
    pub total: usize,
    pub killed: usize,
    pub timeout: usize,
    pub survived: usize,
    pub no_coverage: usize,
    pub ignored: usize,
    pub poisoned: usize,
    pub harness_error: usize,
    pub pending: usize,
}

/// Rounds down, so that a score never looks as if it met a gate that it missed.
pub fn percent(score: Option<f64>) -> String {
    score.map_or("-".into(), |score| {
        format!("{:.1}%", (score * 10.0 + 1e-9).floor() / 10.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_detected_and_undecided_mutants_are_left_out() {
        let tally: Tally = Status::ALL.into_iter().chain([Status::Killed]).collect();
        assert_eq!(tally.total(), 9);
        assert_eq!(tally.score(), Some(60.0));
        assert_eq!(tally.covered_score(), Some(75.0));
    }

    #[test]
    fn a_run_that_tested_nothing_has_no_score() {
        let tally = Tally::from_iter([Status::Ignored, Status::Pending]);
        assert_eq!((tally.score(), tally.covered_score()), (None, None));
    }

    #[test]
    fn a_score_is_never_rounded_up() {
        assert_eq!(percent(Some(99.99)), "99.9%");
        assert_eq!(percent(Some(57.3)), "57.3%");
    }
}
