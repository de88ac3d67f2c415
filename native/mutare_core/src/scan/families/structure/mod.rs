//! Return values, patterns and clauses.

pub mod clauses;
pub mod genserver;
pub mod patterns;
pub mod return_value;

use std::collections::HashMap;

use crate::scan::editor::Editor;
use crate::syntax::Def;

/// The clauses with a body of each function and macro, in the order of their first.
pub fn functions<'a>(editor: &Editor<'a>) -> Vec<Vec<Def<'a>>> {
    let mut functions: Vec<Vec<Def>> = Vec::new();
    let mut positions = HashMap::new();
    for definition in &editor.analysis.definitions {
        let def = editor.tree.node(definition.node).def();
        let Some(def) = def.filter(|def| def.call.section("do").is_some()) else {
            continue;
        };
        let key = (
            definition.module,
            definition.generation,
            def.name(),
            def.parameters().count(),
        );
        let at = *positions.entry(key).or_insert_with(|| {
            functions.push(Vec::new());
            functions.len() - 1
        });
        functions[at].push(def);
    }
    functions
}
