//! The few fields of OTLP's messages that hold errors, as protobuf and as JSON.
//!
//! The rest is passed over unread. So ordinary spans cost little, and a field of no interest cannot spoil a batch,
//! as an empty `arrayValue` does with the `opentelemetry-proto` crate's JSON.

use prost::Message;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

/// Each field has its protobuf type and number, and how it is read from JSON, where it may be absent or null.
macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = ($($wire:tt)*) $(from $read:literal)?,)* })*) => {$(
        #[derive(Message, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $(#[prost($($wire)*)] $(#[serde(deserialize_with = $read)])? pub $field: $type,)*
        }
    )*};
}

messages! {
    Logs {
        resource_logs: Vec<ResourceLogs> = (message, repeated, tag = "1") from "or_default",
    }
    ResourceLogs {
        resource: Option<Resource> = (message, optional, tag = "1"),
        scope_logs: Vec<ScopeLogs> = (message, repeated, tag = "2") from "or_default",
    }
    ScopeLogs {
        log_records: Vec<LogRecord> = (message, repeated, tag = "2") from "or_default",
    }
    LogRecord {
        time_unix_nano: u64 = (fixed64, tag = "1") from "number",
        severity_number: i32 = (int32, tag = "2") from "or_default",
        severity_text: String = (string, tag = "3") from "or_default",
        body: Option<AnyValue> = (message, optional, tag = "5"),
        attributes: Vec<KeyValue> = (message, repeated, tag = "6") from "or_default",
        span_id: Vec<u8> = (bytes, tag = "10") from "id",
    }
    Traces {
        resource_spans: Vec<ResourceSpans> = (message, repeated, tag = "1") from "or_default",
    }
    ResourceSpans {
        resource: Option<Resource> = (message, optional, tag = "1"),
        scope_spans: Vec<ScopeSpans> = (message, repeated, tag = "2") from "or_default",
    }
    ScopeSpans {
        spans: Vec<Span> = (message, repeated, tag = "2") from "or_default",
    }
    Span {
        span_id: Vec<u8> = (bytes, tag = "2") from "id",
        events: Vec<Event> = (message, repeated, tag = "11") from "or_default",
    }
    Event {
        time_unix_nano: u64 = (fixed64, tag = "1") from "number",
        name: String = (string, tag = "2") from "or_default",
        attributes: Vec<KeyValue> = (message, repeated, tag = "3") from "or_default",
    }
    Resource {
        attributes: Vec<KeyValue> = (message, repeated, tag = "1") from "or_default",
    }
    KeyValue {
        key: String = (string, tag = "1") from "or_default",
        value: Option<AnyValue> = (message, optional, tag = "2"),
    }
    AnyValue {
        // Bytes, since some SDKs send whatever a message held, and protobuf would refuse the batch for it.
        string_value: Vec<u8> = (bytes, tag = "1") from "text",
        int_value: i64 = (int64, tag = "3") from "number",
        kvlist_value: Option<KeyValueList> = (message, optional, tag = "6"),
    }
    KeyValueList {
        values: Vec<KeyValue> = (message, repeated, tag = "1") from "or_default",
    }
}

/// The answer to either kind of export.
#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    #[prost(message, optional, tag = "1")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_success: Option<Warning>,
}

/// With no count of rejected items beside it, OTLP takes this for a warning.
#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Warning {
    #[prost(string, tag = "2")]
    pub error_message: String,
}

/// `google.rpc.Status`, the body of a refusal over HTTP.
#[derive(Message, Serialize)]
pub struct Refused {
    #[prost(int32, tag = "1")]
    pub code: i32,
    #[prost(string, tag = "2")]
    pub message: String,
}

fn or_default<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(json: D) -> Result<T, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

fn text<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<u8>, D::Error> {
    or_default(json).map(String::into_bytes)
}

fn id<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<u8>, D::Error> {
    hex::decode(text(json)?).map_err(|_| D::Error::custom("`spanId` must be in hex"))
}

/// A 64-bit integer, which may be written as a string.
fn number<'de, T: std::str::FromStr + Default, D: Deserializer<'de>>(json: D) -> Result<T, D::Error> {
    let Some(raw) = Option::<&serde_json::value::RawValue>::deserialize(json)? else {
        return Ok(T::default());
    };
    let digits = raw.get().trim_matches('"');
    digits.parse().map_err(|_| D::Error::custom(format!("{digits:.40} is no whole number of 64 bits")))
}
