use super::timeouts::is_timeout;
use crate::scan::editor::Editor;
use crate::scan::families::calls::mode_swap;
use crate::scan::families::operators::counterpart;
use crate::scan::families::{Family, Rule, SENTINEL};
use crate::syntax::{Kind, Node, Section};

pub const BOOLEAN: Family = Family {
    name: "boolean",
    summary: "Swaps true with false.",
    notes: "",
    labels: &["negate"],
    examples: &["String.split(line, \",\", trim: true)"],
    rules: &[Rule::Values(&[Kind::Boolean], |editor, node| {
        editor
            .constant(node, counterpart(&[["true", "false"]], node.text())?)?
            .label("negate");
        Some(())
    })],
};

const CONVENTIONS: [[&str; 2]; 3] = [["ok", "error"], ["cont", "halt"], ["lt", "gt"]];

pub const CONVENTION: Family = Family {
    name: "convention",
    summary: "Swaps :ok with :error, :cont with :halt, and :lt with :gt.",
    notes: "",
    labels: &[],
    examples: &["{:ok, user}"],
    rules: &[
        Rule::Values(&[Kind::Atom], convention),
        Rule::Pieces(&[Kind::Key], convention),
    ],
};

fn convention<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    editor
        .atom(node, counterpart(&CONVENTIONS, node.atom_name()?)?)
        .map(drop)
}

pub const ATOM: Family = Family {
    name: "atom",
    summary: "Replaces an atom or a key with :mutare.",
    notes: "Leaves alone `nil`, booleans, the atoms of `convention` and `mode_swap`, block keys such \
        as `do:`, struct fields, the options of `for`, and an `:infinity` timeout.",
    labels: &[],
    examples: &["notify(user, via: :email)"],
    rules: &[
        Rule::Values(&[Kind::Atom], atom),
        Rule::Pieces(&[Kind::Key], atom),
    ],
};

fn atom<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let name = node.atom_name()?;
    let is_spared = matches!(name, "nil" | "true" | "false" | SENTINEL)
        || counterpart(&CONVENTIONS, name).is_some()
        || node.is(Kind::Key) && Section::NAMES.contains(&name)
        || name == "infinity" && is_timeout(editor, node)
        || mode_swap::neighbour(editor, node).is_some();
    (!is_spared).then(|| editor.atom(node, SENTINEL))?.map(drop)
}

pub const ALIAS: Family = Family {
    name: "alias",
    summary: "Replaces a module that is used as a value with Mutare.Mutant.",
    notes: "Leaves alone the receiver of a call, a struct's name, and directives such as `alias`.",
    labels: &[],
    examples: &["Repo.get(User, id)"],
    rules: &[Rule::Values(&[Kind::Alias, Kind::Dot], |editor, node| {
        editor.constant(node, "Mutare.Mutant").map(drop)
    })],
};
