//! The mutants in scope, chosen after the scan.

use super::changes::ChangedLines;
use super::{Changes, Error, Place, Scope, share};
use crate::mutant::Mutant;

/// A scanned file.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Source {
    pub text: String,
    pub mutants: Vec<Mutant>,
}

/// The ids of the mutants to report on. The sample is drawn before the shards are cut, so that
/// the shards of a sampled run add up to that run.
pub fn select(sources: &[Source], scope: &Scope) -> Result<Vec<String>, Error> {
    let all = || sources.iter().flat_map(|source| &source.mutants);
    let empty = |place: &&Place| !all().any(|mutant| starts_at(mutant, place));
    if let Some(place) = scope.line.iter().find(empty) {
        return Err(Error::NoMutantAt(place.clone(), nearest(all(), place)));
    }

    let mut chosen: Vec<&Mutant> = match scope.changes.as_ref().map(Changes::lines) {
        None => all().collect(),
        Some(changed) => sources.iter().flat_map(|s| touched(s, &changed)).collect(),
    };
    if !scope.line.is_empty() {
        chosen.retain(|mutant| scope.line.iter().any(|place| starts_at(mutant, place)));
    }
    if let Some(size) = scope.max_mutants {
        chosen = share::sample(chosen, size as usize, scope.seed);
    }
    if let Some(shard) = scope.shard {
        chosen = share::shard(chosen, shard);
    }
    Ok(chosen.iter().map(|mutant| mutant.id.clone()).collect())
}

fn starts_at(mutant: &Mutant, (path, line, column): &Place) -> bool {
    mutant.line == *line && column.is_none_or(|c| c == mutant.column) && mutant.path == *path
}

/// The mutants that replace text on a changed line.
fn touched<'a>(source: &'a Source, changed: &ChangedLines) -> impl Iterator<Item = &'a Mutant> {
    source.mutants.iter().filter(|mutant| {
        let replaced = source.text.get(mutant.from..mutant.to).unwrap_or_default();
        let last = mutant.line + replaced.trim_end().matches('\n').count() as u32;
        let mut hunks = changed.get(&mutant.path).into_iter().flatten();
        hunks.any(|lines| *lines.start() <= last && mutant.line <= *lines.end())
    })
}

/// Up to three places to suggest, as exact as the one that was asked for.
fn nearest<'a>(all: impl Iterator<Item = &'a Mutant>, (path, line, column): &Place) -> Vec<Place> {
    let mut places: Vec<Place> = all
        .filter(|mutant| mutant.path == *path)
        .map(|mutant| (path.clone(), mutant.line, column.and(Some(mutant.column))))
        .collect();
    places.sort_by_key(|(_, at, column)| (at.abs_diff(*line), *at, *column));
    places.dedup();
    places.truncate(3);
    places
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn mutant(path: &str, line: u32, column: u32) -> Mutant {
        Mutant {
            id: format!("{path}:{line}:{column}"),
            number: line,
            path: path.into(),
            from: 0,
            to: 0,
            line,
            column,
            replacement: String::new(),
            family: "integer".into(),
            labels: vec![],
            function: None,
            ignored: None,
        }
    }

    /// The first mutant spans lines 1 and 2, up to and with the line end.
    fn selected(narrow: impl FnOnce(&mut Scope)) -> Result<String, Error> {
        let mut mutants = vec![mutant("a", 1, 1), mutant("a", 3, 1), mutant("a", 3, 5)];
        mutants[0].to = 7;
        let text = "[1,\n2]\n3 + 4\n".into();
        let mut scope = Scope::default();
        narrow(&mut scope);
        select(&[Source { text, mutants }], &scope).map(|ids| ids.join(" "))
    }

    #[test]
    fn line_takes_the_mutants_that_start_there() {
        let at = |line, column| selected(|s| s.line = vec![("a".into(), line, column)]);
        assert_eq!(at(3, None).unwrap(), "a:3:1 a:3:5");
        assert_eq!(at(3, Some(5)).unwrap(), "a:3:5");
        let near = vec![("a".into(), 1, None), ("a".into(), 3, None)];
        let place = ("a".into(), 2, None);
        assert_eq!(at(2, None), Err(Error::NoMutantAt(place, near)));
    }

    #[test]
    fn since_takes_the_mutants_that_overlap_a_change() {
        let changed = |line: u32| {
            let diff = format!("diff --git \n+++ b/a\n@@ -1 +{line} @@\n");
            let untracked = vec![];
            selected(|s| s.changes = Some(Changes { diff, untracked })).unwrap()
        };
        assert_eq!(changed(2), "a:1:1");
        assert_eq!(changed(3), "a:3:1 a:3:5");
        assert_eq!(changed(4), "");
    }
}
