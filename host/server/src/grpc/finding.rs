//! A finding, from the API and to it.

use thymus_model::{Edit, Evidence, Finding, Location, Repair, Severity};
use thymus_proto as pb;

use super::words::Word;

/// Fills in what a filer may leave out. The model checks the rest.
pub fn read(finding: pb::Finding, source: &str) -> Result<Finding, String> {
    let extensions = match finding.extensions_json.as_str() {
        "" => Default::default(),
        json => serde_json::from_str(json)
            .map_err(|error| format!("`extensions_json` is no JSON object: {error}"))?,
    };
    let place = |path, line: u32, column: u32| Location { path, line: line.max(1), column: column.max(1) };
    let edit = |pb::Edit { path, line, column, old, new }| Edit { at: place(path, line, column), old, new };
    Ok(Finding {
        key: finding.key,
        subject: subject(finding.subject, source),
        group: finding.group,
        title: finding.title,
        detail: finding.detail,
        notice: finding.notice,
        severity: Severity::read(finding.severity).map_err(|error| error.to_string())?.unwrap_or_default(),
        confidence: finding.confidence.unwrap_or(1.0),
        evidence: finding
            .evidence
            .into_iter()
            .map(|pb::Evidence { claim, source }| Evidence { claim, source })
            .collect(),
        locations: finding.locations.into_iter().map(|at| place(at.path, at.line, at.column)).collect(),
        repair: finding.repair.map(|repair| Repair {
            instructions: repair.instructions,
            edits: repair.edits.into_iter().map(edit).collect(),
            paths: repair.paths,
            max_files: repair.max_files,
            max_lines: repair.max_lines,
            provable: repair.provable,
        }),
        extensions,
    })
}

pub fn subject(given: String, source: &str) -> String {
    if given.is_empty() { source.to_owned() } else { given }
}

pub fn write(finding: Finding) -> pb::Finding {
    let place = |Location { path, line, column }| pb::Location { path, line, column };
    let edit = |Edit { at, old, new }| pb::Edit { path: at.path, line: at.line, column: at.column, old, new };
    pb::Finding {
        key: finding.key,
        subject: finding.subject,
        title: finding.title,
        detail: finding.detail,
        group: finding.group,
        notice: finding.notice,
        severity: finding.severity.number(),
        confidence: Some(finding.confidence),
        evidence: finding
            .evidence
            .into_iter()
            .map(|Evidence { claim, source }| pb::Evidence { claim, source })
            .collect(),
        locations: finding.locations.into_iter().map(place).collect(),
        repair: finding.repair.map(|repair| pb::Repair {
            instructions: repair.instructions,
            edits: repair.edits.into_iter().map(edit).collect(),
            paths: repair.paths,
            max_files: repair.max_files,
            max_lines: repair.max_lines,
            provable: repair.provable,
        }),
        extensions_json: serde_json::Value::Object(finding.extensions).to_string(),
    }
}
