//! Holds one value against its schema. [`Spec::walk`] leads to the fields of the objects within it.

use serde_json::{Map, Value};

use crate::{
    change::Type,
    forms,
    kinds::Kinds,
    schema::{Field, Schema, SchemaId},
    spec::Spec,
};

/// What is wrong with a value, or with an item of its lists or a value of its maps. It holds no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Misfit {
    Null,
    /// The type that it has.
    Type(Type),
    /// It is outside its enum, or its discriminator names no variant.
    Unlisted,
    /// `found` is empty where the text has no format that is known.
    Format {
        expected: String,
        found: &'static str,
    },
}

impl Spec {
    pub fn misfit(&self, id: SchemaId, nullable: bool, value: &Value) -> Option<Misfit> {
        let kinds = self.kinds(id);
        if value.is_null() {
            return (!nullable && !kinds.is_any()).then_some(Misfit::Null);
        }
        if !kinds.allows(Kinds::of(value)) {
            return Some(Misfit::Type(Type::of(value)));
        }
        let alternatives = self.alternatives(id).into_iter().map(|id| &self.schemas[id]);
        let outer = Kinds::of(value);
        let within = |inner: SchemaId, nullable, value| {
            self.misfit(inner, nullable, value).map(|misfit| match misfit {
                Misfit::Type(inner) => Misfit::Type(Type { kinds: outer, inner: Some(Box::new(inner)) }),
                other => other,
            })
        };
        match value {
            Value::Array(items) => {
                let lists = alternatives.filter_map(|list| Some((list.items?, list.holds_null)));
                unless_one_fits(
                    lists.map(|(id, nullable)| items.iter().find_map(|it| within(id, nullable, it))),
                )
            }
            Value::Object(object) if self.has_unknown_tag(id, object) => Some(Misfit::Unlisted),
            Value::Object(object) => {
                let (schema, objects) = (&self.schemas[id], self.objects(id));
                let is_free = |key: &str| objects.iter().all(|&id| self.schemas[id].field(key).is_none());
                let others = schema.others?;
                object
                    .iter()
                    .filter(|(key, _)| is_free(key))
                    .find_map(|(_, it)| within(others, schema.holds_null, it))
            }
            _ => {
                let same = |choice: &&Value| {
                    *choice == value || (choice.is_number() && choice.as_f64() == value.as_f64())
                };
                let choices = self.choices(id);
                if !choices.is_empty()
                    && !choices.iter().any(same)
                    && !alternatives.clone().any(|it| it.extensible)
                {
                    return Some(Misfit::Unlisted);
                }
                let text = value.as_str()?;
                let strings =
                    alternatives.filter(|it| it.variants.is_empty() && it.kinds.allows(Kinds::STRING));
                unless_one_fits(strings.map(|schema| {
                    let misfit =
                        || Misfit::Format { expected: schema.format.clone(), found: forms::format_of(text) };
                    (!forms::fits(&schema.format, text)).then(misfit)
                }))
            }
        }
    }

    /// Whether the value has a type that the schema allows, and so have its items. Null has any type.
    pub fn admits(&self, id: SchemaId, value: &Value) -> bool {
        let items = || {
            let lists: Vec<_> =
                self.alternatives(id).iter().filter_map(|&id| self.schemas[id].items).collect();
            let fits = |item| lists.iter().any(|&items| self.admits(items, item));
            lists.is_empty() || value.as_array().into_iter().flatten().all(fits)
        };
        self.kinds(id).allows(Kinds::of(value)) && (!value.is_array() || items())
    }

    /// Whether the object says that it is a variant that the union does not have.
    fn has_unknown_tag(&self, id: SchemaId, object: &Map<String, Value>) -> bool {
        let union = &self.schemas[id];
        if union.variants.is_empty() || self.is_unresolved(id) {
            return false;
        }
        let mut variants = union.variants.iter().map(|&id| &self.schemas[id]);
        let Some(discriminator) = &union.discriminator else {
            let is_other = |field: &Field| match &self.schemas[field.schema].choices[..] {
                [tag] => object.get(&field.name).is_some_and(|value| value != tag && !value.is_null()),
                _ => false,
            };
            return variants.all(|variant| variant.fields.iter().any(is_other));
        };
        let Some(tag) = object.get(&discriminator.field).filter(|tag| tag.is_string()) else { return false };
        let lists = |variant: &Schema| {
            variant.field(&discriminator.field).is_some_and(|field| self.choices(field.schema).contains(&tag))
        };
        !discriminator.mapping.is_empty()
            && *tag != union.name
            && discriminator.mapping.iter().all(|(known, _)| tag != known)
            && !variants.any(lists)
    }
}

impl Type {
    pub fn of(value: &Value) -> Self {
        let item = value.as_array().and_then(|items| items.iter().find(|item| !item.is_null()));
        Self { kinds: Kinds::of(value), inner: item.map(|item| Box::new(Self::of(item))) }
    }
}

/// The first alternative's misfit, if every alternative has one.
fn unless_one_fits(misfits: impl Iterator<Item = Option<Misfit>>) -> Option<Misfit> {
    misfits.collect::<Option<Vec<_>>>()?.into_iter().next()
}
