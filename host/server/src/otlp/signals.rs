//! Which logs and span events are errors, by OpenTelemetry's semantic conventions.

use std::mem::take;

use prost::Message;
use serde::de::DeserializeOwned;
use thymus_model::{ErrorEvent, Time};

use super::wire::{AnyValue, KeyValue, LogRecord, Logs, Resource, Traces};

const WARN: i32 = 13;
const ERROR: i32 = 17;
/// The type of a logged error that is no exception.
const LOG_KIND: &str = "log";
/// Each error has a copy of it.
const MAX_SERVICE_CHARS: usize = 256;

pub struct Sent {
    pub error: ErrorEvent,
    /// The span in which it happened, if any.
    pub span: Vec<u8>,
}

pub trait Signal: Message + Default + DeserializeOwned + 'static {
    const IS_LOGS: bool;

    /// None if the request has no resource at all.
    fn errors(self) -> Option<Vec<Sent>>;
}

impl Signal for Logs {
    const IS_LOGS: bool = true;

    fn errors(self) -> Option<Vec<Sent>> {
        let mut sent = (!self.resource_logs.is_empty()).then(Vec::new)?;
        for resource in self.resource_logs {
            let service = service(resource.resource);
            for mut record in resource.scope_logs.into_iter().flat_map(|scope| scope.log_records) {
                let Some(error) = logged(&mut record) else { continue };
                sent.push(Sent::new(error, &service, record.time_unix_nano, record.span_id));
            }
        }
        Some(sent)
    }
}

impl Signal for Traces {
    const IS_LOGS: bool = false;

    fn errors(self) -> Option<Vec<Sent>> {
        let mut sent = (!self.resource_spans.is_empty()).then(Vec::new)?;
        for resource in self.resource_spans {
            let service = service(resource.resource);
            for mut span in resource.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                span.span_id.truncate(size_of::<u64>());
                for mut event in span.events.into_iter().filter(|event| event.name == "exception") {
                    let Some(error) = exception(&mut event.attributes) else { continue };
                    sent.push(Sent::new(error, &service, event.time_unix_nano, span.span_id.clone()));
                }
            }
        }
        Some(sent)
    }
}

impl Sent {
    fn new(error: ErrorEvent, service: &str, unix_nanos: u64, span: Vec<u8>) -> Sent {
        Sent {
            error: ErrorEvent { service: service.to_owned(), at: Time(unix_nanos / 1_000_000), ..error },
            span,
        }
    }
}

fn service(resource: Option<Resource>) -> String {
    match text(&mut resource.unwrap_or_default().attributes, &["service.name"]) {
        name if name.is_empty() => "unknown_service".to_owned(),
        name => format!("{name:.MAX_SERVICE_CHARS$}"),
    }
}

fn exception(attributes: &mut [KeyValue]) -> Option<ErrorEvent> {
    let [kind, message, stack] =
        ["exception.type", "exception.message", "exception.stacktrace"].map(|key| text(attributes, &[key]));
    Some(ErrorEvent { kind, message, stack, ..ErrorEvent::default() })
        .filter(|it| *it != ErrorEvent::default())
}

/// An exception that was not logged as mere information, or any log from ERROR up.
fn logged(record: &mut LogRecord) -> Option<ErrorEvent> {
    let severity = match record.severity_number {
        0 => severity(&record.severity_text),
        number => Some(number),
    };
    if severity.is_some_and(|severity| severity < WARN) {
        return None;
    }
    if let Some(exception) = exception(&mut record.attributes) {
        return Some(exception);
    }
    severity.filter(|severity| *severity >= ERROR)?;
    let message = match record.body.take().unwrap_or_default() {
        AnyValue { kvlist_value: Some(mut fields), .. } => {
            text(&mut fields.values, &["message", "msg", "event"])
        }
        AnyValue { string_value, .. } => String::from_utf8_lossy(&string_value).into_owned(),
    };
    // The line that logged it is all the stack there is. Each attribute has a current name and an older one.
    let attributes = &mut record.attributes;
    let path = text(attributes, &["code.file.path", "code.filepath"]);
    let function = text(attributes, &["code.function.name", "code.function"]);
    let line = find(attributes, &["code.line.number", "code.lineno"]).map_or(0, |line| line.int_value);
    let stack = if path.is_empty() { path } else { format!("at {function} ({path}:{line})") };
    Some(ErrorEvent { kind: LOG_KIND.to_owned(), message, stack, ..ErrorEvent::default() })
}

/// For senders that give a level's name and no number.
fn severity(name: &str) -> Option<i32> {
    match name.to_ascii_lowercase().as_str() {
        "trace" | "debug" | "info" => Some(1),
        "warn" | "warning" => Some(WARN),
        "error" | "severe" | "critical" | "fatal" => Some(ERROR),
        _ => None,
    }
}

fn find<'a>(attributes: &'a mut [KeyValue], keys: &[&str]) -> Option<&'a mut AnyValue> {
    attributes.iter_mut().find(|attribute| keys.contains(&attribute.key.as_str()))?.value.as_mut()
}

fn text(attributes: &mut [KeyValue], keys: &[&str]) -> String {
    let bytes = find(attributes, keys).map(|value| take(&mut value.string_value)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}
