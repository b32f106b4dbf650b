//! Tells the replies that say nothing about the contract: errors that came with a 200, and empty ones.

use serde_json::Value;
use thymus_openapi::{SchemaId, Spec, words};

/// Keys that hold an error.
const ERRORS: [&str; 8] =
    ["error", "errors", "errorcode", "errormessage", "errcode", "errmsg", "fault", "exception"];
/// Keys that say whether a call went well.
const OUTCOMES: [&str; 4] = ["ok", "success", "status", "result"];
/// Keys that go with an error, and are no data.
const REMARKS: [&str; 9] = [
    "message",
    "msg",
    "detail",
    "code",
    "statuscode",
    "reason",
    "requestid",
    "errordescription",
    "timestamp",
];

/// Whether the reply reports an error, and has none of the data that the schema promises.
pub fn is_error(spec: &Spec, schema: SchemaId, reply: &Value) -> bool {
    let Some(object) = reply.as_object() else { return false };
    let fields = || spec.objects(schema).into_iter().flat_map(|id| &spec.schemas[id].fields);
    let is_among = |keys: &[&str], key: &str| keys.contains(&words::letters(key).as_str());
    let is_about_call = |key: &str| [&ERRORS[..], &OUTCOMES, &REMARKS].iter().any(|keys| is_among(keys, key));
    let is_declared = |key: &str| fields().any(|field| field.name == key);
    let says_error = |(key, value): (&String, &Value)| {
        let is_failure =
            *value == false || ["error", "fail", "failed", "failure"].iter().any(|word| value == word);
        (is_among(&ERRORS, key) && has_data(value) && *value != false && *value != 0 && value != "")
            || (is_among(&OUTCOMES, key) && is_failure)
    };
    let promises_data = spec.items(schema).is_some() || fields().any(|field| !is_about_call(&field.name));
    let has_promised =
        object.iter().any(|(key, value)| is_declared(key) && !is_about_call(key) && has_data(value));
    let is_only_remarks = !object.is_empty()
        && object.iter().all(|(key, value)| {
            is_among(&REMARKS, key) && !is_declared(key) && !value.is_object() && !value.is_array()
        });
    promises_data && !has_promised && (object.iter().any(says_error) || is_only_remarks)
}

/// Whether the reply shows anything that it is asked for. A page's count does not show its items.
pub fn shows_anything(reply: &Value) -> bool {
    let Some(object) = reply.as_object() else { return has_data(reply) };
    let is_paging = |key: &str| {
        let paging = [
            "count",
            "total",
            "page",
            "cursor",
            "limit",
            "offset",
            "next",
            "prev",
            "previous",
            "more",
            "meta",
            "link",
            "size",
            "pagination",
        ];
        words::split(key).iter().any(|word| paging.contains(&words::singular(word).as_str()))
    };
    let is_page = object.values().any(Value::is_array);
    object.iter().any(|(key, value)| !(is_page && is_paging(key)) && shows_anything(value))
}

fn has_data(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => items.iter().any(has_data),
        Value::Object(object) => object.values().any(has_data),
        _ => true,
    }
}
