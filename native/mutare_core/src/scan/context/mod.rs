//! What each node of a file is to the compiler: an expression, a pattern, a guard, or none of our
//! business. The families read this to choose edits, and the renderer to place switches.

mod calls;
mod constructs;
mod declarations;
mod values;
mod variables;

use std::collections::HashMap;

use crate::resolve::{CallKind, Callee, Event, Resolver, Spelling, UserRoute};
use crate::syntax::{Node, NodeId, Tree};
use variables::Variables;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum Zone {
    Expression,
    Pattern,
    Guard,
    /// Neither mutated nor wrapped. It can still hold expressions, as a query holds `^value`.
    Raw,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A whole value of its zone. A `Body` of statements is one too.
    Value,
    /// A value whose parent reads its spelling, so that it cannot be wrapped: a string in `<<>>`,
    /// the body of a capture.
    Fixed,
    /// The call to the right of `|>`.
    Stage,
    /// A piece of a larger construct: an argument list, a pair, a clause, a `def`.
    Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Runs while the module compiles: an attribute's value, a `defguard`.
    Module,
    /// The parameters and guard of a `def`.
    Head,
    /// A default argument.
    Default,
    /// The `do`, `rescue`, `catch`, `else` or `after` of a `def`.
    Body,
    /// A routed argument of a macro in a module's body, such as the block of a route.
    Block,
}

#[derive(Debug, Clone, Copy)]
pub struct Context {
    pub zone: Zone,
    pub form: Form,
    pub place: Place,
    /// Inside `&(...)`.
    pub in_capture: bool,
    /// No family may replace this node, though an expression around it may be replaced.
    pub frozen: bool,
    /// The node binds a variable that is read outside it.
    pub leaks: bool,
    /// It leaks, or a macro that we cannot see into may make it leak.
    pub may_leak: bool,
    /// Index into [`Analysis::definitions`].
    pub definition: Option<u32>,
    /// Whether the walk gave this node a zone; the others take their parent's.
    visited: bool,
}

impl Context {
    /// Whether a `case` around the node leaves the program's meaning alone.
    pub fn is_wrappable(&self) -> bool {
        self.zone == Zone::Expression && self.form == Form::Value && !self.may_leak
    }
}

#[derive(Debug, Clone)]
pub struct Module {
    /// The `defmodule` or `defimpl`.
    pub node: NodeId,
    pub name: String,
    /// What it names with `use` or `@behaviour`, and the protocol that it implements.
    pub behaviours: Vec<String>,
}

/// One clause of a function or macro.
#[derive(Debug, Clone)]
pub struct Definition {
    /// The call of `def`; see [`Node::def`].
    pub node: NodeId,
    /// Index into [`Analysis::modules`].
    pub module: usize,
    /// Whether `@impl` comes before it.
    pub is_impl: bool,
    /// How many `defoverridable`s come before it in its module. Clauses on two sides of one are
    /// two functions.
    pub generation: u32,
}

/// One `@name value`, with the reads that see this value.
#[derive(Debug, Clone)]
pub struct Attribute {
    pub value: NodeId,
    /// The `@name` nodes.
    pub uses: Vec<NodeId>,
    /// Whether every use is an expression or a guard in a function.
    pub is_switchable: bool,
}

/// A call of a macro that has no route.
#[derive(Debug, Clone)]
pub struct Unrouted {
    pub node: NodeId,
    /// How many literals, operators and calls it hides.
    pub hidden: usize,
}

#[derive(Debug, Clone, Copy)]
struct Target {
    /// Index into `Analysis::names`.
    module: u32,
    arity: u32,
    is_macro: bool,
    kind: CallKind,
}

#[derive(Debug, Default)]
pub struct Analysis {
    contexts: Vec<Context>,
    targets: Vec<Option<Target>>,
    names: Vec<String>,
    /// For each variable, the occurrence that bound it.
    binders: Vec<Option<NodeId>>,
    /// Each `import` with `only:` or `except:`: the module, whether it is `only:`, and the names.
    partial_imports: Vec<(String, bool, Vec<String>)>,
    /// The short names that an `alias` or a nested module takes anywhere in the file.
    aliases: Vec<String>,
    pub modules: Vec<Module>,
    pub definitions: Vec<Definition>,
    /// In source order.
    pub attributes: Vec<Attribute>,
    pub unrouted: Vec<Unrouted>,
    /// The line of each piece of code withheld because the parser may misread it, and why.
    pub withheld: Vec<(u32, &'static str)>,
}

impl Analysis {
    /// Recurses as deep as the tree; see [`crate::syntax::with_deep_stack`].
    pub fn new(tree: &Tree, events: &[Event], routes: &[UserRoute]) -> Self {
        let blank = Context {
            zone: Zone::Raw,
            form: Form::Syntax,
            place: Place::Module,
            in_capture: false,
            frozen: false,
            leaks: false,
            may_leak: false,
            definition: None,
            visited: false,
        };
        let count = tree.node_count();
        let mut walker = Walker {
            out: Analysis {
                contexts: vec![blank; count],
                targets: vec![None; count],
                ..Self::default()
            },
            resolver: Resolver::new(tree, events),
            routes,
            doubts: tree
                .doubts()
                .iter()
                .map(|doubt| (doubt.node, doubt.why))
                .collect(),
            name_ids: HashMap::new(),
            variables: Variables::new(count),
            module: declarations::ModuleState::default(),
            in_command: false,
        };
        walker.module_body(tree.root());
        let Walker {
            mut out, variables, ..
        } = walker;
        out.binders = variables.finish(tree, &mut out.contexts);
        for node in tree.root().subtree() {
            if let Some(parent) = node.parent().filter(|_| !out.context(node).visited) {
                out.contexts[node.id() as usize].zone = out.context(parent).zone;
            }
        }
        out
    }

    pub fn context(&self, node: Node) -> Context {
        self.contexts[node.id() as usize]
    }

    /// What a call, an operator, or the name in a stage or a named capture resolves to. `not in`
    /// resolves to `in`.
    pub fn callee<'a>(&'a self, node: Node<'a>) -> Option<Callee<'a>> {
        let Target {
            module,
            arity,
            is_macro,
            kind,
        } = self.targets[node.id() as usize]?;
        let name = match (node.call_or_name(), node.op()) {
            (Some(call), _) => call.name(),
            (None, "not in") => "in",
            (None, op) => op,
        };
        Some(Callee {
            module: &self.names[module as usize],
            name,
            arity,
            is_macro,
            kind,
        })
    }

    /// The name of the Kernel function, Kernel macro or special form that `node` calls.
    pub fn builtin<'a>(&'a self, node: Node<'a>) -> Option<&'a str> {
        self.callee(node)
            .filter(|callee| callee.builtin().is_some())
            .map(|callee| callee.name)
    }

    /// The occurrence that bound the variable `node`. A pattern's first mention binds itself.
    pub fn binder<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        self.binders[node.id() as usize].map(|id| node.tree().node(id))
    }

    /// The clause of a function or macro that holds `node`.
    pub fn definition(&self, node: Node) -> Option<&Definition> {
        self.context(node)
            .definition
            .map(|index| &self.definitions[index as usize])
    }

    /// Whether `name` means `module`'s function wherever this file imports `module`.
    pub fn imports(&self, module: &str, name: &str) -> bool {
        (self
            .partial_imports
            .iter()
            .filter(|import| import.0 == module))
        .all(|(_, only, names)| names.iter().any(|listed| listed == name) == *only)
    }

    /// A spelling of `module` that no alias in this file captures.
    pub fn absolute(&self, module: &str) -> String {
        let is_taken = self
            .aliases
            .iter()
            .any(|alias| module.split('.').next() == Some(alias.as_str()));
        format!("{}{module}", if is_taken { "Elixir." } else { "" })
    }

    /// The attribute whose value holds `node`.
    pub fn attribute(&self, node: Node) -> Option<&Attribute> {
        let started = self
            .attributes
            .partition_point(|attribute| attribute.value <= node.id());
        let last = self.attributes[..started].last()?;
        node.tree().node(last.value).contains(node).then_some(last)
    }
}

struct Walker<'t> {
    out: Analysis,
    resolver: Resolver<'t>,
    routes: &'t [UserRoute],
    doubts: HashMap<NodeId, &'static str>,
    name_ids: HashMap<String, u32>,
    variables: Variables<'t>,
    module: declarations::ModuleState<'t>,
    /// Inside the arguments of a call that runs a program.
    in_command: bool,
}

impl<'t> Walker<'t> {
    fn at(&mut self, node: Node) -> &mut Context {
        &mut self.out.contexts[node.id() as usize]
    }

    fn set(&mut self, node: Node, zone: Zone, form: Form) {
        let context = self.at(node);
        (context.zone, context.form, context.visited) = (zone, form, true);
    }

    /// Changes the context of `node` and of everything in it.
    fn fill(&mut self, node: Node, change: impl Fn(&mut Context)) {
        self.out.contexts[node.ids()].iter_mut().for_each(change);
    }

    /// Records what `node` calls.
    fn resolve(&mut self, node: Node<'t>) -> Option<Callee<'_>> {
        let call = Spelling::of(node)?;
        let found = self.resolver.resolve(&call, &self.module.name)?;
        let module = self
            .name_ids
            .get(&found.module[..])
            .copied()
            .unwrap_or_else(|| {
                let id = self.out.names.len() as u32;
                self.out.names.push(found.module.to_string());
                self.name_ids.insert(found.module.to_string(), id);
                id
            });
        self.out.targets[node.id() as usize] = Some(Target {
            module,
            arity: call.arity,
            is_macro: found.is_macro,
            kind: found.kind,
        });
        self.out.callee(node)
    }

    /// Runs `walk` so that the variables which it binds end with it.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let mark = self.variables.mark();
        walk(self);
        self.variables.release(mark);
    }
}
