//! Walks the special forms and Kernel's macros, each with its own scoping.

use super::{Form, Walker, Zone};
use crate::syntax::{Call, Kind, Node, Section};

impl<'t> Walker<'t> {
    pub(super) fn builtin(&mut self, node: Node<'t>, args: &[Node<'t>], zone: Zone) {
        let name = node.call_or_name().map_or(node.op(), |call| call.name());
        match (name, node.call(), args) {
            ("|>", None, &[_, stage]) => self.stage(node, stage, zone),
            ("and" | "or" | "&&" | "||", _, &[left, right]) => {
                self.value(left, zone);
                self.scoped(|walker| walker.value(right, zone));
            }
            ("//", _, &[range, step]) => {
                self.set(range, zone, Form::Syntax);
                self.siblings(range.children().chain([step]), zone);
            }
            ("if" | "unless" | "case", Some(call), &[subject, _])
                if call.section("do").is_some() =>
            {
                self.value(subject, zone);
                self.sections(call, |_| true);
            }
            ("cond" | "receive" | "try", Some(call), _) => self.sections(call, |_| true),
            ("with" | "for", Some(call), _) => self.qualified(call),
            ("match?", _, &[pattern, subject]) => {
                self.value(subject, zone);
                self.scoped(|walker| walker.guarded_pattern(pattern));
            }
            ("destructure", _, &[pattern, subject]) => {
                self.expression(subject);
                self.patterns([pattern]);
            }
            (
                "put_in" | "update_in" | "get_and_update_in" | "pop_in" | "get_in",
                _,
                [path, rest @ ..],
            ) => {
                self.path(*path);
                self.siblings(rest.iter().copied(), zone);
            }
            ("binding", _, _) => {
                self.freeze(node);
                self.variables.read_all(node);
            }
            ("quote", _, _) => self.freeze(node),
            (
                "unquote" | "unquote_splicing" | "var!" | "alias!" | "|>" | "if" | "unless"
                | "case",
                _,
                _,
            ) => {
                self.freeze(node);
                node.piped().into_iter().for_each(|piped| self.raw(piped));
                self.variables.opaque(node);
                if name == "unquote_splicing" {
                    self.at(node).form = Form::Syntax;
                }
            }
            _ if name.starts_with("def")
                || matches!(name, "alias" | "import" | "require" | "use") =>
            {
                self.declaration(node);
                // What follows depends on a directive as it does on a binding.
                self.variables.opaque(node);
                self.raw_name(node);
            }
            _ if name.starts_with("sigil_") => self.freeze(node),
            _ => self.siblings(args.iter().copied(), zone),
        }
    }

    fn stage(&mut self, pipe: Node<'t>, stage: Node<'t>, zone: Zone) {
        let call = stage.unwrapped();
        if call.call_or_name().is_none() {
            return self.freeze(pipe);
        }
        self.set(call, zone, Form::Stage);
        self.call(call, zone);
        self.at(pipe).frozen = self.at(call).frozen;
    }

    /// The first argument of `put_in/2` and its like, whose steps the macro reads.
    fn path(&mut self, node: Node<'t>) {
        let field_of = node
            .call()
            .filter(|call| call.arguments.is_none())
            .and_then(|call| call.receiver);
        match (field_of, node.first_child(), node.last_child()) {
            (Some(base), ..) => self.path(base),
            (None, Some(base), Some(key)) if node.is(Kind::Access) => {
                self.path(base);
                self.expression(key);
            }
            _ => return self.raw(node),
        }
        self.raw_name(node);
    }

    pub(super) fn guarded_pattern(&mut self, node: Node<'t>) {
        let (pattern, guard) = node.guarded();
        self.set(node, Zone::Pattern, Form::Syntax);
        self.patterns([pattern]);
        guard.into_iter().for_each(|guard| self.guard(guard));
    }

    /// Walks the chosen sections of a construct, each in a scope of its own.
    pub(super) fn sections(&mut self, call: Call<'t>, chosen: impl Fn(&str) -> bool) {
        for Section { name, body } in call.sections().filter(|section| chosen(section.name)) {
            if let Some((key, _)) = body.parent().and_then(Node::pair) {
                self.raw_name(key);
            }
            if body.clauses().next().is_none() || body.is(Kind::Fn) {
                self.scoped(|walker| walker.expression(body));
                continue;
            }
            self.set(body, Zone::Expression, Form::Syntax);
            if name == "rescue" {
                self.rescues(body);
            } else {
                self.clauses(body, name == "after" || call.name() == "cond");
            }
        }
    }

    /// The heads are patterns, except for the conditions of `cond` and the timeout of `after`.
    pub(super) fn clauses(&mut self, list: Node<'t>, heads_are_expressions: bool) {
        for clause in list.clauses() {
            self.scoped(|walker| {
                if let Some(head) = clause.patterns {
                    if heads_are_expressions {
                        walker.siblings(head.children(), Zone::Expression);
                    } else {
                        walker.set(head, Zone::Pattern, Form::Syntax);
                        walker.patterns(head.children());
                    }
                }
                if let Some(guard) = clause.guard {
                    guard
                        .parent()
                        .into_iter()
                        .for_each(|when| walker.set(when, Zone::Pattern, Form::Syntax));
                    walker.guard(guard);
                }
                clause
                    .body
                    .into_iter()
                    .for_each(|body| walker.expression(body));
            });
        }
    }

    fn rescues(&mut self, list: Node<'t>) {
        for clause in list.clauses() {
            self.scoped(|walker| {
                if let Some(head) = clause.patterns {
                    walker.raw(head);
                    walker.set(head, Zone::Pattern, Form::Syntax);
                    let caught = head
                        .first_child()
                        .map(|first| first.binary("in").map_or(first, |(left, _)| left));
                    walker.patterns(caught.filter(|caught| caught.is(Kind::Identifier)));
                }
                clause
                    .body
                    .into_iter()
                    .for_each(|body| walker.expression(body));
            });
        }
    }

    /// `with` and `for`.
    fn qualified(&mut self, call: Call<'t>) {
        let is_options = |arg: &Node| {
            arg.is(Kind::Keywords) || arg.is(Kind::List) && arg.keyword("do").is_some()
        };
        for (key, value) in call.args().filter(is_options).flat_map(Node::pairs) {
            self.raw_name(key);
            match key.atom_name() {
                Some("do" | "else") => {}
                Some("uniq") => {
                    self.expression(value);
                    self.at(value).form = Form::Fixed;
                }
                _ => self.scoped(|walker| walker.expression(value)),
            }
        }
        self.scoped(|walker| {
            let qualifiers = call.node.piped().into_iter().chain(call.args());
            qualifiers
                .filter(|arg| !is_options(arg))
                .for_each(|arg| walker.qualifier(arg.unwrapped()));
            walker.sections(call, |name| name == "do");
        });
        self.sections(call, |name| name != "do");
    }

    fn qualifier(&mut self, node: Node<'t>) {
        let in_bits = node.last_child().filter(|_| node.is(Kind::Bitstring));
        let arrow = in_bits.map_or(node, Node::unwrapped);
        let Some((pattern, source)) = arrow.binary("<-") else {
            return self.expression(node);
        };
        self.set(arrow, Zone::Expression, Form::Syntax);
        self.scoped(|walker| walker.expression(source));
        if in_bits.is_none() {
            return self.guarded_pattern(pattern);
        }
        let outer = self.variables.start_pattern();
        for segment in node
            .children()
            .filter(|&segment| segment.unwrapped() != arrow)
            .chain([pattern])
        {
            self.segment(segment, Zone::Pattern);
        }
        self.variables.end_pattern(outer);
    }
}
