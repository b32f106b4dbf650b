//! A change that apps may be behind on.

use serde::{Deserialize, Serialize};
use thymus_openapi::{
    Spec,
    change::{Change, Impact, Kind, LookFor, Part},
};

/// Enough to know a schema by.
const MAX_SIBLINGS: usize = 50;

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
    /// Fresh drifts of these changes to a spec.
    pub(super) fn all(spec: &Spec, changes: impl IntoIterator<Item = Change>) -> Vec<Self> {
        let ids = spec.ids();
        let drift = |change: Change| {
            let schema = match &change.part {
                Part::Field { schema, .. } => ids.get(schema.as_str()),
                _ => None,
            };
            let siblings = schema.into_iter().flat_map(|&id| &spec.schemas[id].fields).take(MAX_SIBLINGS);
            Self {
                siblings: siblings.map(|field| field.name.clone()).collect(),
                change,
                fresh: true,
                in_spec: false,
            }
        };
        changes.into_iter().map(drift).collect()
    }
}

/// Whether there is anything to look for in an app.
pub fn is_traced(change: &Change) -> bool {
    change.impact() != Impact::Harmless
        && change.kind.row().look_for != LookFor::Nothing
        && !matches!(change.kind, Kind::Deprecated { successor: None, sunset: None })
}
