//! Compares a spec with real data. An absent optional field and an empty list prove nothing.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::{
    change::{Change, Direction, Doubt, Endpoint, Kind, Part, Reach, Reason},
    comparison::Comparison,
    kinds::Kinds,
    misfit::Misfit,
    nesting,
    rename::{self, Arrival, Swap},
    sampled::{self, is_name},
    schema::{Field, Schema, SchemaId},
    spec::Spec,
    walk::Aliases,
};

/// How many renamed objects may nest in one another and still be looked into.
const MAX_ROUNDS: usize = 4;

/// A value that should fit a schema.
pub struct Sample<'a> {
    /// The operation and the status that it is a reply of, if it is one.
    pub reply: Option<(&'a Endpoint, &'a str)>,
    pub schema: SchemaId,
    pub nullable: bool,
    pub value: &'a Value,
}

/// The objects of one schema in one sample.
#[derive(Default)]
struct Seen<'a> {
    objects: Vec<&'a Map<String, Value>>,
    unknown: IndexMap<&'a str, Vec<&'a Value>>,
}

struct Observing<'a> {
    spec: &'a Spec,
    samples: &'a [Sample<'a>],
    changes: Vec<Change>,
}

pub fn observe(spec: &Spec, samples: &[Sample]) -> Comparison {
    let round = |aliases: &Aliases| Observing { spec, samples, changes: Vec::new() }.round(aliases);
    let (mut comparison, mut known) = (round(&Aliases::new()), 0);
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
        (known, comparison) = (opened, round(&aliases));
    }
    comparison
}

impl Comparison {
    /// Its renames of fields, for [`Spec::walk`].
    pub fn aliases(&self) -> Aliases {
        let alias = |change: &Change| match &change.part {
            Part::Field { schema, name } => {
                Some(((schema.clone(), name.clone()), change.new_name()?.to_owned()))
            }
            _ => None,
        };
        self.changes.iter().filter_map(alias).collect()
    }
}

impl<'a> Observing<'a> {
    fn round(mut self, aliases: &Aliases) -> Comparison {
        let (spec, mut seen, mut present) =
            (self.spec, BTreeMap::<(SchemaId, usize), Seen>::new(), HashSet::new());
        for (index, sample) in self.samples.iter().enumerate() {
            let part = match sample.reply {
                Some((endpoint, status)) => {
                    Part::Reply { endpoint: endpoint.clone(), status: status.to_owned() }
                }
                None => Part::Schema(spec.schemas[sample.schema].name.clone()),
            };
            let (schema, value) = self.unwrap(index, &part, sample.schema, sample.value);
            self.values(
                index,
                &part,
                &Field { schema, nullable: sample.nullable, ..Field::default() },
                &[value],
            );
            present.insert(part);
            spec.walk(schema, value, aliases, |visit| {
                let seen = seen.entry((visit.schema, index)).or_default();
                seen.objects.push(visit.object);
                for key in visit.unknown.into_iter().filter(|key| is_name(key)) {
                    seen.unknown.entry(key).or_default().push(&visit.object[key]);
                }
            });
        }
        // For each key of each schema, whether it ever has a value.
        let mut keys = HashMap::<_, bool>::new();
        for (&(id, _), seen) in &seen {
            for (key, value) in seen.objects.iter().flat_map(|object| object.iter()) {
                *keys.entry((id, key.as_str())).or_default() |= !value.is_null();
            }
        }
        let swaps: Vec<_> =
            seen.iter().map(|(&(id, index), seen)| self.fields(index, id, seen, &keys)).collect();
        for ((swap, fates), (&(id, index), seen)) in swaps.iter().zip(rename::settle(&swaps)).zip(&seen) {
            self.fates(index, &spec.schemas[id], seen, swap, fates);
        }
        let set = keys.iter().filter(|(_, has_value)| **has_value);
        present.extend(set.map(|(&(id, key), _)| Part::field(&spec.schemas[id].name, key)));
        self.spread(&seen.keys().map(|key| key.0).collect());
        Comparison::settled(self.changes, present)
    }

    fn note(&mut self, sample: usize, part: Part, kind: Kind) {
        let endpoint = self.samples[sample].reply.map(|reply| reply.0);
        let reach =
            endpoint.iter().map(|&it| Reach { endpoint: Arc::new(it.clone()), direction: Direction::Reply });
        let source = endpoint.map(ToString::to_string).unwrap_or_default();
        self.changes.push(Change { part, kind, reach: reach.collect(), holders: Vec::new(), source });
    }

    /// The schema and the value that belong together, where one of the two has a wrapper that the other lacks.
    fn unwrap(
        &mut self,
        sample: usize,
        part: &Part,
        id: SchemaId,
        value: &'a Value,
    ) -> (SchemaId, &'a Value) {
        let (spec, found) = (self.spec, sampled::contract(&[value]));
        let knows =
            |object: &Schema| found.schemas[0].fields.iter().all(|it| object.field(&it.name).is_some());
        if nesting::object(spec, id).is_some_and(knows) && value.is_object() {
            (id, value)
        } else if let Some((leaf, pairing)) = nesting::wrapping(spec, id, &found, 0) {
            let list = spec.kinds(id) == Kinds::ARRAY;
            self.note(sample, part.clone(), Kind::Wrapped { under: leaf.keys(), list, pairing });
            (id, leaf.path.iter().fold(value, |value, key| &value[key]))
        } else if let Some((leaf, pairing)) = nesting::wrapping(&found, 0, spec, id) {
            self.note(
                sample,
                part.clone(),
                Kind::Unwrapped { under: leaf.keys(), list: value.is_array(), pairing },
            );
            (leaf.field.schema, value)
        } else {
            (id, value)
        }
    }

    fn values(&mut self, sample: usize, part: &Part, field: &Field, values: &[&'a Value]) {
        let spec = self.spec;
        let nullable = field.nullable || (spec.is_swagger && !field.required);
        let mut noted = HashSet::new();
        for &value in values {
            let Some(misfit) = spec.misfit(field.schema, nullable, value) else { continue };
            if !noted.insert(std::mem::discriminant(&misfit)) {
                continue;
            }
            let kind = match misfit {
                Misfit::Null => Kind::Nullable,
                Misfit::Unlisted => Kind::ValueUnlisted,
                Misfit::Format { expected, found } => {
                    Kind::FormatChanged { old: expected, new: found.to_owned() }
                }
                Misfit::Type(_)
                    if self.unwrap(sample, part, field.schema, value) != (field.schema, value) =>
                {
                    continue;
                }
                Misfit::Type(new) => Kind::Retyped { old: spec.type_of(field.schema), new },
            };
            self.note(sample, part.clone(), kind);
        }
    }

    /// Checks the fields that have values, and returns those that have none with the keys that are new.
    fn fields<'s>(
        &mut self,
        sample: usize,
        id: SchemaId,
        seen: &'s Seen<'a>,
        keys: &HashMap<(SchemaId, &str), bool>,
    ) -> Swap<'s> {
        let (spec, mut gone) = (self.spec, Vec::new());
        let schema = &spec.schemas[id];
        for field in schema.fields.iter().filter(|field| !spec.is_withheld(field)) {
            let values: Vec<_> = seen.objects.iter().filter_map(|object| object.get(&field.name)).collect();
            let is_missing = values.is_empty() && field.required;
            if is_missing || keys.get(&(id, field.name.as_str())) != Some(&true) {
                gone.push(field);
                continue;
            }
            let part = Part::field(&schema.name, &field.name);
            self.values(sample, &part, field, &values);
            if field.required && values.len() < seen.objects.len() {
                self.note(sample, part, Kind::Optional);
            }
        }
        let fullest = seen.objects.iter().max_by_key(|object| object.len());
        Swap {
            spec,
            owner: schema.name.clone(),
            before: schema.fields.iter().collect(),
            gone,
            came: seen.unknown.iter().map(|(&key, values)| (key, Arrival::Seen(values))).collect(),
            order: fullest.into_iter().flat_map(|object| object.keys()).map(String::as_str).collect(),
        }
    }

    fn fates(&mut self, sample: usize, schema: &Schema, seen: &Seen<'a>, swap: &Swap, fates: Vec<Kind>) {
        let (mut taken, mut lost) = (HashSet::new(), Vec::new());
        for (&field, fate) in swap.gone.iter().zip(fates) {
            let part = Part::field(&schema.name, &field.name);
            let nulls: Vec<_> = seen.objects.iter().filter_map(|object| object.get(&field.name)).collect();
            let has_values = |new: &str| seen.unknown[new].iter().any(|value| !value.is_null());
            match fate {
                Kind::Renamed { new, mut pairing } if nulls.is_empty() || has_values(&new) => {
                    if !nulls.is_empty() {
                        pairing.reasons.retain(|&reason| reason != Reason::RequiredIsMissing);
                        pairing.reasons.push(Reason::AlwaysNull);
                    }
                    self.values(sample, &part, field, &seen.unknown[new.as_str()]);
                    taken.extend([field.name.clone(), new.clone()]);
                    self.note(sample, part, Kind::Renamed { new, pairing });
                }
                _ if !nulls.is_empty() => self.values(sample, &part, field, &nulls),
                _ if field.required => lost.push((field, fate)),
                _ => {}
            }
        }
        taken.extend(self.moves(sample, schema, seen, &taken));
        for (field, fate) in lost.into_iter().filter(|(field, _)| !taken.contains(&field.name)) {
            self.note(sample, Part::field(&schema.name, &field.name), fate);
        }
        for &key in seen.unknown.keys().filter(|&&key| schema.others.is_none() && !taken.contains(key)) {
            self.note(sample, Part::field(&schema.name, key), Kind::Added);
        }
    }

    /// Returns the object's own keys that the moves explain.
    fn moves(
        &mut self,
        sample: usize,
        schema: &Schema,
        seen: &Seen,
        renamed: &HashSet<String>,
    ) -> Vec<String> {
        let is_missing = |field: &Field| field.required && !seen.objects[0].contains_key(&field.name);
        if seen.unknown.is_empty() && !schema.fields.iter().any(is_missing) {
            return Vec::new();
        }
        let objects: Vec<_> =
            seen.objects.iter().take(20).map(|&object| Value::Object(object.clone())).collect();
        let (spec, found) = (self.spec, sampled::contract(&Vec::from_iter(&objects)));
        let renamed = renamed.iter().map(String::as_str).collect();
        let mut ends = Vec::new();
        for mut it in nesting::moves((spec, schema), (&found, &found.schemas[0]), &renamed, |_| false) {
            let declared = it
                .to
                .path
                .iter()
                .try_fold(schema, |object, key| Some(&spec.schemas[object.field(key)?.schema]));
            // Numbers in data have no declared type to differ from.
            it.pairing.doubts.retain(|&doubt| doubt != Doubt::TypeDiffers);
            if declared.is_none() && (it.from.field.required || it.pairing.is_sure()) {
                ends.extend([it.from.path[0].to_owned(), it.to.path[0].to_owned()]);
                let kind = Kind::Moved { from: it.from.keys(), to: it.to.keys(), pairing: it.pairing };
                self.note(sample, Part::field(&schema.name, it.from.path[0]), kind);
            }
        }
        ends
    }

    /// What a field showed in one reply holds for every operation that carries its schema, probed or not.
    /// A rename also holds for the schemas that share the field through `allOf` and were not seen.
    fn spread(&mut self, seen: &HashSet<SchemaId>) {
        if self.changes.is_empty() {
            return;
        }
        let (spec, ids, carriers) = (self.spec, self.spec.ids(), self.spec.carriers());
        let probed: HashSet<_> = self.samples.iter().filter_map(|sample| Some(sample.reply?.0)).collect();
        let (mut renames, mut unprobed) = (HashMap::new(), HashMap::new());
        for change in &mut self.changes {
            let Part::Field { schema, name } = &change.part else { continue };
            let id = ids[schema.as_str()];
            let others = unprobed.entry(id).or_insert_with(|| {
                Vec::from_iter(carriers.of(id).iter().filter(|it| !probed.contains(&*it.endpoint)).cloned())
            });
            change.reach = change.reach.iter().chain(&*others).cloned().collect();
            if let Some(field) = spec.schemas[id].field(name).filter(|_| change.new_name().is_some()) {
                renames.insert(field.declaration, change.clone());
            }
        }
        for (id, schema) in spec.schemas.iter().enumerate().filter(|(id, _)| !seen.contains(id)) {
            for (field, rename) in
                schema.fields.iter().filter_map(|it| Some((it, renames.get(&it.declaration)?)))
            {
                let part = Part::field(&schema.name, &field.name);
                self.changes.push(Change { part, reach: carriers.of(id), ..rename.clone() });
            }
        }
    }
}
