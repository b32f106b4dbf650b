//! A schema and its fields, the same for every dialect. Checkpoints hold these types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kinds::Kinds;

/// An index into [`crate::Spec::schemas`].
pub type SchemaId = usize;

/// One schema, with references followed, `allOf` merged in and null branches left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// Unique in the spec: `Invoice`, or for an inline schema where it is, as in `Invoice.lines[]`.
    pub name: String,
    /// Whether the spec gave it that name.
    #[serde(skip_serializing_if = "is_default")]
    pub named: bool,
    /// Some of it is behind a reference that leads nowhere, so a field's absence means nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub unresolved: bool,
    pub kinds: Kinds,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    #[serde(skip_serializing_if = "is_default")]
    pub items: Option<SchemaId>,
    /// What its free keys hold, if it says that it has any.
    #[serde(skip_serializing_if = "is_default")]
    pub others: Option<SchemaId>,
    /// Whether its items, or the values of its free keys, may be null.
    #[serde(skip_serializing_if = "is_default")]
    pub holds_null: bool,
    /// The branches of `oneOf` and `anyOf`, or the schemas that its discriminator chooses from.
    #[serde(skip_serializing_if = "is_default")]
    pub variants: Vec<SchemaId>,
    /// They are those of `oneOf`, which refuses a value that fits two.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discriminator: Option<Discriminator>,
    /// The named schemas that were merged into it.
    #[serde(skip_serializing_if = "is_default")]
    pub parents: Vec<SchemaId>,
    /// The values of `enum`, `const` or `x-extensible-enum`.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<Value>,
    /// Clients are told to expect other values too.
    #[serde(skip_serializing_if = "is_default")]
    pub extensible: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    /// `pattern`, `maxLength` and every other keyword that only narrows the values.
    #[serde(skip_serializing_if = "is_default")]
    pub limits: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Discriminator {
    pub field: String,
    /// Each value of that field, and the variant that it stands for.
    pub mapping: Vec<(String, SchemaId)>,
}

/// A place that holds a value: a field of an object, and also a parameter, a header or a body.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    pub name: String,
    pub schema: SchemaId,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub write_only: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// For a parameter, its example, default or first choice.
    #[serde(skip_serializing_if = "is_default")]
    pub example: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecation: Option<Deprecation>,
    /// The same for every schema that inherits this field.
    #[serde(skip)]
    pub declaration: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deprecation {
    /// A date, as in `2027-03-31`.
    pub sunset: Option<String>,
    /// What the spec gives as the sunset, where that is no date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_sunset: Option<Value>,
    /// The words that may name a successor, likeliest first.
    pub mentions: Vec<String>,
}

impl Schema {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(crate) fn inner(&self) -> impl Iterator<Item = SchemaId> {
        self.variants.iter().copied().chain(self.items).chain(self.others)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
