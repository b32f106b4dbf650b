//! A change that apps may be behind on.

use serde::{Deserialize, Serialize};
use thymus_openapi::{
    Spec,
    change::{Change, Impact, Kind, LookFor, Part},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drift {
    pub change: Change,
    /// This run saw it, or no run has yet held every app against it.
    pub fresh: bool,
    /// The spec already has its outcome, so no comparison with the API shows it any more.
    pub(super) in_spec: bool,
    /// The fields that its schema had, in case a later spec has no schema of that name.
    pub(super) siblings: Vec<String>,
}

impl Drift {
    pub(super) fn new(spec: &Spec, change: Change) -> Self {
        let schema = match &change.part {
            Part::Field { schema, .. } => spec.find(schema),
            _ => None,
        };
        let siblings =
            schema.into_iter().flat_map(|id| &spec.schemas[id].fields).map(|field| field.name.clone());
        Self { siblings: siblings.collect(), change, fresh: true, in_spec: false }
    }
}

/// Whether there is anything to look for in an app.
pub fn is_traced(change: &Change) -> bool {
    change.impact() != Impact::Harmless
        && change.kind.row().look_for != LookFor::Nothing
        && !matches!(change.kind, Kind::Deprecated { successor: None, sunset: None })
}
