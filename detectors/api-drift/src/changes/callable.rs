//! Chooses the operations to probe, and names the rest.

use thymus_openapi::{Operation, Spec, split_origin, words};
use thymus_sdk::prelude::*;

use crate::{findings::first_few, settings::Settings};

/// The operations that are safe to call and have data to compare.
pub fn callable<'a>(run: &mut Run, settings: &Settings, live: &str, spec: &'a Spec) -> Vec<&'a Operation> {
    let excludes = |pattern: &String, operation: &Operation| {
        let pattern = pattern.trim_start_matches("GET ");
        match pattern.trim_end_matches('*') {
            start if start != pattern => operation.path.starts_with(start),
            _ => pattern == operation.path || pattern == operation.id,
        }
    };
    for idle in
        settings.exclude.iter().filter(|pattern| !spec.operations.iter().any(|it| excludes(pattern, it)))
    {
        run.note(format!("`{idle}` in `exclude` matches no operation"));
    }
    let wanted =
        spec.operations.iter().filter(|it| !settings.exclude.iter().any(|pattern| excludes(pattern, it)));
    let own_origins = ["", split_origin(live).0, split_origin(spec.server.as_deref().unwrap_or_default()).0];
    let (own, foreign): (Vec<_>, Vec<_>) = wanted.partition(|it| {
        it.server.as_ref().is_none_or(|server| own_origins.contains(&split_origin(server).0))
    });
    let (callable, rest): (Vec<_>, Vec<_>) = own.into_iter().partition(|operation| {
        let path = words::letters(&operation.path);
        let has_data = |schema| !spec.contents(schema).is_empty() || spec.type_of(schema).inner.is_some();
        operation.method == "GET"
            && !["logout", "signout"].iter().any(|action| path.ends_with(action))
            && !["stream", "ndjson", "jsonl", "seq"]
                .iter()
                .any(|endless| operation.media_type.contains(endless))
            && operation.successes().any(has_data)
    });
    let unprobed = [
        ("only a GET that reads JSON objects or lists is", rest),
        ("another server has them", foreign),
        ("they are webhooks", spec.webhooks.iter().collect()),
    ];
    for (reason, operations) in unprobed.iter().filter(|it| !it.1.is_empty() && settings.current.is_none()) {
        let names: Vec<_> = operations.iter().map(|operation| operation.name()).collect();
        run.note(format!(
            "not probed, as {reason}: {}. Set `current` to a newer spec to compare them",
            first_few(&names, ", ")
        ));
    }
    callable
}
