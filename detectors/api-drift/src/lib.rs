//! Finds the fields that an API renamed, removed or retyped, and the code that still uses them.

mod code;
mod fields;
mod findings;
mod lookup;
mod memory;
mod probe;
mod reasons;
mod settings;
mod shapes;
mod spec_finding;
mod stated;
mod trace;
mod values;

use thymus_openapi::{Apps, Comparison, Spec, compare, load_spec};
use thymus_sdk::prelude::*;

use crate::{memory::Memory, probe::Failure, settings::Settings};

detector!(
    detect,
    shares = true,
    canary = json!({
        "settings": {"spec": "openapi.json", "live": "https://api.example"},
        "files": {
            "openapi.json": json!({
                "swagger": "2.0",
                "paths": {"/invoice": {"get": {"responses": {"200": {"schema": {"$ref": "#/definitions/Invoice"}}}}}},
                "definitions": {"Invoice": {"required": ["due_on"], "properties": {"due_on": {"type": "string"}}}},
            }).to_string(),
            "app.js": "export const due = (invoice) => invoice.due_on;\n",
        },
        "replies": [{"url": "https://api.example/invoice", "body": r#"{"dueOn": "2026-01-31"}"#}],
    })
);

const NOTHING_TO_COMPARE: &str = "there is nothing to compare the spec with: set `live` or `current`, \
    or let `thymus serve` compare it with this copy from its next run on";

pub fn detect(run: &mut Run, settings: Settings) -> Result {
    let spec = load_spec(run, &settings.spec)?;
    let apps = Apps::list(run, &settings.apps)?;
    let mut look = look_at_api(run, &settings, &spec)?;

    let mut memory: Memory = run.checkpoint()?.unwrap_or_default();
    let blind = settings.live.is_none()
        && settings.current.is_none()
        && settings.renames.is_empty()
        && memory.is_blank();
    let stated = stated::apply(run, &settings.renames, &spec, &mut look.comparison)?;
    let drifts = memory.recall(&spec, &look.comparison, stated)?;
    if blind {
        // Partial and not failed, because a failed run's checkpoint is dropped.
        for subject in apps.files.keys().chain([&settings.spec]) {
            run.examined(subject).skip(subject, NOTHING_TO_COMPARE);
        }
        return run.save_checkpoint(&memory);
    }
    let outcome = trace::apps(run, &settings, &spec, &apps, &drifts, &look)?;
    memory.keep(drifts, &outcome);

    if run.wants(&settings.spec) {
        run.examined(&settings.spec);
        if !look.comparison.differences.is_empty() {
            run.report(spec_finding::outdated_spec(run, &settings.spec, &spec, &look.comparison.differences));
        }
        if !look.failures.is_empty() || !look.whole {
            run.skip(&settings.spec, "not all of it could be compared with the API");
        }
    }
    run.save_checkpoint(&memory)
}

/// What this run learnt of the API as it is now.
struct Look {
    comparison: Comparison,
    failures: Vec<Failure>,
    /// Whether every reference in the specs could be followed.
    whole: bool,
    /// The specs' own files, which are no app's code.
    files: Vec<String>,
}

fn look_at_api(run: &mut Run, settings: &Settings, spec: &Spec) -> Result<Look> {
    let mut look = Look {
        comparison: Comparison::default(),
        failures: Vec::new(),
        whole: spec.unresolved.is_empty(),
        files: spec.files.clone(),
    };
    if let Some(source) = &settings.current {
        let current = load_spec(run, source)?;
        look.comparison = compare(spec, &current);
        look.whole &= current.unresolved.is_empty();
        look.files.extend(current.files);
    }
    if let Some(live) = &settings.live {
        let (seen, failures) = probe::api(run, settings, live, spec)?;
        look.comparison = std::mem::take(&mut look.comparison).and(seen);
        look.failures = failures;
    }
    Ok(look)
}
