//! JSON's types.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A set of JSON types, null aside. The empty set stands for any type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
