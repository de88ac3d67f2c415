use crate::resolve::KERNEL;
use crate::scan::editor::{Code, Editor};
use crate::scan::families::{Family, Functions, Rule};
use crate::scan::invocation::Invocation;

pub const STRING_CALL: Family = Family {
    name: "string_call",
    summary: "Swaps a function on strings with its mirror image, such as upcase with downcase.",
    notes: "The pairs are `starts_with?` and `ends_with?`, `upcase` and `downcase`, `first` and \
        `last`, `graphemes` and `codepoints`, `replace_prefix` and `replace_suffix`, the leading and \
        trailing forms of `trim`, `replace` and `pad`, and their twins in `:string` and `:binary`. \
        `equivalent?` becomes `==`.",
    labels: &[],
    examples: &[
        "String.starts_with?(path, prefix)",
        "String.equivalent?(a, b)",
    ],
    rules: &[
        Rule::Swaps(&[
            Functions(&["String"], &["starts_with?", "ends_with?"], &[2]),
            Functions(&["String"], &["upcase", "downcase"], &[1, 2]),
            Functions(&["String", ":binary"], &["first", "last"], &[1]),
            Functions(&["String"], &["graphemes", "codepoints"], &[1]),
            Functions(&["String"], &["replace_prefix", "replace_suffix"], &[3]),
            Functions(&["String"], &["trim_leading", "trim_trailing"], &[1, 2]),
            Functions(&["String"], &["replace_leading", "replace_trailing"], &[3]),
            Functions(&["String"], &["pad_leading", "pad_trailing"], &[2, 3]),
            Functions(&[":string"], &["uppercase", "lowercase"], &[1]),
            Functions(&[":string"], &["to_upper", "to_lower"], &[1]),
            Functions(&[":string"], &["left", "right"], &[2, 3]),
            Functions(
                &[":binary"],
                &["longest_common_prefix", "longest_common_suffix"],
                &[1],
            ),
        ]),
        Rule::Calls(equivalent),
    ],
};

fn equivalent<'a>(editor: &mut Editor<'a>, call: &Invocation<'a>) -> Option<()> {
    call.callee.is("String", "equivalent?").then_some(())?;
    match call.args[..] {
        [a, b] if call.pipe().is_none() && editor.analysis.imports(KERNEL, "==") => editor.replace(
            call.node,
            Code::binary(Code::of(a), "==", " == ", Code::of(b)),
        ),
        _ => editor.retarget(call, editor.qualified(KERNEL, "==")),
    };
    Some(())
}

pub const STRING_BYTE: Family = Family {
    name: "string_byte",
    summary: "Counts a string's bytes in place of its characters.",
    notes: "",
    labels: &[],
    examples: &["String.length(name)"],
    rules: &[Rule::Calls(|editor, call| {
        call.callee.is("String", "length").then(|| {
            editor.retarget(call, editor.kernel("byte_size"));
        })
    })],
};
