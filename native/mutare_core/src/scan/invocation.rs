//! One view of a call, whether it is plain, piped or captured, and the edits that apply to all three.

use super::context::{Analysis, Zone};
use super::editor::{Code, Edit, Editor};
use crate::resolve::{CallKind, Callee, KERNEL};
use crate::syntax::{Call, Kind, Node, precedence};

pub struct Invocation<'a> {
    /// The call, the stage, or the whole `&name/arity`.
    pub node: Node<'a>,
    pub call: Call<'a>,
    pub callee: Callee<'a>,
    /// With what is piped in. Empty for a capture.
    pub args: Vec<Node<'a>>,
}

impl<'a> Invocation<'a> {
    pub fn of(analysis: &'a Analysis, node: Node<'a>) -> Option<Self> {
        let call = match node.kind() {
            Kind::Unary => node.named_capture()?.0,
            _ => node.call_or_name()?,
        };
        let callee = analysis.callee(call.node)?;
        Some(Self {
            node,
            call,
            callee,
            args: call.all_args().collect(),
        })
    }

    pub fn is_capture(&self) -> bool {
        self.node != self.call.node
    }

    /// The `|>` that this call is the stage of.
    pub fn pipe(&self) -> Option<Node<'a>> {
        self.node.piped()?.parent()
    }

    /// The expression whose value is the call's result.
    pub fn whole(&self) -> Node<'a> {
        self.pipe().unwrap_or(self.node)
    }

    /// The function as the source spells it, with its receiver.
    pub fn target(&self) -> Node<'a> {
        self.call.node.first_child().unwrap_or(self.call.node)
    }

    /// The head of a `fn` that takes a capture's arguments and uses only those at `kept`.
    fn parameters(&self, kept: &[usize]) -> Vec<String> {
        let name = |index| {
            if kept.contains(&index) {
                format!("arg{}", index + 1)
            } else {
                "_".into()
            }
        };
        (0..self.callee.arity as usize).map(name).collect()
    }

    fn dropped<'s>(&'s self, kept: &'s [usize]) -> impl Iterator<Item = Node<'a>> + Clone + 's {
        self.args
            .iter()
            .enumerate()
            .filter(|(index, _)| !kept.contains(index))
            .map(|(_, &arg)| arg)
    }
}

impl<'a> Editor<'a> {
    /// How to spell one of Kernel's functions here.
    pub fn kernel(&self, name: &str) -> String {
        if self.analysis.imports(KERNEL, name) {
            name.to_owned()
        } else {
            self.qualified(KERNEL, name)
        }
    }

    pub fn qualified(&self, module: &str, name: &str) -> String {
        format!("{}.{name}", self.analysis.absolute(module))
    }

    /// How to spell `name` of the call's own module, with any receiver. An import may be partial.
    fn sibling(&self, call: &Invocation, name: &str) -> String {
        match (call.call.receiver, call.callee.module) {
            (Some(receiver), _) => format!("{}.{name}", receiver.text()),
            _ if call.callee.kind == CallKind::Local || name == call.callee.name => name.to_owned(),
            (_, KERNEL) => self.kernel(name),
            (_, module) => self.qualified(module, name),
        }
    }

    /// Calls another function of the same module with the same arguments.
    pub fn rename(&mut self, call: &Invocation, name: &str) -> &mut Edit<'a> {
        match call.call.name.filter(|_| call.call.receiver.is_some()) {
            Some(token) => self.splice(call.node, token.span(), name),
            None => self.retarget(call, self.sibling(call, name)),
        }
    }

    /// Calls the function spelled `target` with the same arguments.
    pub fn retarget(&mut self, call: &Invocation, target: String) -> &mut Edit<'a> {
        self.splice(call.node, call.target().span(), target)
    }

    /// Calls `name` of the same module with only the arguments at `kept`, which include the first.
    pub fn reshape(&mut self, call: &Invocation, name: &str, kept: &[usize]) -> Option<()> {
        if kept.len() == call.callee.arity as usize {
            self.rename(call, name);
            return Some(());
        }
        self.can_drop(call.dropped(kept))?;
        let target = self.sibling(call, name);
        if call.is_capture() {
            let parameters = call.parameters(kept);
            let passed: Vec<_> = kept.iter().map(|&index| &parameters[index][..]).collect();
            let text = format!(
                "fn {} -> {target}({}) end",
                parameters.join(", "),
                passed.join(", ")
            );
            self.replace(call.node, Code::closed(text));
        } else {
            let listed = &kept[usize::from(call.pipe().is_some())..];
            let passed: Vec<_> = listed
                .iter()
                .map(|&index| call.args[index].text())
                .collect();
            self.splice(
                call.node,
                call.node.span(),
                format!("{target}({})", passed.join(", ")),
            );
        }
        Some(())
    }

    /// Replaces the call with its first argument.
    pub fn bypass(&mut self, call: &Invocation) -> Option<&mut Edit<'a>> {
        self.can_drop(call.dropped(&[0]))?;
        if call.is_capture() {
            let text = format!("fn {} -> arg1 end", call.parameters(&[0]).join(", "));
            return Some(self.replace(call.node, Code::closed(text)));
        }
        let Some(pipe) = call.pipe() else {
            return Some(self.replace(call.node, Code::of(*call.args.first()?)));
        };
        // A line may not start with a comma.
        let text = self.tree.text();
        let starts_line = text[call.args[0].to()..pipe.op_span().start].contains('\n');
        if starts_line && text[pipe.to()..].trim_start().starts_with([',', ';']) {
            let identity = format!("{}()", self.qualified("Function", "identity"));
            return Some(self.splice(call.node, call.node.span(), identity));
        }
        let from = if starts_line {
            pipe.op_span().start
        } else {
            call.args[0].to()
        };
        Some(self.splice(pipe, from..pipe.to(), ""))
    }

    /// Makes the first two arguments trade places.
    pub fn swap_arguments(&mut self, call: &Invocation) -> Option<&mut Edit<'a>> {
        let target = call.target().text();
        if call.is_capture() {
            let parameters = call.parameters(&[0, 1, 2]);
            let mut passed = parameters.clone();
            passed.swap(0, 1);
            let text = format!(
                "fn {} -> {target}({}) end",
                parameters.join(", "),
                passed.join(", ")
            );
            return Some(self.replace(call.node, Code::closed(text)));
        }
        let &[first, second, ref rest @ ..] = &call.args[..] else {
            return None;
        };
        let argument = |node| Code::of(node).within(precedence::CAPTURE);
        if call.pipe().is_none() {
            let between = &self.tree.text()[first.to()..second.from()];
            let text = [&argument(second), between, &argument(first)].concat();
            return Some(self.splice(call.node, first.from()..second.to(), text));
        }
        let rest: String = rest.iter().map(|arg| format!(", {}", arg.text())).collect();
        let whole = call.whole();
        let is_short = first.binary("|>").is_none() && !whole.text().contains('\n');
        if is_short || self.context(whole).zone == Zone::Guard {
            let text = format!("{target}({}, {}{rest})", argument(second), argument(first));
            return Some(self.replace(whole, Code::closed(text)));
        }
        // The edit stays on the stage's line, and leaves the pipeline above it alone.
        (!self.context(call.node).may_leak).then_some(())?;
        let is_free = |name: &String| !call.node.text().contains(name.as_str());
        let piped = (0..)
            .map(|count| format!("piped{}", "_".repeat(count)))
            .find(is_free)?;
        let body = format!("{target}({}, {piped}{rest})", argument(second));
        let text = format!("{}(fn {piped} -> {body} end)", self.kernel("then"));
        Some(self.splice(call.node, call.node.span(), text))
    }
}
