//! Works out which schema a fixture stands for, from its keys and its name.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use thymus_openapi::{Aliases, Misfit, SchemaId, Spec, pointer_step, words};

/// How deep the API's objects may sit in a file that only wraps or collects them.
const MAX_DEPTH: usize = 3;
/// What it counts for, in keys, that a fixture is named after a schema.
const NAMESAKE: f64 = 3.0;
/// What a field with only one value counts for, in keys: it says what the object is.
const TAG: usize = 3;

/// A part of a fixture that is one object of a schema, or a list of them.
pub struct Part<'a> {
    pub pointer: String,
    pub schema: SchemaId,
    pub value: &'a Value,
    /// It may leave out required fields.
    pub is_partial: bool,
}

impl<'a> Part<'a> {
    pub fn whole(pointer: String, schema: SchemaId, value: &'a Value) -> Self {
        Self { pointer, schema, value, is_partial: false }
    }
}

pub struct Inference<'a> {
    spec: &'a Spec,
    /// The schemas that have each field, by its letters.
    owners: HashMap<String, Vec<SchemaId>>,
}

impl<'a> Inference<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let mut owners = HashMap::<_, Vec<_>>::new();
        for (id, schema) in spec.schemas.iter().enumerate() {
            schema
                .fields
                .iter()
                .for_each(|field| owners.entry(words::letters(&field.name)).or_default().push(id));
        }
        Self { spec, owners }
    }

    /// `None` where the file has data, and none of it is like any schema.
    pub fn parts<'v>(&self, path: &str, value: &'v Value) -> Option<Vec<Part<'v>>> {
        let mut names = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
        let names = [names.next(), names.next()].map(|name| words::stems(name.unwrap_or_default()));
        let mut parts = Vec::new();
        self.find(&names, String::new(), value, &mut parts);
        let empty =
            value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|it| it.is_empty());
        (empty || !parts.is_empty()).then_some(parts)
    }

    fn find<'v>(
        &self,
        names: &[Vec<String>; 2],
        pointer: String,
        value: &'v Value,
        parts: &mut Vec<Part<'v>>,
    ) {
        if let Some(schema) = self.best(names, value) {
            let Some(items) = value.as_array() else {
                return parts.push(Part::whole(pointer, schema, value));
            };
            // A list may hold several kinds of thing. Only an item that is unlike the first is placed anew.
            let part = |(index, value)| {
                let own = self.is_unlike(schema, value).then(|| self.best(names, value)).flatten();
                Part::whole(format!("{pointer}/{index}"), own.unwrap_or(schema), value)
            };
            return parts.extend(items.iter().enumerate().map(part));
        }
        if pointer.matches('/').count() >= MAX_DEPTH {
            return;
        }
        for (key, child) in value.as_object().into_iter().flatten() {
            self.find(&[words::stems(key), names[0].clone()], pointer_step(&pointer, key), child, parts);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.find(names, format!("{pointer}/{index}"), item, parts);
        }
    }

    fn is_unlike(&self, id: SchemaId, value: &Value) -> bool {
        let known = |key: &&String| self.spec.schemas[id].field(key).is_some();
        value.as_object().is_some_and(|object| 2 * object.keys().filter(known).count() <= object.len())
    }

    /// The schema that explains most of the value and leaves least to complain of.
    fn best(&self, names: &[Vec<String>; 2], value: &Value) -> Option<SchemaId> {
        let first = value.get(0).unwrap_or(value);
        let object = first.as_object()?;
        let mut shared = BTreeMap::<SchemaId, usize>::new();
        for &id in object.keys().filter_map(|key| self.owners.get(&words::letters(key))).flatten() {
            *shared.entry(id).or_default() += 1;
        }
        let scored = shared.into_iter().filter(|&(_, shared)| 3 * shared >= object.len()).filter_map(
            |(id, shared)| {
                let schema = &self.spec.schemas[id];
                let title = if schema.named { words::stems(&schema.name) } else { Vec::new() };
                let likeness = |name: &Vec<String>| {
                    let holds = !title.is_empty() && title.iter().all(|word| name.contains(word));
                    if holds { 0.5 + 0.5 * title.len() as f64 / name.len() as f64 } else { 0.0 }
                };
                let namesake = likeness(&names[0]).max(0.8 * likeness(&names[1]));
                let (fitting, faults) = self.fit(id, first);
                let fits_well = fitting >= 2 && 2 * shared >= object.len() && fitting > faults;
                let score = fitting as f64 - faults as f64
                    + NAMESAKE * namesake
                    + if schema.named { 0.1 } else { 0.0 };
                // Of schemas that fit equally, the one with fewest fields to spare is the likeliest.
                (fits_well || namesake > 0.0).then_some((score - 0.001 * schema.fields.len() as f64, id))
            },
        );
        scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    }

    /// How many keys fit, and how many faults there are. A key in place of a missing one is one fault.
    fn fit(&self, id: SchemaId, value: &Value) -> (usize, usize) {
        let (mut fitting, mut faults) = (0, 0);
        self.spec.walk(id, value, &Aliases::new(), |visit| {
            let mut unknown: Vec<_> = visit.unknown.iter().map(|key| words::letters(key)).collect();
            let mut missing = 0;
            for field in &self.spec.schemas[visit.schema].fields {
                match visit.object.get(&field.name) {
                    Some(value) => match (
                        self.spec.misfit(field.schema, true, value),
                        self.spec.choices(field.schema).len(),
                    ) {
                        (None, 1) => fitting += TAG,
                        (Some(_), 1) => faults += TAG,
                        (Some(Misfit::Type(_) | Misfit::Unlisted), _) => faults += 1,
                        _ => fitting += 1,
                    },
                    None => match unknown.iter().position(|key| *key == words::letters(&field.name)) {
                        Some(respelled) => fitting += usize::from(!unknown.swap_remove(respelled).is_empty()),
                        None => missing += usize::from(field.required),
                    },
                }
            }
            faults += unknown.len().max(missing);
        });
        (fitting, faults)
    }
}
