//! What is weighed, and the odds that come of it.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    change::{Pairing, Reason},
    schema::{Field, SchemaId},
    spec::Spec,
};

/// The fields that one object lost and gained, or the parameters or headers that one operation did.
pub struct Swap<'a> {
    pub spec: &'a Spec,
    /// The name of the schema, or of the operation.
    pub owner: String,
    /// All the fields that it had, in order.
    pub before: Vec<&'a Field>,
    pub gone: Vec<&'a Field>,
    pub came: Vec<(&'a str, Arrival<'a>)>,
    /// All the fields that it has now, in order.
    pub order: Vec<&'a str>,
}

/// What is known of a new field.
#[derive(Clone, Copy)]
pub enum Arrival<'a> {
    Declared(&'a Newer<'a>, &'a Field),
    Seen(&'a [&'a Value]),
}

/// The newer spec, and its schemas by name.
pub struct Newer<'a> {
    pub spec: &'a Spec,
    pub ids: HashMap<&'a str, SchemaId>,
}

/// The odds that two fields are one, and the clues.
#[derive(Default)]
pub struct Odds {
    pub score: f64,
    pub pairing: Pairing,
}

impl Odds {
    pub fn favour(&mut self, weight: f64, reason: Reason) {
        self.score += weight;
        self.pairing.reasons.push(reason);
    }
}
