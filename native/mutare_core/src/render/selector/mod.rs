//! Every shape that the metamutant adds to the source. [`read`] knows the same shapes.
//!
//! The code is made of special forms and calls on Erlang modules, so no import or alias of the
//! user's can change it. `:mutare_rt`, `:mutare_site` and `:mutare_fold` are in `lib/mutare/worker`.

pub mod read;

use std::collections::BTreeMap;
use std::fmt::Display;

const ENTER: &str = ":mutare_rt.enter";
const PICK: &str = ":mutare_site.pick";
const COMPARE: &str = ":mutare_site.compare";
const CALCULATE: &str = ":mutare_site.calculate";
const WATCH: &str = ":mutare_site.watch";
const ELSEWHERE: &str = ":mutare_site.elsewhere?";
const EQUAL: &str = ":erlang.\"=:=\"";
const MARK: &str = ":erlang.hd";
const READ: &str = ":persistent_term.get";
/// What `pick` gives when no mutant replaces the expression.
const UNCHANGED: &str = ":\"$mutare\"";

pub const ENABLE_FOLDING: &str =
    "Elixir.Module.put_attribute(__MODULE__, :compile, {:parse_transform, :mutare_fold})";

/// The text before and after the code that a selector holds.
pub type Around = (String, String);

/// For each mutant, its changes to a value; see `:mutare_site.pick/3`.
pub type Changes = BTreeMap<u32, Vec<String>>;

/// A start for generated variables that is nowhere in `source`.
pub fn prefix(source: &str) -> String {
    let mut prefix = "mutare_".to_owned();
    while source.contains(&prefix) {
        prefix.push('x');
    }
    prefix
}

/// `hidden` keeps the variable out of `binding()`.
pub fn variable(prefix: &str, name: impl Display, hidden: bool) -> String {
    if hidden {
        format!("Elixir.Kernel.var!({prefix}{name}, :mutare)")
    } else {
        format!("{prefix}{name}")
    }
}

/// The name of the variable that holds the switch.
pub const SWITCH: &str = "m";

pub fn key(name: &str) -> String {
    // Elixir warns of each pair of quotes that an atom does not need.
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return format!(":{name}");
    }
    format!(
        ":\"{}\"",
        name.escape_default().to_string().replace('#', "\\#")
    )
}

pub fn read_switch(key: &str) -> String {
    format!("{READ}({key}, 0)")
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// A coverage record: its slot and its mutants, which are in rising order.
pub fn record(slot: u32, numbers: &[u32]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, _, .., last] => format!("{{{first}, {last}}}"),
        _ => join(run),
    });
    format!("{slot}, [{}]", join(runs))
}

pub fn enter(switch: &str, record: &str) -> String {
    format!("{ENTER}({switch}, {record})")
}

/// A `case` with a branch for each mutant, and the original last.
pub fn branches(switch: &str, record: &str, branches: &[(u32, String)]) -> Around {
    let mut before = format!("(case {} do ", enter(switch, record));
    for (number, code) in branches {
        before += &format!("{number} -> ({code}); ");
    }
    (before + "_ -> ", " end)".to_owned())
}

/// As [`branches`], where each is a constant.
pub fn constants(switch: &str, site: &str, value: &str) -> Around {
    let (open, close) = pick(switch, site);
    (
        format!("(case {open}{UNCHANGED}{close} do {UNCHANGED} -> "),
        format!("; {value} -> {value} end)"),
    )
}

pub fn change(path: &[String], value: &str) -> String {
    format!("{{[{}], {value}}}", path.join(", "))
}

pub fn pick_site(record: &str, changes: &Changes) -> String {
    let entries = (changes.iter()).map(|(number, all)| format!("{number} => [{}]", all.join(", ")));
    format!("{{{record}, %{{{}}}}}", join(entries))
}

pub fn pick(switch: &str, site: &str) -> Around {
    (format!("({PICK}(("), format!("), {switch}, {site}))"))
}

fn alternatives(all: &[(u32, &str)]) -> String {
    let pairs = all
        .iter()
        .map(|(number, other)| format!("{{{number}, :{other}}}"));
    format!("[{}]", join(pairs))
}

pub fn operation_site(record: &str, operator: &str, others: &[(u32, &str)]) -> String {
    format!("{{{record}, :{operator}, {}}}", alternatives(others))
}

/// Goes around two operands with a comma between them.
pub fn compare(switch: &str, site: &str) -> Around {
    (format!("({COMPARE}("), format!(", {switch}, {site}))"))
}

/// Goes around the original operation on `operands`.
pub fn calculate(operands: &str, switch: &str, site: &str, value: &str) -> Around {
    (
        format!("(case {CALCULATE}({operands}, {switch}, {site}) do nil -> "),
        format!("; {value} -> {value} end)"),
    )
}

pub fn watch(switch: &str, forced: &[(u32, &str)]) -> Around {
    (
        format!("({WATCH}(("),
        format!("), {switch}, {}))", alternatives(forced)),
    )
}

/// Runs `copy` when no mutant from `first` to `last` is active and nobody is probing.
pub fn clean(switch: &str, (first, last): (u32, u32), copy: &str) -> Around {
    (
        format!("(case {ELSEWHERE}({switch}, {first}, {last}) do true -> ({copy}); _ -> "),
        " end)".to_owned(),
    )
}

pub fn equal(left: &str, right: impl Display) -> String {
    format!("{EQUAL}({left}, {right})")
}

/// In a guard: `test`, and then what this goes around.
pub fn provided(test: &str) -> Around {
    (format!(":erlang.andalso({test}, ("), "))".to_owned())
}

/// In a guard: `test`, or else what this goes around.
pub fn unless(test: &str) -> Around {
    (format!(":erlang.orelse({test}, "), ")".to_owned())
}

pub fn around((before, after): Around, code: &str) -> String {
    before + code + &after
}

/// All of some `tests` that cannot raise.
pub fn all(tests: &[String]) -> String {
    match tests {
        [one] => one.clone(),
        _ => {
            let (left, right) = tests.split_at(tests.len() / 2);
            format!(":erlang.and({}, {})", all(left), all(right))
        }
    }
}

/// `index` counts from 1.
pub fn element(index: usize, table: &str) -> String {
    format!(":erlang.element({index}, {table})")
}

/// What a function's head cannot say for itself; `:mutare_fold` lists the forms.
pub fn mark(at_rest: &str, what: &[&dyn Display]) -> String {
    let what: String = what.iter().map(|part| format!(", {part}")).collect();
    format!("{MARK}([{at_rest}, :mutare{what}])")
}

/// What a folded `fn` does when no clause matches.
pub fn no_clause(arguments: &str) -> String {
    format!(":erlang.error(:function_clause, [{arguments}])")
}
