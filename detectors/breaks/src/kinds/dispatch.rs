//! Which file traces each change, and what it needs to have been read.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use thymus_openapi::change::{Change, Direction, Kind, Part, Successor};

use super::{
    base_path, envelopes, generated_names, hazards, limits, moved, omissions, parameters, paths, removed,
    values,
};
use crate::api::{Api, OperationId, holders};
use crate::app::{Field, Place, Remedy};
use crate::calls;
use crate::code::wanted::Wanted;
use crate::tracing::Tracing;

/// The key of a change's problem. Fields that went into one object, or came out of one, are one problem.
pub fn key(change: &Change) -> String {
    match &change.kind {
        Kind::Moved { from, to, .. } => moved::key(from, to),
        _ => change.key(),
    }
}

/// The places that one problem's changes break.
pub fn trace(tracing: &Tracing, changes: &[&Change]) -> Vec<Place> {
    let mut places = match &changes[0].kind {
        Kind::ValueRenamed { old, new, .. } => values::trace(tracing, changes, old, Some(new)),
        Kind::ValueRemoved { value } => values::trace(tracing, changes, value, None),
        Kind::Moved { .. } => moved::trace(tracing, changes),
        _ => changes.iter().flat_map(|change| trace_one(tracing, change)).collect(),
    };
    let is_plain =
        |change: &&Change| change.pairing().is_none_or(|it| it.is_plain()) && has_fit_names(change);
    if !changes.iter().all(is_plain) {
        places.iter_mut().for_each(|place| place.remedy = Remedy::ByHand);
    }
    places
}

fn trace_one(tracing: &Tracing, change: &Change) -> Vec<Place> {
    let successor = match &change.kind {
        Kind::Deprecated { successor, .. } => successor.as_ref(),
        _ => None,
    };
    match (&change.part, &change.kind, successor) {
        (_, Kind::BasePathChanged { old, new }, _) => base_path::trace(tracing, old, new),
        (Part::Operation(old), Kind::Rerouted { new, .. }, _)
        | (Part::Operation(old), _, Some(Successor::Operation { new, .. })) => {
            paths::trace(tracing, old, new)
        }
        (Part::Operation(old), Kind::IdRenamed { new }, _) => generated_names::operation(tracing, old, new),
        (Part::Schema(old), Kind::Renamed { new, .. }, _) => generated_names::schema(tracing, old, new),
        (Part::Parameter { .. }, Kind::Renamed { new, .. }, _)
        | (Part::Parameter { .. }, _, Some(Successor::Name { new, .. })) => {
            parameters::trace(tracing, &change.part, Some(new))
        }
        (Part::Parameter { .. }, Kind::Removed { .. } | Kind::Deprecated { .. }, _) => {
            parameters::trace(tracing, &change.part, None)
        }
        (Part::Parameter { .. }, Kind::Relocated { .. } | Kind::StyleChanged { .. }, _) => {
            parameters::trace(tracing, &change.part, None).into_iter().map(|it| it.clearing(false)).collect()
        }
        (_, Kind::Removed { .. } | Kind::Renamed { .. } | Kind::Deprecated { .. }, _) => {
            removed::trace(tracing, change)
        }
        (_, Kind::Wrapped { .. } | Kind::Unwrapped { .. }, _) => envelopes::trace(tracing, change),
        (_, Kind::Required { .. } | Kind::DefaultChanged { .. }, _) => omissions::trace(tracing, change),
        _ => [hazards::trace(tracing, change), limits::trace(tracing, change)].concat(),
    }
}

/// New names come from a spec or a server, so none may be able to end a string or a comment.
fn has_fit_names(change: &Change) -> bool {
    let names = match &change.kind {
        Kind::Renamed { new, .. } | Kind::IdRenamed { new } | Kind::BasePathChanged { new, .. } => {
            vec![new.clone()]
        }
        Kind::Deprecated { successor: Some(Successor::Name { new, .. }), .. } => vec![new.clone()],
        Kind::Rerouted { new, .. }
        | Kind::Deprecated { successor: Some(Successor::Operation { new, .. }), .. } => {
            vec![new.path.replace(['{', '}'], ""), new.method.clone()]
        }
        Kind::Moved { to: keys, .. } | Kind::Wrapped { under: keys, .. } => keys.clone(),
        Kind::ValueRenamed { new, .. } => vec![new.as_str().map_or_else(|| new.to_string(), str::to_owned)],
        _ => Vec::new(),
    };
    names.iter().all(|name| name.chars().all(|c| c.is_alphanumeric() || "_-.:/+[] ".contains(c)))
}

#[derive(Default)]
pub struct Needs {
    wanted: Vec<Wanted>,
    operations: BTreeSet<OperationId>,
    fields: Vec<Field>,
}

impl Needs {
    pub fn add(&mut self, api: &Api, change: &Change) {
        let spelt = |name: &str| Wanted::Spelt(name.to_owned());
        match (&change.part, &change.kind) {
            (_, Kind::BasePathChanged { old, .. }) => {
                self.wanted.extend(
                    old.rsplit('/')
                        .next()
                        .filter(|it| !it.is_empty())
                        .map(|it| Wanted::Segment(it.to_owned())),
                );
                self.operations.extend(0..api.spec.operations.len());
            }
            (Part::Schema(name), Kind::Renamed { .. } | Kind::Removed { .. } | Kind::Deprecated { .. }) => {
                return self.wanted.push(spelt(name));
            }
            (Part::Field { schema, .. }, Kind::Required { .. } | Kind::DefaultChanged { .. }) => {
                self.wanted.extend(
                    api.schema(schema).filter(|&it| api.spec.schemas[it].named).map(|_| spelt(schema)),
                );
                return self.operations.extend(api.carriers(change, Direction::Request));
            }
            (_, Kind::ValueRenamed { old: value, .. } | Kind::ValueRemoved { value }) => {
                self.wanted.extend(value.as_str().map(spelt))
            }
            (_, Kind::Moved { from, .. }) if from.len() > 1 => {
                self.wanted.push(Wanted::Exact(from.join(".")))
            }
            (Part::Field { .. }, Kind::Wrapped { .. } | Kind::Unwrapped { .. }) => {
                self.operations.extend(envelopes::replies_with(api, change));
            }
            _ => {}
        }
        for part in holders(change) {
            self.operations.extend(part.endpoint().and_then(|it| api.operation(it)));
            match part {
                Part::Field { schema, name } => {
                    let new = match &change.kind {
                        Kind::Deprecated { successor: Some(Successor::Name { new, .. }), .. } => {
                            Some(new.clone())
                        }
                        _ => None,
                    };
                    self.fields.push(Field { schema: schema.clone(), name: name.clone(), new });
                }
                Part::Parameter { name, .. } | Part::Header { name, .. } => self.wanted.push(spelt(name)),
                _ => {}
            }
        }
    }

    pub fn finish(mut self, api: &Api) -> (Vec<Wanted>, Vec<Field>) {
        self.wanted.extend(self.operations.iter().flat_map(|&it| calls::wanted(api, it)));
        self.wanted.retain(|it| !matches!(it, Wanted::Spelt(name) if !name.contains(char::is_alphanumeric)));
        let mut seen = FxHashSet::default();
        self.fields.sort_by_key(|it| it.new.is_none());
        self.fields.retain(|it| seen.insert((it.schema.clone(), it.name.clone())));
        (self.wanted, self.fields)
    }
}
