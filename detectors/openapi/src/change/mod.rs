//! A typed change between two contracts. It knows no app, and never holds a value from a reply.
//!
//! A [`Change`] is a [`Part`] of the older contract, the [`Kind`] of thing that happened to it, and
//! the operations that carry it. [`Kind::row`] is the table that says what each kind means for a client.

mod pairing;
mod table;
mod wording;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    pairing::{Doubt, Pairing, Reason},
    table::{Impact, LookFor, Remedy, Row},
};
use crate::kinds::Kinds;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub part: Part,
    pub kind: Kind,
    /// The operations that carry the part. Where there is none, a client may use it in either direction.
    pub reach: Arc<[Reach]>,
    /// For a [`Part::Schema`], the fields, parameters and bodies that hold it, or a list or a map of it.
    pub holders: Vec<Part>,
    /// The spec, the probe or the setting that showed it.
    pub source: String,
}

/// What changed, by its names in the older contract. What was added has its new name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    Api,
    /// A schema with a name, such as an enum that several fields share.
    Schema(String),
    /// `schema` is a [`crate::Schema::name`].
    Field {
        schema: String,
        name: String,
    },
    Operation(Endpoint),
    Parameter {
        endpoint: Endpoint,
        place: Place,
        name: String,
    },
    /// A request's whole body.
    Request(Endpoint),
    /// A reply's whole body.
    Reply {
        endpoint: Endpoint,
        status: String,
    },
    /// A reply's header. A request's is a parameter.
    Header {
        endpoint: Endpoint,
        status: String,
        name: String,
    },
}

/// An operation, as a client addresses it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Endpoint {
    /// In upper case.
    pub method: String,
    /// Without the base path. A webhook's is its name, with no leading slash.
    pub path: String,
    /// Its `operationId`, or nothing.
    pub id: String,
}

/// Where in a request a parameter goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Path,
    Header,
    Cookie,
    #[default]
    #[serde(other)]
    Query,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reach {
    pub endpoint: Arc<Endpoint>,
    pub direction: Direction,
}

/// Which way data goes, as a client sees it. A webhook's payload is read, so it counts as a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    Request,
    Reply,
}

/// What happened to a part. One part can have several changes, as when it is renamed and retyped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// It is new, and a client need not send it.
    Added,
    /// `maybe` is a new part that could be the same one, on too little evidence.
    Removed {
        maybe: Option<String>,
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

impl Change {
    /// Whether a client meets the part in this direction.
    pub fn goes(&self, direction: Direction) -> bool {
        self.reach.is_empty() || self.reach.iter().any(|reach| reach.direction == direction)
    }

    pub fn impact_on(&self, direction: Direction) -> Impact {
        match (&self.part, &self.kind) {
            (Part::Schema(_), Kind::Renamed { .. } | Kind::Removed { .. }) => Impact::Generated,
            (Part::Reply { status, .. }, Kind::StatusRemoved) if !status.starts_with('2') => Impact::Harmless,
            (_, kind) => kind.row().impact(direction),
        }
    }

    /// The worst that it does to a client, in the directions that it goes.
    pub fn impact(&self) -> Impact {
        let directions = [Direction::Request, Direction::Reply].into_iter().filter(|&it| self.goes(it));
        directions.map(|direction| self.impact_on(direction)).max().unwrap_or(Impact::Harmless)
    }

    /// Whether it can break a client now.
    pub fn breaks(&self) -> bool {
        self.impact() >= Impact::MayBreak
    }

    /// The operations and directions in which it can do harm.
    pub fn harms(&self) -> impl Iterator<Item = &Reach> {
        self.reach.iter().filter(|reach| self.impact_on(reach.direction) != Impact::Harmless)
    }

    pub fn pairing(&self) -> Option<&Pairing> {
        self.kind.pairing()
    }

    /// False only where it rests on a pairing that is a suggestion.
    pub fn is_sure(&self) -> bool {
        self.pairing().is_none_or(Pairing::is_sure)
    }

    pub fn new_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Renamed { new, .. } => Some(new),
            _ => None,
        }
    }

    /// The key of its findings. The same change in several schemas or operations is one problem.
    /// Cases are filed under these, so none may be reworded.
    pub fn key(&self) -> String {
        let what = match &self.part {
            Part::Api => "the API".to_owned(),
            Part::Schema(name) => format!("schema {name}"),
            Part::Field { name, .. } => name.clone(),
            Part::Operation(it) => format!("{} {}", it.method, it.path),
            Part::Parameter { name, .. } => format!("parameter {name}"),
            Part::Request(it) => format!("request of {} {}", it.method, it.path),
            Part::Reply { endpoint: it, .. } => format!("reply of {} {}", it.method, it.path),
            Part::Header { name, .. } => format!("header {name}"),
        };
        let verb = self.kind.row().name;
        match &self.kind {
            Kind::Renamed { new, .. } | Kind::IdRenamed { new } => format!("{verb} {what} to {new}"),
            Kind::Rerouted { new, .. } => format!("{verb} {what} to {} {}", new.method, new.path),
            Kind::Moved { from, to, .. } => format!("{verb} {} to {}", from.join("."), to.join(".")),
            Kind::ValueRenamed { old, new, .. } => format!("{verb} {old} to {new}"),
            Kind::ValueRemoved { value } => format!("{verb} {value}"),
            _ => format!("{verb} {what}"),
        }
    }
}

impl Kind {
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

impl Part {
    pub fn field(schema: &str, name: &str) -> Self {
        Self::Field { schema: schema.to_owned(), name: name.to_owned() }
    }

    /// The part of the same owner that has this name.
    pub fn renamed(&self, new: &str) -> Self {
        let mut part = self.clone();
        if let Self::Schema(name)
        | Self::Field { name, .. }
        | Self::Parameter { name, .. }
        | Self::Header { name, .. } = &mut part
        {
            new.clone_into(name);
        }
        part
    }

    /// Its own name, if it has one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Schema(name)
            | Self::Field { name, .. }
            | Self::Parameter { name, .. }
            | Self::Header { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The operation that it belongs to, if it belongs to one alone.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        match self {
            Self::Operation(endpoint)
            | Self::Request(endpoint)
            | Self::Parameter { endpoint, .. }
            | Self::Reply { endpoint, .. }
            | Self::Header { endpoint, .. } => Some(endpoint),
            _ => None,
        }
    }
}
