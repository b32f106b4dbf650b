//! Source code of any language as one kind of tree.

mod language;
mod tree;

pub use language::Language;
pub use tree::{Entry, Kind, Node, Role, Tree};
