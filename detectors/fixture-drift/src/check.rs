//! Holds each object in a fixture against its schema.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use thymus_openapi::{
    Aliases, Field, Misfit, Sample, Schema, Spec, Visit,
    change::{self, Pairing, Type},
    observe, pointer_step,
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
        pairing: Pairing,
    },
    Unknown,
    Missing,
    /// `old` is its key, where that is not yet the spec's.
    Misfit {
        misfit: Misfit,
        expected: Type,
        old: Option<String>,
    },
}

/// For a schema's name and a field's, the key that stands for it and why.
type Renames = HashMap<(String, String), (String, Pairing)>;

pub fn parts(spec: &Spec, parts: &[Part]) -> Vec<Fault> {
    let (renames, aliases) = renames(spec, parts);
    let mut faults = Vec::new();
    for part in parts {
        let start = faults.len();
        for (pointer, value) in roots(spec, part) {
            if let Some(kind) =
                misfit(spec, &Field { schema: part.schema, nullable: true, ..Field::default() }, value, None)
            {
                let schema = spec.schemas[part.schema].name.clone();
                faults.push(Fault { pointer: pointer.clone(), schema, field: String::new(), kind });
            }
            spec.walk(part.schema, value, &aliases, |visit| {
                object(spec, &renames, &format!("{pointer}{}", visit.pointer), &visit, &mut faults);
            });
        }
        faults
            .extract_if(start.., |fault| part.is_partial && matches!(fault.kind, Kind::Missing))
            .for_each(drop);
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
                    let value = &Value::Object(object.clone());
                    for seen in
                        observe(spec, &[Sample { reply: None, schema, nullable: false, value }]).changes
                    {
                        if let (
                            change::Part::Field { schema: owner, name },
                            change::Kind::Renamed { new, pairing },
                        ) = (seen.part, seen.kind)
                            && owner == spec.schemas[schema].name
                            && unknown.contains(&new.as_str())
                        {
                            renames.entry((owner, name)).or_insert((new, pairing));
                        }
                    }
                });
            }
        }
        if renames.len() == aliases.len() {
            break;
        }
        aliases = renames.iter().map(|(field, (key, _))| (field.clone(), key.clone())).collect();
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
            if let Some(kind) = misfit(spec, field, value, None) {
                add(Some(&field.name), &field.name, kind);
            }
            continue;
        }
        let rename =
            (!unknown.is_empty()).then(|| renames.get(&(schema.name.clone(), field.name.clone()))).flatten();
        match rename {
            Some((old, pairing)) if unknown.contains(&old.as_str()) => {
                unknown.retain(|key| key != old);
                let renamed = || Kind::Renamed { old: old.clone(), pairing: pairing.clone() };
                add(
                    Some(old),
                    &field.name,
                    misfit(spec, field, &visit.object[old], Some(old)).unwrap_or_else(renamed),
                );
            }
            _ if is_owed(schema, field, visit) && !spec.is_withheld(field) => {
                add(None, &field.name, Kind::Missing)
            }
            _ => {}
        }
    }
    for key in unknown.into_iter().filter(|_| schema.others.is_none()) {
        add(Some(key), key, Kind::Unknown);
    }
}

/// A request has no read-only fields.
fn is_owed(schema: &Schema, field: &Field, visit: &Visit) -> bool {
    let is_reply =
        || schema.fields.iter().any(|field| field.read_only && visit.object.contains_key(&field.name));
    field.required && (!field.read_only || is_reply())
}

fn misfit(spec: &Spec, field: &Field, value: &Value, old: Option<&String>) -> Option<Kind> {
    let misfit = spec.misfit(field.schema, field.nullable, value)?;
    Some(Kind::Misfit { misfit, expected: spec.type_of(field.schema), old: old.cloned() })
}
