use crate::scan::editor::Editor;
use crate::scan::families::{Family, Rule};
use crate::syntax::{Kind, Node};

pub const PATTERN_SWAP: Family = Family {
    name: "pattern_swap",
    summary: "Makes two variables trade places within a tuple, list, map or bitstring pattern.",
    notes: "Among more than four variables, only neighbours trade places. Leaves alone names that \
        start with `_`, sizes, and a function's own arguments.",
    labels: &[],
    examples: &["{quotient, remainder} = divide(a, b)"],
    rules: &[Rule::Values(
        &[Kind::Tuple, Kind::List, Kind::Map, Kind::Bitstring],
        pattern_swap,
    )],
};

/// Past this many variables, all pairs would swamp the report.
const ALL_PAIRS: usize = 4;

fn pattern_swap<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    editor.in_pattern(node).then_some(())?;
    let (mut elements, mut sizes) = (Vec::new(), Vec::new());
    for element in node.children() {
        match (element.op(), element.operands()) {
            ("|", Some((head, tail))) => elements.extend([head, tail]),
            ("=>", Some((_, value))) => elements.push(value),
            ("::", Some((value, spec))) => {
                elements.push(value);
                sizes.extend(
                    spec.subtree()
                        .filter_map(|name| editor.analysis.binder(name)),
                );
            }
            _ if element.is(Kind::Keywords) => {
                elements.extend(element.pairs().map(|(_, value)| value))
            }
            _ => elements.push(element),
        }
    }
    elements.retain(|element| {
        element.is(Kind::Identifier) && !element.text().starts_with('_') && !sizes.contains(element)
    });
    let reach = if elements.len() <= ALL_PAIRS {
        ALL_PAIRS
    } else {
        1
    };
    for (index, first) in elements.iter().enumerate() {
        for second in elements[index + 1..].iter().take(reach) {
            let between = &editor.tree.text()[first.to()..second.from()];
            editor.splice(
                node,
                first.from()..second.to(),
                [second.text(), between, first.text()].concat(),
            );
        }
    }
    Some(())
}

pub const PATTERN_WILDCARD: Family = Family {
    name: "pattern_wildcard",
    summary: "Replaces a variable that a pattern repeats with _.",
    notes: "Leaves alone pins.",
    labels: &[],
    examples: &["def owner?(%{id: id}, %{owner_id: id}), do: true"],
    rules: &[Rule::Values(&[Kind::Identifier], pattern_wildcard)],
};

fn pattern_wildcard<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let first = editor
        .analysis
        .binder(node)
        .filter(|&first| first != node && editor.in_pattern(node))?;
    editor.splice(node, node.span(), "_");
    // Which mention stays matters only if the variable is read. In a bitstring it may be a size.
    let in_bitstring = first
        .ancestors()
        .take(2)
        .any(|outer| outer.is(Kind::Bitstring));
    if editor.context(first).leaks && editor.in_pattern(first) && !in_bitstring {
        editor.splice(first, first.span(), "_");
    }
    Some(())
}
