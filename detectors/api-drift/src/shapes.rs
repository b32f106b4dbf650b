//! Describes the API, as the apps know it, to the code that traces uses.

use std::collections::HashMap;

use thymus_openapi::{Kinds, SchemaId, Spec, change::Place};
use thymus_uses::{Api, Change, Field, Kind, Operation, Shape, ShapeId, Value};

/// A field to look for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub schema: &'a str,
    pub old: &'a str,
    /// With none, its uses get no edit.
    pub new: Option<&'a str>,
}

/// The API with its old names, and a change for each wanted field, in order.
pub fn describe(spec: &Spec, wanted: &[Wanted]) -> (Api, Vec<Change>) {
    if wanted.is_empty() {
        return Default::default();
    }
    let objects = || spec.schemas.iter().enumerate().filter(|(_, schema)| !schema.fields.is_empty());
    let ids: HashMap<SchemaId, ShapeId> = objects().enumerate().map(|(shape, (id, _))| (id, shape)).collect();
    let value = |id: SchemaId| Value {
        kind: kind(spec, id),
        shapes: spec.contents(id).iter().map(|id| ids[id]).collect(),
    };

    let shapes = objects().map(|(_, schema)| Shape {
        name: if schema.named { schema.name.clone() } else { String::new() },
        fields: schema
            .fields
            .iter()
            .map(|it| Field { name: it.name.clone(), value: value(it.schema) })
            .collect(),
    });
    let operations = spec.operations.iter().map(|operation| Operation {
        method: operation.method.clone(),
        path: operation.path.clone(),
        id: operation.id.clone(),
        returns: operation.successes().next().map(value).unwrap_or_default(),
        takes: operation.request.map(value).unwrap_or_default(),
        query: operation
            .parameters
            .iter()
            .filter(|it| it.place == Place::Query)
            .map(|it| it.name.clone())
            .collect(),
    });
    let mut api = Api { shapes: shapes.collect(), operations: operations.collect() };

    let mut by_name: HashMap<_, _> = objects().map(|(id, schema)| (schema.name.as_str(), ids[&id])).collect();
    let mut changes = Vec::new();
    for it in wanted {
        // A discriminator may name a field that nothing declares, and a remembered schema may be gone.
        let shape = *by_name.entry(it.schema).or_insert_with(|| {
            api.shapes.push(Shape { name: it.schema.into(), fields: Vec::new() });
            api.shapes.len() - 1
        });
        let fields = &mut api.shapes[shape].fields;
        if fields.iter().all(|field| field.name != it.old) {
            fields.push(Field { name: it.old.into(), value: Value::default() });
        }
        changes.push(Change { shape, old: it.old.into(), new: it.new.map(Into::into) });
    }
    (api, changes)
}

fn kind(spec: &Spec, id: SchemaId) -> Kind {
    match spec.kinds(id) {
        Kinds::STRING => Kind::String,
        Kinds::INTEGER | Kinds::NUMBER => Kind::Number,
        Kinds::BOOLEAN => Kind::Boolean,
        Kinds::ARRAY => Kind::List,
        Kinds::OBJECT if spec.schemas[id].others.is_some() && spec.objects(id).is_empty() => Kind::Map,
        Kinds::OBJECT => Kind::Object,
        _ => Kind::Any,
    }
}
