//! `# mutare:ignore` comments.

use std::ops::RangeInclusive;

use super::{Failure, Settings, families};
use crate::mutant::Mutant;
use crate::syntax::Tree;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ignore {
    /// The comment's own line.
    pub line: u32,
    pub form: Form,
    /// Empty if a blank line or the file's end comes before any code.
    pub covers: RangeInclusive<u32>,
    /// Each family, with or without a label. Empty for all mutants.
    pub filter: Vec<(String, Option<String>)>,
    pub reason: String,
    pub suppressed: usize,
    /// It suppresses nothing, and not because a family that it covers is off.
    pub is_idle: bool,
}

/// From the narrowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Line,
    Start,
    File,
    End,
}

/// Marks the mutants that comments ignore, and returns those comments.
pub(super) fn apply(
    tree: &Tree,
    settings: &Settings,
    mutants: &mut [Mutant],
) -> Result<Vec<Ignore>, Failure> {
    let mut ignores = read(tree, settings)?;
    if ignores.is_empty() {
        return Ok(ignores);
    }
    // An edit that starts with a line break belongs to the line of its first word too.
    let first_word = |mutant: &Mutant| {
        tree.lines()
            .line(mutant.to - tree.text()[mutant.from..mutant.to].trim_start().len())
    };
    let lines: Vec<_> = mutants
        .iter()
        .map(|mutant| [mutant.line, first_word(mutant)])
        .collect();
    ignores.sort_by_key(|ignore| ignore.form);
    for ignore in &mut ignores {
        for (mutant, lines) in mutants.iter_mut().zip(&lines) {
            if lines.iter().any(|line| ignore.covers.contains(line)) && ignore.selects(mutant) {
                ignore.suppressed += 1;
                mutant
                    .ignored
                    .get_or_insert_with(|| match &ignore.reason[..] {
                        "" => format!("ignored by the comment on line {}", ignore.line),
                        reason => reason.to_owned(),
                    });
            }
        }
        let is_off = |name: &str| families::named(name).is_some() && !settings.is_on(name);
        let covers_one_off = match &ignore.filter[..] {
            [] => families::ALL.iter().any(|family| is_off(family.name)),
            filter => filter.iter().any(|(name, _)| is_off(name)),
        };
        ignore.is_idle = ignore.suppressed == 0 && (ignore.covers.is_empty() || !covers_one_off);
    }
    ignores.sort_by_key(|ignore| ignore.line);
    Ok(ignores)
}

impl Ignore {
    fn selects(&self, mutant: &Mutant) -> bool {
        let has = |label: &String| mutant.labels.iter().any(|own| own.to_lowercase() == *label);
        self.filter.is_empty()
            || (self.filter.iter()).any(|(family, label)| {
                mutant.family.to_lowercase() == *family && label.as_ref().is_none_or(has)
            })
    }
}

fn read(tree: &Tree, settings: &Settings) -> Result<Vec<Ignore>, Failure> {
    let mut ignores: Vec<Ignore> = Vec::new();
    let mut open = Vec::new();
    for span in tree.comments() {
        let Some(rest) = directive(&tree.text()[span.clone()]) else {
            continue;
        };
        let line = tree.lines().line(span.start);
        let fail = |message: String| Failure::Comment(line, message);
        let (form, rest) = form(rest).map_err(fail)?;
        let (filter, reason) = filter(rest, settings).map_err(fail)?;
        let covers = match form {
            Form::Line => {
                let before = &tree.text()[tree.lines().span(line).start..span.start];
                if is_blank(before) {
                    next_code(tree, line)
                } else {
                    line..=line
                }
            }
            Form::File => 1..=tree.lines().count(),
            Form::Start => {
                open.push(ignores.len());
                line..=line
            }
            Form::End if !filter.is_empty() => {
                return Err(fail(
                    "mutare:ignore-end takes no filter; put it on mutare:ignore-start".into(),
                ));
            }
            Form::End => {
                let start = open.pop().ok_or_else(|| {
                    fail("mutare:ignore-end has no mutare:ignore-start before it".into())
                })?;
                ignores[start].covers = ignores[start].line..=line;
                continue;
            }
        };
        let reason = reason
            .trim()
            .trim_start_matches(['-', ':'])
            .trim()
            .to_owned();
        ignores.push(Ignore {
            line,
            form,
            covers,
            filter,
            reason,
            suppressed: 0,
            is_idle: false,
        });
    }
    match open.pop() {
        Some(start) => Err(Failure::Comment(
            ignores[start].line,
            "mutare:ignore-start has no mutare:ignore-end after it".into(),
        )),
        None => Ok(ignores),
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

fn next_code(tree: &Tree, line: u32) -> RangeInclusive<u32> {
    let text = |line| &tree.text()[tree.lines().span(line)];
    let next =
        (line + 1..=tree.lines().count()).find(|&next| !text(next).trim_start().starts_with('#'));
    next.filter(|&next| !is_blank(text(next)))
        .map_or(line + 1..=line, |next| next..=next)
}

/// `text` after `word`, in any letter case, and after any space before it.
fn after<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (head, rest) = text.trim_start().split_at_checked(word.len())?;
    head.eq_ignore_ascii_case(word).then_some(rest)
}

fn ends_word(rest: &&str) -> bool {
    !rest.starts_with(char::is_alphanumeric)
}

/// What follows `mutare:ignore`, if the comment starts with that.
fn directive(comment: &str) -> Option<&str> {
    let rest = after(comment.trim_start_matches('#'), "mutare")?;
    after(after(rest, ":")?, "ignore").filter(ends_word)
}

fn form(rest: &str) -> Result<(Form, &str), String> {
    let attached = rest.starts_with(['-', '_']) && rest[1..].starts_with(char::is_alphabetic);
    for (word, form) in [
        ("start", Form::Start),
        ("end", Form::End),
        ("file", Form::File),
    ] {
        let Some(tail) = after(rest, "-")
            .and_then(|rest| after(rest, word))
            .filter(ends_word)
        else {
            continue;
        };
        // With a space before the dash, more words make it a reason: "- file is generated".
        if attached || tail.trim().is_empty() || after(tail, "[").is_some() {
            return Ok((form, tail));
        }
    }
    if attached {
        let suffix = rest.split([' ', '[']).next().unwrap_or_default().trim_end();
        return Err(format!(
            "there is no mutare:ignore{suffix}; the forms are ignore, ignore-start, ignore-end and ignore-file"
        ));
    }
    Ok((Form::Line, rest))
}

type Filter = Vec<(String, Option<String>)>;

fn filter<'t>(rest: &'t str, settings: &Settings) -> Result<(Filter, &'t str), String> {
    let Some(inside) = after(rest, "[") else {
        return Ok((Vec::new(), rest));
    };
    let (list, reason) = inside
        .split_once(']')
        .ok_or("the filter has no closing ]")?;
    let tidy = |text: &str| {
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase()
    };
    let mut filter = Vec::new();
    for entry in list.split(',').filter(|entry| !entry.trim().is_empty()) {
        let (family, label) = entry
            .split_once(':')
            .map_or((entry, None), |(family, label)| (family, Some(label)));
        let (family, label) = (tidy(family), label.map(tidy));
        check(&family, label.as_deref(), settings)?;
        filter.push((family, label));
    }
    if filter.is_empty() {
        return Err("the filter is empty; name a family or remove the brackets".into());
    }
    Ok((filter, reason))
}

fn check(family: &str, label: Option<&str>, settings: &Settings) -> Result<(), String> {
    let custom = settings
        .custom
        .iter()
        .find(|custom| custom.name.to_lowercase() == family);
    let labels: Vec<&str> = match (custom, families::named(family)) {
        (Some(custom), _) => custom.labels.iter().map(String::as_str).collect(),
        (None, Some(builtin)) => builtin.labels.to_vec(),
        // It may be a custom mutator that is off in this run, so only a near miss is an error.
        (None, None) => {
            let names: Vec<_> = families::ALL.iter().map(|family| family.name).collect();
            let first_word = family.split(' ').next().filter(|word| names.contains(word));
            return match (
                first_word,
                similar::get_close_matches(family, &names, 1, 0.85).first(),
            ) {
                (Some(word), _) => Err(format!("a comma or a colon is missing after {word}")),
                (None, Some(nearest)) => Err(format!(
                    "there is no family {family}; did you mean {nearest}?"
                )),
                (None, None) => Ok(()),
            };
        }
    };
    match label {
        Some(label) if labels.is_empty() => {
            Err(format!("{family} has no label {label}, nor any other"))
        }
        Some(label) if !labels.iter().any(|known| known.to_lowercase() == label) => Err(format!(
            "{family} has no label {label}; its labels are {}",
            labels.join(", ")
        )),
        _ => Ok(()),
    }
}
