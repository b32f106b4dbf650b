//! The parts of a contract, and the operations that carry them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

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
