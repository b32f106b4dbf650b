//! From a request's bytes to its messages, within a limit on their number.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use thymus_model::{Reason, Refusal};

use super::signals::Signal;

/// An empty record takes 2 bytes on the wire and 150 in memory, so a limit on bytes alone would allow gigabytes.
const MAX_PARTS: usize = 2_000_000;
/// prost decodes no deeper.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
pub enum Form {
    Json,
    Protobuf,
}

pub fn decode<S: Signal>(form: Form, bytes: &[u8]) -> Result<S, Refusal> {
    let parts = match form {
        Form::Json => bytes.iter().filter(|byte| matches!(byte, b'{' | b'[')).count(),
        Form::Protobuf => parts(bytes, MAX_DEPTH),
    };
    if parts > MAX_PARTS {
        let why =
            format!("the request has over {MAX_PARTS} records, attributes and values; send smaller batches");
        return Err(Reason::OverLimit.because(why));
    }
    let decoded = match form {
        Form::Json => serde_json::from_slice(bytes).map_err(|error| format!("JSON: {error}")),
        Form::Protobuf => S::decode(bytes).map_err(|error| format!("protobuf: {error}")),
    };
    decoded.map_err(|why| Reason::Invalid.because(format!("the body is not OTLP {why}")))
}

/// Counts the fields that have a length. It knows no schema, so text that looks like fields adds a few.
fn parts(mut message: &[u8], depth: u32) -> usize {
    let mut count = 0;
    while let Ok((number, kind)) = decode_key(&mut message) {
        let mut value = message;
        if skip_field(kind, number, &mut message, DecodeContext::default()).is_err() {
            break;
        }
        if kind == WireType::LengthDelimited
            && depth > 0
            && let Ok(length) = decode_varint(&mut value)
        {
            count += 1 + parts(&value[..length as usize], depth - 1);
        }
    }
    count
}
