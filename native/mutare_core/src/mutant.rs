//! A mutant is one text edit. The same edit feeds the metamutant, the reports and the plain patch.

/// The function whose head or body holds a mutant.
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Function {
    /// The enclosing module as the source spells it, with nested names joined.
    pub module: String,
    /// As written, so a generated function is named by its `unquote(...)`.
    pub name: String,
    pub arity: u32,
    pub is_macro: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "nif",
    derive(rustler::NifStruct),
    module = "Mutare.Mutation"
)]
pub struct Mutant {
    /// Unique in a project, and the same whatever other files hold.
    pub id: String,
    /// What the file's switch is set to. Counts from 1 in source order.
    pub number: u32,
    /// Relative to the project's root.
    pub path: String,
    /// Byte offset of the first replaced byte, from 0.
    pub from: usize,
    /// Byte offset just past the last replaced byte.
    pub to: usize,
    /// Line of `from`, from 1.
    pub line: u32,
    /// Column of `from` in UTF-16 code units, from 1.
    pub column: u32,
    pub replacement: String,
    pub family: String,
    pub labels: Vec<String>,
    /// `None` in a module's body, such as an attribute's value.
    pub function: Option<Function>,
    /// The reason, if a comment ignores this mutant.
    pub ignored: Option<String>,
}

impl Mutant {
    /// `path:line:column`, as `--line` takes it.
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.path, self.line, self.column)
    }

    /// The plain patch: `source` with this one edit.
    pub fn apply(&self, source: &str) -> String {
        [&source[..self.from], &self.replacement, &source[self.to..]].concat()
    }
}
