//! What the keywords of one schema say, without following any reference.

use serde_json::Value;

use super::references::Node;
use crate::{
    kinds::Kinds,
    limits,
    schema::{Deprecation, Schema},
};

/// Keywords that shape an object or a list, where others only annotate or narrow.
const SHAPING: [&str; 11] = [
    "$ref",
    "$dynamicRef",
    "allOf",
    "oneOf",
    "anyOf",
    "properties",
    "items",
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "required",
];
const SUNSETS: [&str; 2] = ["x-sunset", "x-sunset-date"];
/// Words after which a description names a successor.
const POINTERS: [&str; 9] =
    ["use", "favour", "favor", "replaced", "superseded", "renamed", "prefer", "migrate", "switch"];
/// How many words after one of those may be the name.
const POINTER_REACH: usize = 4;

pub fn merge_scalar(schema: &mut Schema, node: Node) {
    let types = node.get("type").into_iter().chain(node.list("type")).filter_map(|name| name.value.as_str());
    let kinds = types.map(Kinds::named).fold(Kinds::ANY, Kinds::or);
    if !kinds.is_any() {
        schema.kinds = kinds;
    }
    let extensible =
        node.list("x-extensible-enum").map(|choice| choice.value.get("value").unwrap_or(choice.value));
    let choices = node.list("enum").chain(node.get("const")).map(|choice| choice.value).chain(extensible);
    let choices: Vec<_> = choices.filter(|choice| is_scalar(choice)).cloned().collect();
    if !choices.is_empty() {
        schema.choices = choices;
        schema.extensible = node.get("x-extensible-enum").is_some()
            || node.get("x-ms-enum").is_some_and(|it| it.flag("modelAsString"));
    }
    if let Some(format) = node.text("format") {
        schema.format = format.to_owned();
    }
    limits::merge(&mut schema.limits, node.value);
}

pub fn with_implied_kinds(mut schema: Schema) -> Schema {
    if schema.kinds.is_any() {
        schema.kinds = match &schema {
            Schema { items: Some(_), .. } => Kinds::ARRAY,
            Schema { fields, others, .. } if !fields.is_empty() || others.is_some() => Kinds::OBJECT,
            Schema { choices, .. } => choices.iter().map(Kinds::of).fold(Kinds::ANY, Kinds::or),
        };
    }
    schema
}

/// What `node` only wraps: itself if it is a bare reference, or its one part or one branch that is not null.
pub fn wrapped(node: Node) -> Option<Node> {
    let mut shaping =
        SHAPING.iter().filter(|key| node.value.get(key).is_some_and(|value| !value.is_boolean()));
    let (Some(&key), None) = (shaping.next(), shaping.next()) else { return None };
    if node.get("enum").or(node.get("const")).is_some()
        || (node.get("$defs").is_some() && node.binds_anchor())
    {
        return None;
    }
    if key.starts_with('$') {
        return node.text(key).map(|_| node);
    }
    let mut parts = node.list(key).filter(|&part| says_something(part) || part.get("required").is_some());
    match (key, parts.next(), parts.next()) {
        ("allOf", Some(_), None) if node.list(key).filter(|part| limits::any_in(part.value)).count() > 1 => {
            None
        }
        ("allOf" | "oneOf" | "anyOf", Some(only), None) => Some(only),
        _ => None,
    }
}

pub fn branches(node: Node) -> impl Iterator<Item = Node> {
    node.list("oneOf").chain(node.list("anyOf"))
}

/// Whether it describes a value other than null.
pub fn says_something(node: Node) -> bool {
    let not_null = |value: &Value| !value.is_null() && value != "null";
    let stated = |key| match node.value.get(key) {
        Some(Value::Array(values)) => values.iter().any(not_null),
        value => value.is_some_and(not_null),
    };
    let only_null = node.get("enum").is_some() && !stated("enum");
    !only_null
        && SHAPING.into_iter().filter(|&key| key != "required").chain(["type", "enum", "const"]).any(stated)
}

pub fn allows_null(node: Node) -> bool {
    let mut types = node.get("type").into_iter().chain(node.list("type"));
    node.flag("nullable")
        || node.flag("x-nullable")
        || types.any(|name| name.value.is_null() || name.value == "null")
        || node.list("enum").chain(node.get("const")).any(|choice| choice.value.is_null())
}

pub fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

/// Specs made from protobuf have a field's comment as its title. Others have only its name there, in capitals.
pub fn sentence_as_title(node: Node<'_>) -> Option<&str> {
    node.text("title")
        .filter(|title| title.split(' ').skip(1).any(|word| word.starts_with(char::is_lowercase)))
}

/// Marked by `deprecated`, or by a description that starts by saying so.
pub fn deprecation(node: Node) -> Option<Deprecation> {
    let description = node.text("description").unwrap_or_default();
    let start = description.trim_start_matches(|c: char| !c.is_alphabetic()).get(.."deprecated".len());
    if !node.flag("deprecated") && !start.is_some_and(|start| start.eq_ignore_ascii_case("deprecated")) {
        return None;
    }
    let notes =
        ["x-deprecation-message", "x-deprecatedMessage", "x-deprecated-reason", "description", "summary"];
    let words = notes.iter().filter_map(|key| node.text(key)).flat_map(str::split_whitespace);
    let words: Vec<_> = words.map(|word| word.trim_matches(|c: char| "`'\"*.,;:!()[]".contains(c))).collect();
    let after = |starts: &dyn Fn(&str) -> bool, reach| {
        let found = words.iter().enumerate().filter(|(_, word)| starts(&word.to_lowercase()));
        found.flat_map(|(at, _)| words[at + 1..].iter().copied().take(reach)).collect::<Vec<_>>()
    };
    let stated = |keys: &'static [&str]| keys.iter().filter_map(move |key| node.text(key));
    let ends = after(&|word| ["remov", "sunset", "until", "retire"].iter().any(|it| word.starts_with(it)), 3);
    let mentions = stated(&["x-replaced-by", "x-successor"]).flat_map(str::split_whitespace);
    let sunset = stated(&SUNSETS).chain(ends).find_map(date);
    let given = SUNSETS.iter().find_map(|key| node.value.get(key));
    Some(Deprecation {
        unread_sunset: given.filter(|it| sunset.is_none() && is_scalar(it)).cloned(),
        sunset,
        mentions: mentions
            .chain(after(&|word| POINTERS.contains(&word), POINTER_REACH))
            .map(str::to_owned)
            .collect(),
    })
}

fn date(text: &str) -> Option<String> {
    let iso = text.get(.."2027-03-31".len())?.parse::<jiff::civil::Date>();
    Some(iso.or_else(|_| jiff::fmt::rfc2822::parse(text).map(|time| time.date())).ok()?.to_string())
}
