//! Source text as flat syntax trees, by tree-sitter.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    time::{Duration, Instant},
};

use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang::{
    self, C, CSharp, Css, Dart, Go, Html, Java, JavaScript, Json, Kotlin, Php, Python, Ruby, Rust, Swift,
    Tsx, TypeScript, Yaml,
};
use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::{Budget, Error, Result, workers::side_by_side};

/// The grammars that the build turns on. ast-grep panics on any other.
pub(crate) const GRAMMARS: &[SupportLang] = &[
    C, CSharp, Css, Dart, Go, Html, Java, JavaScript, Json, Kotlin, Php, Python, Ruby, Rust, Swift, Tsx,
    TypeScript, Yaml,
];
pub(crate) const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Recovering from errors can take a grammar quadratic time, and one such text must not use up the run's.
const MAX_PARSE_TIME: Duration = Duration::from_secs(15);
const SOURCES_A_THREAD: usize = 1;

#[derive(Clone, Debug)]
pub struct Source {
    pub language: String,
    pub text: String,
}

/// `sdk/wit` describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxTree {
    pub names: Vec<String>,
    pub nodes: Vec<SyntaxNode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxNode {
    pub kind: u16,
    pub field: u16,
    pub start: u32,
    pub end: u32,
    pub descendants: u32,
    pub named: bool,
}

/// Each source's tree, or why it has none. Only the budget fails them all.
pub fn parse_all(
    sources: &[Source],
    budget: &Budget,
) -> Result<Vec<std::result::Result<SyntaxTree, String>>> {
    side_by_side(sources, SOURCES_A_THREAD, budget, || {
        let mut parser = Parser::new();
        move |Source { language, text }: &Source| {
            let Some(grammar) = language.parse().ok().filter(|grammar| GRAMMARS.contains(grammar)) else {
                return Ok(Err(format!("there is no grammar for `{language:.80}`, only for {GRAMMARS:?}")));
            };
            if text.len() > MAX_SOURCE_BYTES {
                return Ok(Err(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
            }
            // ast-grep's PHP is for patterns, and does not read the text round `<?php … ?>`.
            let grammar =
                if grammar == Php { tree_sitter_php::LANGUAGE_PHP.into() } else { grammar.get_ts_language() };
            let deadline = Instant::now() + MAX_PARSE_TIME;
            let Some(tree) = parse_while(&mut parser, text, &grammar, || {
                budget.spend(0).is_ok() && Instant::now() < deadline
            })?
            else {
                return budget
                    .spend(0)
                    .map(|()| Err(format!("parsing it took over {} s", MAX_PARSE_TIME.as_secs())));
            };
            budget.spend(tree.root_node().descendant_count() * size_of::<SyntaxNode>())?;
            Ok(Ok(flatten(&tree)))
        }
    })
}

/// None if it is told not to go on.
pub(crate) fn parse_while(
    parser: &mut Parser,
    text: &str,
    grammar: &tree_sitter::Language,
    goes_on: impl Fn() -> bool,
) -> Result<Option<tree_sitter::Tree>> {
    parser.set_language(grammar).map_err(|error| Error::Invalid(error.to_string()))?;
    let mut progress =
        |_: &ParseState| if goes_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut rest = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
    Ok(parser.parse_with_options(&mut rest, None, Some(options)))
}

fn flatten(tree: &tree_sitter::Tree) -> SyntaxTree {
    let (mut names, mut kinds, mut fields) = (vec![String::new()], HashMap::new(), HashMap::new());
    let mut add_name = |name: &str| {
        names.push(name.to_owned());
        names.len() as u16 - 1
    };
    let mut nodes = Vec::with_capacity(tree.root_node().descendant_count());
    let (mut cursor, mut open) = (tree.walk(), Vec::new());
    'nodes: loop {
        let node = cursor.node();
        let kind = (!node.is_missing()).then(|| node.kind_id());
        let kind = *kinds.entry(kind).or_insert_with(|| add_name(kind.map_or("MISSING", |_| node.kind())));
        let field = cursor.field_id().map_or(0, |field| {
            *fields.entry(field).or_insert_with(|| add_name(cursor.field_name().unwrap_or_default()))
        });
        let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
        nodes.push(SyntaxNode {
            kind,
            field,
            start,
            end,
            descendants: 0,
            named: node.is_named() || node.is_missing(),
        });
        if cursor.goto_first_child() {
            open.push(nodes.len() - 1);
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else { break 'nodes };
            nodes[parent].descendants = (nodes.len() - parent - 1) as u32;
            cursor.goto_parent();
        }
    }
    SyntaxTree { names, nodes }
}
