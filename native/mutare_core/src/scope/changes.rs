//! The lines that `--since` selects, read from git's output.

use std::collections::HashMap;
use std::ops::RangeInclusive;

/// What git printed. Paths in both are relative to the project's root.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Changes {
    /// A unified diff with no context lines, whose new paths start with `b/`.
    pub diff: String,
    pub untracked: Vec<String>,
}

/// The added or changed lines of each file, from 1. A file that only lost lines is absent.
pub(super) type ChangedLines = HashMap<String, Vec<RangeInclusive<u32>>>;

impl Changes {
    pub(super) fn lines(&self) -> ChangedLines {
        let mut changed = ChangedLines::new();
        let mut path = String::new();
        // An added line that starts with `++ ` looks like a header, so headers end at the first hunk.
        let mut in_header = false;
        for line in self.diff.lines() {
            if line.starts_with("diff --git ") {
                in_header = true;
            } else if let Some(name) = line.strip_prefix("+++ ").filter(|_| in_header) {
                let name = unquote(name.strip_suffix('\t').unwrap_or(name));
                path = name.strip_prefix("b/").unwrap_or(&name).to_owned();
            } else if let Some(hunk) = line.strip_prefix("@@ ") {
                in_header = false;
                if let Some(lines) = new_lines(hunk) {
                    changed.entry(path.clone()).or_default().push(lines);
                }
            }
        }
        let whole = |path: &String| (path.clone(), vec![1..=u32::MAX]);
        changed.extend(self.untracked.iter().map(whole));
        changed
    }
}

/// The new side of `-3,2 +5,4 @@`. A missing count means one line.
fn new_lines(hunk: &str) -> Option<RangeInclusive<u32>> {
    let range = hunk.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let (first, count): (u32, u32) = (first.parse().ok()?, count.parse().ok()?);
    Some(first..=first + count.checked_sub(1)?)
}

/// With `core.quotePath` off, git quotes a name only for a quote, a backslash or a control character.
fn unquote(name: &str) -> String {
    serde_json::from_str(name).unwrap_or_else(|_| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(diff: &str) -> ChangedLines {
        let (diff, untracked) = (diff.to_owned(), vec![]);
        Changes { diff, untracked }.lines()
    }

    #[test]
    fn takes_added_lines_and_not_removed_ones() {
        let changed = lines(
            "diff --git a/a.ex b/a.ex\n--- a/a.ex\n+++ b/a.ex\n@@ -1 +1 @@\n-x\n+y\n\
             @@ -5,2 +4,0 @@ def f +9\n-x\n-y\n@@ -9,0 +8,2 @@\n+x\n+y\n\
             diff --git a/b.ex b/b.ex\n--- a/b.ex\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        );
        assert_eq!(changed, [("a.ex".into(), vec![1..=1, 8..=9])].into());
    }

    #[test]
    fn an_added_line_is_never_a_header() {
        let changed =
            lines("diff --git a/a b/a\n+++ b/a\n@@ -0,0 +1 @@\n+++ b/other\n@@ -3 +4 @@\n-x\n+y\n");
        assert_eq!(changed, [("a".into(), vec![1..=1, 4..=4])].into());
    }

    #[test]
    fn reads_names_with_spaces_and_quotes() {
        for (header, name) in [("b/é x.ex\t", "é x.ex"), (r#""b/a\"b.ex""#, "a\"b.ex")] {
            let changed = lines(&format!("diff --git \n+++ {header}\n@@ -1 +1 @@\n"));
            assert_eq!(changed.keys().collect::<Vec<_>>(), [name]);
        }
    }
}
