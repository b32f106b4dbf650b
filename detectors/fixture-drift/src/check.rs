//! Holds each object in a fixture against its schema.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use thymus_openapi::{
    Aliases, Change, Difference, Field, Kinds, Sample, Schema, Spec, Visit, observe, pointer_step,
};

use crate::infer::Part;

/// How many renamed objects may nest in one another and still be looked into.
const MAX_ROUNDS: usize = 4;

pub struct Fault {
    /// The key that is wrong, or the object that lacks one.
    pub pointer: String,
    pub schema: String,
    pub field: String,
    pub kind: Kind,
}

pub enum Kind {
    /// The fixture has the key `old` where the spec has this field.
    Renamed {
        old: String,
        confidence: f64,
        reasons: Vec<String>,
    },
    Unknown,
    Missing,
    /// With what is wrong, as the end of a sentence.
    Mistyped(String),
}

/// For a schema's name and a field's, the rename that was inferred for it.
type Renames = HashMap<(String, String), Difference>;

pub fn parts(spec: &Spec, parts: &[Part]) -> Vec<Fault> {
    let (renames, aliases) = renames(spec, parts);
    let mut faults = Vec::new();
    for part in parts {
        for (pointer, value) in roots(spec, part) {
            if !spec.admits(part.schema, value) {
                let schema = spec.schemas[part.schema].name.clone();
                let kind = Kind::Mistyped(mistyped(spec, part.schema, value));
                faults.push(Fault { pointer: pointer.clone(), schema, field: String::new(), kind });
            }
            spec.walk(part.schema, value, &aliases, |visit| {
                object(spec, &renames, &format!("{pointer}{}", visit.pointer), &visit, &mut faults);
            });
        }
    }
    // An object is visited once for a variant and once for its parent.
    let mut seen = HashSet::new();
    faults.sort_by_key(|fault| !matches!(fault.kind, Kind::Renamed { .. }));
    faults.retain(|fault| {
        let lacking = if matches!(fault.kind, Kind::Missing) { fault.field.clone() } else { String::new() };
        seen.insert((fault.pointer.clone(), lacking))
    });
    faults
}

/// The part itself, or each of its items where it lists objects of its schema.
fn roots<'a>(spec: &Spec, part: &Part<'a>) -> Vec<(String, &'a Value)> {
    match part.value.as_array().filter(|_| spec.items(part.schema).is_none()) {
        Some(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (format!("{}/{index}", part.pointer), item))
            .collect(),
        None => vec![(part.pointer.clone(), part.value)],
    }
}

/// Weighs each distinct set of keys alone, since a file may be half way through a rename.
fn renames(spec: &Spec, parts: &[Part]) -> (Renames, Aliases) {
    let (mut renames, mut aliases, mut weighed) = (Renames::new(), Aliases::new(), HashSet::new());
    for _ in 0..MAX_ROUNDS {
        for part in parts {
            for (_, value) in roots(spec, part) {
                spec.walk(part.schema, value, &aliases, |Visit { schema, object, unknown, .. }| {
                    if unknown.is_empty() || !weighed.insert((schema, object.keys().collect::<Vec<_>>())) {
                        return;
                    }
                    let seen = observe(
                        spec,
                        &[Sample { source: "", schema, value: &Value::Object(object.clone()) }],
                    );
                    let own = |it: &Difference| {
                        it.schema == spec.schemas[schema].name
                            && it.new_name().is_some_and(|key| unknown.contains(&key))
                    };
                    for rename in seen.differences.into_iter().filter(own) {
                        renames.entry((rename.schema.clone(), rename.field.clone())).or_insert(rename);
                    }
                });
            }
        }
        if renames.len() == aliases.len() {
            break;
        }
        aliases =
            renames.iter().filter_map(|(key, it)| Some((key.clone(), it.new_name()?.to_owned()))).collect();
    }
    (renames, aliases)
}

fn object(spec: &Spec, renames: &Renames, pointer: &str, visit: &Visit, faults: &mut Vec<Fault>) {
    let schema = &spec.schemas[visit.schema];
    let mut add = |key: Option<&str>, field: &str, kind| {
        let pointer = key.map_or_else(|| pointer.to_owned(), |key| pointer_step(pointer, key));
        faults.push(Fault { pointer, schema: schema.name.clone(), field: field.to_owned(), kind });
    };
    // `$schema` and comment keys are about the file, not part of the data.
    let mut unknown: Vec<_> =
        visit.unknown.iter().copied().filter(|key| !key.starts_with(['$', '/', '#'])).collect();
    for field in &schema.fields {
        if let Some(value) = visit.object.get(&field.name) {
            if let Some(wrong) = wrong_value(spec, field, value) {
                add(Some(&field.name), &field.name, Kind::Mistyped(wrong));
            }
            continue;
        }
        let rename =
            (!unknown.is_empty()).then(|| renames.get(&(schema.name.clone(), field.name.clone()))).flatten();
        match rename.map(|rename| &rename.change) {
            Some(Change::Renamed { new: old, confidence, reasons }) if unknown.contains(&old.as_str()) => {
                unknown.retain(|key| key != old);
                let kind =
                    Kind::Renamed { old: old.clone(), confidence: *confidence, reasons: reasons.clone() };
                match wrong_value(spec, field, &visit.object[old]) {
                    Some(wrong) => {
                        add(Some(old), &field.name, Kind::Mistyped(format!("is still `{old}`, and {wrong}")))
                    }
                    None => add(Some(old), &field.name, kind),
                }
            }
            _ if is_owed(schema, field, visit) => add(None, &field.name, Kind::Missing),
            _ => {}
        }
    }
    for key in unknown.into_iter().filter(|_| schema.others.is_none()) {
        add(Some(key), key, Kind::Unknown);
    }
}

/// A request has no read-only fields, and a reply no write-only ones.
fn is_owed(schema: &Schema, field: &Field, visit: &Visit) -> bool {
    let is_reply =
        || schema.fields.iter().any(|field| field.read_only && visit.object.contains_key(&field.name));
    field.required && !field.write_only && (!field.read_only || is_reply())
}

fn wrong_value(spec: &Spec, field: &Field, value: &Value) -> Option<String> {
    let schema = &spec.schemas[field.schema];
    if value.is_null() {
        let allowed = field.nullable || spec.kinds(field.schema).is_any();
        return (!allowed).then(|| "is null, which the spec does not allow".into());
    }
    if !spec.admits(field.schema, value) {
        return Some(mistyped(spec, field.schema, value));
    }
    let same = |choice: &Value| choice == value || (choice.is_number() && choice.as_f64() == value.as_f64());
    let listed = schema.choices.is_empty() || value.is_array() || schema.choices.iter().any(same);
    (!listed).then(|| "has a value that the spec does not list".into())
}

fn mistyped(spec: &Spec, schema: usize, value: &Value) -> String {
    format!("is {}, and the spec says {}", Kinds::describe(value), spec.describe(schema))
}
