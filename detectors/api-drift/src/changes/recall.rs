//! Brings remembered drifts up to date with what a run saw.

use std::collections::HashSet;

use indexmap::IndexMap;
use thymus_openapi::{
    Comparison, Spec,
    change::{Change, Kind, Pairing, Part, Reason},
};

use super::drift::{Drift, is_traced};

/// What this run knows of the API.
pub struct Look<'a> {
    pub spec: &'a Spec,
    pub api: &'a Comparison,
    /// A whole newer spec was compared, so a change that `api` lacks is not there.
    pub is_complete: bool,
}

/// What about a part a change concerns. A later change to the same takes an earlier one's place.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Aspect {
    Name,
    Value(String),
    Type,
    Null,
    Presence,
    Nesting,
    Listing,
    Variant(String),
    Limit(String),
    Other(String),
}

type Slot = (Part, Aspect);

/// Oldest first.
pub struct Drifts(IndexMap<Slot, Drift>);

impl Drifts {
    pub fn new(remembered: Vec<Drift>) -> Self {
        Self(remembered.into_iter().map(|drift| (slot(&drift.change), drift)).collect())
    }

    pub fn into_list(self) -> Vec<Drift> {
        self.0.into_values().collect()
    }

    /// Takes in what an edit to the spec changed.
    pub fn edited(&mut self, earlier: &Spec, edits: Vec<Change>, look: &Look) {
        let (mut undone, mut traced) = (HashSet::new(), Vec::new());
        for edit in edits {
            let slot = slot(&edit);
            let is_back =
                matches!(edit.kind, Kind::Added | Kind::Required { new: true } | Kind::ValueAdded { .. });
            // Whatever took away the name that it brings is over.
            undone.extend(match &edit.kind {
                Kind::Required { new: true } => Some((edit.part.clone(), Aspect::Name)),
                Kind::Moved { to, .. } if to.len() == 1 => Some((edit.part.renamed(&to[0]), Aspect::Name)),
                Kind::Moved { to, .. } => Some((edit.part.renamed(&to[0]), Aspect::Other(to.join(".")))),
                _ => None,
            });
            if is_back || !is_traced(&edit) {
                undone.insert(slot);
            }
            // The API has the last word on a name.
            if is_traced(&edit) && !(edit.kind.is_loss() && look.api.present.contains(&edit.part)) {
                traced.push(edit);
            }
        }
        self.0.retain(|slot, _| !undone.contains(slot));
        let drifts = Drift::all(earlier, traced).into_iter().map(|drift| Drift { in_spec: true, ..drift });
        self.advance(drifts.collect(), look);
    }

    /// Takes in how the API differs from the spec, and drops what it has undone.
    pub fn saw(&mut self, look: &Look) {
        let shown: HashSet<_> = look.api.changes.iter().map(slot).collect();
        let is_undone = |slot: &Slot, drift: &mut Drift| {
            let is_present = look.api.present.contains(&slot.0);
            if drift.change.kind.is_loss() && !matches!(slot.0, Part::Schema(_)) {
                return is_present;
            }
            !drift.in_spec && !shown.contains(slot) && (is_present || look.is_complete)
        };
        let undone: Vec<_> = self.0.extract_if(.., is_undone).collect();
        // Apps that had followed a rename now have to follow it back.
        for (_, drift) in undone {
            if let Some(change) = reversed(&drift.change)
                .filter(|back| !back.kind.is_loss() || !look.api.present.contains(&back.part))
            {
                self.put(Drift { change, in_spec: true, ..drift });
            }
        }
        let traced = look.api.changes.iter().filter(|change| is_traced(change));
        self.advance(Drift::all(look.spec, traced.cloned()), look);
    }

    fn advance(&mut self, drifts: Vec<Drift>, look: &Look) {
        let next: IndexMap<_, _> = drifts.into_iter().map(|drift| (slot(&drift.change), drift)).collect();
        // What led to a name that has now changed again leads on to the newest.
        self.0.retain(|own, Drift { change, .. }| {
            if let Some(further) =
                outcome(change).filter(|_| !next.contains_key(own)).and_then(|it| next.get(&it))
            {
                change.kind = chained(&change.kind, &further.change.kind);
            }
            outcome(change).as_ref() != Some(own)
        });
        for (slot, drift) in next {
            let Some((known, followed)) =
                self.0.get_mut(&slot).and_then(|known| outcome(&known.change).map(|it| (known, it)))
            else {
                self.put(drift);
                continue;
            };
            let is_there = look.api.present.contains(&followed.0) && followed.1 == Aspect::Name;
            let is_same = outcome(&drift.change).as_ref() == Some(&followed);
            let knows_less = drift.change.pairing().is_none() && (is_there || drift.in_spec);
            if knows_less || (is_same && known.change.is_sure() && !drift.change.is_sure() && drift.in_spec) {
                known.in_spec |= drift.in_spec;
                continue;
            }
            // The API has moved on again, and left behind the apps that followed it the first time.
            if !is_same && !is_there && followed.1 == Aspect::Name {
                let change = Change { part: followed.0, ..drift.change.clone() };
                self.put(Drift { change, in_spec: true, ..drift.clone() });
            }
            self.put(drift);
        }
    }

    fn put(&mut self, drift: Drift) {
        self.0.insert(slot(&drift.change), drift);
    }
}

fn slot(change: &Change) -> Slot {
    let aspect = match &change.kind {
        kind if kind.is_loss() => Aspect::Name,
        Kind::Added => Aspect::Name,
        Kind::ValueRenamed { old: value, .. } | Kind::ValueRemoved { value } | Kind::ValueAdded { value } => {
            Aspect::Value(value.to_string())
        }
        Kind::Retyped { .. } | Kind::TypeWidened { .. } | Kind::TypeNarrowed { .. } => Aspect::Type,
        Kind::Nullable | Kind::NotNullable => Aspect::Null,
        Kind::Required { .. } | Kind::Optional => Aspect::Presence,
        Kind::Wrapped { .. } | Kind::Unwrapped { .. } => Aspect::Nesting,
        Kind::BecameEnum { .. } | Kind::NoLongerEnum => Aspect::Listing,
        Kind::VariantAdded { name } | Kind::VariantRemoved { name } => Aspect::Variant(name.clone()),
        Kind::LimitTightened(limit) | Kind::LimitLoosened(limit) => Aspect::Limit(limit.keyword.clone()),
        Kind::Moved { from, .. } => Aspect::Other(from.join(".")),
        kind => Aspect::Other(kind.row().name.to_owned()),
    };
    (change.part.clone(), aspect)
}

/// The name, route or value that a change leads to.
fn outcome(change: &Change) -> Option<Slot> {
    match &change.kind {
        Kind::Renamed { new, .. } => Some((change.part.renamed(new), Aspect::Name)),
        Kind::Rerouted { new, .. } => Some((Part::Operation(new.clone()), Aspect::Name)),
        Kind::ValueRenamed { new, .. } => Some((change.part.clone(), Aspect::Value(new.to_string()))),
        _ => None,
    }
}

/// Two steps are as sure as the less sure of them.
fn chained(first: &Kind, second: &Kind) -> Kind {
    let mut kind = match (first, second.clone()) {
        (Kind::ValueRenamed { old, .. }, Kind::ValueRenamed { new, pairing, .. }) => {
            Kind::ValueRenamed { old: old.clone(), new, pairing }
        }
        (Kind::ValueRenamed { old, .. }, Kind::ValueRemoved { .. }) => {
            Kind::ValueRemoved { value: old.clone() }
        }
        (_, Kind::Moved { to, .. }) => Kind::Removed { maybe: vec![to.join(".")] },
        (_, Kind::Added | Kind::ValueAdded { .. }) => first.clone(),
        (_, second) => second,
    };
    if let (
        Some(earlier),
        Kind::Renamed { pairing, .. } | Kind::Rerouted { pairing, .. } | Kind::ValueRenamed { pairing, .. },
    ) = (first.pairing(), &mut kind)
    {
        if !earlier.is_sure() {
            pairing.reasons.clone_from(&earlier.reasons);
        }
        earlier.doubts.iter().for_each(|&doubt| pairing.doubt(doubt));
    }
    kind
}

/// Only a sure change is followed back, since an app may use the other name of a wrong pair in its own right.
fn reversed(change: &Change) -> Option<Change> {
    let pairing = Pairing::because(Reason::TakenBack);
    let kind = match (&change.part, &change.kind) {
        _ if !change.is_sure() => return None,
        (part, Kind::Renamed { .. }) => Kind::Renamed { new: part.name()?.to_owned(), pairing },
        (Part::Operation(old), Kind::Rerouted { .. }) => Kind::Rerouted { new: old.clone(), pairing },
        (_, Kind::ValueRenamed { old, new, .. }) => {
            Kind::ValueRenamed { old: new.clone(), new: old.clone(), pairing }
        }
        _ => return None,
    };
    Some(Change { part: outcome(change)?.0, kind, ..change.clone() })
}
