use crate::scan::families::{Family, Functions, Rule};

const KEYED: &[&str] = &["Map", "Keyword"];

pub const COLLECTION: Family = Family {
    name: "collection",
    summary: "Swaps a function on collections with its opposite, such as filter with reject.",
    notes: "The pairs are `filter` and `reject`, `all?` and `any?`, `min` and `max`, `min_by` and \
        `max_by`, `sum` and `product`, and `take` and `drop` with their `_while` and `_every` forms, \
        wherever `Enum`, `Stream`, `Map`, `Keyword` or `MapSet` has them; and `List`'s `first` and \
        `last`, and `foldl` and `foldr`.",
    labels: &[],
    examples: &["users |> Enum.filter(& &1.active) |> List.first()"],
    rules: &[Rule::Swaps(&[
        Functions(
            &["Enum", "Stream", "Map", "Keyword", "MapSet"],
            &["filter", "reject"],
            &[2],
        ),
        Functions(&["Enum"], &["all?", "any?"], &[1, 2]),
        Functions(&["Enum"], &["min", "max"], &[1, 2, 3]),
        Functions(&["Enum"], &["min_by", "max_by"], &[2, 3, 4]),
        Functions(&["Enum"], &["sum", "product"], &[1]),
        Functions(
            &["Enum", "Stream", "Map", "Keyword"],
            &["take", "drop"],
            &[2],
        ),
        Functions(&["Enum", "Stream"], &["take_while", "drop_while"], &[2]),
        Functions(&["Enum", "Stream"], &["take_every", "drop_every"], &[2]),
        Functions(&["List"], &["first", "last"], &[1, 2]),
        Functions(&["List"], &["foldl", "foldr"], &[3]),
    ])],
};

pub const COLLECTION_ARITY: Family = Family {
    name: "collection_arity",
    summary: "Reverses in place of sorting and the other way round, and counts without the predicate.",
    notes: "",
    labels: &[],
    examples: &[
        "Enum.sort_by(users, & &1.name)",
        "Enum.count(users, & &1.active)",
    ],
    rules: &[Rule::Calls(|editor, call| {
        match (call.callee.module, call.callee.name, call.callee.arity) {
            ("Enum", "sort" | "sort_by", _) => editor.reshape(call, "reverse", &[0]),
            ("Enum", "reverse", 1) => editor.reshape(call, "sort", &[0]),
            ("Enum", "count", 2) => editor.reshape(call, "count", &[0]),
            ("Enum", "count_until", 3) => editor.reshape(call, "count_until", &[0, 2]),
            _ => None,
        }
    })],
};

pub const MAP_KEYWORD: Family = Family {
    name: "map_keyword",
    summary: "Swaps among put, put_new and replace, and replace with replace!.",
    notes: "Covers `Map` and `Keyword`.",
    labels: &[],
    examples: &["Map.put_new(params, key, default)"],
    rules: &[Rule::Swaps(&[
        Functions(KEYED, &["put", "put_new", "replace"], &[3]),
        Functions(KEYED, &["replace", "replace!"], &[3]),
    ])],
};

pub const KEYWORD_DELETE: Family = Family {
    name: "keyword_delete",
    summary: "Swaps Keyword.delete with Keyword.delete_first.",
    notes: "",
    labels: &[],
    examples: &["Keyword.delete(options, key)"],
    rules: &[Rule::Swaps(&[Functions(
        &["Keyword"],
        &["delete", "delete_first"],
        &[2],
    )])],
};

pub const MAP_SET: Family = Family {
    name: "map_set",
    summary: "Swaps MapSet.union with MapSet.intersection.",
    notes: "",
    labels: &[],
    examples: &["MapSet.union(own, inherited)"],
    rules: &[Rule::Swaps(&[Functions(
        &["MapSet"],
        &["union", "intersection"],
        &[2],
    )])],
};
