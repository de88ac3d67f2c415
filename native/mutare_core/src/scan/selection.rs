//! Keeps the edits that give new programs that compile, and makes mutants of them.

use std::collections::HashSet;

use super::Site;
use super::context::{Analysis, Zone};
use super::editor::{Edit, Editor};
use crate::mutant::{Function, Mutant};
use crate::syntax::{Kind, Node, Tree};

pub fn mutants(path: &str, editor: Editor) -> (Vec<Mutant>, Vec<Site>) {
    let Editor {
        tree,
        analysis,
        edits,
        ..
    } = editor;
    let mut programs = HashSet::with_capacity(edits.len());
    let mut kept: Vec<&Edit> = (edits.iter())
        .filter(|edit| {
            difference(tree.text(), edit).is_some_and(|program| programs.insert(program))
                && !repeats_key(tree, analysis, edit)
        })
        .collect();
    kept.sort_by_key(|edit| edit.span.start);

    let functions: Vec<_> = (analysis.definitions.iter())
        .map(|definition| {
            let def = tree.node(definition.node).def()?;
            Some(Function {
                module: analysis.modules[definition.module].name.clone(),
                name: def.name().to_owned(),
                arity: def.parameters().count() as u32,
                is_macro: def.is_macro(),
            })
        })
        .collect();
    let seed = xxhash_rust::xxh3::xxh3_64(path.as_bytes());
    let mutant = |(edit, number): (&&Edit, u32)| {
        let (line, column) = tree.lines().position(edit.span.start);
        let definition = analysis.context(tree.node(edit.site.node)).definition;
        Mutant {
            id: id(
                seed,
                [(line, column), tree.lines().position(edit.span.end)],
                &edit.replacement,
            ),
            number,
            path: path.to_owned(),
            from: edit.span.start,
            to: edit.span.end,
            line,
            column,
            replacement: edit.replacement.clone(),
            family: edit.family.to_owned(),
            labels: edit.labels.iter().map(|&label| label.to_owned()).collect(),
            function: definition.and_then(|index| functions[index as usize].clone()),
            ignored: None,
        }
    };
    (
        kept.iter().zip(1..).map(mutant).collect(),
        kept.iter().map(|edit| edit.site).collect(),
    )
}

/// The shortest and latest edit that gives the same program, or `None` if nothing changes.
fn difference(text: &str, edit: &Edit) -> Option<(usize, usize, Vec<u8>)> {
    let (old, new) = (
        text[edit.span.clone()].as_bytes(),
        edit.replacement.as_bytes(),
    );
    if old == new {
        return None;
    }
    // Reading on past the span makes one edit of taking either `a` out of `aa`.
    let patched = || new.iter().chain(&text.as_bytes()[edit.span.end..]).copied();
    let head = (patched().zip(&text.as_bytes()[edit.span.start..]))
        .take_while(|(a, b)| a == *b)
        .count();
    let shared = head.min(old.len()).min(new.len());
    let ends = old[shared..].iter().rev().zip(new[shared..].iter().rev());
    let unchanged = shared + ends.take_while(|(a, b)| a == b).count();
    let inserted = patched().skip(head).take(new.len() - unchanged).collect();
    Some((edit.span.start + head, old.len() - unchanged, inserted))
}

/// Made from lines and columns, so that a checkout with CRLF line ends has the same ids.
fn id(seed: u64, ends: [(u32, u32); 2], replacement: &str) -> String {
    let places = ends
        .into_iter()
        .flat_map(|(line, column)| [line, column])
        .flat_map(u32::to_le_bytes);
    let bytes: Vec<u8> = places
        .chain(replacement.bytes().filter(|&byte| byte != b'\r'))
        .collect();
    format!(
        "{:012x}",
        xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, seed) >> 16
    )
}

/// A map pattern that names one key twice does not compile.
fn repeats_key(tree: &Tree, analysis: &Analysis, edit: &Edit) -> bool {
    let node = tree.node(edit.site.node);
    let in_pattern = |node: &Node| analysis.context(*node).zone == Zone::Pattern;
    let maps = node
        .ancestors()
        .take_while(in_pattern)
        .filter(|outer| outer.is(Kind::Map));
    maps.into_iter().any(|map| {
        let keys = || {
            let arrows = map.children().filter_map(|entry| entry.binary("=>"));
            arrows
                .chain(map.last_child().into_iter().flat_map(Node::pairs))
                .map(|(key, _)| key)
        };
        keys().find(|key| key.contains(node)).is_some_and(|key| {
            let text = tree.text();
            let edited = [
                &text[key.from()..edit.span.start],
                &edit.replacement,
                &text[edit.span.end..key.to()],
            ]
            .concat();
            keys().any(|other| {
                other != key && other.text().trim_matches(':') == edited.trim_matches(':')
            })
        })
    })
}
