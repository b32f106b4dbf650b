//! Traces the drifts into each app. One native search says which files are worth reading.

use std::collections::{BTreeMap, HashMap, HashSet};

use thymus_openapi::{Apps, Spec};
use thymus_sdk::prelude::*;
use thymus_uses::{App, EXTENSIONS, Source, Tracer, Verdict, candidates, is_source_path};

use crate::{
    Look,
    findings::{self, Cause, Site},
    memory::{Drift, Memory, is_retype},
    shapes,
};

/// What tracing tells the memory.
pub struct Outcome {
    pub saw_every_app: bool,
    /// The indices of the drifts that some app is behind on.
    pub used: HashSet<usize>,
}

pub fn apps(
    run: &mut Run,
    spec: &Spec,
    apps: &Apps,
    drifts: &[Drift],
    look: &Look,
    memory: &mut Memory,
) -> Result<Outcome> {
    // A field that was both renamed and retyped is traced once, as a rename.
    let place = |drift: &Drift| (drift.difference.schema.clone(), drift.difference.field.clone());
    let retypes: HashMap<_, _> =
        drifts.iter().filter(|it| is_retype(&it.difference)).map(|it| (place(it), it)).collect();
    let others: HashSet<_> = drifts.iter().filter(|it| !is_retype(&it.difference)).map(place).collect();
    let traced: Vec<_> =
        drifts.iter().filter(|it| !is_retype(&it.difference) || !others.contains(&place(it))).collect();
    let keys: Vec<_> = traced.iter().map(|drift| drift.key()).collect();
    let mut causes = HashMap::<&str, Cause>::new();
    for (&drift, key) in traced.iter().zip(&keys) {
        let cause = causes.entry(key).or_default();
        cause.drifts.push(drift);
        cause.retyped = cause.retyped.or(retypes.get(&place(drift)).copied());
    }

    let (api, changes) = if traced.is_empty() { Default::default() } else { shapes::describe(spec, &traced) };
    let tracer = Tracer::new(&api, &changes);
    let holders = files_with(run, apps, look, tracer.regexes())?;
    let unseen = files_with(
        run,
        apps,
        look,
        candidates::regexes(look.failures.iter().flat_map(|it| &it.fields).map(String::as_str)),
    )?;

    let (mut used, mut saw_every_app) = (HashSet::new(), run.subjects().is_empty());
    for (name, paths) in &apps.files {
        run.examined(name);
        let mut gaps = Vec::new();
        if let Some(path) = paths.iter().find(|path| unseen.contains(*path)) {
            gaps.push(format!("{path} may use fields of an operation whose probe failed"));
        }
        let mut texts = Vec::new();
        for path in paths.iter().filter(|path| holders.contains(*path)) {
            match run.repo.read_text(path) {
                Ok(text) => texts.push((path, text)),
                Err(error) => gaps.push(error.to_string()),
            }
        }
        let files: Vec<_> = texts.iter().map(|(path, text)| Source { path, text }).collect();
        let read = |path: &str| run.repo.read_text(path).ok();
        let found = if files.is_empty() {
            Default::default()
        } else {
            tracer.trace(&App { paths, files: &files, read: &read })
        };

        let mut indexed = BTreeMap::new();
        let mut locate = |file: usize, offset| {
            indexed.entry(file).or_insert_with(|| Lines::new(files[file].path, files[file].text)).at(offset)
        };
        gaps.extend(
            found
                .unparsed
                .iter()
                .map(|it| format!("cannot parse {}: {}", locate(it.file, it.offset), it.reason)),
        );
        let mut sites = BTreeMap::<&str, Vec<Site>>::new();
        for found in
            found.places.into_iter().filter(|it| matches!(it.verdict, Verdict::Use(_) | Verdict::Doubt(_)))
        {
            let site = Site { at: locate(found.file, found.word.start), drift: traced[found.change], found };
            sites.entry(&keys[site.found.change]).or_default().push(site);
        }
        for (key, sites) in sites {
            let mut with_uses: Vec<_> = sites.iter().map(|site| site.found.file).collect();
            with_uses.dedup();
            let (drift, texts) = (sites[0].drift, with_uses.iter().map(|&file| files[file].text));
            if !is_retype(&drift.difference) || memory.still_retyped(name, drift, texts) {
                used.extend(causes[key].drifts.iter().map(|drift| place(drift)));
                run.report(findings::behind(name, &causes[key], &sites));
            }
        }
        if !gaps.is_empty() {
            saw_every_app = false;
            run.skip(name, findings::first_few(&gaps, "; "));
        }
    }
    Ok(Outcome {
        saw_every_app,
        used: (0..drifts.len()).filter(|&index| used.contains(&place(&drifts[index]))).collect(),
    })
}

/// The apps' source files that match any of the regexes.
fn files_with(run: &Run, apps: &Apps, look: &Look, regexes: Vec<String>) -> Result<HashSet<String>> {
    let mut files = HashSet::new();
    for regex in regexes {
        let mut hits = apps.search(run, &regex, EXTENSIONS)?;
        hits.dedup_by(|a, b| a.at.path == b.at.path);
        files.extend(hits.into_iter().map(|hit| hit.at.path));
    }
    files.retain(|path| is_source_path(path) && !look.files.contains(path));
    Ok(files)
}
