//! A fixture: a folder that holds all that a run reads, and what it should report.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use thymus_model::Report;
use thymus_runner::{Detector, Request, Sample, Tree};

use super::files;

pub const REPO: &str = "repo";
pub const SAMPLE: &str = "sample.json";
pub const EXPECTED: &str = "expected.json";

pub struct Fixture {
    pub folder: PathBuf,
    pub tree: Tree,
    sample: Sample,
}

impl Fixture {
    /// The folders of the fixtures at or below `folder`, in order.
    pub fn find(folder: &Path) -> Result<Vec<PathBuf>> {
        if [REPO, SAMPLE, EXPECTED].iter().any(|part| folder.join(part).exists()) {
            return Ok(vec![folder.to_owned()]);
        }
        let mut found = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            if entry.path().is_dir() && !entry.file_name().to_string_lossy().starts_with('.') {
                found.extend(Fixture::find(&entry.path())?);
            }
        }
        found.sort();
        // Its files are in the wrong place, and passing over it would look like a pass.
        ensure!(
            !found.is_empty(),
            "{} is not a fixture and holds none: a fixture keeps its files in a folder named `{REPO}`",
            folder.display()
        );
        Ok(found)
    }

    pub fn load(folder: &Path) -> Result<Fixture> {
        let sample: Sample = read_json(&folder.join(SAMPLE))?.unwrap_or_default();
        let mut files: Vec<_> =
            sample.files.iter().map(|(path, text)| (path.clone(), text.clone().into())).collect();
        let repo = folder.join(REPO);
        if repo.exists() {
            // No ignore rule applies, so a fixture reads the same wherever it is checked out.
            for entry in ignore::WalkBuilder::new(&repo).standard_filters(false).build() {
                let entry = entry?;
                if entry.file_type().is_some_and(|kind| kind.is_file()) {
                    let path = entry.path().strip_prefix(&repo)?.to_string_lossy().into_owned();
                    files.push((path, fs::read(entry.path())?));
                }
            }
        }
        Ok(Fixture { folder: folder.to_owned(), tree: Tree::in_memory(files), sample })
    }

    /// Runs a detector on the fixture's sample, with `tree` as the repo.
    pub async fn run(&self, detector: &Detector, tree: Tree) -> Report {
        detector.run_sample_as(&self.sample, Request { tree, ..self.sample.request() }).await
    }

    pub fn expected(&self) -> Result<Option<Value>> {
        Ok(read_json(&self.folder.join(EXPECTED))?.map(tidy))
    }
}

/// The part of a report that a fixture pins. Error messages are left out, as each language words its own.
pub fn expectation(report: &Report) -> Value {
    tidy(json!({
        "status": report.status(),
        "examined": report.examined,
        "skipped": report.skipped,
        "notes": report.notes,
        "findings": report.sightings.iter().map(|sighting| &sighting.finding).collect::<Vec<_>>(),
    }))
}

/// One spelling for each meaning: sorted, with no empty field, and with 1.0 as 1.
fn tidy(mut expectation: Value) -> Value {
    fn drop_empty(value: &mut Value) {
        let empty = [json!(null), json!(""), json!([]), json!({})];
        value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !empty.contains(field)));
    }
    fn whole_numbers(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(whole_numbers),
            Value::Object(fields) => fields.values_mut().for_each(whole_numbers),
            _ if value.is_f64() => {
                let whole = value.to_string().strip_suffix(".0").and_then(|digits| digits.parse().ok());
                *value = whole.unwrap_or(value.take());
            }
            _ => {}
        }
    }
    for list in ["examined", "skipped"] {
        let items = expectation.get_mut(list).and_then(Value::as_array_mut);
        items.into_iter().for_each(|items| items.sort_by_cached_key(Value::to_string));
    }
    if let Some(findings) = expectation.get_mut("findings").and_then(Value::as_array_mut) {
        findings.sort_by_cached_key(|finding| (finding["subject"].to_string(), finding["key"].to_string()));
        for finding in findings {
            finding.get_mut("repair").into_iter().for_each(drop_empty);
            drop_empty(finding);
        }
    }
    drop_empty(&mut expectation);
    whole_numbers(&mut expectation);
    expectation
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(None),
        text => Ok(Some(serde_json::from_str(text?.trim_start_matches('\u{feff}'))?)),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_json(path: &Path, value: &Value) -> Result<()> {
    files::write(path, format!("{value:#}\n"))
}
