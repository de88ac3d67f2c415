use crate::scan::context::{Form, Zone};
use crate::scan::editor::Editor;
use crate::scan::families::literals::is_literal;
use crate::scan::families::operators::conditions::is_boolean_operation;
use crate::scan::families::{Family, Functions, Rule};
use crate::syntax::{Call, Def, Kind, Node};

pub const RETURN_VALUE: Family = Family {
    name: "return_value",
    summary: "Replaces what a function or fn returns, in each branch, with a constant.",
    notes: "A number becomes `0` and `1`, a `<>` becomes `\"\"` and `\"mutare\"`, a `++` or `--` \
        becomes `[]` and `[:mutare]`, and anything else `nil` and `:mutare`. Leaves alone literals, \
        boolean operations, and functions, other than callbacks, whose every path returns `:ok` or `nil`.",
    labels: &["empty", "sentinel"],
    examples: &[
        "def total(cart), do: cart.net + cart.tax",
        "def owner(cart), do: find(cart.user_id)",
    ],
    rules: &[
        Rule::Functions(function),
        Rule::Values(&[Kind::Fn], anonymous),
    ],
};

fn function<'a>(editor: &mut Editor<'a>, clauses: &[Def<'a>]) -> Option<()> {
    let mut tails = Tails {
        editor,
        found: Vec::new(),
        falls_through: false,
    };
    clauses
        .iter()
        .for_each(|def| tails.sections(def.call, true));
    let Tails {
        found,
        falls_through,
        ..
    } = tails;
    let name = clauses.first()?.name();
    // A raise returns nothing, and a recursive call returns what the other paths do.
    let returns = |&&tail: &&Node<'a>| {
        let callee = editor.analysis.callee(last_call(tail));
        !callee.is_some_and(|callee| {
            callee.name == name
                && last_call(tail)
                    .call()
                    .is_some_and(|call| call.receiver.is_none())
        }) && !matches!(
            editor.analysis.builtin(tail),
            Some("raise" | "reraise" | "throw" | "exit")
        )
    };
    let mut results = found.iter().filter(returns).peekable();
    let is_procedure = !falls_through
        && results.peek().is_some()
        && results.all(|&tail| is_ok_or_nil(editor, tail));
    if !is_procedure || is_callback(editor, clauses) {
        for tail in found {
            replace(editor, tail, true);
        }
    }
    Some(())
}

fn anonymous<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let mut tails = Tails {
        editor,
        found: Vec::new(),
        falls_through: false,
    };
    tails.walk(node, true);
    // `Enum.each` drops the result, so the two constants would be one mutant.
    let taker = node
        .parent()?
        .parent()
        .and_then(|call| editor.analysis.callee(call));
    let is_used =
        !taker.is_some_and(|callee| callee.is("Enum", "each") || callee.is("Stream", "each"));
    for tail in tails.found {
        replace(editor, tail, is_used);
    }
    Some(())
}

struct Tails<'e, 'a> {
    editor: &'e Editor<'a>,
    found: Vec<Node<'a>>,
    /// A `with` that has no `else` returns whatever failed to match.
    falls_through: bool,
}

impl<'a> Tails<'_, 'a> {
    fn walk(&mut self, node: Node<'a>, is_section: bool) {
        if is_section && node.clauses().next().is_some() {
            return node
                .clauses()
                .filter_map(|clause| clause.body)
                .for_each(|body| self.walk(body, false));
        }
        let construct = last_call(node);
        match (self.editor.analysis.builtin(construct), construct.call()) {
            _ if self.editor.context(node).frozen => self.found.push(node),
            (
                Some(name @ ("if" | "unless" | "case" | "cond" | "receive" | "with" | "try")),
                Some(call),
            ) => {
                self.falls_through |= name == "with" && call.section("else").is_none();
                self.sections(call, name == "try");
            }
            _ if matches!(node.kind(), Kind::Body | Kind::Block) => {
                node.last_child()
                    .into_iter()
                    .for_each(|last| self.walk(last, false));
            }
            _ => self.found.push(node),
        }
    }

    /// In a `try`, `after` returns nothing, and `else` takes over what `do` gives.
    fn sections(&mut self, call: Call<'a>, is_try: bool) {
        let has_else = is_try && call.section("else").is_some();
        for section in call.sections() {
            if !(is_try && section.name == "after" || has_else && section.name == "do") {
                self.walk(section.body, !section.body.is(Kind::Fn));
            }
        }
    }
}

/// The last stage of a pipeline, or else `node`.
fn last_call(node: Node<'_>) -> Node<'_> {
    node.binary("|>")
        .map_or(node, |(_, stage)| stage.unwrapped())
}

fn replace<'a>(editor: &mut Editor<'a>, tail: Node<'a>, is_used: bool) -> Option<()> {
    let context = editor.context(tail);
    let is_open =
        context.zone == Zone::Expression && context.form != Form::Syntax && !context.frozen;
    if !is_open || is_literal(tail) || is_boolean_operation(editor, tail) {
        return None;
    }
    let (empty, sentinel) = match editor.analysis.builtin(last_call(tail)) {
        Some(
            "+" | "-" | "*" | "/" | "**" | "div" | "rem" | "abs" | "round" | "trunc" | "ceil"
            | "floor" | "length" | "byte_size" | "bit_size" | "map_size" | "tuple_size",
        ) => ("0", "1"),
        Some("<>") => ("\"\"", "\"mutare\""),
        Some("++" | "--") => ("[]", "[:mutare]"),
        _ => ("nil", ":mutare"),
    };
    editor.constant(tail, empty)?.label("empty");
    is_used
        .then(|| editor.constant(tail, sentinel))??
        .label("sentinel");
    Some(())
}

fn is_ok_or_nil<'a>(editor: &Editor<'a>, tail: Node<'a>) -> bool {
    const RETURN_OK: [Functions; 8] = [
        Functions(&["IO"], &["puts", "write", "warn"], &[]),
        Functions(&["Enum"], &["each"], &[]),
        Functions(&["Stream"], &["run"], &[]),
        Functions(
            &["File"],
            &["write!", "mkdir!", "mkdir_p!", "rm!", "cp!", "touch!"],
            &[],
        ),
        Functions(&["Process", ":timer"], &["sleep"], &[]),
        Functions(&["GenServer", "Agent"], &["cast"], &[]),
        Functions(&["Application", "System"], &["put_env", "delete_env"], &[]),
        Functions(&[":telemetry"], &["execute"], &[]),
    ];
    matches!(tail.text(), ":ok" | "nil")
        || (editor.analysis.callee(last_call(tail))).is_some_and(|callee| {
            callee.module == "Logger" || RETURN_OK.iter().any(|set| set.has(&callee))
        })
}

/// Without `@impl`, any public function of a module with a behaviour may be one.
fn is_callback(editor: &Editor, clauses: &[Def]) -> bool {
    let Some(first) = clauses
        .first()
        .and_then(|def| editor.analysis.definition(def.call.node))
    else {
        return false;
    };
    let marks_callbacks = || {
        editor
            .analysis
            .definitions
            .iter()
            .any(|other| other.module == first.module && other.is_impl)
    };
    first.is_impl
        || clauses[0].call.name() == "def"
            && !editor.analysis.modules[first.module].behaviours.is_empty()
            && !marks_callbacks()
}
