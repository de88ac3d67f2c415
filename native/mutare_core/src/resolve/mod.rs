//! What each call resolves to: the compiler's word where a tracer gave it, else Kernel's defaults.

mod kernel;
mod routes;

use std::collections::HashMap;

use crate::syntax::{Kind, Node, Tree};

pub use kernel::is_guard_function;
pub use routes::{Route, Treatment, UserRoute, route};

pub const KERNEL: &str = "Kernel";
pub const SPECIAL_FORMS: &str = "Kernel.SpecialForms";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum CallKind {
    Imported,
    Local,
    Remote,
}

/// One event of the compiler's tracer.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Event {
    pub line: u32,
    pub column: u32,
    /// As `inspect` prints it.
    pub module: String,
    pub name: String,
    pub arity: u32,
    pub is_macro: bool,
    pub kind: CallKind,
}

/// The function or macro behind a call, an operator, a sigil or a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Callee<'a> {
    /// As `inspect` prints it.
    pub module: &'a str,
    pub name: &'a str,
    /// Counts a piped argument and a `do` block.
    pub arity: u32,
    pub is_macro: bool,
    pub kind: CallKind,
}

impl Callee<'_> {
    pub fn is(&self, module: &str, name: &str) -> bool {
        self.name == name && self.module == module
    }

    /// The name, if this is one of Kernel's own or a special form.
    pub fn builtin(&self) -> Option<&str> {
        matches!(self.module, KERNEL | SPECIAL_FORMS).then_some(self.name)
    }
}

/// A call as the source spells it.
#[derive(Debug, Clone, Copy)]
pub struct Spelling<'t> {
    pub node: Node<'t>,
    pub receiver: Option<Node<'t>>,
    pub name: &'t str,
    /// The byte offset at which the tracer reports the call.
    pub at: usize,
    pub arity: u32,
}

impl<'t> Spelling<'t> {
    /// `node` is a call, an operator, a sigil, or the name in a stage or a named capture.
    pub fn of(node: Node<'t>) -> Option<Self> {
        let plain = |name, at, arity| {
            Some(Self {
                node,
                receiver: None,
                name,
                at,
                arity,
            })
        };
        match node.kind() {
            Kind::Unary => plain(node.op(), node.op_span().start, 1),
            Kind::Binary if node.op() == "not in" => plain("in", node.op_span().start, 2),
            Kind::Binary if node.op() == "//" => plain("..//", node.op_span().start, 3),
            Kind::Binary => plain(node.op(), node.op_span().start, 2),
            _ => {
                let call = node.call_or_name()?;
                let name = call.name.filter(|name| !name.is(Kind::Call))?;
                let capture = node
                    .parent()?
                    .wrapped()
                    .parent()
                    .and_then(Node::named_capture);
                let arity = match capture {
                    Some((captured, arity)) if captured.node == node => arity,
                    _ => call.all_args().count() as u32,
                };
                Some(Self {
                    node,
                    receiver: call.receiver,
                    name: name.text(),
                    at: name.from(),
                    arity,
                })
            }
        }
    }
}

/// What a file's own text says about a local name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Local {
    Function,
    Macro,
    Guard,
}

pub struct Resolver<'t> {
    tree: &'t Tree,
    /// Sorted by line, name, arity and column.
    events: Vec<&'t Event>,
    /// Each `alias` in force: the short name and the full one.
    pub aliases: Vec<(&'t str, String)>,
    pub imports: Vec<String>,
    /// What the current module defines, by name and arity.
    pub locals: HashMap<(&'t str, u32), Local>,
}

/// A callee that owns its module's name where the text, and not the tracer, gave it.
#[derive(Debug, Clone)]
pub struct Resolved<'t> {
    pub module: std::borrow::Cow<'t, str>,
    pub is_macro: bool,
    pub kind: CallKind,
}

impl<'t> Resolver<'t> {
    pub fn new(tree: &'t Tree, events: &'t [Event]) -> Self {
        let mut events: Vec<_> = events.iter().collect();
        events.sort_by_key(|e| (e.line, &e.name, e.arity, e.column, e.kind));
        // An import that the compiler inlines is traced again as a call on `:erlang`.
        events.dedup_by_key(|e| (e.line, &e.name, e.arity, e.column));
        Self {
            tree,
            events,
            aliases: Vec::new(),
            imports: Vec::new(),
            locals: HashMap::new(),
        }
    }

    /// `None` for a call on a value. `current` is the enclosing module.
    pub fn resolve(&self, call: &Spelling, current: &str) -> Option<Resolved<'t>> {
        if call.receiver.is_none() && kernel::is_special_form(call.name) {
            return Some(Resolved {
                module: SPECIAL_FORMS.into(),
                is_macro: true,
                kind: CallKind::Imported,
            });
        }
        let spelled = match call.receiver {
            Some(receiver) => self.module_name(receiver, current),
            None => None,
        };
        let traced = self.traced(call).filter(|event| {
            let inlined = event.module.starts_with(':')
                && call
                    .receiver
                    .is_some_and(|receiver| receiver.is(Kind::Alias))
                && spelled
                    .as_ref()
                    .is_some_and(|module| matches!(&module[..], KERNEL | "Bitwise" | "Map"));
            !inlined && (event.kind == CallKind::Remote || call.receiver.is_none())
        });
        if let Some(event) = traced {
            // `use Phoenix.Component` brings a `def` of its own, which hands all on to Kernel's.
            let wraps_kernel = event.module == "Phoenix.Component.Declarative"
                && matches!(call.name, "def" | "defp");
            let module = if wraps_kernel { KERNEL } else { &event.module }.into();
            return Some(Resolved {
                module,
                is_macro: event.is_macro,
                kind: event.kind,
            });
        }
        if call.receiver.is_none() {
            return Some(self.by_default(call, current));
        }
        let module = spelled?;
        let is_macro = has_block(call) || kernel::is_macro(&module, call.name, call.arity);
        Some(Resolved {
            module: module.into(),
            is_macro,
            kind: CallKind::Remote,
        })
    }

    /// The module of a sigil's macro.
    pub fn sigil(&self, node: Node, name: &str) -> &'t str {
        let name = format!("sigil_{name}");
        let call = Spelling {
            node,
            receiver: None,
            name: &name,
            at: node.from(),
            arity: 2,
        };
        match self.traced(&call) {
            Some(event) => &event.module,
            None if kernel::defines(&name, 2) && !self.locals.contains_key(&(&name[..], 2)) => {
                KERNEL
            }
            None => "",
        }
    }

    /// The full name of the module that `node` spells, if it spells one.
    pub fn module_name(&self, node: Node, current: &str) -> Option<String> {
        match node.kind() {
            Kind::Atom => Some(node.text().to_owned()),
            Kind::Identifier if node.text() == "__MODULE__" => Some(current.to_owned()),
            Kind::Dot => {
                let base = self.module_name(node.first_child()?, current)?;
                Some(format!("{base}.{}", node.last_child()?.text()))
            }
            Kind::Alias => {
                let name: String = node.text().split_whitespace().collect();
                let first = name.split('.').next()?;
                Some(match self.aliases.iter().rfind(|alias| alias.0 == first) {
                    Some((_, full)) => format!("{full}{}", &name[first.len()..]),
                    None => name
                        .strip_prefix("Elixir.")
                        .map_or(name.clone(), str::to_owned),
                })
            }
            _ => None,
        }
    }

    fn by_default(&self, call: &Spelling, current: &str) -> Resolved<'t> {
        let imported = |module: &'static str| Resolved {
            module: module.into(),
            is_macro: kernel::is_macro(module, call.name, call.arity),
            kind: CallKind::Imported,
        };
        let local = self.locals.get(&(call.name, call.arity));
        if local.is_none() {
            if kernel::defines(call.name, call.arity) {
                return imported(KERNEL);
            }
            if let Some(module) = self
                .imports
                .iter()
                .find_map(|m| kernel::exporter(m, call.name))
            {
                return imported(module);
            }
        }
        Resolved {
            module: current.to_owned().into(),
            is_macro: local.map_or(has_block(call), |local| *local != Local::Function),
            kind: CallKind::Local,
        }
    }

    fn traced(&self, call: &Spelling) -> Option<&'t Event> {
        if self.events.is_empty() {
            return None;
        }
        let lines = self.tree.lines();
        let (line, column) = lines.position(call.at);
        let key = (line, call.name, call.arity);
        let start = self
            .events
            .partition_point(|e| (e.line, &e.name[..], e.arity) < key);
        let rest = &self.events[start..];
        let same = &rest[..rest.partition_point(|e| (e.line, &e.name[..], e.arity) == key)];
        if same.len() > 1 && !lines.is_ascii_up_to(call.at) {
            // The compiler counts graphemes in some tokens and code points in others.
            return same.get(self.rank(call, line)).or(same.last()).copied();
        }
        let at = same.partition_point(|e| e.column < column);
        match same.get(at) {
            Some(event) if event.column == column => Some(event),
            // The event of `not in` points at either word, depending on the version.
            _ if call.receiver.is_none() || !lines.is_ascii_up_to(call.at) => {
                same.get(at).or(same.last()).copied()
            }
            _ => None,
        }
    }

    /// How many calls of the same name and arity come before this one on its line.
    fn rank(&self, call: &Spelling, line: u32) -> usize {
        let before = self.tree.lines().span(line).start..call.at;
        let earlier = self.tree.text()[before.clone()]
            .match_indices(call.name)
            .filter(|(at, _)| {
                let at = before.start + at;
                let token = self.tree.covering(at..at + call.name.len());
                (std::iter::once(token)
                    .chain(token.ancestors().take(2))
                    .filter_map(Spelling::of))
                .any(|other| (other.at, other.name, other.arity) == (at, call.name, call.arity))
            });
        earlier.count()
    }
}

/// With no word from the compiler, a call with a `do` is taken for a macro.
fn has_block(call: &Spelling) -> bool {
    call.node
        .call()
        .is_some_and(|call| call.section("do").is_some())
}
