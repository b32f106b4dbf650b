//! Reads JSON: fixtures, snapshots, and strings that hold it. Comments and trailing commas pass.

use super::roles::{Purpose, Role, Roles};
use super::tokens::{Token, Tokens};
use crate::scripts::graph::{
    BOOLEAN, EMPTY, Graph, Id, NUMBER, ObjectId, Owner, Place, STRING, Sort, UNKNOWN, Written,
};

/// Where a file stops being its language, and why.
pub struct Failure {
    pub offset: usize,
    pub reason: String,
}

struct Level<'a> {
    /// `None` for a list.
    object: Option<ObjectId>,
    /// The key that it is under, or that its list is.
    name: &'a str,
    /// The key whose value is next.
    key: Option<&'a str>,
    /// A list's first item.
    first: Id,
}

/// Reads `piece`, a slice of `text`, and gives its value. The outermost object is called `name`.
pub fn read<'a>(
    graph: &mut Graph<'a>,
    file: u32,
    text: &str,
    piece: &'a str,
    name: &'a str,
) -> Result<Id, Failure> {
    let offset = |slice: &str| range(text, slice).start;
    let mut levels = vec![Level { object: None, name, key: None, first: EMPTY }];
    let mut tokens = Tokens::new(piece).peekable();
    while let Some(token) = tokens.next() {
        let (is_top, depth) = (levels.len() == 1, levels.len() - 1);
        let level = &mut levels[depth];
        let unexpected = || Failure { offset: offset(token.slice()), reason: "not valid JSON".into() };
        let value = match (token, level.object) {
            (Token::Text(key) | Token::Word(key), Some(object))
                if tokens.next_if_eq(&Token::Mark(":")).is_some() =>
            {
                if level.key.replace(key).is_some() {
                    return Err(unexpected());
                }
                let written = if token == Token::Text(key) { Written::Quoted } else { Written::Key };
                graph.site(
                    Place { file, offset: offset(key) as u32, name: key },
                    Owner::Object(object),
                    written,
                );
                continue;
            }
            (Token::Mark(open @ ("{" | "[")), _) => {
                let name = level.key.unwrap_or(level.name);
                let object = (open == "{").then(|| graph.new_object(Sort::Literal, name, file));
                levels.push(Level { object, name, key: None, first: EMPTY });
                continue;
            }
            (Token::Mark("}"), Some(object)) => levels.pop().map_or(UNKNOWN, |_| graph.object(object).node),
            (Token::Mark("]"), None) if !is_top => levels.pop().map_or(UNKNOWN, |list| list.first),
            (Token::Mark("}" | "]"), _) => return Err(unexpected()),
            // A snapshot writes `Object {` and `Array [`.
            (Token::Word(_), _) if matches!(tokens.peek(), Some(Token::Mark("{" | "["))) => continue,
            (Token::Mark(_), _) => continue,
            (Token::Text(_), _) => STRING,
            (Token::Word("true" | "false"), _) => BOOLEAN,
            (Token::Word(word), _) if word.starts_with(|c: char| c.is_ascii_digit()) => NUMBER,
            (Token::Word(_), _) => EMPTY,
        };
        let depth = levels.len() - 1;
        match &mut levels[depth] {
            Level { object: Some(object), key, .. } => {
                key.take().into_iter().for_each(|key| graph.add_property(*object, key, value))
            }
            Level { first, .. } if *first == EMPTY => *first = value,
            Level { first, .. } => graph.agree(value, *first),
        }
    }
    match levels[..] {
        [Level { first, .. }] => Ok(first),
        _ => Err(Failure { offset: offset(piece) + piece.len(), reason: "the JSON ends too soon".into() }),
    }
}

/// Reads a string's content if it is JSON with keys, as an inline snapshot or a mocked reply is.
pub fn read_embedded<'a>(graph: &mut Graph<'a>, file: u32, text: &str, content: &'a str) {
    let start = content.trim_ascii_start();
    if (start.starts_with(['{', '[']) || start.starts_with("Object {") || start.starts_with("Array ["))
        && content.contains("\":")
    {
        let sites = graph.sites.len();
        if read(graph, file, text, content, "").is_err() {
            graph.sites.truncate(sites);
        }
    }
}

/// Reads a Jest or Vitest snapshot file, whose strings hold printed values.
pub fn read_snapshots<'a>(graph: &mut Graph<'a>, roles: &mut Roles, file: u32, text: &'a str) {
    roles.note(0..text.len(), Role::Prose);
    for token in Tokens::new(text) {
        if let Token::Text(content) = token {
            read_embedded(graph, file, text, content);
            roles.note_string(text, range(text, content), Purpose::default());
        }
    }
}

/// Notes the roles in a JSON file, in which a string that is no key is data, unless its key takes a field's name.
pub fn note_roles(roles: &mut Roles, text: &str) {
    roles.note(0..text.len(), Role::Comment);
    let (mut tokens, mut purpose) = (Tokens::new(text).peekable(), Purpose::default());
    while let Some(token) = tokens.next() {
        let range = range(text, token.slice());
        match (token, tokens.peek()) {
            (Token::Mark("["), _) => purpose.outer = purpose.name,
            (Token::Mark(_), _) => {}
            (_, Some(Token::Mark(":"))) => {
                purpose.name = token.slice();
                roles.note(range, Role::Member);
            }
            _ if purpose.takes_field_name() => roles.note_string(text, range, purpose),
            _ => roles.note(range, Role::Prose),
        }
    }
}

fn range(text: &str, slice: &str) -> std::ops::Range<usize> {
    let start = slice.as_ptr() as usize - text.as_ptr() as usize;
    start..start + slice.len()
}
