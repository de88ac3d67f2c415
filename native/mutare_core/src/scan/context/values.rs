//! Walks literals, containers and operators.

use std::net::IpAddr;

use super::{Form, Walker, Zone};
use crate::resolve::KERNEL;
use crate::syntax::{Kind, Node};

impl<'t> Walker<'t> {
    pub(super) fn expression(&mut self, node: Node<'t>) {
        self.value(node, Zone::Expression);
    }

    /// Walks patterns that are matched together, so that a repeated variable is bound once.
    pub(super) fn patterns(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        let outer = self.variables.start_pattern();
        nodes
            .into_iter()
            .for_each(|node| self.value(node, Zone::Pattern));
        self.variables.end_pattern(outer);
    }

    pub(super) fn guard(&mut self, node: Node<'t>) {
        match node.binary("when") {
            Some((first, rest)) => {
                self.set(node, Zone::Guard, Form::Syntax);
                self.guard(first);
                self.guard(rest);
            }
            None => self.value(node, Zone::Guard),
        }
    }

    /// Leaves `node` alone, but notes the variables and attributes that it may read.
    pub(super) fn raw(&mut self, node: Node<'t>) {
        self.set(node, Zone::Raw, Form::Syntax);
        for inner in node.subtree() {
            if inner.is(Kind::Identifier) {
                self.variables.mention(inner.text(), inner);
            } else if let Some((name, _)) = inner.attribute() {
                self.use_attribute(name, inner, false);
            }
        }
    }

    /// Leaves a value and everything in it alone.
    pub(super) fn freeze(&mut self, node: Node<'t>) {
        self.at(node).frozen = true;
        node.children().for_each(|child| self.raw(child));
    }

    /// Walks siblings, such as arguments, none of which sees what another binds.
    pub(super) fn siblings(&mut self, nodes: impl Iterator<Item = Node<'t>>, zone: Zone) {
        let mark = self.variables.mark();
        let mut bound = Vec::new();
        for node in nodes {
            self.value(node, zone);
            if zone == Zone::Expression && self.variables.mark() > mark {
                bound.extend(self.variables.release(mark));
            }
        }
        self.variables.restore(bound);
    }

    /// Withholds `node` if the parser may have misread it.
    pub(super) fn withhold(&mut self, node: Node<'t>) -> bool {
        let Some(&why) = self.doubts.get(&node.id()) else {
            return false;
        };
        self.out.withheld.push((node.line(), why));
        self.freeze(node);
        self.variables.opaque(node);
        true
    }

    pub(super) fn value(&mut self, node: Node<'t>, zone: Zone) {
        let is_piece = matches!(
            node.kind(),
            Kind::Keywords | Kind::Pair | Kind::Key | Kind::Interpolation
        );
        self.set(
            node,
            zone,
            if is_piece { Form::Syntax } else { Form::Value },
        );
        if self.withhold(node) {
            return;
        }
        match node.kind() {
            Kind::Identifier if node.text() == "_" || is_pseudo_variable(node.text()) => {}
            Kind::Identifier if zone == Zone::Pattern => self.variables.bind(node),
            Kind::Identifier => self.variables.read(node),
            Kind::Tuple | Kind::String | Kind::Charlist | Kind::Sigil if is_address(node) => {
                self.freeze(node)
            }
            Kind::Block | Kind::Body | Kind::DoBlock => self.block(node, zone),
            Kind::Sigil => self.sigil(node, zone),
            Kind::Bitstring => node
                .children()
                .for_each(|segment| self.segment(segment, zone)),
            Kind::Map => self.map(node, zone),
            Kind::Unary => self.unary(node, zone),
            Kind::Binary => self.binary(node, zone),
            Kind::Call => self.call(node, zone),
            Kind::Fn => self.clauses(node, false),
            Kind::Dot => node.children().for_each(|part| self.raw(part)),
            Kind::Stab => self.freeze(node),
            Kind::Pair => {
                self.siblings(node.children(), zone);
                let key = node
                    .first_child()
                    .filter(|key| key.atom_name() == Some("do"));
                key.into_iter().for_each(|key| self.raw(key));
            }
            _ => self.siblings(node.children(), zone),
        }
    }

    fn block(&mut self, node: Node<'t>, zone: Zone) {
        if node.is(Kind::DoBlock) {
            self.at(node).form = Form::Syntax;
            node.children()
                .for_each(|body| self.scoped(|walker| walker.value(body, zone)));
        } else if node.clauses().next().is_some() {
            // Only the macro that takes these clauses knows what their heads mean.
            self.at(node).form = Form::Syntax;
            for clause in node.clauses() {
                self.scoped(|walker| {
                    clause
                        .patterns
                        .into_iter()
                        .chain(clause.guard)
                        .for_each(|head| walker.raw(head));
                    clause
                        .body
                        .into_iter()
                        .for_each(|body| walker.value(body, zone));
                });
            }
        } else {
            let (aliases, imports) = (self.resolver.aliases.len(), self.resolver.imports.len());
            node.children()
                .for_each(|statement| self.value(statement, zone));
            self.resolver.aliases.truncate(aliases);
            self.resolver.imports.truncate(imports);
            // A block that is one piece of syntax, such as `unquote_splicing`, is no value either.
            let inner = node.unwrapped();
            if node.first_child().is_none() || self.at(inner).form == Form::Syntax {
                self.at(node).form = Form::Syntax;
            }
        }
    }

    fn sigil(&mut self, node: Node<'t>, zone: Zone) {
        let name = node.quoted().map_or("", |quoted| quoted.sigil);
        if self.resolver.sigil(node, name) == KERNEL {
            return self.siblings(node.children(), zone);
        }
        self.freeze(node);
        // A template reads `assigns`, and any variable that its text names.
        self.variables.mention("assigns", node);
        self.variables.read_all(node);
    }

    pub(super) fn segment(&mut self, node: Node<'t>, zone: Zone) {
        let (value, spec) = node
            .binary("::")
            .map_or((node, None), |(value, spec)| (value, Some(spec)));
        self.set(node, zone, Form::Syntax);
        self.value(value, zone);
        spec.into_iter().for_each(|spec| self.raw(spec));
        // The compiler takes a segment's type from a literal's spelling.
        for layer in value
            .subtree()
            .take_while(|layer| layer.contains(value.unwrapped()))
        {
            let plain = matches!(layer.kind(), Kind::Identifier | Kind::Integer | Kind::Char);
            let typed = spec.is_some_and(|spec| {
                matches!(spec.text(), "binary" | "bitstring" | "bytes" | "bits")
            });
            if !plain && !typed && self.at(layer).form == Form::Value {
                self.at(layer).form = Form::Fixed;
            }
        }
    }

    fn map(&mut self, node: Node<'t>, zone: Zone) {
        let name = node.first_child().filter(|name| name.is(Kind::StructName));
        self.siblings(node.children().skip(usize::from(name.is_some())), zone);
        let Some(name) = name else { return };
        match name.first_child() {
            Some(variable) if variable.is(Kind::Identifier) => self.value(variable, zone),
            _ => self.raw(name),
        }
        self.fill(name, |context| {
            (context.zone, context.form, context.visited) = (Zone::Raw, Form::Syntax, true)
        });
        for entry in node.children().skip(1) {
            let entry = entry.binary("|").map_or(entry, |(_, changes)| changes);
            let arrow = entry.binary("=>").map(|(field, _)| field);
            entry
                .pairs()
                .map(|pair| pair.0)
                .chain(arrow)
                .for_each(|field| self.raw(field));
        }
    }

    fn unary(&mut self, node: Node<'t>, zone: Zone) {
        let Some(operand) = node.first_child() else {
            return;
        };
        match node.op() {
            "@" => {
                self.raw_name(operand);
                match node.attribute() {
                    Some((name, None)) => self.use_attribute(name, node, zone != Zone::Pattern),
                    _ => self.raw(node),
                }
            }
            "^" => {
                self.raw_name(operand);
                self.variables.pin(operand);
            }
            "&" => self.capture(node, operand),
            "-" | "+" if matches!(operand.kind(), Kind::Integer | Kind::Float) => {
                self.resolve(node);
                self.raw_name(operand);
            }
            _ => self.call(node, zone),
        }
    }

    /// Leaves alone a name that is not a variable.
    pub(super) fn raw_name(&mut self, node: Node) {
        self.set(node, Zone::Raw, Form::Syntax);
    }

    fn capture(&mut self, node: Node<'t>, body: Node<'t>) {
        if node.placeholder().is_some() {
            return self.raw_name(body);
        }
        if let Some((call, _)) = node.named_capture() {
            self.raw(body);
            let routes = self.routes;
            let route = self
                .resolve(call.node)
                .map(|callee| crate::resolve::route(&callee, routes));
            self.at(node).frozen = route.is_some_and(super::calls::is_skipped);
            return;
        }
        self.fill(body, |context| context.in_capture = true);
        self.scoped(|walker| walker.expression(body));
        // `&Mod.fun(&1)` compiles to the same fun as `&Mod.fun/1`, and funs are compared.
        for layer in body
            .subtree()
            .take_while(|layer| layer.contains(body.unwrapped()))
        {
            self.at(layer).form = Form::Fixed;
        }
    }

    fn binary(&mut self, node: Node<'t>, zone: Zone) {
        let Some((left, right)) = node.operands() else {
            return;
        };
        match node.op() {
            "=" if zone == Zone::Expression => {
                self.expression(right);
                self.patterns([left]);
            }
            "=" => self.siblings(node.children(), zone),
            "|" | "=>" => {
                self.at(node).form = Form::Syntax;
                self.siblings(node.children(), zone);
            }
            "\\\\" if zone == Zone::Pattern => {
                self.at(node).form = Form::Syntax;
                self.value(left, zone);
                self.default_argument(right);
            }
            "when" | "<-" | "::" | "\\\\" => self.raw(node),
            _ => self.call(node, zone),
        }
    }
}

fn is_pseudo_variable(name: &str) -> bool {
    matches!(
        name,
        "__MODULE__" | "__DIR__" | "__ENV__" | "__CALLER__" | "__STACKTRACE__"
    )
}

/// An IP address: a mutant of one would send the tests' traffic to another host.
fn is_address(node: Node) -> bool {
    if let Some(quoted) = node.quoted() {
        return quoted.content.parse::<IpAddr>().is_ok();
    }
    let is_number = |part: Node| part.is(Kind::Integer);
    let is_byte = |part: Node| part.text().parse::<u8>().is_ok() || part.text().starts_with("0x");
    match node.children().take(9).count() {
        4 => node.children().all(|part| is_number(part) && is_byte(part)),
        8 => node.children().all(is_number),
        _ => false,
    }
}
