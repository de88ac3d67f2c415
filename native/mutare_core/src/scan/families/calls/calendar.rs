use crate::scan::families::{Family, Functions, Rule};

pub const CALENDAR: &[&str] = &["Date", "Time", "DateTime", "NaiveDateTime"];

pub const BOUNDARIES: &[Functions] = &[
    Functions(&["Date"], &["beginning_of_month", "end_of_month"], &[1]),
    Functions(&["Date"], &["beginning_of_week", "end_of_week"], &[1, 2]),
    Functions(
        &["NaiveDateTime"],
        &["beginning_of_day", "end_of_day"],
        &[1],
    ),
];

pub const PERIOD_BOUNDARY: Family = Family {
    name: "period_boundary",
    summary: "Swaps the beginning of a month, week or day with its end.",
    notes: "",
    labels: &[],
    examples: &["Date.end_of_month(today)"],
    rules: &[Rule::Swaps(BOUNDARIES)],
};

pub const TEMPORAL_ORDER: Family = Family {
    name: "temporal_order",
    summary: "Swaps before? with after?.",
    notes: "",
    labels: &[],
    examples: &["DateTime.before?(now, expiry)"],
    rules: &[Rule::Swaps(&[Functions(
        CALENDAR,
        &["before?", "after?"],
        &[2],
    )])],
};
