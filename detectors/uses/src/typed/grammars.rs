//! Valid code that a grammar does not know, and text of the same length that it does.

use thymus_syntax::{Kind, Language, Tree};
use typed_arena::Arena;

use crate::app::Parser;
use crate::index::words::is_word_byte;

/// Parses texts, and tries again for those with errors that a plainer text may not have.
pub fn parse<'t>(
    parser: &Parser,
    texts: &[(Language, &'t str)],
    plainer: &'t Arena<String>,
) -> Vec<Result<Tree<'t>, String>> {
    let errors = |tree: &Tree| -> usize {
        tree.root().descendants().filter(|it| it.kind() == Kind::Error).map(|it| it.range().len() + 1).sum()
    };
    let mut trees = parser(texts);
    for tree in trees.iter_mut().flatten().filter(|it| it.has_errors()) {
        let Some(text) = plain(tree.language, tree.text).filter(|it| it != tree.text) else { continue };
        let again = parser(&[(tree.language, plainer.alloc(text))]).pop().and_then(Result::ok);
        if let Some(mut again) = again.filter(|it| errors(it) < errors(tree)) {
            again.text = tree.text;
            *tree = again;
        }
    }
    trees
}

fn plain(language: Language, text: &str) -> Option<String> {
    match language {
        Language::Go => Some(with_new_as_a_function(text)),
        Language::Swift | Language::CSharp => {
            Some(text.split_inclusive('\n').map(without_directive).collect())
        }
        _ => None,
    }
}

/// Since Go 1.26, `new` takes a value as well as a type.
fn with_new_as_a_function(text: &str) -> String {
    let mut plain = text.to_owned();
    for (at, call) in text.match_indices("new(") {
        let takes_type =
            ["[", "*", "map[", "struct", "chan "].iter().any(|it| text[at + call.len()..].starts_with(it));
        if !takes_type && !text[..at].bytes().next_back().is_some_and(is_word_byte) {
            plain.replace_range(at..at + 1, "N");
        }
    }
    plain
}

/// An `#if` may stand in the middle of anything. Without it, the code of every branch is read.
fn without_directive(line: &str) -> String {
    let is_directive = ["#if", "#el", "#endif"].iter().any(|it| line.trim_start().starts_with(it));
    let code = line.trim_end();
    if is_directive { " ".repeat(code.len()) + &line[code.len()..] } else { line.to_owned() }
}
