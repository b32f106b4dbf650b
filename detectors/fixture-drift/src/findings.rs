//! Words a fixture's faults: one finding for each rename, and one for the rest.

use std::collections::{BTreeMap, BTreeSet};

use thymus_openapi::Misfit;
use thymus_sdk::prelude::*;

use crate::{
    check::{Fault, Kind},
    fixture::Fixture,
    recording,
};

/// The rest are counted, so that one huge file cannot fill the report.
const MAX_PLACES: usize = 100;
const SURE: f64 = 0.95;
/// Under the default `min-confidence`, so that a person looks first.
const SUGGESTED: f64 = 0.45;

pub fn of(fixture: &Fixture, spec: &str, faults: &[Fault]) -> Vec<Finding> {
    if faults.is_empty() {
        return Vec::new();
    }
    let (path, places, lines) = (fixture.path, fixture.places(), Lines::new(fixture.path, fixture.text));
    // What a YAML alias or merge brings in is written elsewhere, so its nearest parent stands for it.
    let offset = |fault: &Fault| {
        let mut parents =
            std::iter::successors(Some(fault.pointer.as_str()), |it| Some(it.rsplit_once('/')?.0));
        parents.find_map(|pointer| places.get(pointer)).map_or(0, |bytes| bytes.start)
    };
    let key_bytes = |fault: &Fault, key: &str| {
        let bytes = places.get(&fault.pointer)?;
        let start = bytes.start + fixture.text[bytes.clone()].find(key)?;
        Some(start..start + key.len())
    };

    let mut renames = BTreeMap::<_, Vec<_>>::new();
    let mut others = Vec::new();
    for fault in faults {
        match &fault.kind {
            Kind::Renamed { old, .. } => renames.entry((old, &fault.field)).or_default().push(fault),
            _ => others.push(fault),
        }
    }

    let (mut findings, is_recording) = (Vec::new(), recording::calls(&fixture.value).is_some());
    for ((old, new), faults) in renames {
        let mut keys: Vec<_> = faults.iter().filter_map(|fault| key_bytes(fault, old)).collect();
        keys.sort_by_key(|bytes| bytes.start);
        // A name that YAML would not read as plain text needs a person's quotes.
        let plain = new.chars().all(|c| c.is_alphanumeric() || "_-.$".contains(c));
        // A recording is made again, not edited: its lengths and matching rules go with its bodies.
        let edits: Vec<_> = keys
            .into_iter()
            .filter(|_| plain && !is_recording)
            .map(|bytes| lines.replace(bytes, new))
            .collect();
        let mut locations: Vec<_> = edits.iter().map(|edit| edit.at.clone()).collect();
        if locations.is_empty() {
            locations.push(lines.at(offset(faults[0])));
        }
        let repair = (!edits.is_empty()).then(|| {
            let instructions =
                format!("Rename the key `{old}` to `{new}` at these places, and change no value.");
            Repair::new(instructions).max_files(1).max_lines(2 * edits.len() as u32).edits(edits)
        });
        let key = format!("renamed {old} to {new}");
        let pairings = faults.iter().filter_map(|fault| match &fault.kind {
            Kind::Renamed { pairing, .. } => Some((&fault.schema, pairing)),
            _ => None,
        });
        let schemas: BTreeMap<_, _> = pairings.collect();
        let listed: Vec<_> = schemas
            .iter()
            .map(|(schema, pairing)| json!({"schema": schema, "old": old, "new": new, "sure": pairing.is_sure()}))
            .collect();
        let mut finding = Finding::new(path, &key, format!("{path} has `{old}` where the spec has `{new}`"))
            .group(key)
            .detail("Tests that use this fixture pass on data that the API does not send.")
            .notice(NOTICE)
            .locations(locations)
            .repair(repair)
            .extension("renames", listed);
        for (schema, pairing) in schemas {
            finding.confidence = finding.confidence.min(if pairing.is_sure() { SURE } else { SUGGESTED });
            finding = finding.evidence(format!("`{old}` is `{schema}.{new}`: {pairing}"), spec);
        }
        findings.push(finding);
    }

    if !others.is_empty() {
        others.sort_by_cached_key(|fault| offset(fault));
        let claims: BTreeSet<_> = others.iter().map(|fault| claim(fault)).collect();
        let more = if claims.len() > 1 { format!(", and {} more", claims.len() - 1) } else { String::new() };
        let listed: Vec<_> = claims.iter().map(|claim| format!("- {claim}")).collect();
        let mut finding = Finding::new(
            path,
            "does not fit",
            format!("{path} does not fit the spec: {}{more}", claim(others[0])),
        )
        .detail(listed.join("\n"))
        .notice(NOTICE);
        for fault in others.into_iter().take(MAX_PLACES) {
            let at = lines.at(offset(fault));
            finding = finding.evidence(claim(fault), at.to_string());
            if finding.locations.last() != Some(&at) {
                finding = finding.at(at);
            }
        }
        findings.push(finding);
    }
    findings
}

const NOTICE: &str = "Some test data no longer matches the API.";

fn claim(Fault { schema, field, kind, .. }: &Fault) -> String {
    match kind {
        Kind::Unknown | Kind::Renamed { .. } => format!("`{field}` is unknown in `{schema}`"),
        Kind::Missing => format!("`{schema}.{field}` is required, and is missing"),
        Kind::Misfit { misfit, expected, old } => {
            let dot = if field.is_empty() { "" } else { "." };
            let still = old.as_ref().map(|old| format!("is still `{old}`, and ")).unwrap_or_default();
            let wrong = match misfit {
                Misfit::Null => "is null, which the spec does not allow".to_owned(),
                Misfit::Type(found) => format!("is {found}, and the spec says {expected}"),
                Misfit::Unlisted => "has a value that the spec does not list".to_owned(),
                Misfit::Format { expected, .. } => format!("does not have the format `{expected}`"),
            };
            format!("`{schema}{dot}{field}` {still}{wrong}")
        }
    }
}
