//! Describes the families to users. An example's mutants come from the scanner, so they cannot go
//! out of date.

use super::families::{self, Family};
use super::{Settings, Source};

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Entry {
    pub name: String,
    pub summary: String,
    pub labels: Vec<String>,
    pub examples: Vec<String>,
}

pub fn entries() -> Vec<Entry> {
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    let entry = |family: &&Family| Entry {
        name: family.name.to_owned(),
        summary: family.summary.to_owned(),
        labels: owned(family.labels),
        examples: owned(family.examples),
    };
    families::ALL.iter().map(entry).collect()
}

/// What one family makes of `code`: an expression, or the body of a module if it has a `def`.
pub fn mutate(family: &str, code: &str) -> Vec<String> {
    let is_module = code.lines().any(|line| line.starts_with("def "));
    let (open, close) = if is_module {
        ("", "")
    } else {
        ("def example do\n", "\nend")
    };
    let (before, after) = (
        format!("defmodule Example do\nimport Bitwise\n{open}"),
        format!("{close}\nend"),
    );
    let text = [&before, code, &after].concat();
    let source = Source {
        text: text.clone().into(),
        ..Source::default()
    };
    let settings = Settings {
        families: vec![family.to_owned()],
        ..Settings::default()
    };
    let mutants = super::scan(source, &settings)
        .map(|file| file.mutants)
        .unwrap_or_default();
    let patched = mutants.iter().map(|mutant| mutant.apply(&text));
    patched
        .map(|text| {
            text[before.len()..text.len() - after.len()]
                .trim()
                .to_owned()
        })
        .collect()
}

/// Each example, with a line for each of its mutants.
pub fn examples(family: &Family) -> String {
    let show = |code: &&str| {
        let changed = |mutant: String| {
            let new: Vec<_> = mutant
                .lines()
                .filter(|line| !code.lines().any(|old| old == *line))
                .collect();
            match (
                new.join(" ").trim(),
                code.lines()
                    .find(|old| !mutant.lines().any(|line| line == *old)),
            ) {
                ("", Some(gone)) => format!("#=> without: {}\n", gone.trim()),
                (new, _) => format!("#=> {new}\n"),
            }
        };
        format!(
            "{code}\n{}",
            mutate(family.name, code)
                .into_iter()
                .map(changed)
                .collect::<String>()
        )
    };
    family
        .examples
        .iter()
        .map(show)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The summary, what is left alone, and the labels.
pub fn description(family: &Family) -> String {
    let mut text = format!("{}\n", family.summary);
    if !family.notes.is_empty() {
        text += &format!("\n{}\n", family.notes);
    }
    if !family.labels.is_empty() {
        text += &format!("\nLabels: `{}`\n", family.labels.join("`, `"));
    }
    text
}

/// The text of `--explain`.
pub fn explain(name: &str) -> Option<String> {
    let family = families::named(name)?;
    let indent = |line: &str| {
        if line.is_empty() {
            "\n".into()
        } else {
            format!("    {line}\n")
        }
    };
    let examples: String = examples(family).lines().map(indent).collect();
    Some(format!(
        "{name}: {}\n{examples}\nTo ignore it on a line: # mutare:ignore[{name}]\n",
        description(family)
    ))
}
