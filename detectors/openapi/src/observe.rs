//! Compares a spec with real data. An absent optional field, a null and an empty list prove nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::{
    Aliases, Change, Comparison, Difference, Kinds, SchemaId, Spec,
    rename::{self, Arrival, Swap},
};

/// How many renamed objects may nest in one another and still be looked into.
const MAX_ROUNDS: usize = 4;

/// A value that should fit a schema.
pub struct Sample<'a> {
    /// The operation or the file that it came from.
    pub source: &'a str,
    pub schema: SchemaId,
    pub value: &'a Value,
}

/// The objects of one schema in one sample.
#[derive(Default)]
struct Seen<'a> {
    objects: Vec<&'a Map<String, Value>>,
    unknown: IndexMap<&'a str, Vec<&'a Value>>,
}

pub fn observe(spec: &Spec, samples: &[Sample]) -> Comparison {
    let mut comparison = round(spec, samples, &Aliases::new());
    let mut known = 0;
    for _ in 1..MAX_ROUNDS {
        let aliases = comparison.aliases();
        let holds_objects = |(schema, field): &(String, String)| {
            let field = spec.find(schema).and_then(|id| spec.schemas[id].field(field));
            field.is_some_and(|field| !spec.contents(field.schema).is_empty())
        };
        let opened = aliases.keys().filter(|key| holds_objects(key)).count();
        if opened == known {
            break;
        }
        (known, comparison) = (opened, round(spec, samples, &aliases));
    }
    comparison
}

impl Comparison {
    /// Its renames, for [`Spec::walk`].
    pub fn aliases(&self) -> Aliases {
        let alias =
            |it: &Difference| Some(((it.schema.clone(), it.field.clone()), it.new_name()?.to_owned()));
        self.differences.iter().filter_map(alias).collect()
    }
}

fn round(spec: &Spec, samples: &[Sample], aliases: &Aliases) -> Comparison {
    let (mut differences, mut swaps) = (Vec::new(), Vec::new());
    let mut seen = BTreeMap::<(SchemaId, &str), Seen>::new();
    for &Sample { source, schema, value } in samples {
        if !spec.admits(schema, value) {
            let change = Change::Retyped { old: spec.describe(schema), new: Kinds::describe(value) };
            differences.push(Difference {
                schema: source.into(),
                field: String::new(),
                change,
                source: source.into(),
            });
        }
        spec.walk(schema, value, aliases, |visit| {
            let seen = seen.entry((visit.schema, source)).or_default();
            seen.objects.push(visit.object);
            for key in visit.unknown.into_iter().filter(|key| is_name(key)) {
                seen.unknown.entry(key).or_default().push(&visit.object[key]);
            }
        });
    }
    let mut keys = HashSet::new();
    for (&(id, _), seen) in &seen {
        keys.extend(seen.objects.iter().flat_map(|object| object.keys()).map(|key| (id, key.as_str())));
    }

    for (&(id, source), seen) in &seen {
        let schema = &spec.schemas[id];
        let mut note = |field: &str, change| {
            let (schema, field, source) = (schema.name.clone(), field.to_owned(), source.to_owned());
            differences.push(Difference { schema, field, change, source });
        };
        let mut gone = Vec::new();
        for field in schema.fields.iter().filter(|field| !field.write_only) {
            let values: Vec<_> = seen.objects.iter().filter_map(|object| object.get(&field.name)).collect();
            if let Some(value) = values.iter().find(|value| !spec.admits(field.schema, value)) {
                note(
                    &field.name,
                    Change::Retyped { old: spec.describe(field.schema), new: Kinds::describe(value) },
                );
            }
            if values.is_empty() && (field.required || !keys.contains(&(id, field.name.as_str()))) {
                gone.push(field);
            } else if field.required && values.len() < seen.objects.len() {
                note(&field.name, Change::Other("is required, but some objects lack it".into()));
            }
        }
        let fullest = seen.objects.iter().max_by_key(|object| object.len());
        swaps.push(Swap {
            spec,
            schema,
            source,
            gone,
            came: seen.unknown.iter().map(|(&key, values)| (key, Arrival::Seen(values))).collect(),
            order: fullest.into_iter().flat_map(|object| object.keys()).map(String::as_str).collect(),
        });
    }
    for (swap, settled) in swaps.iter().zip(rename::settle(&swaps)) {
        for mut difference in settled {
            let field = swap.schema.field(&difference.field);
            match &difference.change {
                Change::Removed { .. } if field.is_some_and(|field| !field.required) => continue,
                Change::Added if swap.schema.others.is_some() => continue,
                _ => {}
            }
            let arrival = swap.came.iter().find(|came| Some(came.0) == difference.new_name());
            if let (Some(field), Some((_, Arrival::Seen(values)))) = (field, arrival)
                && let Some(value) = values.iter().find(|value| !spec.admits(field.schema, value))
            {
                differences.push(difference.clone());
                difference.change =
                    Change::Retyped { old: spec.describe(field.schema), new: Kinds::describe(value) };
            }
            differences.push(difference);
        }
    }
    differences.extend(inherited(spec, &differences, &seen.keys().map(|key| key.0).collect()));
    let present = keys.into_iter().map(|(id, key)| (spec.schemas[id].name.clone(), key.to_owned()));
    Comparison::new(differences, present.collect())
}

/// A rename also holds for the schemas that share it through `allOf` and were not seen.
fn inherited(spec: &Spec, differences: &[Difference], seen: &HashSet<SchemaId>) -> Vec<Difference> {
    let by_name: HashMap<_, _> = seen.iter().map(|&id| (&spec.schemas[id].name, &spec.schemas[id])).collect();
    let declaration = |it: &Difference| Some(by_name.get(&it.schema)?.field(&it.field)?.declaration);
    let renames = differences.iter().filter(|difference| difference.new_name().is_some());
    let renames: HashMap<_, _> = renames.filter_map(|it| Some((declaration(it)?, it))).collect();
    let unseen = spec.schemas.iter().enumerate().filter(|(id, _)| !seen.contains(id));
    let fields = unseen.flat_map(|(_, schema)| schema.fields.iter().map(move |field| (schema, field)));
    fields
        .filter_map(|(schema, field)| {
            Some(Difference { schema: schema.name.clone(), ..(*renames.get(&field.declaration)?).clone() })
        })
        .collect()
}

/// Whether a key reads like a field's name. One that reads like an id or an address is data, and stays private.
fn is_name(key: &str) -> bool {
    let word = key.trim_start_matches(['_', '$', '@']);
    word.starts_with(char::is_alphabetic)
        && word.len() <= 64
        && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        && word.chars().filter(char::is_ascii_digit).count() <= 3
}
