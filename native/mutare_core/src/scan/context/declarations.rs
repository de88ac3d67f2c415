//! Walks a module's body: its functions, attributes and directives.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::calls::arguments;
use super::{Attribute, Definition, Form, Module, Place, Walker, Zone};
use crate::resolve::{Local, Route};
use crate::syntax::{Call, Def, Kind, Node};

/// Attributes that the compiler or a tool reads.
const RESERVED: &str = "after_compile after_verify before_compile behaviour callback compile \
    deprecated derive dialyzer doc enforce_keys external_resource fallback_to_any file impl \
    macrocallback moduledoc nifs on_definition on_load opaque optional_callbacks shortdoc spec \
    type typedoc typep vsn";

#[derive(Default)]
pub struct ModuleState<'t> {
    pub name: String,
    index: Option<usize>,
    /// Each attribute's latest value.
    current: HashMap<&'t str, usize>,
    /// Every value that was set, with its name.
    values: Vec<(&'t str, Node<'t>, Attribute)>,
    /// Attributes whose reads cannot be told from the source: set in a branch, or named by an atom
    /// in a call on `Module`.
    indirect: HashSet<&'t str>,
    /// Attributes that a command is built from.
    commands: HashSet<&'t str>,
    /// How many `if`s or `for`s are open.
    branches: usize,
    after_impl: bool,
    generation: u32,
}

impl<'t> Walker<'t> {
    /// Code in a module's body is not mutated, but it can hold functions and attributes.
    pub(super) fn module_body(&mut self, node: Node<'t>) {
        self.raw_name(node);
        match node.kind() {
            _ if self.withhold(node) => {}
            Kind::Unary if node.op() == "@" => self.attribute(node),
            Kind::Call => self.declaration(node),
            Kind::Binary if node.op() == "|>" => {
                node.last_child()
                    .into_iter()
                    .for_each(|stage| self.declaration(stage));
            }
            _ => node.children().for_each(|child| self.module_body(child)),
        }
    }

    pub(super) fn declaration(&mut self, node: Node<'t>) {
        let route = self.route(node);
        let Some(call) = node.call_or_name() else {
            return self.raw(node);
        };
        match (route, call.name()) {
            (Route::Builtin, "defmodule" | "defimpl") => self.module(call),
            (Route::Builtin, "alias" | "import" | "require" | "use") => self.directive(call),
            (Route::Builtin, "defoverridable") => {
                self.module.generation += 1;
                self.raw(node);
            }
            (Route::Builtin, "quote" | "defprotocol") => self.raw(node),
            (Route::Builtin, _) if self.module.index.is_some() && node.def().is_some() => {
                node.def().into_iter().for_each(|def| self.definition(def));
            }
            (Route::Builtin | Route::Function, _) => {
                if self
                    .out
                    .callee(node)
                    .is_some_and(|callee| callee.module == "Module")
                {
                    self.module
                        .indirect
                        .extend(call.args().filter_map(Node::atom_name));
                }
                self.module.branches += 1;
                for part in call.receiver.into_iter().chain(arguments(node)) {
                    self.module_body(part);
                }
                self.module.branches -= 1;
            }
            _ => self.scoped(|walker| walker.routed(node, route, Zone::Expression)),
        }
    }

    fn module(&mut self, call: Call<'t>) {
        let (Some(first), Some(body)) = (call.args().next(), call.section("do")) else {
            return self.raw(call.node);
        };
        let outer = &self.module.name;
        let spell = |node: Node| {
            self.resolver
                .module_name(node, outer)
                .unwrap_or(node.text().to_owned())
        };
        let mut behaviours = Vec::new();
        let name = if call.name() == "defimpl" {
            behaviours.push(spell(first));
            let target = call.args().find_map(|arg| arg.keyword("for"));
            format!("{}.{}", spell(first), target.map_or(outer.clone(), spell))
        } else if first.is(Kind::Alias) && !outer.is_empty() && !first.text().starts_with("Elixir.")
        {
            let short = first.text().split('.').next().unwrap_or_default();
            let name = format!("{outer}.{}", first.text());
            self.alias(short, format!("{outer}.{short}"));
            name
        } else {
            spell(first)
        };
        call.args()
            .filter(|arg| !arg.contains(body))
            .for_each(|arg| self.raw(arg));
        self.fill(body, |context| {
            (context.place, context.definition) = (Place::Module, None)
        });
        let index = Some(self.out.modules.len());
        self.out.modules.push(Module {
            node: call.node.id(),
            name: name.clone(),
            behaviours,
        });

        let outer = mem::replace(
            &mut self.module,
            ModuleState {
                name,
                index,
                ..ModuleState::default()
            },
        );
        let locals = mem::replace(&mut self.resolver.locals, locals(body));
        let (aliases, imports) = (self.resolver.aliases.len(), self.resolver.imports.len());
        self.module_body(body);
        self.attribute_values();
        self.resolver.aliases.truncate(aliases);
        self.resolver.imports.truncate(imports);
        (self.module, self.resolver.locals) = (outer, locals);
    }

    fn directive(&mut self, call: Call<'t>) {
        self.raw(call.node);
        let Some(target) = call.args().next() else {
            return;
        };
        let name_of = |node| self.resolver.module_name(node, &self.module.name);
        let group = target
            .last_child()
            .filter(|group| target.is(Kind::Dot) && group.is(Kind::Tuple));
        let named: Vec<(Node, String)> = match (group, target.first_child().and_then(name_of)) {
            (Some(group), Some(base)) => group
                .children()
                .map(|one| (one, format!("{base}.{}", one.text())))
                .collect(),
            _ => name_of(target)
                .map(|name| (target, name))
                .into_iter()
                .collect(),
        };
        let renamed = call.args().last().and_then(|options| options.keyword("as"));
        for (node, full) in named {
            match call.name() {
                "use" => self.note_behaviour(full),
                "import" => {
                    for (option, only) in [("only", true), ("except", false)] {
                        let Some(list) = call
                            .args()
                            .last()
                            .and_then(|options| options.keyword(option))
                        else {
                            continue;
                        };
                        let names = list
                            .pairs()
                            .filter_map(|(key, _)| key.atom_name().map(str::to_owned));
                        self.out
                            .partial_imports
                            .push((full.clone(), only, names.collect()));
                    }
                    self.resolver.imports.push(full);
                }
                "require" if renamed.is_none() => {}
                _ => {
                    let short = renamed
                        .unwrap_or(node)
                        .text()
                        .rsplit('.')
                        .next()
                        .unwrap_or_default();
                    self.alias(short, full);
                }
            }
        }
    }

    fn alias(&mut self, short: &'t str, full: String) {
        self.out.aliases.push(short.to_owned());
        self.resolver.aliases.push((short, full));
    }

    fn note_behaviour(&mut self, name: String) {
        if let Some(index) = self.module.index {
            self.out.modules[index].behaviours.push(name);
        }
    }

    fn definition(&mut self, def: Def<'t>) {
        let node = def.call.node;
        let definition = Some(self.out.definitions.len() as u32);
        self.out.definitions.push(Definition {
            node: node.id(),
            module: self.module.index.unwrap_or_default(),
            is_impl: mem::take(&mut self.module.after_impl),
            generation: self.module.generation,
        });
        let is_guard = def.call.name().starts_with("defguard");
        let place = if is_guard { Place::Module } else { Place::Head };
        self.fill(node, |context| {
            (context.place, context.definition) = (place, definition)
        });
        for section in def.call.sections() {
            self.fill(section.body, |context| context.place = Place::Body);
        }
        if let Some(name) = def.head.first_child().filter(|_| def.head.is(Kind::Call)) {
            self.raw(if def.name() == "unquote" {
                def.head
            } else {
                name
            });
        }
        self.scoped(|walker| {
            if let Some(list) = def
                .head
                .call()
                .and_then(|call| call.arguments)
                .filter(|_| def.name() != "unquote")
            {
                walker.set(list, Zone::Pattern, Form::Syntax);
            }
            walker.patterns(def.parameters());
            if let Some(guard) = def.guard {
                guard
                    .parent()
                    .into_iter()
                    .for_each(|when| walker.set(when, Zone::Pattern, Form::Syntax));
                walker.raw_name(def.head);
                walker.guard(guard);
            }
            walker.sections(def.call, |_| true);
        });
    }

    pub(super) fn default_argument(&mut self, node: Node<'t>) {
        self.fill(node, |context| context.place = Place::Default);
        self.scoped(|walker| walker.expression(node));
    }

    fn attribute(&mut self, node: Node<'t>) {
        let (name, value) = match node.attribute() {
            Some((name, Some(value))) => (name, value),
            _ => return self.raw(node),
        };
        self.raw(value);
        match name {
            "impl" => self.module.after_impl = value.text() != "false",
            "behaviour" => {
                let behaviour = self.resolver.module_name(value, &self.module.name);
                self.note_behaviour(behaviour.unwrap_or_default());
            }
            _ if RESERVED.split(' ').any(|reserved| reserved == name) => {}
            _ => {
                if self.module.branches > 0 {
                    self.module.indirect.insert(name);
                }
                self.module.current.insert(name, self.module.values.len());
                let attribute = Attribute {
                    value: value.id(),
                    uses: Vec::new(),
                    is_switchable: true,
                };
                self.module.values.push((name, value, attribute));
            }
        }
    }

    /// `can_switch` says whether the read is an expression or a guard.
    pub(super) fn use_attribute(&mut self, name: &'t str, node: Node<'t>, can_switch: bool) {
        if self.in_command {
            self.module.commands.insert(name);
        }
        let can_switch = can_switch && self.at(node).place != Place::Module;
        if let Some(&index) = self.module.current.get(name) {
            let attribute = &mut self.module.values[index].2;
            attribute.is_switchable &= can_switch;
            if attribute.uses.last() != Some(&node.id()) {
                attribute.uses.push(node.id());
            }
        }
    }

    /// Opens the literal values that the module reads, now that all reads are known. An attribute
    /// that the source never reads is an option for some macro, and as raw as its arguments.
    fn attribute_values(&mut self) {
        let values = mem::take(&mut self.module.values);
        // A command may be built from an attribute that is built from others.
        for (name, value, _) in values.iter().rev() {
            if self.module.commands.contains(name) {
                let reads = value.subtree().filter_map(Node::attribute);
                self.module.commands.extend(reads.map(|read| read.0));
            }
        }
        let read: HashSet<_> = values
            .iter()
            .filter(|v| !v.2.uses.is_empty())
            .map(|v| v.0)
            .collect();
        for (name, value, mut attribute) in values {
            let indirect = self.module.indirect.contains(name);
            let is_read = !attribute.uses.is_empty() || indirect && read.contains(name);
            if is_read && !self.module.commands.contains(name) && is_literal(value) {
                attribute.is_switchable &= !indirect;
                attribute.uses.sort_unstable();
                attribute.uses.dedup();
                self.expression(value);
                let at = self
                    .out
                    .attributes
                    .partition_point(|other| other.value < value.id());
                self.out.attributes.insert(at, attribute);
            }
        }
    }
}

/// Literals, and arithmetic on them such as `60 * 1000`.
fn is_literal(value: Node) -> bool {
    value.subtree().all(|node| match node.kind() {
        Kind::Identifier | Kind::Call | Kind::Fn | Kind::Access | Kind::Interpolation => false,
        Kind::Unary | Kind::Binary => matches!(
            node.op(),
            "+" | "-" | "*" | "/" | "**" | ".." | "//" | "=>" | "<>" | "++"
        ),
        _ => true,
    })
}

/// What a module's body defines, outside `quote` and nested modules.
fn locals(body: Node<'_>) -> HashMap<(&str, u32), Local> {
    let mut found = HashMap::new();
    let mut pending = vec![body];
    while let Some(node) = pending.pop() {
        if let Some(def) = node.def() {
            let local = match def.call.name() {
                "def" | "defp" => Local::Function,
                "defmacro" | "defmacrop" => Local::Macro,
                _ => Local::Guard,
            };
            let most = def.parameters().count() as u32;
            let defaults = def
                .parameters()
                .filter(|p| p.binary("\\\\").is_some())
                .count() as u32;
            found.extend((most - defaults..=most).map(|arity| ((def.name(), arity), local)));
        } else if !node.is(Kind::Unary)
            && !node
                .call()
                .is_some_and(|call| matches!(call.name(), "quote" | "defmodule" | "defimpl"))
        {
            pending.extend(node.children());
        }
    }
    found
}
