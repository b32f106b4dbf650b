//! Words the findings.

use std::collections::HashSet;

use serde_json::Value;
use thymus_openapi::{Change, Difference, Spec, is_url};
use thymus_sdk::prelude::*;
use thymus_uses::{Place, Verdict};

use crate::memory::Drift;

/// What a doubtful use counts for. An app that has no other kind goes straight to a person.
const DOUBTFUL: f64 = 0.45;
/// Below this confidence a rename gets no edits.
const EDITABLE: f64 = 0.5;
/// How many items of a long list are spelled out.
const FEW: usize = 10;

/// The drifts that share a key.
#[derive(Default)]
pub struct Cause<'a> {
    pub drifts: Vec<&'a Drift>,
    /// The change of type, where there is one, with or without a rename.
    pub retyped: Option<&'a Drift>,
}

/// One use of a changed field.
pub struct Site<'a> {
    pub at: Location,
    pub drift: &'a Drift,
    pub found: Place,
}

impl Site<'_> {
    fn is_sure(&self) -> bool {
        matches!(self.found.verdict, Verdict::Use(_))
    }
}

/// An app still uses a field as it was.
pub fn behind(app: &str, cause: &Cause, sites: &[Site]) -> Finding {
    let chief = sites.iter().find(|site| site.is_sure()).unwrap_or(&sites[0]).drift;
    let Difference { schema, field, change, .. } = &chief.difference;
    let (sure, doubtful): (Vec<_>, Vec<_>) = sites.iter().partition(|site| site.is_sure());
    let certainty = sites.iter().map(|site| certainty(&site.drift.difference)).fold(1.0, f64::min);
    let confidence = certainty * (sure.len() as f64 + DOUBTFUL * doubtful.len() as f64) / sites.len() as f64;
    let files = sites.iter().map(|site| &site.at.path).collect::<HashSet<_>>().len();

    let (what, mut instructions) = match change {
        Change::Renamed { new, .. } => (
            format!("renamed `{field}` to `{new}`"),
            format!(
                "Use `{new}` in place of `{field}` wherever it is this field of the API. Leave other things of that name as they are."
            ),
        ),
        Change::Retyped { .. } => (format!("changed the type of `{field}`"), String::new()),
        _ => (
            format!("removed `{field}`"),
            format!(
                "Make the app work without `{schema}.{field}`. If it cannot, stop and say what it needs."
            ),
        ),
    };
    if let Some(retyped) = cause.retyped {
        instructions += &format!(" {}. Make each use handle the new type.", retyped.difference);
    }
    if !doubtful.is_empty() {
        let places: Vec<_> = doubtful.iter().map(|site| site.at.to_string()).collect();
        instructions +=
            &format!(" These may not be the API's field, so check each first: {}.", first_few(&places, ", "));
    }
    let editable = certainty >= EDITABLE && cause.retyped.is_none();
    let edits = sites.iter().filter(|_| editable).filter_map(|Site { at, found, .. }| {
        found.edit.as_ref().map(|edit| Edit::replace(at.clone(), &edit.old, &edit.new))
    });
    // A renamed line is one removed and one added; the rest is room for an agent to wrap or adapt it.
    let lines_each = if editable && matches!(change, Change::Renamed { .. }) { 4 } else { 20 };
    let repair = Repair::new(instructions.trim())
        .edits(edits)
        .max_files(files as u32)
        .max_lines(lines_each * (sites.len() as u32 + 4))
        .provable(cause.retyped.is_none());

    let mut finding =
        Finding::new(app, chief.key(), format!("{}, and {} still uses it", chief.difference, name(app)))
            .group(chief.key())
            .detail(format!(
                "The API {what}. {} in {} still {} it as it was{}.",
                count(sites.len(), "place"),
                count(files, "file"),
                if sites.len() == 1 { "uses" } else { "use" },
                if doubtful.is_empty() {
                    String::new()
                } else {
                    format!(" ({} in doubt, with no edit)", doubtful.len())
                },
            ))
            .notice(format!(
                "The API {}, so this app may show or send incomplete data until it is updated.",
                what.replace('`', "\"")
            ))
            .severity(if sure.is_empty() { Severity::Medium } else { Severity::High })
            .confidence((confidence * 100.0).round() / 100.0)
            .locations(sites.iter().map(|site| site.at.clone()))
            .repair(repair)
            .extension("renames", renames(cause.drifts.iter().map(|drift| &drift.difference)));
    for drift in cause.drifts.iter().take(FEW) {
        finding = finding.evidence(claim(&drift.difference), &drift.difference.source);
    }
    for site in doubtful.iter().chain(&sure).take(FEW) {
        let doubt = if site.is_sure() { "" } else { "in doubt: " };
        finding = finding.evidence(format!("{doubt}{:?}", site.found.verdict), site.at.to_string());
    }
    finding
}

/// The spec no longer describes the API. It is what the check judges by, so a person updates it.
pub fn outdated_spec(run: &Run, subject: &str, spec: &Spec, differences: &[Difference]) -> Finding {
    let mut ranked: Vec<_> = differences.iter().collect();
    ranked.sort_by_key(|difference| (!difference.breaks(), difference.change == Change::Added));
    let list: Vec<_> = ranked.iter().map(|difference| format!("- {difference}")).collect();
    let title = format!("{subject} is out of date: {} from the API", count(ranked.len(), "difference"));
    let mut finding = Finding::new(subject, "out of date", title)
        .detail(list.join("\n"))
        .notice("The API's documentation is out of date.")
        .severity(if ranked[0].breaks() { Severity::Medium } else { Severity::Low })
        .extension("renames", renames(differences.iter()));
    for difference in ranked.iter().take(FEW) {
        finding = finding.evidence(claim(difference), &difference.source);
    }
    let path = &spec.files[0];
    let Some(text) = (!is_url(path)).then(|| run.repo.read_text(path).ok()).flatten() else { return finding };
    let lines = Lines::new(path, &text);
    let mut offsets: Vec<_> =
        ranked.iter().take(FEW).filter_map(|difference| declaration(&text, difference)).collect();
    offsets.sort_unstable();
    offsets.dedup();
    if offsets.is_empty() {
        offsets.push(0);
    }
    finding.locations(offsets.into_iter().map(|offset| lines.at(offset)))
}

/// Where the text has the field as a key, after its schema as a key.
fn declaration(text: &str, difference: &Difference) -> Option<usize> {
    let key = |name: &str, from: usize| {
        let is_key = |&at: &usize| {
            text[..at].ends_with([' ', '"', '\''])
                && text[at + name.len()..].trim_start_matches(['"', '\'']).starts_with(':')
        };
        text[from..].match_indices(name).map(|(at, _)| from + at).find(is_key)
    };
    let schema = key(&difference.schema, 0)?;
    if difference.breaks() { key(&difference.field, schema) } else { Some(schema) }
}

fn certainty(difference: &Difference) -> f64 {
    match difference.change {
        Change::Renamed { confidence, .. } => confidence,
        _ => 1.0,
    }
}

fn claim(difference: &Difference) -> String {
    match &difference.change {
        Change::Renamed { reasons, .. } => format!("{difference}: {}", reasons.join("; ")),
        Change::Removed { maybe: Some(_) } => format!("{difference}; if it does, state that in `renames`"),
        _ => difference.to_string(),
    }
}

fn renames<'a>(differences: impl Iterator<Item = &'a Difference>) -> Value {
    differences
        .filter_map(|it| Some(json!({"schema": it.schema, "old": it.field, "new": it.new_name()?})))
        .collect()
}

fn name(app: &str) -> &str {
    if app == "." { "the app" } else { app }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn first_few(items: &[String], separator: &str) -> String {
    match items.split_at_checked(FEW) {
        Some((first, rest @ [_, ..])) => {
            format!("{}{separator}and {} more", first.join(separator), rest.len())
        }
        _ => items.join(separator),
    }
}
