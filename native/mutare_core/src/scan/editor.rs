//! Turns a family's intent into a text edit that Elixir reads as intended.

use std::ops::Range;

use super::context::{Analysis, Context, Zone};
use super::{Change, Site};
use crate::resolve::KERNEL;
use crate::syntax::precedence::{self, Power};
use crate::syntax::{Kind, Node, Tree};

#[derive(Debug)]
pub struct Edit<'a> {
    pub span: Range<usize>,
    pub replacement: String,
    pub family: &'a str,
    pub labels: Vec<&'a str>,
    pub site: Site,
}

impl<'a> Edit<'a> {
    pub fn label(&mut self, label: &'a str) -> &mut Self {
        self.labels.push(label);
        self
    }

    pub fn change(&mut self, change: Change) -> &mut Self {
        self.site.change = change;
        self
    }
}

/// An expression's text, and how well it holds together.
#[derive(Debug, Clone)]
pub struct Code {
    pub text: String,
    pub power: Power,
}

impl Code {
    pub fn of(node: Node) -> Self {
        match node.kind() {
            Kind::Keywords => Self::closed(format!("[{}]", node.text())),
            _ => Self {
                text: node.text().to_owned(),
                power: precedence::of_node(node),
            },
        }
    }

    /// A literal, or anything in brackets.
    pub fn closed(text: impl Into<String>) -> Self {
        let text = text.into();
        let power = if text.starts_with('-') {
            precedence::UNARY
        } else {
            precedence::CLOSED
        };
        Self { text, power }
    }

    /// `between` is `op` with the white space and comments around it.
    pub fn binary(left: Code, op: &str, between: &str, right: Code) -> Self {
        let (left_power, right_power) = precedence::of_operands(op);
        let (left, right) = (left.within(left_power), right.within(right_power));
        let pad = if fuses(&left, between) || fuses(between, &right) {
            " "
        } else {
            ""
        };
        Self {
            text: format!("{left}{pad}{between}{pad}{right}"),
            power: precedence::of_binary(op),
        }
    }

    /// The text, in parentheses if it binds less tightly than `power`.
    pub fn within(self, power: Power) -> String {
        if self.power < power {
            format!("({})", self.text)
        } else {
            self.text
        }
    }
}

fn is_symbol(c: char) -> bool {
    "+-*/&|<>=!^~.:\\".contains(c)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the end of `before` and the start of `after` could be read as one token.
fn fuses(before: &str, after: &str) -> bool {
    let (Some(last), Some(first)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    is_symbol(last) && is_symbol(first)
        || is_word(last) && (is_word(first) || "!?:".contains(first))
}

pub struct Editor<'a> {
    pub tree: &'a Tree,
    pub analysis: &'a Analysis,
    /// The family that is proposing edits.
    pub family: &'a str,
    pub edits: Vec<Edit<'a>>,
}

impl<'a> Editor<'a> {
    pub fn new(tree: &'a Tree, analysis: &'a Analysis) -> Self {
        Self {
            tree,
            analysis,
            family: "",
            edits: Vec::new(),
        }
    }

    pub fn context(&self, node: Node) -> Context {
        self.analysis.context(node)
    }

    pub fn in_pattern(&self, node: Node) -> bool {
        self.context(node).zone == Zone::Pattern
    }

    /// The operator, if `node` is one and it is Kernel's.
    pub fn kernel_op(&self, node: Node<'a>) -> Option<&'static str> {
        let callee = self
            .analysis
            .callee(node)
            .filter(|_| !node.op().is_empty())?;
        (callee.module == KERNEL).then_some(node.op())
    }

    /// Puts `text` in place of `span` exactly as given.
    pub fn splice(
        &mut self,
        node: Node,
        span: Range<usize>,
        text: impl Into<String>,
    ) -> &mut Edit<'a> {
        let site = Site {
            node: node.id(),
            change: Change::Other,
        };
        let at = self.edits.len();
        self.edits.push(Edit {
            span,
            replacement: text.into(),
            family: self.family,
            labels: Vec::new(),
            site,
        });
        &mut self.edits[at]
    }

    /// Puts an expression in place of `node`, with any parentheses that it needs there.
    pub fn replace(&mut self, node: Node, code: Code) -> &mut Edit<'a> {
        let (before, after) = self.around(node.span());
        let touches =
            fuses(before, &code.text) || fuses(&code.text, after) && after.starts_with(['>', '.']);
        let mut text = code.within(if touches {
            Power::MAX
        } else {
            precedence::of_slot(node)
        });
        if touches && before.ends_with(is_word) {
            text.insert(0, ' ');
        }
        if text.ends_with(is_word) && after.starts_with(|c| is_word(c) || c == '!') {
            text.push(' ');
        }
        self.splice(node, node.span(), text)
    }

    /// Replaces `node` with a literal, unless the rest of the code needs something in it.
    pub fn constant(&mut self, node: Node, text: impl Into<String>) -> Option<&mut Edit<'a>> {
        self.can_drop([node])?;
        Some(self.replace(node, Code::closed(text)))
    }

    /// `None` if the code would lose a binding that it reads, or a capture one of its parameters.
    pub fn can_drop<'n>(&self, nodes: impl IntoIterator<Item = Node<'n>> + Clone) -> Option<()> {
        let is_dropped = |inner: Node| nodes.clone().into_iter().any(|node| node.contains(inner));
        let is_needed = |node: Node| {
            let context = self.context(node);
            context.leaks
                || context.in_capture
                    && (node.subtree().filter_map(Node::placeholder))
                        .any(|number| !is_kept(node, number, is_dropped))
        };
        (!nodes.clone().into_iter().any(is_needed)).then_some(())
    }

    /// Gives a binary operator's operands to `op` of the same module.
    pub fn operator(&mut self, node: Node<'a>, op: &'static str) -> Option<()> {
        let ((left, right), module) = (node.operands()?, self.analysis.callee(node)?.module);
        if !self.analysis.imports(module, op.trim_start_matches("not ")) {
            let [left, right] =
                [left, right].map(|operand| Code::of(operand).within(precedence::CAPTURE));
            let (negation, name) = op
                .strip_prefix("not ")
                .map_or(("", op), |name| ("not ", name));
            let text = format!(
                "{negation}{}.{name}({left}, {right})",
                self.analysis.absolute(module)
            );
            self.replace(
                node,
                Code {
                    text,
                    power: precedence::UNARY,
                },
            )
            .label(op);
            return Some(());
        }
        let (before, after) = self.around(node.op_span());
        let pad = if fuses(before, op) || fuses(op, after) {
            " "
        } else {
            ""
        };
        let token = format!("{pad}{op}{pad}");
        let (power, needs) = (precedence::of_binary(op), precedence::of_operands(op));
        let negated = left.unary("not").or(left.unary("!")).is_some() && op == "in";
        let fits = !negated && power == precedence::of_binary(node.op())
            || power >= precedence::of_slot(node)
                && precedence::of_node(left) >= needs.0
                && precedence::of_node(right) >= needs.1;
        let edit = if fits {
            self.splice(node, node.op_span(), token)
        } else {
            let between = [
                &before[left.to()..],
                &token,
                &after[..right.from() - node.op_span().end],
            ]
            .concat();
            self.replace(
                node,
                Code::binary(Code::of(left), op, &between, Code::of(right)),
            )
        };
        edit.label(op).change(if module == KERNEL {
            Change::Operator(op)
        } else {
            Change::Other
        });
        Some(())
    }

    /// Replaces a unary operator with its operand.
    pub fn unwrap(&mut self, node: Node) -> Option<&mut Edit<'a>> {
        Some(self.replace(node, Code::of(node.first_child()?.unwrapped())))
    }

    /// Gives an atom or a keyword's key another name.
    pub fn atom(&mut self, node: Node, name: &str) -> Option<&mut Edit<'a>> {
        if !node.is(Kind::Key) {
            return self.constant(node, format!(":{name}"));
        }
        self.can_drop([node])?;
        Some(self.splice(node, node.span(), format!("{name}:")))
    }

    fn around(&self, span: Range<usize>) -> (&'a str, &'a str) {
        (
            &self.tree.text()[..span.start],
            &self.tree.text()[span.end..],
        )
    }
}

/// Whether the capture around `node` has a `&number` that is not dropped.
pub fn is_kept(node: Node, number: u32, is_dropped: impl Fn(Node) -> bool) -> bool {
    node.ancestors()
        .find(|outer| outer.unary("&").is_some())
        .is_none_or(|capture| {
            capture
                .subtree()
                .any(|inner| inner.placeholder() == Some(number) && !is_dropped(inner))
        })
}
