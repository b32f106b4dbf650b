//! Renames that the operator states in the settings: of fields, parameters, values and paths.

use serde_json::Value;
use thymus_openapi::{
    Comparison, Spec,
    change::{Change, Doubt, Kind, Part},
};
use thymus_sdk::prelude::*;

use super::{drift::Drift, resolver::Resolver};
use crate::settings::Stated;

/// The entry of `renames` that confirms a suggestion, as TOML. A move or a wrapper has none.
pub fn statement(change: &Change) -> Option<String> {
    let owner = |part: &Part| match part {
        Part::Schema(schema) | Part::Field { schema, .. } => Some(schema.clone()),
        Part::Operation(endpoint) | Part::Parameter { endpoint, .. } => Some(endpoint.to_string()),
        _ => None,
    };
    let (part, mut schema) = (&change.part, owner(&change.part)?);
    let (old, new) = match (part, &change.kind) {
        (Part::Field { name, .. } | Part::Parameter { name, .. }, Kind::Renamed { new, .. }) => {
            (name.clone(), new.clone())
        }
        (Part::Field { name, .. } | Part::Parameter { name, .. }, Kind::Removed { maybe })
            if maybe.len() == 1 =>
        {
            (name.clone(), maybe[0].clone())
        }
        (Part::Operation(old), Kind::Rerouted { new, .. }) => (old.to_string(), new.to_string()),
        (_, Kind::ValueRenamed { old: Value::String(old), new: Value::String(new), .. }) => {
            if !matches!(part, Part::Schema(_)) {
                schema = format!("{schema}.{}", part.name()?);
            }
            (old.clone(), new.clone())
        }
        _ => return None,
    };
    Some(format!("{{ schema = {}, old = {}, new = {} }}", json!(schema), json!(old), json!(new)))
}

/// Puts each stated rename in place of what was inferred, and returns them.
pub fn apply(
    run: &mut Run,
    renames: &[Stated],
    spec: &Spec,
    current: Option<&Spec>,
    api: &mut Comparison,
    drifts: &mut Vec<Drift>,
) -> Result<Vec<Drift>> {
    let mut stated = Vec::new();
    for entry in renames {
        let Stated { schema, old, new } = entry;
        let resolver = Resolver { entry, spec, current, api };
        let resolved =
            resolver.resolve().with_context(|| format!("in `renames`, `{schema}.{old}` cannot be used"))?;
        if resolved.is_empty() {
            run.note(format!(
                "the API still has `{schema}.{old}`, so its entry in `renames` is not applied yet"
            ));
        }
        for mut drift in resolved {
            let is_stated =
                |it: &Change| it.part == drift.change.part && subject(it) == subject(&drift.change);
            let is_agreed = |it: &Change| is_stated(it) && it.key() == drift.change.key();
            let known = api
                .changes
                .iter()
                .chain(drifts.iter().map(|it| &it.change))
                .find(|it| is_stated(it))
                .cloned();
            let is_new_to_spec = api.changes.iter().any(is_stated) || (known.is_none() && !drift.in_spec);
            let doubts: Vec<_> = known
                .iter()
                .filter(|it| is_agreed(it))
                .flat_map(Change::pairing)
                .flat_map(|it| it.doubts.clone())
                .collect();
            if let Some(known) = known {
                (drift.change.reach, drift.change.holders) = (known.reach, known.holders);
            }
            if let Kind::Renamed { pairing, .. } = &mut drift.change.kind {
                doubts.into_iter().filter(|&it| it != Doubt::MeaningDiffers).for_each(|it| pairing.doubt(it));
            }
            api.changes.retain_mut(|inferred| overrule(inferred, &drift.change, new.is_some()));
            drifts.retain_mut(|inferred| {
                overrule(&mut inferred.change, &drift.change, new.is_some())
                    && inferred.change.kind != Kind::Added
            });
            api.changes.extend(is_new_to_spec.then(|| drift.change.clone()));
            stated.push(drift);
        }
    }
    Ok(stated)
}

/// What of its part a change takes away: its name, or one of its values.
fn subject(change: &Change) -> Option<Option<&Value>> {
    match &change.kind {
        Kind::ValueRenamed { old: value, .. } | Kind::ValueRemoved { value } => Some(Some(value)),
        kind => kind.is_loss().then_some(None),
    }
}

/// Returns whether the inferred change stays.
fn overrule(inferred: &mut Change, stated: &Change, has_new: bool) -> bool {
    let arrival = |change: &Change| match &change.kind {
        Kind::Renamed { new, .. } => Some((change.part.renamed(new), None)),
        Kind::Rerouted { new, .. } => Some((Part::Operation(new.clone()), None)),
        Kind::ValueRenamed { new: value, .. } | Kind::ValueAdded { value } => {
            Some((change.part.clone(), Some(value.clone())))
        }
        Kind::Added | Kind::Required { new: true } => Some((change.part.clone(), None)),
        _ => None,
    };
    let (is_same_old, is_same_new) = (
        inferred.part == stated.part && subject(inferred) == subject(stated),
        has_new && arrival(inferred) == arrival(stated),
    );
    match (is_same_old, is_same_new, arrival(inferred), subject(inferred)) {
        (false, false, ..) => {}
        (true, false, Some((part, None)), _) => (inferred.part, inferred.kind) = (part, Kind::Added),
        (false, true, _, Some(None)) => inferred.kind = Kind::REMOVED,
        (false, true, _, Some(Some(value))) => inferred.kind = Kind::ValueRemoved { value: value.clone() },
        _ => return false,
    }
    true
}
