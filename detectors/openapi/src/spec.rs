//! A spec as a graph of schemas, the same for every dialect.

use std::{collections::HashSet, fmt};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An index into [`Spec::schemas`].
pub type SchemaId = usize;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spec {
    pub schemas: Vec<Schema>,
    pub operations: Vec<Operation>,
    /// What comes before each operation's path, such as `/api/v2`.
    pub base_path: String,
    /// The path or URL of each file, the entry first.
    pub files: Vec<String>,
    /// Each reference that leads nowhere, and why. Its schema is [`Schema::unresolved`].
    pub unresolved: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

/// One schema, with references followed, `allOf` merged in and null branches left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// Unique in the spec: `Invoice`, or for an inline schema where it is, as in `Invoice.lines[]`.
    pub name: String,
    /// Whether the spec gave it that name.
    pub named: bool,
    /// Some of it is behind a reference that leads nowhere, so a field's absence means nothing.
    pub unresolved: bool,
    pub kinds: Kinds,
    pub fields: Vec<Field>,
    pub items: Option<SchemaId>,
    /// What its free keys hold, if it says that it has any.
    pub others: Option<SchemaId>,
    /// The branches of `oneOf` and `anyOf`.
    pub variants: Vec<SchemaId>,
    /// The values of `enum` or `const`.
    pub choices: Vec<Value>,
    pub format: String,
    /// `pattern`, `maxLength` and the like, as text to compare.
    pub constraints: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    pub name: String,
    pub schema: SchemaId,
    pub required: bool,
    pub nullable: bool,
    pub read_only: bool,
    pub write_only: bool,
    pub description: String,
    pub example: Option<Value>,
    /// The same for every schema that inherits this field.
    #[serde(skip)]
    pub(crate) declaration: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Operation {
    /// In upper case.
    pub method: String,
    pub path: String,
    pub id: String,
    pub parameters: Vec<Parameter>,
    pub request: Option<SchemaId>,
    /// Each status that has a JSON body, as the spec writes it: `200`, `2XX`, `default`.
    pub replies: Vec<(String, SchemaId)>,
    /// The media type of its successful reply.
    pub media_type: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// `path`, `query`, `header` or `cookie`.
    pub place: String,
    pub required: bool,
    /// Its example, default or first choice.
    pub example: Option<Value>,
}

impl Spec {
    /// The schema, and every variant that it may be.
    pub fn alternatives(&self, id: SchemaId) -> Vec<SchemaId> {
        if self.schemas[id].variants.is_empty() {
            return vec![id];
        }
        self.closure(id, |schema| schema.variants.clone())
    }

    /// Those of its alternatives that declare fields.
    pub fn objects(&self, id: SchemaId) -> Vec<SchemaId> {
        let mut objects = self.alternatives(id);
        objects.retain(|&id| !self.schemas[id].fields.is_empty());
        objects
    }

    /// The objects that it is, or that its lists and maps hold at any depth.
    pub fn contents(&self, id: SchemaId) -> Vec<SchemaId> {
        let mut objects = self.closure(id, |schema| schema.inner().collect());
        objects.retain(|&id| !self.schemas[id].fields.is_empty());
        objects
    }

    /// Every schema that a value of this one may hold, itself first.
    pub fn reachable(&self, id: SchemaId) -> Vec<SchemaId> {
        self.closure(id, |schema| {
            schema.inner().chain(schema.fields.iter().map(|field| field.schema)).collect()
        })
    }

    /// The JSON types that it allows. Empty means any.
    pub fn kinds(&self, id: SchemaId) -> Kinds {
        let schema = &self.schemas[id];
        if !schema.kinds.is_any() || schema.variants.is_empty() {
            return schema.kinds;
        }
        let mut kinds = Kinds::ANY;
        for schema in self.alternatives(id).into_iter().map(|id| &self.schemas[id]) {
            if schema.kinds.is_any() && schema.variants.is_empty() {
                return Kinds::ANY;
            }
            kinds = kinds.or(schema.kinds);
        }
        kinds
    }

    /// What its lists hold.
    pub fn items(&self, id: SchemaId) -> Option<SchemaId> {
        self.alternatives(id).into_iter().find_map(|id| self.schemas[id].items)
    }

    /// Its type in words, such as `array of string`.
    pub fn describe(&self, id: SchemaId) -> String {
        match self.items(id).map(|items| self.kinds(items)) {
            Some(items) if self.kinds(id) == Kinds::ARRAY && !items.is_any() => format!("array of {items}"),
            _ => self.kinds(id).to_string(),
        }
    }

    pub fn find(&self, name: &str) -> Option<SchemaId> {
        self.schemas.iter().position(|schema| schema.name == name)
    }

    fn closure(&self, start: SchemaId, next: impl Fn(&Schema) -> Vec<SchemaId>) -> Vec<SchemaId> {
        let (mut found, mut seen, mut done) = (vec![start], HashSet::from([start]), 0);
        while let Some(&id) = found.get(done) {
            found.extend(next(&self.schemas[id]).into_iter().filter(|&id| seen.insert(id)));
            done += 1;
        }
        found
    }
}

impl Schema {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    fn inner(&self) -> impl Iterator<Item = SchemaId> {
        self.variants.iter().copied().chain(self.items).chain(self.others)
    }
}

impl Operation {
    /// As people write it: `GET /invoices/{id}`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Its method and path without the names of its parameters, which no client sees.
    pub fn route(&self) -> String {
        let literal = self.path.split('{').map(|part| part.split_once('}').map_or(part, |(_, rest)| rest));
        format!("{} {}", self.method, literal.collect::<Vec<_>>().join("{}").trim_end_matches('/'))
    }

    /// The bodies of its successful replies. A `default` that stands alone is read as `2XX`.
    pub fn successes(&self) -> impl Iterator<Item = SchemaId> {
        self.replies.iter().filter(|(status, _)| status.starts_with('2')).map(|&(_, schema)| schema)
    }

    pub fn reply(&self, status: &str) -> Option<SchemaId> {
        let find = |status: &str| self.replies.iter().find(|reply| reply.0 == status).map(|reply| reply.1);
        find(status).or_else(|| find(&format!("{}XX", status.get(..1)?)))
    }
}

/// A set of JSON types, null aside. The empty set stands for any type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kinds(u8);

impl Kinds {
    pub const ANY: Self = Self(0);
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(2);
    /// Every integer is a number.
    pub const NUMBER: Self = Self(2 | 4);
    pub const BOOLEAN: Self = Self(8);
    pub const ARRAY: Self = Self(16);
    pub const OBJECT: Self = Self(32);
    const NAMES: [(&str, Self); 6] = [
        ("string", Self::STRING),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
    ];

    pub fn named(name: &str) -> Self {
        Self::NAMES.iter().find(|kind| kind.0.eq_ignore_ascii_case(name)).map_or(Self::ANY, |kind| kind.1)
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::ANY,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::NUMBER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// A value's type in words.
    pub fn describe(value: &Value) -> String {
        match value.as_array().into_iter().flatten().map(Self::of).fold(Self::ANY, Self::or) {
            Self::ANY => Self::of(value).to_string(),
            items => format!("array of {items}"),
        }
    }

    pub fn is_any(self) -> bool {
        self == Self::ANY
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether nothing says that a value of `other` is not one of these.
    pub fn allows(self, other: Self) -> bool {
        self.is_any() || self.or(other) == self
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.is_any() || other.is_any() || self.0 & other.0 != 0
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_any() {
            return out.write_str("any type");
        }
        let shown = |kind: Self| self.allows(kind) && !(kind == Self::INTEGER && self.allows(Self::NUMBER));
        let names: Vec<_> = Self::NAMES.iter().filter(|kind| shown(kind.1)).map(|kind| kind.0).collect();
        out.write_str(&names.join(" or "))
    }
}
