//! Renames that the operator states in the settings.

use thymus_openapi::{Change, Comparison, Difference, Spec};
use thymus_sdk::prelude::*;

use crate::settings::Stated;

/// Puts each stated rename in place of what was inferred, and returns them.
pub fn apply(
    run: &mut Run,
    renames: &[Stated],
    spec: &Spec,
    api: &mut Comparison,
) -> Result<Vec<Difference>> {
    let mut stated = Vec::new();
    for Stated { schema: name, old, new } in renames {
        let id = spec
            .find(name)
            .with_context(|| format!("`renames` names `{name}`, which is no schema in the spec"))?;
        let in_spec = |field: &str| spec.schemas[id].field(field).is_some();
        if let Some(new) = new {
            ensure!(new != old && !new.is_empty(), "in `renames`, `{name}.{old}` needs a different new name");
            ensure!(in_spec(old) || in_spec(new), "in `renames`, `{name}` has neither `{old}` nor `{new}`");
        }
        let in_api = |field: &String| api.present.contains(&(name.clone(), field.clone()));
        if in_api(old) && !new.as_ref().is_some_and(in_api) {
            run.note(format!(
                "the API still has `{name}.{old}`, so its entry in `renames` is not applied yet"
            ));
            continue;
        }
        let change = match new.clone() {
            Some(new) => {
                Change::Renamed { new, confidence: 1.0, reasons: vec!["the settings say so".into()] }
            }
            None => Change::Removed { maybe: None },
        };
        let difference =
            Difference { schema: name.clone(), field: old.clone(), change, source: "settings".into() };
        overrule(&mut api.differences, &difference);
        if in_spec(old) {
            api.differences.push(difference.clone());
        }
        stated.push(difference);
    }
    Ok(stated)
}

fn overrule(differences: &mut Vec<Difference>, stated: &Difference) {
    let new = stated.new_name();
    differences.retain_mut(|inferred| {
        match (&inferred.change, inferred.field == stated.field) {
            _ if inferred.schema != stated.schema => {}
            (Change::Added, _) => return Some(inferred.field.as_str()) != new,
            (Change::Removed { .. }, true) => return false,
            (Change::Renamed { new: other, .. }, true) if Some(other.as_str()) != new => {
                (inferred.field, inferred.change) = (other.clone(), Change::Added);
            }
            (Change::Renamed { .. }, true) => return false,
            _ if new.is_some() && inferred.new_name() == new => {
                inferred.change = Change::Removed { maybe: None }
            }
            _ => {}
        }
        true
    });
}
