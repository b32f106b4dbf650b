//! The keywords that only narrow a schema's values, and which way a change to one goes.

use std::{cmp::Ordering, collections::BTreeMap};

use serde_json::Value;

use crate::change::{Kind, Limit};

pub type Limits = BTreeMap<String, Value>;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Most,
    Least,
    /// No two values can be ranked.
    Rule,
    /// `false` forbids what the schema does not list. A map's values are compared as its type.
    Ban,
}

fn sort(keyword: &str) -> Option<Sort> {
    Some(match keyword {
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties" | "maxContains" => {
            Sort::Most
        }
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties" | "minContains" => {
            Sort::Least
        }
        "pattern" | "multipleOf" | "uniqueItems" | "not" | "if" | "then" | "else" | "contains"
        | "prefixItems" | "propertyNames" | "patternProperties" | "dependentRequired"
        | "dependentSchemas" | "contentEncoding" | "contentMediaType" | "contentSchema" => Sort::Rule,
        "additionalProperties" | "unevaluatedProperties" | "unevaluatedItems" => Sort::Ban,
        _ => return None,
    })
}

pub fn any_in(schema: &Value) -> bool {
    schema.as_object().is_some_and(|schema| schema.keys().any(|keyword| sort(keyword).is_some()))
}

/// Adds a schema's limits. Of two bounds, the stricter holds.
pub fn merge(limits: &mut Limits, schema: &Value) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let Some(sort) = sort(keyword) else { continue };
        // Before 3.1, a flag beside a bound made it exclusive.
        let keyword = match keyword.as_str() {
            "maximum" if schema["exclusiveMaximum"] == true => "exclusiveMaximum",
            "minimum" if schema["exclusiveMinimum"] == true => "exclusiveMinimum",
            keyword => keyword,
        };
        let says_nothing = match sort {
            Sort::Least if ["minLength", "minItems", "minProperties"].contains(&keyword) => value == 0,
            Sort::Most | Sort::Least => !value.is_number(),
            Sort::Rule => value == false || value == "" || value == ".*",
            Sort::Ban => value != false && (keyword == "additionalProperties" || !value["type"].is_string()),
        };
        let is_looser = |known| strictness(sort, known, value) == Some(Ordering::Less);
        if !says_nothing && !limits.get(keyword).is_some_and(is_looser) {
            limits.insert(keyword.to_owned(), without_prose(value));
        }
    }
}

/// A rule that was swapped for another is both tightened and loosened.
pub fn compare(old: &Limits, new: &Limits) -> Vec<Kind> {
    let mut changes = Vec::new();
    for keyword in old.keys().chain(new.keys().filter(|keyword| !old.contains_key(*keyword))) {
        let (old, new) = (old.get(keyword), new.get(keyword));
        let order = match (old, new, sort(keyword)) {
            (Some(old), Some(new), Some(sort)) => strictness(sort, old, new),
            _ => Some(new.is_some().cmp(&old.is_some())),
        };
        let limit = || Limit { keyword: keyword.clone(), old: old.cloned(), new: new.cloned() };
        changes.extend(order.is_none_or(Ordering::is_gt).then(|| Kind::LimitTightened(limit())));
        changes.extend(order.is_none_or(Ordering::is_lt).then(|| Kind::LimitLoosened(limit())));
    }
    changes
}

/// `Greater` where the new value lets less through.
fn strictness(sort: Sort, old: &Value, new: &Value) -> Option<Ordering> {
    match sort {
        Sort::Most => old.as_f64().partial_cmp(&new.as_f64()),
        Sort::Least => new.as_f64().partial_cmp(&old.as_f64()),
        Sort::Rule | Sort::Ban => (old == new).then_some(Ordering::Equal),
    }
}

fn without_prose(value: &Value) -> Value {
    match value {
        Value::Object(object) => {
            let is_prose =
                |key: &str, value: &Value| ["description", "title"].contains(&key) && value.is_string();
            let kept = object.iter().filter(|(key, value)| !is_prose(key, value));
            kept.map(|(key, value)| (key.clone(), without_prose(value))).collect()
        }
        Value::Array(items) => items.iter().map(without_prose).collect(),
        scalar => scalar.clone(),
    }
}
