//! Turns the text of a JSON or YAML file into a value, within limits.

use serde_json::Value;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

const MAX_BYTES: usize = 32 << 20;
/// The same as serde_json's own limit.
const MAX_DEPTH: usize = 128;
const MAX_NODES: usize = 2_000_000;

/// Parses JSON or YAML. Keys become strings; `on`, `no` and dates stay strings.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err("it is empty".into());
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
        emit_comments: false,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| match error.to_string() {
        said if said.contains("budget breached") => {
            format!("it is past a limit on size, nesting or aliases: {said}")
        }
        said => format!("it is not valid YAML: {said}"),
    })
}
