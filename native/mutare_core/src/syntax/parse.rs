//! Runs tree-sitter and copies its tree into the arena.

use std::sync::LazyLock;

use super::{Entry, Kind, Lines, NodeId, Tree, doubts};

/// The largest source file that is scanned.
pub const MAX_BYTES: usize = 4 * 1024 * 1024;
/// The deepest tree that is scanned. Each stage of a pipeline is one level.
pub const MAX_DEPTH: usize = 2000;
const MAX_REPAIRS: usize = 8;

/// Why a file has no tree. Each message continues a sentence about the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it is not valid UTF-8")]
    Encoding,
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("line {0} is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep(u32),
    #[error("Mutare's parser cannot read line {0}")]
    Syntax(u32),
}

/// What becomes of one of tree-sitter's symbols.
#[derive(Clone, Copy)]
enum Fate {
    Keep(Kind),
    /// Its children become its parent's.
    Dissolve,
    Comment,
    Token,
    Drop,
}

struct Grammar {
    language: tree_sitter::Language,
    symbols: Vec<(String, Fate)>,
    arrow: u16,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = tree_sitter::Language::new(tree_sitter_elixir::LANGUAGE);
    let symbols = (0..language.node_kind_count() as u16)
        .map(|id| {
            let name = language
                .node_kind_for_id(id)
                .filter(|_| id != 0)
                .unwrap_or("");
            let named = language.node_kind_is_named(id);
            (
                name.to_owned(),
                if named { fate(name) } else { Fate::Token },
            )
        })
        .collect();
    Grammar {
        arrow: language.id_for_node_kind("->", false),
        language,
        symbols,
    }
});

fn fate(name: &str) -> Fate {
    Fate::Keep(match name {
        "source" => Kind::Source,
        "block" => Kind::Block,
        "body" | "else_block" | "rescue_block" | "catch_block" | "after_block" => Kind::Body,
        "do_block" => Kind::DoBlock,
        "identifier" => Kind::Identifier,
        "operator_identifier" => Kind::OperatorName,
        "alias" => Kind::Alias,
        "integer" => Kind::Integer,
        "float" => Kind::Float,
        "char" => Kind::Char,
        "boolean" => Kind::Boolean,
        "nil" => Kind::Nil,
        "atom" | "quoted_atom" => Kind::Atom,
        "string" => Kind::String,
        "charlist" => Kind::Charlist,
        "sigil" => Kind::Sigil,
        "interpolation" => Kind::Interpolation,
        "keyword" | "quoted_keyword" => Kind::Key,
        "pair" => Kind::Pair,
        "keywords" => Kind::Keywords,
        "list" => Kind::List,
        "tuple" => Kind::Tuple,
        "bitstring" => Kind::Bitstring,
        "map" => Kind::Map,
        "struct" => Kind::StructName,
        "unary_operator" => Kind::Unary,
        "binary_operator" => Kind::Binary,
        "dot" => Kind::Dot,
        "call" => Kind::Call,
        "arguments" => Kind::Arguments,
        "access_call" => Kind::Access,
        "anonymous_function" => Kind::Fn,
        "stab_clause" => Kind::Stab,
        "map_content" => return Fate::Dissolve,
        "comment" => return Fate::Comment,
        _ => return Fate::Drop,
    })
}

pub(super) fn symbol_name(symbol: u16) -> &'static str {
    &GRAMMAR.symbols[symbol as usize].0
}

/// tree-sitter's own tree, with no limits and no copy.
pub fn raw_parse(text: &[u8]) -> tree_sitter::Tree {
    let mut parser = tree_sitter::Parser::new();
    parser
        .set_language(&GRAMMAR.language)
        .expect("the grammar suits this tree-sitter");
    parser.parse(text, None).expect("nothing cancels the parse")
}

impl Tree {
    /// Parses a user's file, within the limits.
    pub fn parse(text: String) -> Result<Tree, Refusal> {
        if text.len() > MAX_BYTES {
            return Err(Refusal::TooLarge);
        }
        Self::parse_to_depth(text, MAX_DEPTH)
    }

    /// Parses text of any size, such as a metamutant.
    pub fn parse_to_depth(text: String, max_depth: usize) -> Result<Tree, Refusal> {
        let mut masked = doubts::mask(&text);
        // Parting two lines can show that tree-sitter joined two others.
        let mut repairs = 0..MAX_REPAIRS;
        loop {
            let tree = Self::read(&text, &masked, max_depth);
            let line = match &tree {
                Ok(tree) => doubts::mask_joins(tree, &mut masked).map(|at| tree.lines.line(at)),
                Err(Refusal::Syntax(line)) => {
                    doubts::mask_semicolons(&text, masked.to_mut()).then_some(*line)
                }
                Err(_) => None,
            };
            match line {
                None => return tree,
                Some(line) if repairs.next().is_none() => return Err(Refusal::Syntax(line)),
                Some(_) => {}
            }
        }
    }

    fn read(text: &str, masked: &[u8], max_depth: usize) -> Result<Tree, Refusal> {
        let lines = Lines::new(text);
        let raw = raw_parse(masked);
        if raw.root_node().has_error() {
            return Err(Refusal::Syntax(lines.line(first_error(&raw))));
        }
        let mut builder = Builder {
            text,
            entries: Vec::with_capacity(raw.root_node().descendant_count() / 2),
            comments: Vec::new(),
            open: Vec::new(),
        };
        builder
            .copy(&raw, max_depth)
            .map_err(|at| Refusal::TooDeep(lines.line(at)))?;
        let Builder {
            entries, comments, ..
        } = builder;
        Ok(Tree {
            text: text.to_owned(),
            entries,
            comments,
            lines,
        })
    }
}

fn first_error(raw: &tree_sitter::Tree) -> usize {
    let mut cursor = raw.walk();
    let mut at = 0;
    loop {
        if cursor.node().has_error() {
            at = cursor.node().start_byte();
            if !cursor.goto_first_child() {
                return at;
            }
        } else if !cursor.goto_next_sibling() {
            return at;
        }
    }
}

struct Builder<'s> {
    text: &'s str,
    entries: Vec<Entry>,
    comments: Vec<std::ops::Range<usize>>,
    /// Each unfinished node, with its latest child.
    open: Vec<(NodeId, Option<NodeId>)>,
}

impl Builder<'_> {
    /// A loop and not a recursion, because the depth is not yet known. Fails with the offset at
    /// which the tree is too deep.
    fn copy(&mut self, raw: &tree_sitter::Tree, max_depth: usize) -> Result<(), usize> {
        let grammar = &*GRAMMAR;
        let mut cursor = raw.walk();
        // For each of the cursor's ancestors, how many nodes were open before it.
        let mut marks = Vec::new();
        loop {
            let node = cursor.node();
            let symbol = node.kind_id();
            let mark = self.open.len();
            let (name, fate) = &grammar.symbols[symbol as usize];
            let descend = match *fate {
                Fate::Keep(kind) => self.enter(kind, node.byte_range()),
                Fate::Dissolve => true,
                Fate::Comment => {
                    self.comments.push(node.byte_range());
                    false
                }
                Fate::Token => {
                    self.token(symbol, name, node);
                    false
                }
                Fate::Drop => false,
            };
            if self.open.len() > max_depth {
                return Err(node.start_byte());
            }
            if descend && cursor.goto_first_child() {
                marks.push(mark);
                continue;
            }
            if matches!(fate, Fate::Keep(_)) {
                self.leave();
            }
            while !cursor.goto_next_sibling() {
                let Some(mark) = marks.pop() else {
                    return Ok(());
                };
                cursor.goto_parent();
                while self.open.len() > mark {
                    self.leave();
                }
            }
        }
    }

    fn current(&mut self) -> Option<&mut Entry> {
        self.open
            .last()
            .map(|&(id, _)| &mut self.entries[id as usize])
    }

    /// Opens a node, and says whether it can have children.
    fn enter(&mut self, kind: Kind, span: std::ops::Range<usize>) -> bool {
        let id = self.entries.len() as NodeId;
        let mut parent = self.open.last().map_or(0, |&(parent, _)| parent);
        let (from, to) = (span.start as u32, span.end as u32);
        let mut entry = Entry {
            kind,
            op: 0,
            op_from: from,
            op_to: from,
            from,
            to,
            parent,
            end: 0,
        };
        if kind == Kind::Body {
            let outer = &self.entries[parent as usize];
            if outer.kind == Kind::Stab {
                (entry.op, entry.op_from, entry.op_to) =
                    (GRAMMAR.arrow, outer.op_from, outer.op_to);
            } else if outer.kind == Kind::Body {
                // `else` and its like end the body that `do` opened.
                parent = outer.parent;
                entry.parent = parent;
                self.leave();
            }
        }
        if let Some((_, latest)) = self.open.last_mut() {
            *latest = Some(id);
        }
        self.entries.push(entry);
        self.open.push((id, None));
        match kind {
            Kind::String | Kind::Charlist | Kind::Sigil | Kind::Atom | Kind::Key => {
                self.text[span].contains("#{")
            }
            Kind::Identifier | Kind::OperatorName | Kind::Boolean | Kind::Nil => false,
            _ => true,
        }
    }

    fn token(&mut self, symbol: u16, name: &str, node: tree_sitter::Node) {
        let Some(mut kind) = self.current().map(|entry| entry.kind) else {
            return;
        };
        if kind == Kind::DoBlock && name == "do" {
            self.enter(Kind::Body, node.byte_range());
            kind = Kind::Body;
        }
        if !matches!(kind, Kind::Unary | Kind::Binary | Kind::Stab | Kind::Body) {
            return;
        }
        let word = self.text[node.byte_range()].trim_start();
        if let Some(entry) = self.current().filter(|entry| entry.op == 0) {
            entry.op = symbol;
            entry.op_to = node.end_byte() as u32;
            entry.op_from = entry.op_to - word.len() as u32;
        }
    }

    fn leave(&mut self) {
        let Some((id, latest)) = self.open.pop() else {
            return;
        };
        let end = self.entries.len() as NodeId;
        let inner = latest.map(|last| {
            (
                self.entries[id as usize + 1].from,
                self.entries[last as usize].to,
            )
        });
        let entry = &mut self.entries[id as usize];
        entry.end = end;
        match entry.kind {
            Kind::Body => (entry.from, entry.to) = inner.unwrap_or((entry.op_to, entry.op_to)),
            Kind::Stab => entry.to = inner.map_or(0, |(_, to)| to).max(entry.op_to),
            Kind::Source => (entry.from, entry.to) = (0, self.text.len() as u32),
            Kind::Unary => entry.from = entry.op_from,
            Kind::Key => {
                let key = &self.text[entry.from as usize..entry.to as usize];
                entry.to = entry.from + key.trim_end().len() as u32;
            }
            _ => {}
        }
    }
}
