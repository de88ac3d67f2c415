use super::is_searched;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule, SENTINEL};
use crate::syntax::{Kind, Node};

const LABELS: &[&str] = &["empty", "sentinel"];

pub const STRING: Family = Family {
    name: "string",
    summary: "Replaces a string with \"\" and with \"mutare\".",
    notes: "Covers interpolated strings too. A pattern that matches the whole string gets only \
        `\"mutare\"`, as both would merely stop it matching.",
    labels: LABELS,
    examples: &["\"Hello, #{name}\""],
    rules: &[Rule::Values(&[Kind::String], |editor, node| {
        refill(editor, node, &[""])
    })],
};

pub const STRING_SIGIL: Family = Family {
    name: "string_sigil",
    summary: "Empties ~s and ~S, and replaces their text with mutare.",
    notes: "",
    labels: LABELS,
    examples: &["~s(say \"hi\")"],
    rules: &[Rule::Values(&[Kind::Sigil], |editor, node| {
        refill(editor, node, &["s", "S"])
    })],
};

pub const CHARLIST: Family = Family {
    name: "charlist",
    summary: "Empties a charlist, and replaces its text with mutare.",
    notes: "",
    labels: LABELS,
    examples: &["~c\"priv\""],
    rules: &[Rule::Values(
        &[Kind::Sigil, Kind::Charlist],
        |editor, node| refill(editor, node, &["", "c", "C"]),
    )],
};

pub const WORD_LIST: Family = Family {
    name: "word_list",
    summary: "Empties ~w and ~W, and replaces their words with mutare.",
    notes: "Keeps the modifier.",
    labels: LABELS,
    examples: &["~w(name email)a"],
    rules: &[Rule::Values(&[Kind::Sigil], |editor, node| {
        refill(editor, node, &["w", "W"])
    })],
};

/// `node` with the same sigil and modifiers around another text.
pub fn with_content(node: Node, content: &str) -> Option<String> {
    let quoted = node.quoted()?;
    let tilde = if quoted.sigil.is_empty() { "" } else { "~" };
    let (open, close) = (&quoted.open[..1], &quoted.close[..1]);
    Some([tilde, quoted.sigil, open, content, close, quoted.modifiers].concat())
}

/// `sigils` are the names that the family covers, where `""` is no sigil.
fn refill<'a>(editor: &mut Editor<'a>, node: Node<'a>, sigils: &[&str]) -> Option<()> {
    let quoted = node
        .quoted()
        .filter(|quoted| sigils.contains(&quoted.sigil))?;
    let is_words = quoted.sigil.eq_ignore_ascii_case("w");
    let content = if is_words {
        quoted.content.trim()
    } else {
        quoted.content
    };
    let outer = node.wrapped().parent()?;
    let is_part = matches!(outer.op(), "<>" | "++" | "::") || outer.is(Kind::Bitstring);
    let is_exact = editor.in_pattern(node) && !is_part;
    if !content.is_empty() && !is_exact && !is_searched(editor, node) {
        editor
            .constant(node, with_content(node, "")?)?
            .label("empty");
    }
    if content != SENTINEL {
        editor
            .constant(node, with_content(node, SENTINEL)?)?
            .label("sentinel");
    }
    Some(())
}
