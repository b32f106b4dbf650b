//! Turns the text of a JSON or YAML file into a value, within limits.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

const MAX_BYTES: usize = 32 << 20;
/// The same as serde_json's own limit.
const MAX_DEPTH: usize = 128;
const MAX_NODES: usize = 2_000_000;
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

/// Parses JSON or YAML. Keys become strings; `on`, `no` and dates stay strings.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    if text.starts_with(LFS_POINTER) {
        return Err("it is a Git LFS pointer, and Thymus fetches nothing from LFS".into());
    }
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml(text);
    }
    // YAML's flow style starts the same way, but JSON's error is the likelier one to help.
    serde_json::from_str(text)
        .or_else(|error| yaml(text).map_err(|_| format!("it is not valid JSON: {error}")))
}

fn yaml(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_events: 2 * MAX_NODES,
            // One anchor with a thousand aliases is a shared error reply. The node limit stops bombs.
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        ignore_binary_tag_for_string: true,
        emit_comments: false,
        with_snippet: false,
    };
    // The parser has no type to give a timestamp, and a date is text everywhere else.
    let text = text.replace("!!timestamp", "!!str").replace("!<tag:yaml.org,2002:timestamp>", "!!str");
    serde_saphyr::from_str_with_options(&text, options).map(|Yaml(value)| value).map_err(|error| match error
        .to_string()
    {
        said if said.contains("budget breached") => {
            format!("it is past a limit on size, nesting or aliases: {said}")
        }
        said => format!("it is not valid YAML: {said}"),
    })
}

/// A value whose integers past 64 bits become floats, as they do in JSON.
struct Yaml(Value);

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident($from:ty) as $to:ty;)*) => {$(
        fn $visit<E>(self, value: $from) -> Result<Value, E> {
            Ok(Value::from(value as $to))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    scalars! {
        visit_bool(bool) as bool;
        visit_i64(i64) as i64;
        visit_u64(u64) as u64;
        visit_i128(i128) as f64;
        visit_u128(u128) as f64;
        visit_f64(f64) as f64;
        visit_str(&str) as &str;
    }

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Yaml(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, Yaml(value))) = entries.next_entry()? {
            map.insert(key, value);
        }
        Ok(Value::Object(map))
    }
}
