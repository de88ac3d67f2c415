use crate::scan::editor::Editor;
use crate::scan::families::operators::{counterpart, is_one_of};
use crate::scan::families::{Family, Rule};
use crate::syntax::{Kind, Node};

pub const BITSTRING_SPEC: Family = Family {
    name: "bitstring_spec",
    summary: "Swaps among utf8, utf16 and utf32, and big with little.",
    notes: "Leaves alone `native`, patterns, and edits that give the same bytes.",
    labels: &[],
    examples: &["<<char::utf8, size::16-little>>"],
    rules: &[Rule::Pieces(&[Kind::Binary], segment)],
};

const ENCODINGS: [&str; 3] = ["utf8", "utf16", "utf32"];

fn segment<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let (value, spec) = node.binary("::").filter(|_| !editor.in_pattern(node))?;
    if is_one_of(value, &["\"\""]) {
        return None;
    }
    let mut parts = Vec::new();
    let mut rest = spec.unwrapped();
    while let Some((left, right)) = rest.binary("-") {
        parts.push(right);
        rest = left;
    }
    parts.push(rest);

    let is_wide = |part: &Node| match part.text() {
        "utf16" | "utf32" | "float" => true,
        size if part.is(Kind::Integer) => size.parse().is_ok_and(|bits: u32| bits > 8),
        size => !part.is(Kind::Identifier) && size != "size(8)",
    };
    let is_bytes = |part: &Node| matches!(part.text(), "binary" | "bytes" | "bitstring" | "bits");
    let order_shows = parts.iter().any(is_wide)
        && !parts.iter().any(is_bytes)
        && !is_one_of(value, &["0", "0.0"]);
    for part in parts.iter().rev() {
        if ENCODINGS.contains(&part.text()) {
            for other in ENCODINGS {
                editor.splice(node, part.span(), other);
            }
        } else if let Some(other) =
            counterpart(&[["big", "little"]], part.text()).filter(|_| order_shows)
        {
            editor.splice(node, part.span(), other);
        }
    }
    Some(())
}
