//! Elixir's constructs, read off the tree. Views go by spelling alone; `resolve` says what a name
//! means.

use std::ops::Range;

use super::{Kind, Node};

/// A call by name or by `fun.()`, with or without parentheses.
#[derive(Debug, Clone, Copy)]
pub struct Call<'t> {
    pub node: Node<'t>,
    /// What stands before the dot.
    pub receiver: Option<Node<'t>>,
    /// `None` for `fun.()`. In `unquote(name)(...)` it is the inner call.
    pub name: Option<Node<'t>>,
    pub arguments: Option<Node<'t>>,
    pub do_block: Option<Node<'t>>,
}

/// What follows `do`, `else`, `rescue`, `catch` or `after`, in block or keyword spelling.
#[derive(Debug, Clone, Copy)]
pub struct Section<'t> {
    pub name: &'t str,
    /// A `Body`, or the keyword's value.
    pub body: Node<'t>,
}

/// `patterns when guard -> body`.
#[derive(Debug, Clone, Copy)]
pub struct Clause<'t> {
    pub node: Node<'t>,
    /// The `Arguments` node; `None` in `fn -> ... end`.
    pub patterns: Option<Node<'t>>,
    /// Everything after the first `when`.
    pub guard: Option<Node<'t>>,
    pub body: Option<Node<'t>>,
}

/// One clause of a `def`, `defp`, `defmacro`, `defmacrop`, `defguard` or `defguardp`.
#[derive(Debug, Clone, Copy)]
pub struct Def<'t> {
    pub call: Call<'t>,
    /// The name and parameters: a `Call`, an `Identifier` or an operator.
    pub head: Node<'t>,
    /// Everything after the first `when`.
    pub guard: Option<Node<'t>>,
}

/// The parts of a string, charlist, sigil or quoted atom.
#[derive(Debug, Clone)]
pub struct Quoted<'t> {
    /// The sigil's name, or `""`.
    pub sigil: &'t str,
    pub open: &'t str,
    pub close: &'t str,
    /// The bytes between the delimiters.
    pub span: Range<usize>,
    pub content: &'t str,
    pub modifiers: &'t str,
}

impl<'t> Node<'t> {
    /// The operands, if this is a binary operator.
    pub fn operands(self) -> Option<(Node<'t>, Node<'t>)> {
        let left = self.first_child().filter(|_| self.is(Kind::Binary))?;
        Some((left, left.next_sibling()?))
    }

    /// The operands, if this is the binary operator `op`.
    pub fn binary(self, op: &str) -> Option<(Node<'t>, Node<'t>)> {
        self.operands().filter(|_| self.op() == op)
    }

    /// The operand, if this is the unary operator `op`.
    pub fn unary(self, op: &str) -> Option<Node<'t>> {
        (self.is(Kind::Unary) && self.op() == op).then(|| self.first_child())?
    }

    /// The key and the value, if this is a `Pair`.
    pub fn pair(self) -> Option<(Node<'t>, Node<'t>)> {
        let key = self.first_child().filter(|_| self.is(Kind::Pair))?;
        Some((key, key.next_sibling()?))
    }

    /// The name of an `Atom` or a `Key`, without its colon.
    pub fn atom_name(self) -> Option<&'t str> {
        match self.kind() {
            Kind::Atom => self.text().strip_prefix(':'),
            Kind::Key => self.text().strip_suffix(':'),
            _ => None,
        }
        .map(|name| name.trim_matches(['"', '\'']))
    }

    /// The keys and values of a keyword list, with or without brackets.
    pub fn pairs(self) -> impl Iterator<Item = (Node<'t>, Node<'t>)> {
        let keywords = if self.is(Kind::List) {
            self.last_child()
        } else {
            Some(self)
        };
        keywords
            .into_iter()
            .flat_map(Node::children)
            .filter_map(Node::pair)
    }

    /// The value of `key` in a keyword list.
    pub fn keyword(self, key: &str) -> Option<Node<'t>> {
        self.pairs()
            .find(|pair| pair.0.atom_name() == Some(key))
            .map(|pair| pair.1)
    }

    /// What is left once the parentheses around a single expression are taken off.
    pub fn unwrapped(mut self) -> Node<'t> {
        while let Some(only) = self.first_child().filter(|child| {
            self.is(Kind::Block) && !child.is(Kind::Stab) && child.next_sibling().is_none()
        }) {
            self = only;
        }
        self
    }

    /// This node with all the parentheses around it.
    pub fn wrapped(self) -> Node<'t> {
        let inner = self.unwrapped();
        self.ancestors()
            .take_while(|outer| outer.unwrapped() == inner)
            .last()
            .unwrap_or(self)
    }

    /// What `|>` hands to this node, if it is a stage of a pipeline.
    pub fn piped(self) -> Option<Node<'t>> {
        let stage = self.wrapped();
        let (left, right) = stage.parent()?.binary("|>")?;
        (right == stage).then_some(left)
    }

    /// The number of a capture's `&1`.
    pub fn placeholder(self) -> Option<u32> {
        self.unary("&")
            .filter(|operand| operand.is(Kind::Integer))?
            .text()
            .parse()
            .ok()
    }

    /// The function and the arity of `&name/arity` or `&Module.name/arity`.
    pub fn named_capture(self) -> Option<(Call<'t>, u32)> {
        let (function, arity) = self.unary("&")?.unwrapped().binary("/")?;
        let call = function.call_or_name().filter(|call| {
            let on_placeholder =
                |receiver: Node| receiver.subtree().any(|n| n.placeholder().is_some());
            call.args().next().is_none() && !call.receiver.is_some_and(on_placeholder)
        })?;
        Some((call, arity.text().parse().ok()?))
    }

    /// The name in `@name` or `@name value`, and the value.
    pub fn attribute(self) -> Option<(&'t str, Option<Node<'t>>)> {
        let call = self
            .unary("@")?
            .call_or_name()
            .filter(|call| call.receiver.is_none())?;
        Some((call.name(), call.args().next()))
    }

    pub fn call(self) -> Option<Call<'t>> {
        let target = self.first_child().filter(|_| self.is(Kind::Call))?;
        let part = |kind| self.children().find(|child| child.is(kind));
        let receiver = target.first_child().filter(|_| target.is(Kind::Dot));
        Some(Call {
            node: self,
            receiver,
            name: receiver.map_or(Some(target), Node::next_sibling),
            arguments: part(Kind::Arguments),
            do_block: part(Kind::DoBlock),
        })
    }

    /// As [`Node::call`], but a bare name counts too, as it does in a head, a stage or a capture.
    pub fn call_or_name(self) -> Option<Call<'t>> {
        if matches!(self.kind(), Kind::Identifier | Kind::OperatorName) {
            let name = Some(self);
            return Some(Call {
                node: self,
                receiver: None,
                name,
                arguments: None,
                do_block: None,
            });
        }
        self.call()
    }

    /// Splits `subject when guard`.
    pub fn guarded(self) -> (Node<'t>, Option<Node<'t>>) {
        self.binary("when")
            .map_or((self, None), |(subject, guard)| (subject, Some(guard)))
    }

    pub fn clause(self) -> Option<Clause<'t>> {
        if !self.is(Kind::Stab) {
            return None;
        }
        let head = self
            .first_child()
            .filter(|head| !head.is(Kind::Body))
            .map(Node::guarded);
        Some(Clause {
            node: self,
            patterns: head.map(|head| head.0),
            guard: head.and_then(|head| head.1),
            body: self.last_child().filter(|body| body.is(Kind::Body)),
        })
    }

    /// The clauses of a `Fn` or of a section's body.
    pub fn clauses(self) -> impl Iterator<Item = Clause<'t>> {
        self.children().map_while(Node::clause)
    }

    pub fn def(self) -> Option<Def<'t>> {
        let call = self.call()?;
        let defines = matches!(
            call.name(),
            "def" | "defp" | "defmacro" | "defmacrop" | "defguard" | "defguardp"
        );
        let (head, guard) = call
            .args()
            .next()
            .filter(|_| defines)?
            .unwrapped()
            .guarded();
        Some(Def {
            call,
            head: head.unwrapped(),
            guard,
        })
    }

    pub fn quoted(self) -> Option<Quoted<'t>> {
        let text = self.text();
        let start = match self.kind() {
            Kind::String | Kind::Charlist => 0,
            Kind::Atom if text.ends_with(['"', '\'']) => 1,
            Kind::Sigil => 1 + text[1..].find(|c: char| !c.is_ascii_alphanumeric())?,
            _ => return None,
        };
        let end = text
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
            .len();
        let heredoc = text[start..].starts_with("\"\"\"") || text[start..].starts_with("'''");
        let width = if heredoc { 3 } else { 1 };
        Some(Quoted {
            sigil: text.get(1..start).unwrap_or(""),
            open: text.get(start..start + width)?,
            close: text.get(end - width..end)?,
            span: self.from() + start + width..self.from() + end - width,
            content: text.get(start + width..end - width)?,
            modifiers: &text[end..],
        })
    }
}

impl<'t> Call<'t> {
    /// `""` for `fun.()`.
    pub fn name(&self) -> &'t str {
        self.name.map_or("", Node::text)
    }

    /// The arguments in the list, without what is piped in and without the `do` block.
    pub fn args(&self) -> impl Iterator<Item = Node<'t>> + Clone + use<'t> {
        self.arguments.into_iter().flat_map(Node::children)
    }

    /// The arguments as the compiler counts them: what is piped in, the list, the `DoBlock`.
    pub fn all_args(&self) -> impl Iterator<Item = Node<'t>> + Clone + use<'t> {
        self.node
            .piped()
            .into_iter()
            .chain(self.args())
            .chain(self.do_block)
    }

    pub fn has_parentheses(&self) -> bool {
        self.arguments.is_some_and(Node::has_own_parentheses)
    }

    pub fn sections(&self) -> impl Iterator<Item = Section<'t>> + use<'t> {
        let keywords = self
            .args()
            .last()
            .filter(|last| matches!(last.kind(), Kind::Keywords | Kind::List));
        let inline = keywords
            .into_iter()
            .flat_map(Node::pairs)
            .filter_map(|(key, body)| {
                let name = key
                    .atom_name()
                    .filter(|name| Section::NAMES.contains(name))?;
                Some(Section { name, body })
            });
        let blocks = self.do_block.into_iter().flat_map(Node::children);
        inline.chain(blocks.map(|body| Section {
            name: body.op(),
            body,
        }))
    }

    pub fn section(&self, name: &str) -> Option<Node<'t>> {
        self.sections()
            .find(|section| section.name == name)
            .map(|section| section.body)
    }
}

impl Node<'_> {
    /// Whether an `Arguments` node, or the operand of a capture, stands in parentheses that are no
    /// node of their own.
    pub fn has_own_parentheses(self) -> bool {
        self.last_child().is_none_or(|last| last.to() < self.to()) && self.text().ends_with(')')
    }
}

impl Section<'_> {
    pub const NAMES: [&'static str; 5] = ["do", "else", "rescue", "catch", "after"];
}

impl<'t> Def<'t> {
    /// As written, so a generated function is named by its `unquote(...)`.
    pub fn name(&self) -> &'t str {
        self.head
            .call_or_name()
            .map_or(self.head.op(), |call| call.name())
    }

    /// Each with its `\\ default`, if it has one.
    pub fn parameters(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let list = match self.head.call() {
            Some(call) if call.name() == "unquote" => None,
            Some(call) => call.arguments,
            None => Some(self.head),
        };
        list.into_iter().flat_map(Node::children)
    }

    pub fn is_macro(&self) -> bool {
        !matches!(self.call.name(), "def" | "defp")
    }
}
