//! Turns values into a contract, so that what compares the nesting of two specs can look at replies too.

use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    kinds::Kinds,
    schema::{Field, Schema, SchemaId},
    spec::Spec,
};

const MAX_DEPTH: usize = 5;
/// How many of the values in one place are looked at.
const MAX_VALUES: usize = 50;

/// A spec whose first schema has the types and the keys that the values have. It holds none of the values.
pub fn contract(values: &[&Value]) -> Spec {
    let mut spec = Spec::default();
    add(&mut spec.schemas, values, 0);
    spec
}

fn add(schemas: &mut Vec<Schema>, values: &[&Value], depth: usize) -> SchemaId {
    let (id, values) = (schemas.len(), &values[..values.len().min(MAX_VALUES)]);
    let kinds = values.iter().map(|value| Kinds::of(value)).fold(Kinds::ANY, Kinds::or);
    // A whole number says nothing against fractions.
    let kinds = if kinds == Kinds::INTEGER { Kinds::NUMBER } else { kinds };
    schemas.push(Schema { name: id.to_string(), kinds, ..Schema::default() });
    if depth == MAX_DEPTH {
        return id;
    }
    let items: Vec<_> =
        values.iter().filter_map(|value| value.as_array()).flatten().take(MAX_VALUES).collect();
    if !items.is_empty() {
        schemas[id].items = Some(add(schemas, &items, depth + 1));
    }
    let mut by_key = IndexMap::<_, Vec<_>>::new();
    for (key, value) in
        values.iter().filter_map(|value| value.as_object()).flatten().filter(|it| is_name(it.0))
    {
        by_key.entry(key).or_default().push(value);
    }
    for (key, values) in by_key {
        let field = Field { name: key.clone(), schema: add(schemas, &values, depth + 1), ..Field::default() };
        schemas[id].fields.push(field);
    }
    id
}

/// Whether a key reads like a field's name. One that reads like an id or an address is data, and stays private.
pub fn is_name(key: &str) -> bool {
    let word = key.trim_start_matches(['_', '$', '@']);
    word.starts_with(char::is_alphabetic)
        && word.len() <= 64
        && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        && word.chars().filter(char::is_ascii_digit).count() <= 3
}
