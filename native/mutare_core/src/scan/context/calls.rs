//! Walks a call's arguments as its route says.

use super::{Form, Place, Unrouted, Walker, Zone};
use crate::resolve::{self, CallKind, Local, Route, Treatment};
use crate::syntax::{Kind, Node};

pub(super) fn is_skipped(route: Route) -> bool {
    matches!(route, Route::Skip | Route::Command)
}

/// The arguments of a call or an operator, as the compiler counts them.
pub(super) fn arguments(node: Node<'_>) -> Vec<Node<'_>> {
    node.call_or_name().map_or_else(
        || node.children().collect(),
        |call| call.all_args().collect(),
    )
}

impl<'t> Walker<'t> {
    pub(super) fn route(&mut self, node: Node<'t>) -> Route<'t> {
        let routes = self.routes;
        let Some(callee) = self.resolve(node) else {
            return Route::Function;
        };
        let (route, kind, arity) = (resolve::route(&callee, routes), callee.kind, callee.arity);
        let is_own_guard = route == Route::Unrouted
            && kind == CallKind::Local
            && node.call_or_name().is_some_and(|call| {
                self.resolver.locals.get(&(call.name(), arity)) == Some(&Local::Guard)
            });
        if is_own_guard { Route::Function } else { route }
    }

    /// Walks a call or an operator. A stage walks what is piped into it.
    pub(super) fn call(&mut self, node: Node<'t>, zone: Zone) {
        let route = self.route(node);
        if let Some(call) = node.call() {
            call.name.into_iter().for_each(|name| self.raw_name(name));
            if let Some(fragment) = call.name.filter(|name| name.is(Kind::Call)) {
                self.raw(fragment);
            }
            match call.receiver {
                Some(module) if matches!(module.kind(), Kind::Alias | Kind::Atom | Kind::Dot) => {
                    self.raw_name(module)
                }
                Some(value) if self.out.callee(node).is_none() => self.value(value, zone),
                Some(module) => self.raw(module),
                None => {}
            }
        }
        self.routed(node, route, zone);
    }

    pub(super) fn routed(&mut self, node: Node<'t>, route: Route<'t>, zone: Zone) {
        let args = arguments(node);
        match route {
            Route::Function => self.siblings(args.into_iter(), zone),
            Route::Builtin => self.builtin(node, &args, zone),
            Route::Skip | Route::Command => {
                self.at(node).frozen = true;
                let outer = self.in_command;
                self.in_command |= route == Route::Command;
                args.iter().for_each(|&arg| self.raw(arg));
                self.in_command = outer;
                if args
                    .iter()
                    .flat_map(|arg| arg.subtree())
                    .any(|inner| inner.binary("=").is_some())
                {
                    self.variables.opaque(node);
                }
            }
            Route::Query => {
                let takes_query =
                    !matches!(node.call_or_name().map(|call| call.name()), Some("dynamic"));
                for (index, &arg) in args.iter().enumerate() {
                    let is_query = arg.binary("|>").is_some() || arg.is(Kind::Call);
                    if index == 0 && takes_query && is_query {
                        self.value(arg, zone);
                    } else {
                        self.pinned(arg);
                    }
                }
            }
            Route::Translation => args.into_iter().for_each(|arg| self.translated(arg, zone)),
            Route::Arguments(treatments) => {
                for (index, &arg) in args.iter().enumerate() {
                    match treatments.get(index).unwrap_or(&Treatment::Raw) {
                        Treatment::Expression => self.macro_argument(arg, zone),
                        Treatment::Pattern => self.scoped(|walker| walker.guarded_pattern(arg)),
                        Treatment::Raw => self.raw(arg),
                    }
                }
                self.variables.opaque(node);
            }
            Route::Block => {
                let body = node.call().and_then(|call| call.section("do"));
                args.iter()
                    .filter(|arg| !arg.is(Kind::DoBlock))
                    .for_each(|&arg| self.raw(arg));
                body.into_iter()
                    .for_each(|body| self.macro_argument(body, zone));
            }
            Route::Declaration | Route::Unrouted => {
                args.iter().for_each(|&arg| self.raw(arg));
                self.variables.opaque(node);
                if route == Route::Unrouted {
                    self.note_unrouted(node, &args);
                }
            }
        }
    }

    /// Code that a macro may put anywhere, in a function of its own for one.
    fn macro_argument(&mut self, arg: Node<'t>, zone: Zone) {
        if self.at(arg).place == Place::Module {
            self.fill(arg, |context| context.place = Place::Block);
        }
        self.scoped(|walker| walker.value(arg, zone));
        // The macro reads an option's key while it expands.
        if matches!(arg.kind(), Kind::Keywords | Kind::List) && arg.pairs().next().is_some() {
            arg.pairs().for_each(|(key, _)| self.raw(key));
            (self.at(arg).form, self.at(arg).frozen) = (Form::Syntax, true);
        }
    }

    fn pinned(&mut self, node: Node<'t>) {
        if let Some(code) = node.unary("^") {
            self.raw_name(node);
            self.expression(code);
        } else if node.text().contains('^') {
            self.raw_name(node);
            node.children().for_each(|child| self.pinned(child));
        } else {
            self.raw(node);
        }
    }

    fn translated(&mut self, arg: Node<'t>, zone: Zone) {
        match arg.kind() {
            Kind::Keywords => {
                self.raw_name(arg);
                arg.pairs().for_each(|(_, value)| self.value(value, zone));
            }
            Kind::Call | Kind::Identifier if self.route(arg) == Route::Function => {
                self.value(arg, zone)
            }
            _ => self.raw(arg),
        }
    }

    fn note_unrouted(&mut self, node: Node<'t>, args: &[Node<'t>]) {
        // In a module's body, only a block is likely to be code and not a declaration.
        let in_module = self.at(node).place == Place::Module;
        let code = args
            .iter()
            .filter(|arg| !in_module || arg.is(Kind::DoBlock) || arg.keyword("do").is_some());
        let hidden = code.flat_map(|arg| arg.subtree()).filter(|inner| {
            matches!(
                inner.kind(),
                Kind::Binary
                    | Kind::Call
                    | Kind::Integer
                    | Kind::Float
                    | Kind::Boolean
                    | Kind::String
                    | Kind::Atom
            )
        });
        self.out.unrouted.push(Unrouted {
            node: node.id(),
            hidden: hidden.count(),
        });
    }
}
