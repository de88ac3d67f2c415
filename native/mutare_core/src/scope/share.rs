//! Repeatable parts of a list of mutants. Ignored mutants cost nothing, so they never count.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::mutant::Mutant;

/// A uniform sample. Each mutant's rank depends on its id and the seed alone, so an edit to one
/// file moves the rest of the sample little.
pub(super) fn sample(mut mutants: Vec<&Mutant>, size: usize, seed: u64) -> Vec<&Mutant> {
    if tested(&mutants) > size {
        mutants.retain(|mutant| mutant.ignored.is_none());
        mutants.sort_by_cached_key(|mutant| xxh3_64_with_seed(mutant.id.as_bytes(), seed));
        mutants.truncate(size);
    }
    mutants
}

/// The Kth of N runs of neighbours, whose sizes differ by one at most. Dealing mutants out in turn
/// would make every shard compile every file; this way at most N - 1 files are split.
pub(super) fn shard(mut mutants: Vec<&Mutant>, (k, n): (u32, u32)) -> Vec<&Mutant> {
    mutants.sort_by_key(|&mutant| (&mutant.path, mutant.number));
    let total = tested(&mutants).max(1) as u64;
    let mut before = 0;
    mutants.retain(|mutant| {
        let share = before.min(total - 1) * u64::from(n) / total + 1;
        before += u64::from(mutant.ignored.is_none());
        share == u64::from(k)
    });
    mutants
}

fn tested(mutants: &[&Mutant]) -> usize {
    mutants.iter().filter(|m| m.ignored.is_none()).count()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::mutants::tests::mutant;
    use super::*;

    /// Ten mutants a file, of which the last is ignored.
    fn mutants(count: u32) -> Vec<Mutant> {
        let nth = |i: u32| Mutant {
            ignored: (i % 10 == 9).then(String::new),
            ..mutant(&format!("{:03}", i / 10), i % 10 + 1, 1)
        };
        (0..count).map(nth).collect()
    }

    fn paths(mutants: &[&Mutant]) -> usize {
        let paths: BTreeSet<_> = mutants.iter().map(|mutant| &mutant.path).collect();
        paths.len()
    }

    #[test]
    fn shards_are_even_and_add_up_to_the_whole() {
        for (count, n) in (0..=40).flat_map(|count| (1..=7).map(move |n| (count, n))) {
            let all = mutants(count);
            let all: Vec<_> = all.iter().collect();
            let shuffled = || all.iter().rev().copied().collect();
            let shards: Vec<_> = (1..=n).map(|k| shard(shuffled(), (k, n))).collect();
            assert_eq!(shards.concat(), all);
            let sizes = || shards.iter().map(|shard| tested(shard));
            assert!(sizes().max().unwrap() - sizes().min().unwrap() <= 1);
            let compiled: usize = shards.iter().map(|shard| paths(shard)).sum();
            assert!(compiled < paths(&all) + n as usize);
        }
    }

    #[test]
    fn a_sample_spreads_over_files_and_follows_the_seed() {
        let all = mutants(100);
        let drawn = sample(all.iter().collect(), 30, 1);
        assert_eq!((drawn.len(), tested(&drawn)), (30, 30));
        assert!(paths(&drawn) >= 8);
        assert_eq!(drawn, sample(all.iter().rev().collect(), 30, 1));
        assert_ne!(drawn, sample(all.iter().collect(), 30, 2));
        assert_eq!(sample(all.iter().collect(), 90, 1).len(), 100);
    }
}
