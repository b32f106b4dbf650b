//! What an API promises about when its parts may go: their sunsets, and its operations' stability.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    change::{Kind, Limit, Part},
    operation::Operation,
    schema::Deprecation,
    spec::Spec,
};

#[derive(PartialEq, PartialOrd)]
enum Stability {
    Draft,
    Alpha,
    /// Any other word, such as `preview`.
    Unknown,
    Beta,
    Stable,
}

impl Stability {
    fn of(operation: &Operation) -> Self {
        match operation.stability.as_deref() {
            Some("draft") => Self::Draft,
            Some("alpha") => Self::Alpha,
            Some("beta") => Self::Beta,
            None | Some("stable" | "ga") => Self::Stable,
            Some(_) => Self::Unknown,
        }
    }
}

impl Spec {
    /// The operations and parameters that it has said may be gone by `today`, a date as in `2027-03-31`.
    pub fn under_notice(&self, today: &str) -> HashSet<Part> {
        let is_due = |deprecation: &Option<Deprecation>| {
            deprecation.as_ref().is_some_and(|it| {
                it.unread_sunset.is_none() && it.sunset.as_deref().is_none_or(|sunset| sunset <= today)
            })
        };
        let mut parts = HashSet::new();
        for operation in &self.operations {
            let is_unstable = Stability::of(operation) <= Stability::Alpha;
            if is_unstable || is_due(&operation.deprecation) {
                parts.insert(Part::Operation(operation.endpoint()));
            }
            let parameters = operation.parameters.iter().filter(|it| is_unstable || is_due(&it.deprecation));
            parts.extend(parameters.map(|it| operation.part(it)));
        }
        parts
    }
}

/// A part that stays deprecated may go at any time once its sunset is dropped, or is no date.
pub fn nearer_sunset(before: Option<&Deprecation>, after: Option<&Deprecation>) -> Option<Kind> {
    let said = |it: &Deprecation| it.sunset.clone().map(Value::from).or_else(|| it.unread_sunset.clone());
    let (after, old) = (after?, before.and_then(said));
    let is_nearer = match (before.and_then(|it| it.sunset.as_ref()), &after.sunset) {
        (Some(old), Some(new)) => new < old,
        (Some(_), None) => true,
        (None, _) => after.unread_sunset.is_some() && after.unread_sunset != old,
    };
    is_nearer.then(|| Kind::NoticeCut(Limit { keyword: "sunset".into(), old, new: said(after) }))
}

pub fn lower_stability(before: &Operation, after: &Operation) -> Option<Kind> {
    let said = |it: &Operation| it.stability.clone().map(Value::from);
    (Stability::of(after) < Stability::of(before))
        .then(|| Kind::NoticeCut(Limit { keyword: "stability".into(), old: said(before), new: said(after) }))
}
