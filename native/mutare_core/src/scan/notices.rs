//! What a scan has to tell the user, besides the mutants.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Scanned;
use super::ignores::{Form, Ignore};

/// How many unrouted macros a run names.
const NAMED_MACROS: usize = 5;

/// A line for each piece of code that the parser may misread.
pub fn withheld(file: &Scanned) -> Vec<String> {
    let notice = |(line, why): &(u32, &str)| {
        format!(
            "{}:{line}: no mutants here, as Mutare's parser and Elixir's differ on {why}.",
            file.path
        )
    };
    file.analysis.withheld.iter().map(notice).collect()
}

/// A line for each ignore comment that suppresses nothing.
pub fn idle_ignores(file: &Scanned) -> Vec<String> {
    let notice = |ignore: &Ignore| {
        let cause = if ignore.covers.is_empty() {
            ", as no code follows it directly"
        } else {
            ""
        };
        format!(
            "{}:{}: {} suppresses no mutant{cause}.",
            file.path,
            ignore.line,
            spelling(ignore)
        )
    };
    file.ignores
        .iter()
        .filter(|ignore| ignore.is_idle)
        .map(notice)
        .collect()
}

fn spelling(ignore: &Ignore) -> String {
    let suffix = match ignore.form {
        Form::Line => "",
        Form::Start => "-start",
        Form::End => "-end",
        Form::File => "-file",
    };
    let entry = |(family, label): &(String, Option<String>)| {
        label
            .as_ref()
            .map_or(family.clone(), |label| format!("{family}:{label}"))
    };
    let entries: Vec<_> = ignore.filter.iter().map(entry).collect();
    let filter = if entries.is_empty() {
        String::new()
    } else {
        format!("[{}]", entries.join(", "))
    };
    format!("mutare:ignore{suffix}{filter}")
}

/// The lines of `--list-ignores`.
pub fn list_ignores(files: &[&Scanned]) -> Vec<String> {
    let describe = |file: &Scanned, ignore: &Ignore| {
        let plural = if ignore.suppressed == 1 { "" } else { "s" };
        let reason = if ignore.reason.is_empty() {
            "(no reason given)"
        } else {
            &ignore.reason
        };
        format!(
            "{}:{}  {}  {} mutant{plural}  {reason}",
            file.path,
            ignore.line,
            spelling(ignore),
            ignore.suppressed
        )
    };
    let lines: Vec<_> = (files.iter())
        .flat_map(|file| file.ignores.iter().map(|ignore| describe(file, ignore)))
        .collect();
    if lines.is_empty() {
        vec!["There are no ignore comments.".into()]
    } else {
        lines
    }
}

/// Names the macros that hide the most code, each with the route that would open it.
pub fn unrouted(files: &[&Scanned]) -> Option<String> {
    let mut macros = BTreeMap::new();
    for file in files {
        for call in file.analysis.unrouted.iter().filter(|call| call.hidden > 0) {
            let node = file.tree.node(call.node);
            let Some(callee) = file.analysis.callee(node) else {
                continue;
            };
            let key = (callee.module, callee.name, callee.arity);
            let (hidden, calls, _) = macros
                .entry(key)
                .or_insert((0, 0, (&file.path, node.line())));
            *hidden += call.hidden;
            *calls += 1;
        }
    }
    let mut ranked: Vec<_> = macros.into_iter().collect();
    ranked.sort_by_key(|(_, (hidden, ..))| std::cmp::Reverse(*hidden));
    ranked.first()?;
    let mut notice = String::from(
        "Code inside these macros was not mutated. Where an argument is ordinary code, open it in \
         .mutare.exs (write :pattern or :raw for one that is not):\n\n    call_routes: [\n",
    );
    for ((module, name, arity), (_, calls, (path, line))) in ranked.iter().take(NAMED_MACROS) {
        let treatments = vec![":expression"; *arity as usize].join(", ");
        let count = if *calls == 1 {
            "1 call, at".to_owned()
        } else {
            format!("{calls} calls, first at")
        };
        let _ = writeln!(
            notice,
            "      # {count} {path}:{line}\n      {{{module}, :{name}, {arity}, [{treatments}]}},"
        );
    }
    notice.push_str("    ]");
    if ranked.len() > NAMED_MACROS {
        let _ = write!(
            notice,
            "\n\nOther macros, {} in all, hid less.",
            ranked.len() - NAMED_MACROS
        );
    }
    Some(notice)
}
