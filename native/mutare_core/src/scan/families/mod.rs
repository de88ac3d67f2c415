//! The mutator families. To add one, write its `Family` and name it in [`ALL`].

mod calls;
mod literals;
mod operators;
mod structure;

use super::Settings;
use super::context::{Form, Zone};
use super::editor::Editor;
use super::invocation::Invocation;
use crate::syntax::{Def, Kind, Node};

pub use literals::numbers::alternatives;

pub const SENTINEL: &str = "mutare";

/// Where two families give the same program, the first to reach it keeps it.
pub const ALL: [&Family; 47] = [
    &operators::arithmetic::ARITHMETIC,
    &operators::operand_swap::OPERAND_SWAP,
    &operators::arithmetic::BITWISE,
    &operators::comparisons::RELATIONAL,
    &operators::comparisons::STRICT_EQUALITY,
    &operators::conditions::LOGICAL,
    &operators::conditions::CONDITIONAL,
    &operators::conditions::IF_CONDITION,
    &literals::containers::LIST,
    &literals::numbers::INTEGER,
    &literals::numbers::FLOAT,
    &literals::atoms::BOOLEAN,
    &literals::atoms::CONVENTION,
    &literals::atoms::ATOM,
    &literals::text::STRING,
    &literals::text::STRING_SIGIL,
    &literals::text::CHARLIST,
    &literals::text::WORD_LIST,
    &literals::containers::MAP,
    &literals::containers::TUPLE,
    &literals::containers::BITSTRING,
    &literals::bitstring_spec::BITSTRING_SPEC,
    &literals::regex::REGEX,
    &literals::datetime::DATETIME,
    &literals::atoms::ALIAS,
    &calls::collections::COLLECTION,
    &calls::collections::COLLECTION_ARITY,
    &calls::strings::STRING_CALL,
    &calls::strings::STRING_BYTE,
    &calls::collections::MAP_KEYWORD,
    &calls::collections::KEYWORD_DELETE,
    &calls::collections::MAP_SET,
    &calls::calendar::PERIOD_BOUNDARY,
    &calls::calendar::TEMPORAL_ORDER,
    &calls::call_removal::CALL_REMOVAL,
    &calls::default_drop::DEFAULT_DROP,
    &calls::mode_swap::MODE_SWAP,
    &calls::numbers::NUMERIC,
    &calls::numbers::MATH,
    &calls::numbers::INTEGER_CALL,
    &structure::return_value::RETURN_VALUE,
    &structure::patterns::PATTERN_SWAP,
    &structure::patterns::PATTERN_WILDCARD,
    &structure::clauses::GUARD_DROP,
    &structure::clauses::CLAUSE_DROP,
    &structure::clauses::RESCUE_TYPE,
    &structure::genserver::GENSERVER,
];

pub fn named(name: &str) -> Option<&'static Family> {
    ALL.into_iter().find(|family| family.name == name)
}

/// A rule returns `None` where it does not apply, so that it can use `?`.
type NodeRule = for<'a> fn(&mut Editor<'a>, Node<'a>) -> Option<()>;
type CallRule = for<'a> fn(&mut Editor<'a>, &Invocation<'a>) -> Option<()>;
type FunctionRule = for<'a> fn(&mut Editor<'a>, &[Def<'a>]) -> Option<()>;

enum Rule {
    /// For each value of these kinds, in an expression, a pattern or a guard.
    Values(&'static [Kind], NodeRule),
    /// For each piece of syntax of these kinds, such as a key or a clause.
    Pieces(&'static [Kind], NodeRule),
    /// For each resolved call, stage or named capture.
    Calls(CallRule),
    /// Each function of a set becomes each of the others.
    Swaps(&'static [Functions]),
    /// For each function or macro, with all its clauses that have a body.
    Functions(FunctionRule),
    /// Once, after every other rule.
    Last(for<'a> fn(&mut Editor<'a>)),
}

pub struct Family {
    pub name: &'static str,
    /// One line.
    pub summary: &'static str,
    /// Details, and what is left alone.
    pub notes: &'static str,
    pub labels: &'static [&'static str],
    /// An expression, or the body of a module.
    pub examples: &'static [&'static str],
    rules: &'static [Rule],
}

/// Every combination of these modules, names and arities. No arities means any.
struct Functions(
    &'static [&'static str],
    &'static [&'static str],
    &'static [u32],
);

impl Functions {
    fn has(&self, callee: &crate::resolve::Callee) -> bool {
        let Self(modules, names, arities) = self;
        names.contains(&callee.name)
            && modules.contains(&callee.module)
            && (arities.is_empty() || arities.contains(&callee.arity))
    }
}

pub(super) fn propose(editor: &mut Editor, settings: &Settings) {
    let rules: Vec<(&Family, &Rule)> =
        (ALL.into_iter().filter(|family| settings.is_on(family.name)))
            .flat_map(|family| family.rules.iter().map(move |rule| (family, rule)))
            .collect();
    let mut by_kind: Vec<Vec<(&Family, &Rule)>> = vec![Vec::new(); Kind::Stab as usize + 1];
    for &(family, rule) in &rules {
        let kinds = match rule {
            Rule::Values(kinds, _) | Rule::Pieces(kinds, _) => *kinds,
            Rule::Calls(_) | Rule::Swaps(_) => &[Kind::Call, Kind::Identifier, Kind::Unary],
            Rule::Functions(_) | Rule::Last(_) => &[],
        };
        kinds
            .iter()
            .for_each(|&kind| by_kind[kind as usize].push((family, rule)));
    }
    for node in editor.tree.root().subtree() {
        let context = editor.context(node);
        if context.zone != Zone::Raw && !context.frozen {
            visit(editor, node, &by_kind[node.kind() as usize]);
        }
    }
    let functions = structure::functions(editor);
    for &(family, rule) in &rules {
        if let Rule::Functions(rule) = rule {
            editor.family = family.name;
            for clauses in &functions {
                rule(editor, clauses);
            }
        }
    }
    for &(family, rule) in &rules {
        if let Rule::Last(rule) = rule {
            editor.family = family.name;
            rule(editor);
        }
    }
}

fn visit<'a>(editor: &mut Editor<'a>, node: Node<'a>, rules: &[(&'static Family, &Rule)]) {
    let is_value = editor.context(node).form != Form::Syntax;
    let call =
        Invocation::of(editor.analysis, node).filter(|_| is_value && !editor.in_pattern(node));
    for &(family, rule) in rules {
        editor.family = family.name;
        match (rule, &call) {
            (Rule::Values(_, rule), _) if is_value => rule(editor, node),
            (Rule::Pieces(_, rule), _) if !is_value => rule(editor, node),
            (Rule::Calls(rule), Some(call)) => rule(editor, call),
            (Rule::Swaps(sets), Some(call)) => {
                let sets = sets.iter().filter(|set| set.has(&call.callee));
                for &name in sets
                    .flat_map(|set| set.1)
                    .filter(|&&name| name != call.callee.name)
                {
                    editor
                        .rename(call, name)
                        .labels
                        .extend(family.labels.iter().find(|&&label| label == name));
                }
                None
            }
            _ => None,
        };
    }
}
