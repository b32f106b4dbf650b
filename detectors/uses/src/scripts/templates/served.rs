//! The tags of templates that a server fills: Nunjucks, Jinja, Liquid, Twig and EJS.

use crate::scripts::graph::UNKNOWN;
use crate::scripts::javascript::Reader;
use crate::scripts::roles::Role;

/// A tag's opening and closing marks.
const STATEMENT: [&str; 2] = ["{%", "%}"];
const EXPRESSION: [&str; 2] = ["{{", "}}"];
const SCRIPT: [&str; 2] = ["<%", "%>"];

/// What is inside each tag of a text, in order.
fn tags<'a>(mut rest: &'a str, marks: &[[&str; 2]]) -> Vec<&'a str> {
    let mut tags = Vec::new();
    while let Some(at) = memchr::memchr2(b'{', b'<', rest.as_bytes()) {
        let Some([open, close]) = marks.iter().find(|[open, _]| rest[at..].starts_with(open)) else {
            rest = &rest[at + 1..];
            continue;
        };
        let Some((inner, after)) = rest[at + open.len()..].split_once(close) else { break };
        tags.push(inner.trim_matches(['-', '+', '~', '=', '_']).trim());
        rest = after;
    }
    tags
}

/// Reads a file that is only such a template.
pub fn read_served(reader: &mut Reader) {
    reader.roles.note(0..reader.text.len(), Role::Prose);
    read_tags(reader, &[STATEMENT, EXPRESSION, SCRIPT]);
}

/// Reads the statements in an HTML file, whose `{{ … }}` are read with its markup.
pub fn read_statements(reader: &mut Reader) {
    read_tags(reader, &[STATEMENT, SCRIPT]);
}

/// A loop's names last to the end of the file.
fn read_tags(reader: &mut Reader, marks: &[[&str; 2]]) {
    for tag in tags(reader.text, marks) {
        reader.roles.note(reader.range(tag), Role::OwnName);
        let declared = match tag.split_once(' ') {
            Some(("for", rest)) => rest.split_once(" in "),
            Some(("set" | "assign", rest)) => rest.split_once('='),
            _ => None,
        };
        let (names, code) = declared.unwrap_or((&tag[..0], tag));
        let value = reader.snippet(code);
        if !names.is_empty() {
            reader.bind_snippet(names, if code.contains('|') { UNKNOWN } else { value });
        }
    }
}
