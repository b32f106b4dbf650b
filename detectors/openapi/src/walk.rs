//! Walks a JSON value and its schema together.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::{
    schema::{Field, Schema, SchemaId},
    spec::Spec,
};

/// For a schema's name and a field's, the key that the data has in its place.
pub type Aliases = HashMap<(String, String), String>;

/// One object in the data, and a schema that describes it.
pub struct Visit<'a, 'p> {
    pub schema: SchemaId,
    pub object: &'a Map<String, Value>,
    /// Its keys that neither this schema nor a fellow variant declares.
    pub unknown: Vec<&'a str>,
    /// Where it is, as a JSON pointer.
    pub pointer: &'p str,
}

struct Walk<'s, 'v, F> {
    spec: &'s Spec,
    aliases: &'s Aliases,
    pointer: String,
    visit: &'v mut F,
}

impl Spec {
    /// Calls `visit` for each object in `value` that has a schema with fields.
    pub fn walk<'a>(
        &self,
        id: SchemaId,
        value: &'a Value,
        aliases: &Aliases,
        mut visit: impl FnMut(Visit<'a, '_>),
    ) {
        Walk { spec: self, aliases, pointer: String::new(), visit: &mut visit }.value(id, value);
    }

    /// The variant that the object is, if one fits and fits better than the rest.
    fn variant(
        &self,
        union: SchemaId,
        variants: &[SchemaId],
        object: &Map<String, Value>,
    ) -> Option<SchemaId> {
        if let Some(discriminator) = &self.schemas[union].discriminator
            && let Some(tag) = object.get(&discriminator.field)
        {
            match discriminator.mapping.iter().find(|(known, _)| tag == known) {
                Some((_, id)) if variants.contains(id) => return Some(*id),
                Some(&(_, id)) if id == union => return None,
                None if *tag == self.schemas[union].name => return None,
                _ => {}
            }
        }
        let fit = |schema: &Schema| {
            let field =
                |field: &Field| match (object.get(&field.name), &self.schemas[field.schema].choices[..]) {
                    (Some(value), [tag]) if value == tag => 8,
                    (Some(value), [_]) if !value.is_null() => -1_000,
                    (Some(value), _) if self.admits(field.schema, value) => 2,
                    (None, _) if !field.required => 0,
                    _ => -1,
                };
            schema.fields.iter().map(field).sum::<i64>()
        };
        let mut fits: Vec<_> = variants.iter().map(|&id| (fit(&self.schemas[id]), id)).collect();
        fits.sort_unstable();
        match fits[..] {
            [.., (second, _), (best, _)] if second == best => None,
            [.., (best, id)] if best > 0 => Some(id),
            _ => None,
        }
    }
}

impl<'a, F: FnMut(Visit<'a, '_>)> Walk<'_, '_, F> {
    fn value(&mut self, id: SchemaId, value: &'a Value) {
        match value {
            Value::Array(values) => {
                let alternatives = self.spec.alternatives(id);
                let mut lists = alternatives.iter().filter_map(|&id| self.spec.schemas[id].items);
                if let (Some(items), None) = (lists.next(), lists.next()) {
                    values
                        .iter()
                        .enumerate()
                        .for_each(|(index, value)| self.step(&index.to_string(), items, value));
                }
            }
            Value::Object(object) => self.object(id, object),
            _ => {}
        }
    }

    fn object(&mut self, id: SchemaId, object: &'a Map<String, Value>) {
        let spec = self.spec;
        let mut variants = spec.objects(id);
        let declared = |key: &str| variants.iter().any(|&id| spec.schemas[id].field(key).is_some());
        let mut unknown: Vec<_> = object.keys().map(String::as_str).filter(|key| !declared(key)).collect();
        if let Some(others) = spec.schemas[id].others {
            unknown.iter().for_each(|&key| self.step(key, others, &object[key]));
        }
        if spec.is_unresolved(id) {
            unknown.clear();
        }
        let own = (variants.first() == Some(&id)).then(|| variants.remove(0));
        let mut walked = Vec::new();
        for id in spec.variant(id, &variants, object).into_iter().chain(own) {
            (self.visit)(Visit { schema: id, object, unknown: unknown.clone(), pointer: &self.pointer });
            let schema = &spec.schemas[id];
            for field in &schema.fields {
                let alias =
                    || object.get_key_value(self.aliases.get(&(schema.name.clone(), field.name.clone()))?);
                let Some((key, value)) = object.get_key_value(&field.name).or_else(alias) else { continue };
                // A variant repeats its parent's fields, and twice a level would be exponential.
                if (value.is_object() || value.is_array()) && !walked.contains(&key) {
                    walked.push(key);
                    self.step(key, field.schema, value);
                }
            }
        }
    }

    fn step(&mut self, key: &str, id: SchemaId, value: &'a Value) {
        let inner = pointer_step(&self.pointer, key);
        let outer = std::mem::replace(&mut self.pointer, inner);
        self.value(id, value);
        self.pointer = outer;
    }
}

/// The JSON pointer of a key in the object at `pointer`.
pub fn pointer_step(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}
