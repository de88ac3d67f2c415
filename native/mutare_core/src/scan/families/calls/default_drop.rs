use crate::scan::editor::Editor;
use crate::scan::families::operators::is_one_of;
use crate::scan::families::{Family, Functions, Rule};
use crate::scan::invocation::Invocation;

pub const DEFAULT_DROP: Family = Family {
    name: "default_drop",
    summary: "Drops a last argument that is optional, such as the default of Map.get.",
    notes: "Covers `get`, `pop`, `at`, `first`, `last`, `keyfind`, `join`, `flatten`, rounding \
        precision, an integer's base, and padding and trimming characters. `get_lazy` becomes `get`, \
        and `pop_lazy` becomes `pop`. Leaves alone an argument that equals its default.",
    labels: &[],
    examples: &["Keyword.get(options, :size, 20)"],
    rules: &[Rule::Calls(default_drop)],
};

/// Functions, and how the default of their last argument is spelled.
const OPTIONAL: [(Functions, &[&str]); 13] = [
    (
        Functions(&["Map", "Keyword", "Access"], &["get", "pop"], &[3]),
        &["nil"],
    ),
    (
        Functions(&["Map", "Keyword"], &["get_lazy", "pop_lazy"], &[3]),
        &["fn -> nil end"],
    ),
    (Functions(&["Process"], &["get"], &[2]), &["nil"]),
    (Functions(&["Enum"], &["at"], &[3]), &["nil"]),
    (Functions(&["List"], &["first", "last"], &[2]), &["nil"]),
    (Functions(&["List"], &["keyfind"], &[4]), &["nil"]),
    (Functions(&["Enum"], &["join"], &[2]), &["\"\""]),
    (Functions(&["List"], &["flatten"], &[2]), &["[]"]),
    (
        Functions(&["Float"], &["round", "ceil", "floor"], &[2]),
        &["0"],
    ),
    (
        Functions(
            &["Integer"],
            &["to_string", "to_charlist", "parse", "digits", "undigits"],
            &[2],
        ),
        &["10"],
    ),
    (
        Functions(&["String", "List"], &["to_integer"], &[2]),
        &["10"],
    ),
    (
        Functions(&["String"], &["pad_leading", "pad_trailing"], &[3]),
        &["\" \"", "[\" \"]"],
    ),
    (
        Functions(
            &["String"],
            &["trim", "trim_leading", "trim_trailing"],
            &[2],
        ),
        &[],
    ),
];

fn default_drop<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    let (_, default) = OPTIONAL.iter().find(|(set, _)| set.has(&call.callee))?;
    if call
        .args
        .last()
        .is_some_and(|&last| is_one_of(last, default))
    {
        return None;
    }
    let kept: Vec<_> = (0..call.callee.arity as usize - 1).collect();
    editor.reshape(call, call.callee.name.trim_end_matches("_lazy"), &kept)
}
