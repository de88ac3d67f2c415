use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule};
use crate::syntax::{Kind, Node};

pub const DATETIME: Family = Family {
    name: "datetime",
    summary: "Adds a day to ~D, ~N and ~U, and a second to ~T.",
    notes: "Leaves alone dates in a calendar other than ISO.",
    labels: &[],
    examples: &["~D[2024-02-29]", "~T[09:59:59]"],
    rules: &[Rule::Values(&[Kind::Sigil], datetime)],
};

fn datetime<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let quoted = node.quoted()?;
    let later = match quoted.sigil {
        _ if quoted
            .content
            .contains(|c: char| c.is_alphabetic() && !"TZ".contains(c)) =>
        {
            return None;
        }
        "D" | "N" | "U" => next_day(fields(quoted.content.get(..10)?, '-')?)?,
        "T" => next_second(fields(quoted.content.get(..8)?, ':')?),
        _ => return None,
    };
    let start = quoted.span.start;
    editor.splice(node, start..start + later.len(), later);
    Some(())
}

fn fields(text: &str, separator: char) -> Option<[u32; 3]> {
    let numbers: Option<Vec<u16>> = text
        .split(separator)
        .map(|field| field.parse().ok())
        .collect();
    Some(<[u16; 3]>::try_from(numbers?).ok()?.map(u32::from))
}

fn next_day([year, month, day]: [u32; 3]) -> Option<String> {
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    let (year, month, day) = match (day < days, month < 12) {
        (true, _) => (year, month, day + 1),
        (false, true) => (year, month + 1, 1),
        (false, false) => (year + 1, 1, 1),
    };
    (year <= 9999).then(|| format!("{year:04}-{month:02}-{day:02}"))
}

fn next_second([hour, minute, second]: [u32; 3]) -> String {
    let total = hour * 3600 + minute * 60 + second + 1;
    format!(
        "{:02}:{:02}:{:02}",
        total / 3600 % 24,
        total / 60 % 60,
        total % 60
    )
}
