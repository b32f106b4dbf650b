//! Syntax trees, as the host's parsers give them.

/// A text to parse. `language` is a name that ast-grep knows, such as `go`, `csharp` or `tsx`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub language: String,
    pub text: String,
}

impl Source {
    pub fn new(language: impl Into<String>, text: impl Into<String>) -> Self {
        Self { language: language.into(), text: text.into() }
    }
}

/// A tree-sitter tree. Text that the grammar could not read is of the kind `ERROR`, and what it lacked is
/// `MISSING`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxTree {
    /// The names of its kinds and fields. The first is empty, and means no field.
    pub names: Vec<String>,
    /// Each node before its descendants.
    pub nodes: Vec<SyntaxNode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxNode {
    /// An index into the tree's `names`.
    pub kind: u16,
    /// What it is to its parent, as an index into the tree's `names`.
    pub field: u16,
    /// In bytes.
    pub start: u32,
    pub end: u32,
    pub descendants: u32,
    /// False for a keyword or punctuation.
    pub named: bool,
}

/// A source's tree, or why it has none.
pub type Parsed = Result<SyntaxTree, String>;
