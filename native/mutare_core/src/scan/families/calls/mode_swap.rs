use super::calendar::CALENDAR;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Functions, Rule};
use crate::syntax::{Kind, Node};

pub const MODE_SWAP: Family = Family {
    name: "mode_swap",
    summary: "Replaces an option, such as a time unit or a sort order, with a valid neighbour.",
    notes: "Covers time units, the keys of `shift`, weekdays, `:asc` and `:desc`, normal forms, \
        `:extended` and `:basic`, `:upper` and `:lower`, query encodings, and the `return:` and \
        `on:` of `Regex`. Such an option gets no `atom` mutant.",
    labels: &[],
    examples: &["DateTime.add(now, 5, :minute)", "Enum.sort(scores, :desc)"],
    rules: &[
        Rule::Values(&[Kind::Atom], mode_swap),
        Rule::Pieces(&[Kind::Key], mode_swap),
    ],
};

/// Where in a call an option stands.
#[derive(PartialEq)]
enum Seat<'a> {
    Argument,
    Key,
    ValueOf(&'a str),
}
use Seat::{Argument, Key, ValueOf};

const STAMPS: &[&str] = &["DateTime", "NaiveDateTime"];
const SYSTEM_UNITS: &[&str] = &["second", "millisecond", "microsecond", "nanosecond"];
const CLOCKS: &[&str] = &[
    "system_time",
    "monotonic_time",
    "os_time",
    "time_offset",
    "convert_time_unit",
];
const WEEKDAYS: &[&str] = &[
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Functions, the option's seat, and its values in an order in which neighbours are alike.
const MODES: [(Functions, Seat, &[&str]); 17] = [
    (
        Functions(&["System", ":erlang", ":os"], CLOCKS, &[]),
        Argument,
        SYSTEM_UNITS,
    ),
    (
        Functions(&["DateTime"], &["from_unix", "from_unix!", "to_unix"], &[]),
        Argument,
        SYSTEM_UNITS,
    ),
    (
        Functions(CALENDAR, &["add", "diff"], &[]),
        Argument,
        SYSTEM_UNITS,
    ),
    (
        Functions(CALENDAR, &["add", "diff"], &[]),
        Argument,
        &["day", "hour", "minute", "second"],
    ),
    (
        Functions(CALENDAR, &["truncate", "utc_now"], &[]),
        Argument,
        &["second", "millisecond", "microsecond"],
    ),
    (
        Functions(&["Date"], &["shift"], &[]),
        Key,
        &["year", "month", "week", "day"],
    ),
    (
        Functions(&["Time"], &["shift"], &[]),
        Key,
        &["hour", "minute", "second"],
    ),
    (
        Functions(STAMPS, &["shift"], &[]),
        Key,
        &["year", "month", "week", "day", "hour", "minute", "second"],
    ),
    (
        Functions(
            &["Date"],
            &["day_of_week", "beginning_of_week", "end_of_week"],
            &[],
        ),
        Argument,
        WEEKDAYS,
    ),
    (
        Functions(&["Enum", "List"], &["sort", "sort_by", "keysort"], &[]),
        Argument,
        &["asc", "desc"],
    ),
    (
        Functions(&["String"], &["normalize"], &[]),
        Argument,
        &["nfc", "nfd"],
    ),
    (
        Functions(&["String"], &["normalize"], &[]),
        Argument,
        &["nfkc", "nfkd"],
    ),
    (
        Functions(CALENDAR, &["to_iso8601", "from_iso8601"], &[]),
        Argument,
        &["extended", "basic"],
    ),
    (
        Functions(&["Base"], BASE_CODINGS, &[]),
        ValueOf("case"),
        &["upper", "lower"],
    ),
    (
        Functions(
            &["URI"],
            &["encode_query", "decode_query", "query_decoder"],
            &[],
        ),
        Argument,
        &["www_form", "rfc3986"],
    ),
    (
        Functions(&["Regex"], &["run", "scan", "named_captures"], &[]),
        ValueOf("return"),
        &["binary", "index"],
    ),
    (
        Functions(&["Regex"], &["split"], &[]),
        ValueOf("on"),
        &["first", "all", "all_but_first", "none"],
    ),
];
const BASE_CODINGS: &[&str] = &[
    "encode16",
    "decode16",
    "decode16!",
    "encode32",
    "decode32",
    "decode32!",
    "hex_encode32",
    "hex_decode32",
    "hex_decode32!",
];

fn mode_swap<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    editor.atom(node, neighbour(editor, node)?).map(drop)
}

/// The next value of the option that `node` is, or else the one before.
pub fn neighbour<'a>(editor: &Editor<'a>, node: Node<'a>) -> Option<&'static str> {
    let is_container = |outer: &Node| {
        matches!(
            outer.kind(),
            Kind::Pair | Kind::Keywords | Kind::List | Kind::Tuple
        )
    };
    let argument = node
        .ancestors()
        .take(3)
        .take_while(is_container)
        .last()
        .unwrap_or(node);
    let call = argument
        .parent()
        .filter(|list| list.is(Kind::Arguments))?
        .parent()?;
    let (callee, name) = (editor.analysis.callee(call)?, node.atom_name()?);
    let seat = match node.parent()?.pair() {
        Some((key, _)) if key == node => Key,
        Some((key, _)) => ValueOf(key.atom_name()?),
        None if argument.is(Kind::List) => return None,
        None => Argument,
    };
    let (_, _, values) = MODES
        .iter()
        .find(|(set, at, values)| set.has(&callee) && *at == seat && values.contains(&name))?;
    let at = values.iter().position(|&value| value == name)?;
    let beside = [
        values.get(at + 1),
        at.checked_sub(1).map(|before| &values[before]),
    ];
    beside
        .into_iter()
        .flatten()
        .copied()
        .find(|other| seat != Key || argument.keyword(other).is_none())
}
