//! JSON and JSON Lines. Raw values keep each number's digits, and point into the text.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::{Deserializer, from_str, value::RawValue};
use thymus_sdk::prelude::*;

use super::{Cell, Node, deeper};

pub fn parse(text: &str) -> Result<Node<'_>> {
    node(text, from_str(text).map_err(explain)?, 0)
}

pub fn parse_lines(text: &str) -> Result<Node<'_>> {
    let values = Deserializer::from_str(text).into_iter().map(|raw| node(text, raw.map_err(explain)?, 0));
    values.collect::<Result<_>>().map(Node::List)
}

fn explain(error: serde_json::Error) -> thymus_sdk::Error {
    let what = if error.is_eof() { "it is cut off" } else { "it is not valid JSON" };
    thymus_sdk::Error::new(error).context(what)
}

fn node<'a>(text: &'a str, raw: &'a RawValue, depth: usize) -> Result<Node<'a>> {
    let raw = raw.get();
    let child = |raw| node(text, raw, deeper(depth)?);
    let start = raw.as_ptr().addr() - text.as_ptr().addr();
    let cell = |text: Cow<'a, str>, typed| Node::Cell(Cell { text, bytes: start..start + raw.len(), typed });
    Ok(match raw.as_bytes()[0] {
        // Of two equal keys the last wins, as it does for the programs that read the file.
        b'{' => {
            let fields = from_str::<IndexMap<String, &RawValue>>(raw)?.into_iter();
            Node::Map(fields.map(|(name, raw)| Ok((name.into(), child(raw)?))).collect::<Result<_>>()?)
        }
        b'[' => Node::List(from_str::<Vec<&RawValue>>(raw)?.into_iter().map(child).collect::<Result<_>>()?),
        b'"' => cell(from_str::<String>(raw)?.into(), false),
        b'n' => cell("".into(), true),
        _ => cell(raw.into(), true),
    })
}
