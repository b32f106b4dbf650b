//! The spec's own finding.

use serde_json::Value;
use thymus_openapi::{Change, Difference, Spec, is_url};
use thymus_sdk::prelude::*;

use crate::findings::{FEW, count};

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
