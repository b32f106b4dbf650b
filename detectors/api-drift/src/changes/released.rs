//! Reads the checkpoints of the first release, which knew only renamed, removed and retyped fields.

use serde::Deserialize;
use thymus_openapi::{
    Carriers, Field, Kinds, Message, Spec,
    change::{Change, Doubt, Kind, Pairing, Part, Reason, Type},
    names_pairing,
};

use super::drift;

#[derive(Deserialize)]
pub struct Drift {
    difference: Difference,
    siblings: Vec<String>,
}

#[derive(Deserialize)]
struct Difference {
    schema: String,
    field: String,
    change: Happened,
    source: String,
}

#[derive(Deserialize)]
enum Happened {
    Renamed { new: String, reasons: Vec<String> },
    Removed { maybe: Option<String> },
    Retyped { old: String, new: String },
}

impl Drift {
    pub fn upgrade(self, spec: &Spec, carriers: &Carriers) -> drift::Drift {
        let Difference { schema, field, change, source } = self.difference;
        let id = spec.find(&schema);
        let declared =
            id.and_then(|id| spec.schemas[id].field(&field)).map(|field| spec.type_of(field.schema));
        let (kind, in_spec) = match change {
            Happened::Renamed { new, reasons } => {
                let pairing = pairing(names_pairing(&field, &new, &schema), &reasons);
                (Kind::Renamed { new, pairing }, declared.is_none())
            }
            Happened::Removed { maybe } => {
                (Kind::Removed { maybe: Vec::from_iter(maybe) }, declared.is_none())
            }
            Happened::Retyped { old, new } => {
                let in_spec = declared.is_none_or(|declared| declared.to_string() != old);
                (Kind::Retyped { old: type_of(&old), new: type_of(&new) }, in_spec)
            }
        };
        let reach = id.map(|id| carriers.of(id)).unwrap_or_default();
        let change = Change { part: Part::field(&schema, &field), kind, reach, holders: Vec::new(), source };
        drift::Drift { change, fresh: false, in_spec, siblings: self.siblings }
    }
}

/// That release kept its reasons as sentences. Those that the names cannot show again are read here.
fn pairing(mut pairing: Pairing, reasons: &[String]) -> Pairing {
    for reason in reasons {
        match reason.as_str() {
            "the descriptions are the same" => pairing.reasons.push(Reason::SimilarDescription),
            "the new description names the old field" => pairing.reasons.push(Reason::Declared),
            "the API took back its rename" => pairing.reasons.push(Reason::TakenBack),
            "some operations still have the old name" => pairing.doubt(Doubt::Partial),
            "the types agree" => pairing.reasons.push(Reason::SameType),
            _ => {}
        }
    }
    pairing
}

/// From words such as `array of string or number`.
fn type_of(words: &str) -> Type {
    match words.strip_prefix("array of ") {
        Some(items) => Type { kinds: Kinds::ARRAY, inner: Some(Box::new(type_of(items))) },
        None => {
            Type { kinds: words.split(" or ").map(Kinds::named).fold(Kinds::ANY, Kinds::or), inner: None }
        }
    }
}

/// Whether a change rests only on what that release kept of a spec. It kept no limits, security or
/// parameters' values, so a later copy would seem to have gained them all.
pub fn could_see(change: &Change) -> bool {
    matches!(change.part, Part::Field { .. } | Part::Operation(_) | Part::Schema(_))
        && (change.kind.is_loss()
            || matches!(
                change.kind,
                Kind::Added
                    | Kind::Required { .. }
                    | Kind::Retyped { .. }
                    | Kind::Moved { .. }
                    | Kind::ValueRenamed { .. }
                    | Kind::ValueRemoved { .. }
            ))
}

/// Gives its operations the bodies that a comparison looks at, and takes away the parameters that it cannot.
pub fn upgrade_spec(spec: &mut Spec) {
    let message = |schema| {
        let body = Field { name: "application/json".into(), schema, ..Default::default() };
        Message { bodies: vec![body], ..Default::default() }
    };
    for operation in &mut spec.operations {
        operation.parameters.clear();
        operation.takes = operation.request.map(message);
        operation.gives =
            operation.replies.iter().map(|(status, schema)| (status.clone(), message(*schema))).collect();
    }
}
