//! One file of test data: its value, and where each part of it is written.

use std::{collections::HashMap, ops::Range};

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};
use thymus_openapi::{parse, pointer_step};
use thymus_sdk::{Context, Result, anyhow::anyhow, ensure};

pub struct Fixture<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// JSON Lines become a list.
    pub value: Value,
    /// Each document's JSON pointer and bytes.
    documents: Vec<(String, Range<usize>)>,
}

impl<'a> Fixture<'a> {
    pub fn can_parse(path: &str) -> bool {
        ["json", "jsonl", "ndjson", "yaml", "yml"].contains(&extension(path).as_str())
    }

    pub fn parse(path: &'a str, text: &'a str) -> Result<Self> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        ensure!(!text[start..].trim().is_empty(), "it is empty");
        if !["jsonl", "ndjson"].contains(&extension(path).as_str()) {
            let value = match extension(path).as_str() {
                "json" => serde_json::from_str(&text[start..]).context("it is not valid JSON")?,
                _ => parse(text).map_err(|why| anyhow!(why))?,
            };
            return Ok(Self { path, text, value, documents: vec![(String::new(), start..text.len())] });
        }
        let (mut values, mut documents) = (Vec::new(), Vec::new());
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let mut end = start;
        while let Some(value) = stream.next() {
            let bytes = end..start + stream.byte_offset();
            end = bytes.end;
            documents.push((format!("/{}", values.len()), bytes));
            values.push(value.context("it is not valid JSON Lines")?);
        }
        Ok(Self { path, text, value: Value::Array(values), documents })
    }

    /// For each JSON pointer, the bytes of its key, or of the start of a list's item. JSON is read as YAML here.
    pub fn places(&self) -> HashMap<String, Range<usize>> {
        let mut places = HashMap::new();
        for (root, bytes) in &self.documents {
            let mut open = Vec::<Open>::new();
            for (event, span) in Parser::new_from_str(&self.text[bytes.clone()]).map_while(Result::ok) {
                let (text, opens_map) = match &event {
                    Event::Scalar { value, .. } => (value.as_ref(), None),
                    Event::Alias { .. } => ("", None),
                    Event::MappingStart { .. } => ("", Some(true)),
                    Event::SequenceStart { .. } => ("", Some(false)),
                    Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                        open.pop();
                        continue;
                    }
                    _ => continue,
                };
                let pointer = open.last_mut().map_or_else(|| root.clone(), |parent| parent.next(text));
                if let Some(span) = span.byte_range() {
                    places.entry(pointer.clone()).or_insert(bytes.start + span.start..bytes.start + span.end);
                }
                open.extend(opens_map.map(|is_map| Open { pointer, is_map, children: 0, key: None }));
            }
        }
        places
    }
}

/// A map or a list that the parser is inside.
struct Open {
    pointer: String,
    is_map: bool,
    children: usize,
    /// The pointer of the key whose value comes next.
    key: Option<String>,
}

impl Open {
    fn next(&mut self, text: &str) -> String {
        self.children += 1;
        if !self.is_map {
            return format!("{}/{}", self.pointer, self.children - 1);
        }
        self.key.take().unwrap_or_else(|| self.key.insert(pointer_step(&self.pointer, text)).clone())
    }
}

fn extension(path: &str) -> String {
    path.rsplit('.').next().unwrap_or_default().to_lowercase()
}
