//! An app as a graph of where values go.
//!
//! A list, promise, stream, ref or signal is the same node as what it holds: only the objects matter.

mod assignments;
mod build;
mod lists;
mod parts;
mod solve;

pub use build::Graph;
pub use parts::{
    BOOLEAN, EMPTY, EXPORTS, FOREIGN, Function, Id, NUMBER, Node, Object, ObjectId, Origin, Owner,
    PROP_TYPES, Passed, Place, Property, Rule, STRING, Site, Sort, TAG, Takes, UNKNOWN, Value, Written,
    is_constant,
};
