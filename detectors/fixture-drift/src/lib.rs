//! Finds test data that no longer fits the API's spec.

mod check;
mod findings;
mod fixture;
mod infer;
mod recording;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use thymus_openapi::{Globs, SchemaId, Spec, load_spec};
use thymus_sdk::prelude::*;

use crate::{
    fixture::Fixture,
    infer::{Inference, Part},
};

settings! {
    pub struct Settings {
        /// The spec that the fixtures should fit: a path or a URL.
        spec: String,
        /// The files of test data: JSON, JSON Lines or YAML.
        fixtures: Globs,
        /// For a path or a glob, its schema's name or an operation such as `GET /invoices`.
        #[serde(default)]
        schemas: BTreeMap<String, String>,
        /// Globs of files that are not the API's data.
        #[serde(default)]
        exclude: Vec<String>,
    }
}

detector!(
    detect,
    canary = json!({
        "settings": {"spec": "openapi.yaml", "fixtures": "invoice.json"},
        "files": {
            "openapi.yaml": "swagger: '2.0'\ndefinitions: {Invoice: {properties: {id: {type: string}, dueOn: {type: string}}}}",
            "invoice.json": r#"{"id": "1", "due_on": "2026-01-31"}"#,
        },
    })
);

pub fn detect(run: &mut Run, settings: Settings) -> Result {
    let spec = load_spec(run, &settings.spec)?;
    let mapped = mapped(run, &settings, &spec)?;
    let inference = Inference::new(&spec);
    for path in paths(run, &settings, &spec)? {
        if !run.wants(&path) {
            continue;
        }
        let examine = || -> Result<Vec<Finding>> {
            let text = run.repo.read_text(&path)?;
            let mut fixture = Fixture::parse(&path, &text)?;
            recording::open_bodies(&mut fixture.value);
            let parts = match (mapped.get(&path), recording::calls(&fixture.value)) {
                (Some(&schema), _) => vec![Part::whole(String::new(), schema, &fixture.value)],
                (None, Some(calls)) => recording::parts(&spec, &fixture.value, &calls)?,
                (None, None) => inference.parts(&path, &fixture.value).context(
                    "it is like no schema in the spec: name its schema in `schemas`, or list it in `exclude`",
                )?,
            };
            Ok(findings::of(&fixture, &settings.spec, &check::parts(&spec, &parts)))
        };
        match examine() {
            Ok(findings) => {
                run.examined(&path);
                findings.into_iter().for_each(|finding| run.report(finding));
            }
            Err(error) => run.skip(&path, format!("{error:#}")),
        }
    }
    Ok(())
}

fn paths(run: &mut Run, settings: &Settings, spec: &Spec) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for glob in settings.fixtures.each() {
        let mut files = run.repo.files(glob)?;
        if files.is_empty() {
            files = run.repo.files(&format!("{glob}/**"))?;
        }
        files.retain(|path| !spec.files.contains(path));
        let (files, unread): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| Fixture::can_parse(path));
        ensure!(!files.is_empty(), "`fixtures` = \"{glob}\" matches no JSON, JSON Lines or YAML file");
        if let Some(first) = unread.first() {
            run.note(format!(
                "{} of the files in \"{glob}\" are not JSON or YAML and are not checked, such as {first}",
                unread.len()
            ));
        }
        paths.extend(files);
    }
    for glob in &settings.exclude {
        run.repo.files(glob)?.iter().for_each(|path| _ = paths.remove(path));
    }
    Ok(paths)
}

/// The schema that the settings give each file. Of several globs, the one that matches fewest files wins.
fn mapped(run: &mut Run, settings: &Settings, spec: &Spec) -> Result<HashMap<String, SchemaId>> {
    let mut entries = Vec::new();
    for (glob, name) in &settings.schemas {
        let reply =
            || spec.operations.iter().find(|it| it.name() == *name || it.id == *name)?.successes().next();
        let plain = name
            .trim_end_matches("[]")
            .trim_start_matches("#/components/schemas/")
            .trim_start_matches("#/definitions/");
        let schema = spec.find(name).or_else(|| spec.find(plain)).or_else(reply).with_context(|| {
            format!(
                "`schemas` names `{name}`, which is no schema in the spec, nor an operation with a JSON reply"
            )
        })?;
        let files = run.repo.files(glob.trim_start_matches("./"))?;
        ensure!(!files.is_empty(), "\"{glob}\" in `schemas` matches no file; paths start at the repo's root");
        entries.push((files, schema));
    }
    entries.sort_by_key(|(files, _)| std::cmp::Reverse(files.len()));
    Ok(entries
        .into_iter()
        .flat_map(|(files, schema)| files.into_iter().map(move |file| (file, schema)))
        .collect())
}
