//! Where a literal sits in the lists, tuples and maps around it. One selector then serves every
//! literal of a container, however large it is.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::render::facts::{Literal, is_bytes, is_update, literal};
use crate::syntax::{Kind, Node, NodeId, Tree};

/// The steps of `:mutare_site.pick/3`, from the outermost.
pub type Path = Vec<String>;

pub struct Paths {
    /// Each node's position among its siblings.
    positions: Vec<u32>,
    /// The keys of each map seen so far, if all are literals and differ.
    keys: RefCell<HashMap<NodeId, Option<HashSet<String>>>>,
    spelt_out: RefCell<HashMap<NodeId, bool>>,
}

impl Paths {
    pub fn new(tree: &Tree) -> Self {
        let mut positions = vec![0; tree.node_count()];
        for node in tree.root().subtree() {
            if let Some(next) = node.next_sibling() {
                positions[next.id() as usize] = positions[node.id() as usize] + 1;
            }
        }
        Self {
            positions,
            keys: RefCell::default(),
            spelt_out: RefCell::default(),
        }
    }

    /// `node` and the containers around it, each with the path from there to `node`, which is to
    /// become `new`.
    pub fn outwards<'t>(
        &self,
        node: Node<'t>,
        new: &str,
    ) -> impl Iterator<Item = (Node<'t>, Path)> {
        std::iter::successors(
            Some((node, Path::new())),
            move |(inner, path): &(Node, Path)| {
                let (outer, mut steps) = self.step(*inner, path.is_empty().then_some(new))?;
                steps.extend_from_slice(path);
                Some((outer, steps))
            },
        )
    }

    fn position(&self, node: Node) -> u32 {
        self.positions[node.id() as usize]
    }

    /// Whether each child of `container` is one element of its value.
    fn is_spelt_out(&self, container: Node) -> bool {
        let is_splice = |part: Node| {
            part.call()
                .is_some_and(|call| call.name() == "unquote_splicing")
        };
        *self
            .spelt_out
            .borrow_mut()
            .entry(container.id())
            .or_insert_with(|| match container.kind() {
                Kind::Bitstring => is_bytes(container),
                _ => !container.children().any(is_splice),
            })
    }

    /// `new` is given when `node` is replaced as a whole.
    fn step<'t>(&self, node: Node<'t>, new: Option<&str>) -> Option<(Node<'t>, Path)> {
        let parent = node.parent()?;
        let index = |node| vec![self.position(node).to_string()];
        match parent.kind() {
            Kind::Block if parent.unwrapped() != parent => Some((parent, Path::new())),
            Kind::List | Kind::Tuple if self.is_spelt_out(parent) => Some((parent, index(node))),
            Kind::Bitstring if new.and_then(literal) == Some(Literal::Integer) => {
                self.is_spelt_out(parent).then(|| (parent, index(node)))
            }
            Kind::Binary if parent.op() == "|" && self.position(node) == 0 => self
                .step(parent, None)
                .filter(|(list, _)| list.is(Kind::List)),
            Kind::Binary if parent.op() == "=>" => self.entry(map_of(parent)?, node, new),
            Kind::Pair => {
                let keywords = parent.parent()?;
                if let Some(map) = map_of(keywords) {
                    return self.entry(map, node, new);
                }
                let (list, first) = match keywords.parent()? {
                    list if list.is(Kind::List) && self.is_spelt_out(list) => {
                        (list, self.position(keywords))
                    }
                    list if list.is(Kind::List) => return None,
                    _ => (keywords, 0),
                };
                let steps = [first + self.position(parent), self.position(node)];
                Some((list, steps.map(|step| step.to_string()).to_vec()))
            }
            _ => None,
        }
    }

    fn entry<'t>(
        &self,
        map: Node<'t>,
        node: Node<'t>,
        new: Option<&str>,
    ) -> Option<(Node<'t>, Path)> {
        let mut known = self.keys.borrow_mut();
        let keys = known
            .entry(map.id())
            .or_insert_with(|| distinct_keys(map))
            .as_ref()?;
        let key = node.parent()?.first_child()?;
        let text = key_value(key.text());
        if node != key {
            return Some((map, vec![format!("{{{text}}}")]));
        }
        // Which of two equal keys wins depends on their order, and an update cannot add a key.
        let is_free = !keys.contains(&canonical(new?)?) && !is_update(map);
        is_free.then(|| (map, vec![format!("{{:key, {text}}}")]))
    }
}

/// The map that holds a `Keywords` or a `=>`.
pub fn map_of(entry: Node) -> Option<Node> {
    let parent = entry.parent()?;
    let outer = if parent.binary("|").is_some() {
        parent.parent()?
    } else {
        parent
    };
    outer.is(Kind::Map).then_some(outer)
}

/// The keys of a map, without those of maps inside it.
pub fn keys(map: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let entries = map.children().filter(|entry| !entry.is(Kind::StructName));
    entries.flat_map(|entry| {
        let entry = entry.binary("|").map_or(entry, |(_, changes)| changes);
        let arrow = entry.binary("=>").map_or(entry, |(key, _)| key);
        let other = (!entry.is(Kind::Keywords)).then_some(arrow);
        let pairs = entry.is(Kind::Keywords).then(|| entry.pairs());
        pairs.into_iter().flatten().map(|pair| pair.0).chain(other)
    })
}

fn distinct_keys(map: Node) -> Option<HashSet<String>> {
    let mut found = HashSet::new();
    keys(map)
        .all(|key| canonical(&key_value(key.text())).is_some_and(|key| found.insert(key)))
        .then_some(found)
}

/// `name:` as `:name`; any other text as it is.
pub fn key_value(text: &str) -> String {
    match text.trim_end().strip_suffix(':') {
        Some(name) if !name.is_empty() && !name.ends_with(':') && name != "?" => format!(":{name}"),
        _ => text.to_owned(),
    }
}

/// One spelling for each value, for the literals that make most keys.
pub fn canonical(text: &str) -> Option<String> {
    if let Ok(number) = text.replace('_', "").parse::<i128>() {
        return (!text.starts_with('_')).then(|| number.to_string());
    }
    let is_string = |text: &str| {
        let inner = text
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        inner.is_some_and(|inner| inner.is_ascii() && !inner.contains(['"', '\\', '#', '\n']))
    };
    let is_word = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "_?!@".contains(c))
    };
    match text.strip_prefix(':') {
        Some(name) if is_string(name) => Some(format!(":{}", name.trim_matches('"'))),
        Some(name) => is_word(name).then(|| text.to_owned()),
        None if matches!(text, "nil" | "true" | "false") => Some(format!(":{text}")),
        None => is_string(text).then(|| text.to_owned()),
    }
}
