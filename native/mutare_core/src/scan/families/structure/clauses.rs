use crate::scan::Change;
use crate::scan::context::Place;
use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule};
use crate::syntax::{Def, Kind, Node};

pub const GUARD_DROP: Family = Family {
    name: "guard_drop",
    summary: "Removes a guard in which no other family has a mutant.",
    notes: "",
    labels: &[],
    examples: &["def slug(title) when is_binary(title), do: title"],
    rules: &[Rule::Last(guard_drop)],
};

fn guard_drop(editor: &mut Editor) {
    let mut starts: Vec<_> = editor.edits.iter().map(|edit| edit.span.start).collect();
    starts.sort_unstable();
    for node in editor.tree.root().subtree() {
        let Some((head, guard)) = node.binary("when") else {
            continue;
        };
        let next = starts.get(starts.partition_point(|&start| start < guard.from()));
        let is_mutated = next.is_some_and(|&start| start < guard.to());
        // A `defguard` is nothing without its guard.
        let has_body = editor.context(node).place != Place::Module;
        if editor.in_pattern(node) && has_body && !is_mutated && editor.can_drop([guard]).is_some()
        {
            editor
                .splice(node, head.to()..node.to(), "")
                .change(Change::DropGuard);
        }
    }
}

pub const CLAUSE_DROP: Family = Family {
    name: "clause_drop",
    summary: "Removes one of a function's several clauses.",
    notes: "Leaves alone a head with no body.",
    labels: &[],
    examples: &["def label(nil), do: \"none\"\ndef label(name), do: name"],
    rules: &[Rule::Functions(clause_drop)],
};

fn clause_drop<'a>(editor: &mut Editor<'a>, clauses: &[Def<'a>]) -> Option<()> {
    for def in clauses {
        let node = def.call.node;
        let sets_defaults = def
            .parameters()
            .any(|parameter| parameter.binary("\\\\").is_some());
        // A clause in another branch of an `if` may not be compiled beside this one.
        let stays = |other: &Def<'a>| {
            let mut branches = other
                .call
                .node
                .ancestors()
                .take_while(|outer| !outer.contains(node));
            other.call.node != node
                && !branches.any(|outer| {
                    outer.is(Kind::Body)
                        && outer
                            .parent()
                            .is_some_and(|block| block.children().count() > 1)
                        || matches!(
                            editor.analysis.builtin(outer),
                            Some("if" | "unless" | "case" | "cond")
                        )
                        || outer.is(Kind::Stab)
                })
        };
        if !sets_defaults && clauses.iter().any(stays) {
            let is_statement = node.parent()?.is(Kind::Body) && node.parent()?.op() != "->";
            let is_last_on_line = !editor.tree.text()[node.to()..]
                .trim_start()
                .starts_with(';');
            let filler = if is_statement && is_last_on_line {
                ""
            } else {
                "nil"
            };
            editor
                .splice(node, node.span(), filler)
                .change(Change::DropClause);
        }
    }
    Some(())
}

pub const RESCUE_TYPE: Family = Family {
    name: "rescue_type",
    summary: "Removes one of several exception types or rescue clauses.",
    notes: "",
    labels: &[],
    examples: &[
        "try do\n  parse(text)\nrescue\n  [ArgumentError, KeyError] -> :invalid\n  File.Error -> :missing\nend",
    ],
    rules: &[Rule::Pieces(&[Kind::Stab], rescue_type)],
};

fn rescue_type<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let section = node.parent()?;
    let key = section
        .parent()?
        .pair()
        .and_then(|(key, _)| key.atom_name());
    (key.unwrap_or(section.op()) == "rescue").then_some(())?;
    if section.first_child()?.next_sibling().is_some() {
        // Where semicolons part the clauses, one of them goes too.
        let span = if editor.tree.text()[node.to()..]
            .trim_start()
            .starts_with(';')
        {
            node.from()..node.next_sibling().map_or(node.to(), Node::from)
        } else {
            node.span()
        };
        let site = if span == node.span() { node } else { section };
        editor.splice(site, span, "").change(if site == node {
            Change::DropClause
        } else {
            Change::Other
        });
    }
    let head = node.clause()?.patterns?.first_child()?;
    let list = head.binary("in").map_or(head, |(_, types)| types);
    let types: Vec<_> = list.children().filter(|_| list.is(Kind::List)).collect();
    let [.., before, last] = types[..] else {
        return None;
    };
    for pair in types.windows(2) {
        editor.splice(list, pair[0].from()..pair[1].from(), "");
    }
    editor.splice(list, before.to()..last.to(), "");
    Some(())
}
