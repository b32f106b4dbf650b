//! The checkpoint: the spec as it last was, and the changes that some app has yet to follow.

use std::collections::{BTreeMap, HashSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use thymus_openapi::{Change, Comparison, Difference, Spec, compare, digest};
use thymus_sdk::{anyhow::anyhow, prelude::*};

use crate::trace::Outcome;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The spec's shapes, as compressed JSON, and that JSON's digest.
    spec: String,
    digest: String,
    drifts: Vec<Drift>,
    /// For an app and a finding's key, a digest of the files that used a retyped field.
    retyped: BTreeMap<String, BTreeMap<String, String>>,
}

/// A change that breaks the code that uses a field.
#[derive(Clone, Serialize, Deserialize)]
pub struct Drift {
    pub difference: Difference,
    /// The fields that its schema had, in case a later spec has no schema of that name.
    pub siblings: Vec<String>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Origin {
    #[default]
    Memory,
    ThisRun,
    Settings,
}

/// Drifts by schema, field and whether the change is one of type.
#[derive(Default)]
struct Drifts(IndexMap<(String, String, bool), Drift>);

impl Memory {
    pub fn is_blank(&self) -> bool {
        self.spec.is_empty()
    }

    /// All that apps may be behind on: what is remembered, brought up to date with what this run saw.
    pub fn recall(&mut self, spec: &Spec, api: &Comparison, stated: Vec<Difference>) -> Result<Vec<Drift>> {
        let in_api = |schema: &str, field: &str| api.present.contains(&(schema.to_owned(), field.to_owned()));
        let mut drifts = Drifts::default();
        std::mem::take(&mut self.drifts).into_iter().for_each(|drift| drifts.put(drift));

        if let Some(earlier) = self.replace_spec(spec)? {
            for edit in compare(&earlier, spec).differences {
                if edit.change == Change::Added {
                    drifts.0.swap_remove(&(edit.schema.clone(), edit.field.clone(), false));
                }
                // The API has the last word on a name, and an earlier run saw more than a spec's edit shows.
                let ahead = !is_retype(&edit) && in_api(&edit.schema, &edit.field);
                if edit.breaks() && !ahead && (is_retype(&edit) || !drifts.0.contains_key(&key(&edit))) {
                    drifts.advance(Drift::new(&earlier, edit));
                }
            }
        }
        drifts.take_back(spec, &in_api);
        for difference in api.differences.iter().filter(|difference| difference.breaks()) {
            let drift = Drift::new(spec, difference.clone());
            let Some(known) = drifts.0.get(&key(difference)).and_then(|known| known.difference.new_name())
            else {
                drifts.advance(drift);
                continue;
            };
            if !in_api(&difference.schema, known) && Some(known) != difference.new_name() {
                // The API has moved on again, and left behind the apps that followed it the first time.
                let difference = Difference { field: known.to_owned(), ..difference.clone() };
                drifts.put(Drift { difference, ..drift.clone() });
            } else if difference.new_name().is_none() {
                continue;
            }
            drifts.put(drift);
        }
        for difference in stated {
            drifts.put(Drift { origin: Origin::Settings, ..Drift::new(spec, difference) });
        }
        Ok(drifts.0.into_values().collect())
    }

    /// Forgets a drift once the API no longer shows it and every app is known to be free of it.
    pub fn keep(&mut self, drifts: Vec<Drift>, outcome: &Outcome) {
        let needed = |(index, drift): &(usize, Drift)| match drift.origin {
            Origin::Settings => false,
            Origin::ThisRun => true,
            Origin::Memory => !outcome.saw_every_app || outcome.used.contains(index),
        };
        self.drifts = drifts.into_iter().enumerate().filter(needed).map(|(_, drift)| drift).collect();
        let keys: HashSet<_> = self.drifts.iter().map(Drift::key).collect();
        self.retyped.retain(|_, digests| {
            digests.retain(|key, _| keys.contains(key));
            !digests.is_empty()
        });
    }

    /// Code keeps a retyped field's name when it is mended. So once the spec has the new type, a
    /// finding lasts only until the files that use the field change.
    pub fn still_retyped<'a>(
        &mut self,
        app: &str,
        drift: &Drift,
        texts: impl Iterator<Item = &'a str>,
    ) -> bool {
        let digest = digest(texts.collect::<String>().as_bytes());
        let digests = self.retyped.entry(app.to_owned()).or_default();
        if drift.origin == Origin::ThisRun {
            digests.insert(drift.key(), digest.clone());
        }
        digests.get(&drift.key()) == Some(&digest)
    }

    /// Returns the spec that was remembered, if this one differs from it.
    fn replace_spec(&mut self, spec: &Spec) -> Result<Option<Spec>> {
        let json = serde_json::to_vec(spec)?;
        let digest = digest(&json);
        if digest == self.digest || (!spec.unresolved.is_empty() && !self.spec.is_empty()) {
            return Ok(None);
        }
        self.digest = digest;
        let packed = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&json, 1));
        let earlier = BASE64_STANDARD.decode(std::mem::replace(&mut self.spec, packed))?;
        if earlier.is_empty() {
            return Ok(None);
        }
        let json = miniz_oxide::inflate::decompress_to_vec(&earlier).map_err(|error| anyhow!("{error}"))?;
        serde_json::from_slice(&json).context("cannot read the spec in the checkpoint")
    }
}

impl Drifts {
    fn put(&mut self, drift: Drift) {
        self.0.insert(key(&drift.difference), drift);
    }

    /// Adds a drift, and carries forward those that led to the name that it changes.
    fn advance(&mut self, drift: Drift) {
        let next = &drift.difference;
        self.0.retain(|_, Drift { difference, origin, .. }| {
            let leads = difference.schema == next.schema && difference.new_name() == Some(&next.field);
            if leads && *origin == Origin::Memory && !is_retype(next) {
                difference.change = next.change.clone();
            }
            difference.new_name() != Some(&difference.field)
        });
        self.put(drift);
    }

    /// Drops what the API has undone. Apps that had followed a rename now have to follow it back.
    fn take_back(&mut self, spec: &Spec, in_api: &dyn Fn(&str, &str) -> bool) {
        let undone = |_: &_, Drift { difference, origin, .. }: &mut Drift| {
            let as_before = |old: &str| {
                let field =
                    spec.find(&difference.schema).and_then(|id| spec.schemas[id].field(&difference.field));
                field.is_some_and(|field| spec.describe(field.schema) == old)
            };
            *origin == Origin::Memory
                && in_api(&difference.schema, &difference.field)
                && !matches!(&difference.change, Change::Retyped { old, .. } if !as_before(old))
        };
        let undone: Vec<_> = self.0.extract_if(.., undone).collect();
        for (_, mut drift) in undone {
            let Difference { schema, field, change, .. } = &mut drift.difference;
            if let Change::Renamed { new, reasons, .. } = change
                && !in_api(schema, new)
            {
                std::mem::swap(field, new);
                *reasons = vec!["the API took back its rename".into()];
                self.put(drift);
            }
        }
    }
}

impl Drift {
    fn new(spec: &Spec, difference: Difference) -> Self {
        let fields = spec.find(&difference.schema).into_iter().flat_map(|id| &spec.schemas[id].fields);
        Self {
            siblings: fields.map(|field| field.name.clone()).collect(),
            difference,
            origin: Origin::ThisRun,
        }
    }

    /// The key of its findings. The same change in several schemas is one problem.
    pub fn key(&self) -> String {
        let Difference { field, change, .. } = &self.difference;
        match change {
            Change::Renamed { new, .. } => format!("renamed {field} to {new}"),
            Change::Retyped { .. } => format!("retyped {field}"),
            _ => format!("removed {field}"),
        }
    }
}

pub fn is_retype(difference: &Difference) -> bool {
    matches!(difference.change, Change::Retyped { .. })
}

fn key(difference: &Difference) -> (String, String, bool) {
    (difference.schema.clone(), difference.field.clone(), is_retype(difference))
}
