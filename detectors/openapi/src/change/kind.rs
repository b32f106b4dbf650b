//! The kinds of change. Checkpoints hold them, so none may be renamed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    pairing::Pairing,
    part::{Endpoint, Place},
};
use crate::kinds::Kinds;

/// What happened to a part. One part can have several changes, as when it is renamed and retyped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// It is new, and a client need not send it.
    Added,
    /// `maybe` holds the new parts that could be the same one, on too little evidence.
    Removed {
        maybe: Vec<String>,
    },
    /// A field, parameter, header or schema has a new name.
    Renamed {
        new: String,
        pairing: Pairing,
    },
    /// An operation has a new `operationId`, so a generated client has a new method.
    IdRenamed {
        new: String,
    },
    /// An operation has a new path or method.
    Rerouted {
        new: Endpoint,
        pairing: Pairing,
    },
    /// Every path has a new start.
    BasePathChanged {
        old: String,
        new: String,
    },
    /// A parameter goes elsewhere in the request. With no place, it is a field of the body.
    Relocated {
        new: Option<Place>,
    },
    /// A field went into or out of an object. Both paths start at the part's schema, and `from` with
    /// the part's name: `city` to `address.city`, or `general.state` to `state`.
    Moved {
        from: Vec<String>,
        to: Vec<String>,
        pairing: Pairing,
    },
    /// What a body or a field held is now `under` these keys of it. A `list` that is wrapped became a page.
    Wrapped {
        under: Vec<String>,
        list: bool,
        pairing: Pairing,
    },
    /// A body or a field now holds what it held `under` these keys.
    Unwrapped {
        under: Vec<String>,
        list: bool,
        pairing: Pairing,
    },
    /// A value of an enum or of a discriminator.
    ValueRenamed {
        old: Value,
        new: Value,
        pairing: Pairing,
    },
    ValueRemoved {
        value: Value,
    },
    ValueAdded {
        value: Value,
    },
    /// A reply had a value that the spec does not list.
    ValueUnlisted,
    /// It took any value, and now takes only these.
    BecameEnum {
        values: Vec<Value>,
    },
    NoLongerEnum,
    /// A request must now have it. It may be `new` altogether.
    Required {
        new: bool,
    },
    Optional,
    Nullable,
    NotNullable,
    WriteOnly,
    ReadOnly,
    /// The two types have no value in common.
    Retyped {
        old: Type,
        new: Type,
    },
    TypeWidened {
        old: Type,
        new: Type,
    },
    TypeNarrowed {
        old: Type,
        new: Type,
    },
    /// An empty format is none, or for a reply one that is not known.
    FormatChanged {
        old: String,
        new: String,
    },
    UnitChanged {
        old: String,
        new: String,
    },
    /// It may now be this schema too.
    VariantAdded {
        name: String,
    },
    VariantRemoved {
        name: String,
    },
    DefaultChanged {
        old: Option<Value>,
        new: Option<Value>,
    },
    /// Fewer values pass a keyword such as `maxLength` or `pattern`.
    LimitTightened(Limit),
    LimitLoosened(Limit),
    /// It is still served. `sunset` is a date, as in `2027-03-31`.
    Deprecated {
        successor: Option<Successor>,
        sunset: Option<String>,
    },
    /// It may go sooner than was promised: its sunset came nearer or was dropped, or it is less stable.
    NoticeCut(Limit),
    /// A client needs credentials or scopes that it did not. Each entry is one way to be let in.
    SecurityTightened {
        new: Vec<String>,
    },
    SecurityLoosened,
    MediaTypeRemoved {
        name: String,
    },
    MediaTypeAdded {
        name: String,
    },
    /// An operation no longer answers with the part's status.
    StatusRemoved,
    StatusAdded,
    /// A parameter's lists or objects are written in another way.
    StyleChanged {
        old: String,
        new: String,
    },
}

/// A JSON type, with that of a list's items or a map's values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub kinds: Kinds,
    pub inner: Option<Box<Type>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub keyword: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

/// What to use in place of a deprecated part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Successor {
    /// A field of the same schema, or a parameter of the same operation.
    Name {
        new: String,
        pairing: Pairing,
    },
    Operation {
        new: Endpoint,
        pairing: Pairing,
    },
}

impl Kind {
    /// With nothing that may replace it.
    pub const REMOVED: Self = Self::Removed { maybe: Vec::new() };

    /// The evidence that its old and new sides are one thing, if it pairs any.
    pub fn pairing(&self) -> Option<&Pairing> {
        match self {
            Self::Renamed { pairing, .. }
            | Self::Rerouted { pairing, .. }
            | Self::Moved { pairing, .. }
            | Self::Wrapped { pairing, .. }
            | Self::Unwrapped { pairing, .. }
            | Self::ValueRenamed { pairing, .. }
            | Self::Deprecated {
                successor: Some(Successor::Name { pairing, .. } | Successor::Operation { pairing, .. }),
                ..
            } => Some(pairing),
            _ => None,
        }
    }

    /// Whether the part is no longer there under its old name or path.
    pub fn is_loss(&self) -> bool {
        match self {
            Self::Moved { from, .. } => from.len() == 1,
            _ => matches!(
                self,
                Self::Removed { .. } | Self::Renamed { .. } | Self::Rerouted { .. } | Self::Relocated { .. }
            ),
        }
    }
}

impl Type {
    /// Whether the two differ in anything that both state.
    pub fn differs_from(&self, other: &Self) -> bool {
        (self.kinds != other.kinds && !self.kinds.is_any() && !other.kinds.is_any())
            || self
                .inner
                .as_ref()
                .zip(other.inner.as_ref())
                .is_some_and(|(own, other)| own.differs_from(other))
    }
}
