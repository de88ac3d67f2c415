use super::calendar::BOUNDARIES;
use crate::resolve::KERNEL;
use crate::scan::families::{Family, Functions, Rule};

pub const CALL_REMOVAL: Family = Family {
    name: "call_removal",
    summary: "Replaces a call that keeps its argument's type with that argument.",
    notes: "Covers sorting, reversing, shuffling, `uniq`, `dedup`, `intersperse` and `flatten`; \
        deleting, dropping and taking from maps, keywords and lists; trimming, casing, padding, \
        slicing and normalising strings; www-form coding; period boundaries; `abs` and `binary_part`.",
    labels: &[],
    examples: &["email |> String.trim() |> save()", "abs(delta)"],
    rules: &[Rule::Calls(|editor, call| {
        REMOVABLE
            .iter()
            .chain(BOUNDARIES)
            .find(|set| set.has(&call.callee))?;
        editor.bypass(call).map(drop)
    })],
};

const REMOVABLE: [Functions; 11] = [
    Functions(&["Enum"], &["sort", "sort_by", "shuffle"], &[]),
    Functions(&["Enum", "String", ":lists"], &["reverse"], &[1]),
    Functions(&[":lists"], &["sort", "usort", "flatten"], &[1]),
    Functions(
        &["Enum", "Stream"],
        &["uniq", "uniq_by", "dedup", "dedup_by", "intersperse"],
        &[],
    ),
    Functions(
        &["List"],
        &["flatten", "keysort", "delete", "delete_at", "keydelete"],
        &[],
    ),
    Functions(&["Map", "Keyword"], &["delete", "drop", "take"], &[2]),
    Functions(
        &["String"],
        &[
            "trim",
            "trim_leading",
            "trim_trailing",
            "upcase",
            "downcase",
            "capitalize",
        ],
        &[],
    ),
    Functions(
        &["String"],
        &[
            "pad_leading",
            "pad_trailing",
            "slice",
            "byte_slice",
            "normalize",
        ],
        &[],
    ),
    Functions(
        &[":string"],
        &[
            "trim",
            "uppercase",
            "lowercase",
            "titlecase",
            "casefold",
            "pad",
            "slice",
        ],
        &[],
    ),
    Functions(&["URI"], &["encode_www_form", "decode_www_form"], &[1]),
    Functions(&[KERNEL], &["abs", "binary_part", "binary_slice"], &[]),
];
