//! Renames that the operator states in the settings: of fields, parameters, values and paths.

use std::sync::Arc;

use serde_json::Value;
use thymus_openapi::{
    Comparison, Field, Operation, SchemaId, Spec,
    change::{Change, Direction, Doubt, Endpoint, Kind, Pairing, Part, Reach, Reason},
    doubts,
};
use thymus_sdk::prelude::*;

use super::drift::Drift;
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
        (
            Part::Field { name, .. } | Part::Parameter { name, .. },
            Kind::Renamed { new, .. } | Kind::Removed { maybe: Some(new) },
        ) => (name.clone(), new.clone()),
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
        (false, true, _, Some(None)) => inferred.kind = Kind::Removed { maybe: None },
        (false, true, _, Some(Some(value))) => inferred.kind = Kind::ValueRemoved { value: value.clone() },
        _ => return false,
    }
    true
}

struct Resolver<'a> {
    entry: &'a Stated,
    spec: &'a Spec,
    current: Option<&'a Spec>,
    api: &'a Comparison,
}

impl Resolver<'_> {
    /// Nothing, while the API has the old name and not the new.
    fn resolve(&self) -> Result<Vec<Drift>> {
        let (Stated { schema: name, old, new }, spec) = (self.entry, self.spec);
        ensure!(
            new.as_ref().is_none_or(|new| new != old && !new.is_empty()),
            "it needs a different new name"
        );
        ensure!(
            !new.iter().any(|new| new.contains(|c: char| c.is_control() || "\"'`\\".contains(c))),
            "no edit can write its new name"
        );
        let operation = |name: &str| spec.operations.iter().find(|it| it.name() == name);
        if name == old && name.contains(" /") {
            return self.route(operation(old));
        }
        if let Some(id) = spec.find(name).filter(|&id| !spec.schemas[id].fields.is_empty()) {
            return self.field(id);
        }
        if let Some(operation) = operation(name) {
            return self.parameter(operation);
        }
        let member = name.rsplit_once('.').and_then(|(owner, member)| {
            let field = spec.find(owner).and_then(|id| {
                Some((Part::field(owner, member), spec.schemas[id].field(member)?.schema, id))
            });
            field.or_else(|| {
                let (operation, name) = (operation(owner)?, member.to_owned());
                let parameter = operation.parameters.iter().find(|it| it.name == member)?;
                Some((
                    Part::Parameter { endpoint: operation.endpoint(), place: parameter.place, name },
                    parameter.schema,
                    parameter.schema,
                ))
            })
        });
        let named = || spec.find(name).map(|id| (Part::Schema(name.clone()), id, id));
        let (part, id, owner) = member
            .or_else(named)
            .with_context(|| format!("it names `{name}`, which is no schema in the spec"))?;
        self.value(part, spec.items(id).unwrap_or(id), owner)
    }

    /// It holds for every schema that shares the field through `allOf`.
    fn field(&self, id: SchemaId) -> Result<Vec<Drift>> {
        let (Stated { schema: name, old, new }, spec) = (self.entry, self.spec);
        let is_plain = |new: &String| new.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
        ensure!(
            new.iter().all(is_plain),
            "its new name is not one key, so no edit can write it. A field that moved is found without being stated"
        );
        let declared = spec.schemas[id].field(old).or_else(|| spec.schemas[id].field(new.as_ref()?));
        ensure!(
            declared.is_some() || new.is_none(),
            "`{name}` has neither `{old}` nor `{}`",
            new.as_deref().unwrap_or_default()
        );
        let shares = |field: &Field| {
            declared.is_some_and(|it| {
                it.declaration != 0 && (it.declaration, &it.name) == (field.declaration, &field.name)
            })
        };
        let sharers = (0..spec.schemas.len())
            .filter(|&other| other == id || spec.schemas[other].fields.iter().any(shares));
        let (carriers, mut drifts) = (spec.carriers(), Vec::new());
        for sharer in sharers {
            let schema = &spec.schemas[sharer];
            let part = Part::field(&schema.name, old);
            if self.waits(&part) {
                continue;
            }
            let mut pairing = Pairing::because(Reason::Stated);
            if let (Some(new), Some(current)) = (new, self.current) {
                let arrived = current.find(&schema.name).and_then(|id| current.schemas[id].field(new));
                let is_there = arrived.is_some() || self.api.present.contains(&part.renamed(new));
                ensure!(
                    is_there || sharer != id || !current.unresolved.is_empty(),
                    "the `current` spec has no `{new}` there"
                );
                if let Some((before, after)) = schema.field(old).zip(arrived) {
                    pairing.doubts = doubts(spec, before, current, after);
                }
            }
            drifts.push(self.drift(
                part,
                self.name_kind(pairing),
                carriers.of(sharer),
                schema.field(old).is_none(),
            ));
        }
        Ok(drifts)
    }

    fn parameter(&self, operation: &Operation) -> Result<Vec<Drift>> {
        let Stated { old, new, .. } = self.entry;
        let find = |name: &String| operation.parameters.iter().find(|it| it.name == *name);
        let declared =
            find(old).or_else(|| find(new.as_ref()?)).context("the operation has no such parameter")?;
        let part =
            Part::Parameter { endpoint: operation.endpoint(), place: declared.place, name: old.clone() };
        if self.waits(&part) {
            return Ok(Vec::new());
        }
        if let (Some(new), Some(_)) = (new, self.current) {
            ensure!(self.api.present.contains(&part.renamed(new)), "the `current` spec has no `{new}` there");
        }
        let kind = self.name_kind(Pairing::because(Reason::Stated));
        Ok(vec![self.drift(part, kind, requests_of(operation.endpoint()), find(old).is_none())])
    }

    fn route(&self, operation: Option<&Operation>) -> Result<Vec<Drift>> {
        let Stated { old, new, .. } = self.entry;
        let endpoint = |name: &str| {
            name.split_once(' ').map(|(method, path)| Endpoint {
                method: method.into(),
                path: path.into(),
                id: String::new(),
            })
        };
        let declared = new
            .as_ref()
            .and_then(|new| self.current.unwrap_or(self.spec).operations.iter().find(|it| it.name() == *new));
        ensure!(
            declared.is_some() || operation.is_some() && (new.is_none() || self.current.is_none()),
            "the spec has no such operation"
        );
        let before = operation.map(Operation::endpoint).or_else(|| endpoint(old)).unwrap_or_default();
        let part = Part::Operation(before.clone());
        if self.api.present.contains(&part) {
            return Ok(Vec::new());
        }
        let kind = match new {
            Some(new) => {
                let new = declared
                    .map(Operation::endpoint)
                    .or_else(|| endpoint(new))
                    .context("its new name is no method and path")?;
                Kind::Rerouted { new, pairing: Pairing::because(Reason::Stated) }
            }
            None => Kind::Removed { maybe: None },
        };
        Ok(vec![self.drift(part, kind, requests_of(before), operation.is_none())])
    }

    /// `id` is the enum, and `owner` the schema whose operations carry it.
    fn value(&self, part: Part, id: SchemaId, owner: SchemaId) -> Result<Vec<Drift>> {
        let (old, new) = (json!(self.entry.old), self.entry.new.as_ref().map(|new| json!(new)));
        let choices = self.spec.choices(id);
        let has_old = choices.contains(&&old);
        ensure!(
            has_old || new.as_ref().is_some_and(|new| choices.contains(&new)),
            "the spec lists neither value there"
        );
        let part =
            if self.spec.schemas[id].named { Part::Schema(self.spec.schemas[id].name.clone()) } else { part };
        if let Some(current) = self.current {
            let now = current.find(&self.spec.schemas[id].name).map(|id| current.choices(id));
            if now.as_ref().is_some_and(|now| now.contains(&&old)) {
                return Ok(Vec::new());
            }
            ensure!(
                now.zip(new.as_ref()).is_none_or(|(now, new)| now.contains(&new)),
                "the `current` spec does not list its new value"
            );
        }
        let kind = match new {
            Some(new) => Kind::ValueRenamed { old, new, pairing: Pairing::because(Reason::Stated) },
            None => Kind::ValueRemoved { value: old },
        };
        let mut drift = self.drift(part, kind, self.spec.carriers().of(owner), !has_old);
        if let Part::Schema(_) = drift.change.part {
            drift.change.holders = self.spec.holders(id);
        }
        Ok(vec![drift])
    }

    fn waits(&self, part: &Part) -> bool {
        let has_new =
            self.entry.new.as_ref().is_some_and(|new| self.api.present.contains(&part.renamed(new)));
        self.api.present.contains(part) && !has_new
    }

    fn name_kind(&self, pairing: Pairing) -> Kind {
        self.entry.new.clone().map_or(Kind::Removed { maybe: None }, |new| Kind::Renamed { new, pairing })
    }

    fn drift(&self, part: Part, kind: Kind, reach: Arc<[Reach]>, in_spec: bool) -> Drift {
        let change = Change { part, kind, reach, holders: Vec::new(), source: "settings".into() };
        Drift { in_spec, ..Drift::new(self.spec, change) }
    }
}

fn requests_of(endpoint: Endpoint) -> Arc<[Reach]> {
    [Reach { endpoint: endpoint.into(), direction: Direction::Request }].into()
}
