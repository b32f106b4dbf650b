//! Source code of any language as one kind of tree.
//!
//! The host parses, with tree-sitter. `lower` then rewrites its tree from the leaves up, by the table of rules
//! that each language has in `languages`.

mod draft;
mod language;
mod languages;
mod lower;
mod parse;
mod postfix;
mod precedence;
mod roles;
mod rule;
mod steps;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod tree;

pub use language::Language;
pub use parse::parse;
pub use tree::{Entry, Kind, Node, Role, Tree};
