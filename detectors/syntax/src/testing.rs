//! The host's parsers without a host, for native tests.

use thymus_repo::{Budget, parse_all};
use thymus_sdk::{Parsed, Source, SyntaxNode, SyntaxTree};

use crate::{Language, Tree, lower::lower};

/// For `FakeHost::parser`.
pub fn parser(source: &Source) -> Parsed {
    let Source { language, text } = source.clone();
    let trees = parse_all(&[thymus_repo::Source { language, text }], &Budget::new(usize::MAX));
    let tree = trees.map_err(|error| error.to_string())?.remove(0)?;
    let node = |thymus_repo::SyntaxNode { kind, field, start, end, descendants, named }| SyntaxNode {
        kind,
        field,
        start,
        end,
        descendants,
        named,
    };
    Ok(SyntaxTree { names: tree.names, nodes: tree.nodes.into_iter().map(node).collect() })
}

pub fn try_tree(language: Language, text: &str) -> Result<Tree<'_>, String> {
    lower(language, text, &parser(&Source::new(language.grammar(), text))?)
}

/// Panics if the text has none.
pub fn tree(language: Language, text: &str) -> Tree<'_> {
    try_tree(language, text).expect("the text has a tree")
}
