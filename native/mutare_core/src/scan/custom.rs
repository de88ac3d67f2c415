//! The way in for custom mutators: the nodes that they may replace, and the edits that they propose.

use super::context::{Analysis, Form, Zone};
use super::editor::{self, Code, Editor};
use super::{Failure, Scanned};
use crate::syntax::{Kind, Node, Tree};

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct CustomFamily {
    pub name: String,
    pub labels: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct MutableNode {
    pub from: usize,
    pub to: usize,
    pub line: u32,
    pub zone: Zone,
    /// Source that can be parsed alone, so bare keywords have brackets here.
    pub text: String,
    /// For a pipe, the span of its last stage. `call` is then that stage's.
    pub stage: Option<(usize, usize)>,
    pub call: Option<ResolvedCall>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct ResolvedCall {
    pub module: String,
    pub name: String,
    pub arity: u32,
    pub is_macro: bool,
}

/// `from` and `to` are those of a [`MutableNode`] or of its stage.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Proposal {
    pub from: usize,
    pub to: usize,
    pub replacement: String,
    pub family: String,
    pub labels: Vec<String>,
}

fn is_mutable(analysis: &Analysis, node: Node) -> bool {
    let context = analysis.context(node);
    // With one expression in it, a body or a block is that expression over again.
    let is_shell = matches!(node.kind(), Kind::Body | Kind::Block)
        && node.first_child().and_then(Node::next_sibling).is_none();
    // An expression cannot stand for a key, nor for the keywords inside a list or a map.
    let is_part = node.is(Kind::Key)
        || node.is(Kind::Keywords) && !node.parent().is_some_and(|p| p.is(Kind::Arguments));
    let is_value = context.zone != Zone::Raw && context.form != Form::Syntax;
    is_value && !context.frozen && !is_shell && !is_part
}

/// The value and the stage, if `node` is Kernel's pipe.
fn pipe<'t>(analysis: &Analysis, node: Node<'t>) -> Option<(Node<'t>, Node<'t>)> {
    node.binary("|>")
        .filter(|(_, stage)| analysis.context(*stage).form == Form::Stage)
}

/// Outermost first. A stage is no node of its own: its pipe stands for the call.
pub fn nodes(file: &Scanned) -> Vec<MutableNode> {
    let describe = |node: Node| {
        let context = file.analysis.context(node);
        let stage = pipe(&file.analysis, node).map(|(_, stage)| stage);
        let captured = node.named_capture().map(|(call, _)| call.node);
        let called = stage.or(captured).unwrap_or(node);
        MutableNode {
            from: node.from(),
            to: node.to(),
            line: node.line(),
            zone: context.zone,
            text: Code::of(node).text,
            stage: stage.map(|stage| (stage.from(), stage.to())),
            call: file.analysis.callee(called).map(|callee| ResolvedCall {
                module: callee.module.to_owned(),
                name: callee.name.to_owned(),
                arity: callee.arity,
                is_macro: callee.is_macro,
            }),
        }
    };
    file.tree
        .root()
        .subtree()
        .filter(|&node| file.analysis.context(node).form != Form::Stage)
        .filter(|&node| is_mutable(&file.analysis, node))
        .filter(|&node| {
            pipe(&file.analysis, node).is_none_or(|(_, stage)| is_mutable(&file.analysis, stage))
        })
        .map(describe)
        .collect()
}

pub(super) fn propose<'a>(
    editor: &mut Editor<'a>,
    proposals: &'a [Proposal],
) -> Result<(), Failure> {
    for proposal in proposals {
        let Proposal {
            from,
            to,
            replacement,
            family,
            labels,
        } = proposal;
        let line = editor.tree.lines().line(*from);
        let fail = |what: &str| {
            Failure::Proposal(
                line,
                format!("the mutator {family} proposed `{replacement}`, {what}"),
            )
        };
        let inner = editor.tree.covering(*from..*to);
        let node = (std::iter::once(inner).chain(inner.ancestors()))
            .find(|&node| node.span() == (*from..*to) && is_mutable(editor.analysis, node))
            .ok_or_else(|| fail("where there is nothing to mutate"))?;
        let parsed = Tree::parse(replacement.clone()).map_err(|_| fail("which does not parse"))?;
        let first = parsed
            .root()
            .first_child()
            .ok_or_else(|| fail("which is empty"))?;
        let is_single = first.next_sibling().is_none();

        let still_has = |number| {
            parsed
                .root()
                .subtree()
                .any(|new| new.placeholder() == Some(number))
        };
        let mut lost = node
            .subtree()
            .filter_map(Node::placeholder)
            .filter(|&number| !still_has(number));
        if editor.context(node).in_capture
            && lost.any(|number| !editor::is_kept(node, number, |old| node.contains(old)))
        {
            continue;
        }
        editor.family = family;
        let edit = if editor.context(node).form == Form::Stage {
            let stage = first.call().filter(|_| is_single);
            stage.ok_or_else(|| fail("but only a call can be a stage of a pipeline"))?;
            editor.splice(node, node.span(), first.text())
        } else if is_single {
            editor.replace(node, Code::of(first))
        } else {
            editor.replace(node, Code::closed(format!("(\n{replacement}\n)")))
        };
        edit.labels.extend(labels.iter().map(String::as_str));
    }
    Ok(())
}
