//! How a run is spread over several instances, each with a share of the subjects and of the limits.

use std::{collections::HashSet, hash::Hash, num::NonZero, thread};

use serde_json::{Map, Value};
use thymus_config::Check;
use thymus_model::Report;
use thymus_sandbox::Manifest;

/// Each instance repeats the work that is common to all subjects, so a small repo gains nothing.
const FILES_A_SHARE: usize = 1000;
const MOST_SHARES: usize = 4;

pub fn count(manifest: &Manifest, check: &Check, files: usize, subjects: &[String]) -> usize {
    // Errors keep arriving, so two instances would not see the same ones.
    if manifest.extensions.get("shares") != Some(&true.into())
        || !check.allow.events.is_empty()
        || subjects.len() == 1
    {
        return 1;
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    (files / FILES_A_SHARE).min(cores).min(MOST_SHARES)
}

pub fn divided(check: &Check, of: usize) -> Check {
    let mut share = check.clone();
    share.limits.memory /= of;
    share.limits.report /= of;
    share.limits.log /= of;
    share
}

/// None if a share failed, or if their checkpoints conflict. All of them started from the checkpoint `given`.
pub fn merge(shares: Vec<Report>, given: Option<&[u8]>) -> Option<Report> {
    if shares.iter().any(|share| share.error.is_some()) {
        return None;
    }
    let saved: Vec<_> = shares.iter().filter_map(|share| share.checkpoint.as_deref()).collect();
    let checkpoint = if saved.is_empty() { None } else { Some(merge_checkpoints(given, &saved)?) };
    let mut whole = Report { checkpoint, ..Report::default() };
    for share in shares {
        whole.detector = share.detector;
        whole.sightings.extend(share.sightings);
        whole.examined.extend(share.examined);
        whole.skipped.extend(share.skipped);
        whole.faults.extend(share.faults);
        whole.notes.extend(share.notes);
        whole.explanations.extend(share.explanations);
        whole.fetched.extend(share.fetched);
        whole.log += &share.log;
    }
    whole.sightings.sort_by(|a, b| a.finding.subject.cmp(&b.finding.subject));
    whole.explanations.sort_by(|a, b| a.subject.cmp(&b.subject));
    whole.examined.sort();
    whole.examined.dedup();
    whole.skipped.sort_by(|a, b| (&a.subject, &a.reason).cmp(&(&b.subject, &b.reason)));
    whole.skipped.dedup();
    keep_first(&mut whole.faults, String::clone);
    keep_first(&mut whole.notes, String::clone);
    keep_first(&mut whole.fetched, |hop| (hop.method.clone(), hop.url.clone(), hop.digest));
    Some(whole)
}

fn keep_first<T, K: Eq + Hash>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(key(item)));
}

fn merge_checkpoints(given: Option<&[u8]>, saved: &[&[u8]]) -> Option<Vec<u8>> {
    let changed: Vec<_> = saved.iter().copied().filter(|saved| Some(*saved) != given).collect();
    if changed.windows(2).all(|pair| pair[0] == pair[1]) {
        return Some(changed.first().unwrap_or(&saved[0]).to_vec());
    }
    let json = |bytes| serde_json::from_slice::<Value>(bytes).ok();
    let changed: Vec<_> = changed.into_iter().map(json).collect::<Option<_>>()?;
    let merged = merge_json(given.and_then(json).as_ref(), changed.iter().map(Some).collect()).ok()?;
    Some(merged?.to_string().into_bytes())
}

struct Conflict;

/// A three-way merge, in which None is a key that is absent. Only objects have parts.
fn merge_json(base: Option<&Value>, mut versions: Vec<Option<&Value>>) -> Result<Option<Value>, Conflict> {
    versions.retain(|version| *version != base);
    if versions.windows(2).all(|pair| pair[0] == pair[1]) {
        return Ok(versions.first().unwrap_or(&base).cloned());
    }
    let objects = versions.iter().map(|version| version.and_then(Value::as_object));
    let (objects, mut merged): (Vec<_>, _) = (objects.collect::<Option<_>>().ok_or(Conflict)?, Map::new());
    let mut keys: Vec<_> = objects.iter().flat_map(|object| object.keys()).collect();
    keep_first(&mut keys, |key| *key);
    for key in keys {
        let parts = objects.iter().map(|object| object.get(key)).collect();
        merged
            .extend(merge_json(base.and_then(|base| base.get(key)), parts)?.map(|part| (key.clone(), part)));
    }
    Ok(Some(merged.into()))
}
