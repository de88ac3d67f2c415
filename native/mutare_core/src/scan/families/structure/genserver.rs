use crate::scan::editor::{Code, Editor};
use crate::scan::families::{Family, Rule};
use crate::syntax::{Kind, Node};

pub const GENSERVER: Family = Family {
    name: "genserver",
    summary: "Makes a GenServer withhold its reply, stop, or go on where it would stop.",
    notes: "Applies in a module that names `GenServer` with `use` or `@behaviour`.",
    labels: &[],
    examples: &[
        "use GenServer\ndef handle_call(:get, _from, state), do: {:reply, state, state}\ndef handle_cast(:clear, _state), do: {:noreply, []}",
    ],
    rules: &[Rule::Values(&[Kind::Tuple], genserver)],
};

fn genserver<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let module = &editor.analysis.modules[editor.analysis.definition(node)?.module];
    module
        .behaviours
        .iter()
        .find(|name| *name == "GenServer" && !editor.in_pattern(node))?;
    let parts: Vec<_> = node.children().collect();
    let (tag, kept): (_, &[usize]) = match (parts.first()?.text(), parts.len()) {
        (":reply" | ":stop", 3) => (":noreply", &[2]),
        (":reply", 4) => (":noreply", &[2, 3]),
        (":noreply", 2 | 3) => (":stop, :normal", &[1]),
        (":stop", 4) => (":reply", &[2, 3]),
        _ => return None,
    };
    editor.can_drop(
        (1..parts.len())
            .filter(|index| !kept.contains(index))
            .map(|index| parts[index]),
    )?;
    let rest: Vec<_> = kept.iter().map(|&index| parts[index].text()).collect();
    editor.replace(
        node,
        Code::closed(format!("{{{tag}, {}}}", rest.join(", "))),
    );
    Some(())
}
