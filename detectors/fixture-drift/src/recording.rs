//! Reads recorded calls: Pact files, and the cassettes of VCR and its ports. Each call names its own schema.

use serde_json::Value;
use thymus_openapi::{Operation, SchemaId, Spec};
use thymus_sdk::{Result, bail, ensure};

use crate::infer::Part;

const LISTS: [&str; 2] = ["/interactions", "/http_interactions"];
/// Where a message has its body, the deepest first: VCR's, Pact 4's, and the others'.
const BODIES: [&str; 3] = ["/body/string", "/body/content", "/body"];

/// The pointer of each call, if the file is a recording.
pub fn calls(file: &Value) -> Option<Vec<String>> {
    let (list, calls) = LISTS.iter().find_map(|list| Some((list, file.pointer(list)?.as_array()?)))?;
    let is_call = |call: &Value| call["request"]["method"].is_string() && call["response"].is_object();
    let pointers = calls
        .iter()
        .enumerate()
        .filter(|(_, call)| is_call(call))
        .map(|(index, _)| format!("{list}/{index}"));
    Some(pointers.collect::<Vec<_>>()).filter(|pointers| !pointers.is_empty())
}

/// A cassette holds each body as text. Those that are JSON become values, in place.
pub fn open_bodies(file: &mut Value) {
    for call in calls(file).unwrap_or_default() {
        for message in ["request", "response"] {
            let pointer = body(file, &format!("{call}/{message}"));
            if let Some(body) = pointer.and_then(|pointer| file.pointer_mut(&pointer))
                && let Some(Ok(value)) = body.as_str().map(serde_json::from_str)
            {
                *body = value;
            }
        }
    }
}

/// The bodies of the calls that go to the spec's operations.
pub fn parts<'a>(spec: &Spec, file: &'a Value, calls: &[String]) -> Result<Vec<Part<'a>>> {
    // A pact lists only the fields that its consumer needs.
    let is_pact = file.get("consumer").is_some();
    let (mut parts, mut is_known) = (Vec::new(), false);
    for pointer in calls {
        let call = file.pointer(pointer).unwrap_or(&Value::Null);
        let Some(operation) = operation(spec, &call["request"]) else { continue };
        is_known = true;
        let status =
            ["/status/code", "/status", "/code"].iter().find_map(|at| call["response"].pointer(at)?.as_u64());
        let status = status.unwrap_or(200);
        // A request that was refused may be wrong on purpose.
        let request = operation.request.filter(|_| status < 400);
        for (message, schema) in [("request", request), ("response", operation.reply(&status.to_string()))] {
            let (Some(schema), Some(pointer)) = (schema, body(file, &format!("{pointer}/{message}"))) else {
                continue;
            };
            match file.pointer(&pointer) {
                Some(value @ (Value::Object(_) | Value::Array(_))) => {
                    parts.push(Part { pointer, schema, value, is_partial: is_pact && message == "response" });
                }
                Some(Value::String(text))
                    if message == "response" && !text.is_empty() && has_fields(spec, schema) =>
                {
                    bail!("its reply to {} is not JSON: record it without compression", operation.name());
                }
                _ => {}
            }
        }
    }
    ensure!(is_known, "none of its calls goes to an operation of the spec: list it in `exclude`");
    Ok(parts)
}

fn has_fields(spec: &Spec, schema: SchemaId) -> bool {
    !spec.contents(schema).is_empty()
}

fn operation<'s>(spec: &'s Spec, request: &Value) -> Option<&'s Operation> {
    let url = ["path", "uri", "url"].iter().find_map(|key| request[key].as_str())?;
    spec.operation_at(&request["method"].as_str()?.to_uppercase(), url)
}

fn body(file: &Value, message: &str) -> Option<String> {
    let held = file.pointer(message)?;
    let is_wrapped = |at: &str| match at {
        "/body/content" => {
            held.pointer("/body/contentType").is_some() && held.pointer("/body/encoded").is_some()
        }
        "/body/string" => file.get("consumer").is_none(),
        _ => true,
    };
    let at = BODIES.iter().find(|at| held.pointer(at).is_some() && is_wrapped(at))?;
    Some(format!("{message}{at}"))
}
