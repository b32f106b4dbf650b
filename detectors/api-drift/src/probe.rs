//! Calls the live API's GET operations, and compares their replies with the spec.

use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, UNIX_EPOCH},
};

use serde_json::Value;
use thymus_openapi::{Comparison, Operation, Sample, SchemaId, Spec, is_url, observe, words};
use thymus_sdk::{HostError, prelude::*};

use crate::{
    findings::first_few,
    settings::Settings,
    values::{self, Call, Lacking, Values},
};

const MAX_TRIES: u32 = 4;

/// An operation that should have answered and did not.
pub struct Failure {
    operation: String,
    reason: String,
    /// The names of the fields that its reply would have shown.
    pub fields: Vec<String>,
}

#[derive(Default)]
struct Probed {
    replies: Vec<(String, SchemaId, Value)>,
    /// How many operations succeeded, with or without a body.
    answered: usize,
    failures: Vec<Failure>,
    /// The operations that wait for each parameter's value.
    lacking: BTreeMap<String, Vec<String>>,
    /// Whether any operation got an answer other than 404.
    found: bool,
}

pub fn api(
    run: &mut Run,
    settings: &Settings,
    live: &str,
    spec: &Spec,
) -> Result<(Comparison, Vec<Failure>)> {
    ensure!(
        is_url(live) && !live.contains(['?', '#']),
        "`live` must be an address such as https://api.example.com"
    );
    if let Some((name, _)) = settings.parameters.iter().find(|(_, value)| values::text(value).is_none()) {
        bail!("`parameters.{name}` must be text, a number or a boolean");
    }
    let operations = callable(run, settings, spec);
    let mut prober = Prober { run, settings, spec, waited: Duration::ZERO };

    // An address with no path may or may not want the spec's base path after it.
    let live = live.trim_end_matches('/');
    let bare = live.matches('/').count() == 2 && !spec.base_path.is_empty();
    let mut probed = prober.all(&format!("{live}{}", if bare { &spec.base_path } else { "" }), &operations);
    if bare && !probed.found {
        probed = Some(prober.all(live, &operations)).filter(|again| again.found).unwrap_or(probed);
    }

    let reasons: Vec<_> =
        probed.failures.iter().map(|it| format!("{}: {}", it.operation, it.reason)).collect();
    if probed.answered == 0 {
        ensure!(reasons.is_empty(), "no probe of {live} succeeded: {}", first_few(&reasons, "; "));
        ensure!(
            settings.current.is_some(),
            "no operation of {live} could be probed: give values in `parameters`, or compare with a `current` spec"
        );
    }
    for (name, operations) in &probed.lacking {
        let operations = first_few(operations, ", ");
        run.note(format!(
            "not probed, for want of a `{name}` that the API knows: {operations}. Give one in `parameters`"
        ));
    }
    probed.failures.iter().for_each(|failure| run.skip(&failure.operation, &failure.reason));
    let samples: Vec<_> = probed
        .replies
        .iter()
        .map(|(source, schema, value)| Sample { source, schema: *schema, value })
        .collect();
    Ok((observe(spec, &samples), probed.failures))
}

/// The operations that are safe to call and have fields to compare.
fn callable<'a>(run: &mut Run, settings: &Settings, spec: &'a Spec) -> Vec<&'a Operation> {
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
    let (callable, rest): (Vec<_>, Vec<_>) = wanted.partition(|operation| {
        let path = words::letters(&operation.path);
        operation.method == "GET"
            && !["logout", "signout"].iter().any(|action| path.ends_with(action))
            && !["stream", "ndjson", "seq"].iter().any(|endless| operation.media_type.contains(endless))
            && operation.successes().any(|schema| !spec.contents(schema).is_empty())
    });
    if !rest.is_empty() && settings.current.is_none() {
        let names: Vec<_> = rest.iter().map(|operation| operation.name()).collect();
        run.note(format!(
            "not probed, as only a GET that reads JSON objects is: {}. Set `current` to a newer spec to compare them",
            first_few(&names, ", ")
        ));
    }
    callable
}

struct Prober<'a> {
    run: &'a Run,
    settings: &'a Settings,
    spec: &'a Spec,
    waited: Duration,
}

impl Prober<'_> {
    /// Goes in rounds, since a list's reply gives the ids for the operations below it.
    fn all(&mut self, base: &str, operations: &[&Operation]) -> Probed {
        let (mut probed, mut values) = (Probed::default(), Values::new(&self.settings.parameters));
        let (mut waiting, mut last_resort, mut failed_lists) = (operations.to_vec(), false, HashSet::new());
        loop {
            let mut calls = Vec::new();
            waiting.retain(|&operation| {
                values.call(operation, last_resort).map(|call| calls.push((operation, call))).is_err()
            });
            if calls.is_empty() && last_resort {
                break;
            }
            last_resort = calls.is_empty();
            for calls in calls.chunks(self.settings.concurrency.max(1)) {
                let requests: Vec<_> = calls.iter().map(|(_, call)| call.request(base)).collect();
                for ((operation, call), reply) in calls.iter().zip(self.send(&requests)) {
                    probed.found |= reply.as_ref().map_or(true, |reply| reply.status != 404);
                    if let Err(reason) = self.take(&mut probed, &mut values, operation, call, reply) {
                        failed_lists.insert(values::collection(&call.path));
                        probed.failures.push(self.failure(operation, reason));
                    }
                }
            }
        }
        for operation in waiting {
            let Err(Lacking { name, before }) = values.call(operation, true) else { continue };
            if failed_lists.contains(&values::collection(&before)) {
                probed
                    .failures
                    .push(self.failure(operation, format!("the list that gives its `{name}` failed")));
            } else {
                probed.lacking.entry(name).or_default().push(operation.name());
            }
        }
        probed
    }

    /// No reason that this returns holds any of a reply, nor a URL with an id from one.
    fn take(
        &self,
        probed: &mut Probed,
        values: &mut Values,
        operation: &Operation,
        call: &Call,
        reply: Result<Response, HostError>,
    ) -> Result<(), String> {
        let reply = reply.map_err(|error| error.message.replace(&call.target, &operation.path))?;
        match reply.status {
            204 => {}
            200..300 => {
                let body = reply.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&reply.body);
                let value = serde_json::from_slice(body).map_err(|_| "its reply is not JSON")?;
                values.learn(&call.path, &value);
                let schema = operation.reply(&reply.status.to_string()).or(operation.successes().next());
                probed.replies.extend(schema.map(|schema| (operation.name(), schema, value)));
            }
            400 | 404 | 410 | 422 if call.guessed => {
                let unstated =
                    |it: &&thymus_openapi::Parameter| it.required && !values.settings.contains_key(&it.name);
                let name = operation.parameters.iter().rfind(unstated).map_or("value", |it| &it.name);
                probed.lacking.entry(name.to_owned()).or_default().push(operation.name());
                return Ok(());
            }
            status @ (401 | 403) => {
                return Err(format!(
                    "it answered {status}: give the check credentials in `allow.headers`, or `exclude` it"
                ));
            }
            429 => {
                return Err("it answered 429 for too long: lower `concurrency`, or raise `max-wait`".into());
            }
            status @ 400..500 => {
                return Err(format!("it answered {status}: check `live` and `parameters`, or `exclude` it"));
            }
            status => return Err(format!("it answered {status}")),
        }
        probed.answered += 1;
        Ok(())
    }

    fn failure(&self, operation: &Operation, reason: String) -> Failure {
        let schemas = operation.successes().flat_map(|schema| self.spec.reachable(schema));
        let fields = schemas.flat_map(|id| &self.spec.schemas[id].fields).map(|field| field.name.clone());
        Failure { operation: operation.name(), reason, fields: fields.collect() }
    }

    /// Sends the requests side by side, and again one at a time after each wait that the API asks for.
    fn send(&mut self, requests: &[Request]) -> Vec<Result<Response, HostError>> {
        let allowed = Duration::from_secs(self.settings.max_wait);
        if self.waited > allowed {
            return vec![Ok(Response::new(429, "")); requests.len()];
        }
        let mut replies = self.run.http.send_all(requests);
        let received = self.waited;
        for (request, reply) in requests.iter().zip(&mut replies) {
            let mut asked_at = received;
            for tries in 1..MAX_TRIES {
                let Some(wait) = reply.as_ref().ok().and_then(|reply| self.wait_asked(reply, tries)) else {
                    break;
                };
                let wait = wait.saturating_sub(self.waited - asked_at);
                self.waited = self.waited.saturating_add(wait);
                if self.waited > allowed {
                    break;
                }
                std::thread::sleep(wait);
                (*reply, asked_at) = (self.run.http.send(request.clone()), self.waited);
            }
        }
        replies
    }

    fn wait_asked(&self, reply: &Response, tries: u32) -> Option<Duration> {
        let date = |text| httpdate::parse_http_date(text).ok();
        let now = reply.header("date").and_then(date);
        let now = now.unwrap_or(
            UNIX_EPOCH
                + Duration::from_millis(self.run.unix_millis())
                + self.waited.min(Duration::from_secs(self.settings.max_wait)),
        );
        let asked = reply.header("retry-after").map(str::trim).and_then(|after| match after.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => Some(date(after)?.duration_since(now).unwrap_or_default()),
        });
        match reply.status {
            429 => asked.or(Some(Duration::from_millis(250 << tries))),
            503 => asked.filter(|&wait| self.waited.saturating_add(wait).as_secs() <= self.settings.max_wait),
            _ => None,
        }
    }
}
