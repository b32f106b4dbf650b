//! Protobuf messages by field number, to call the peers without generating their APIs.

use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};
use tonic::{Request, Status, client::Grpc, transport::Channel};

#[derive(Clone, Debug, Default)]
pub struct Wire {
    numbers: Vec<(u32, u64)>,
    parts: Vec<(u32, Bytes)>,
}

/// A message of strings, bytes or encoded messages.
pub fn message<const N: usize>(parts: [(u32, &[u8]); N]) -> Wire {
    let parts = parts.map(|(field, bytes)| (field, Bytes::copy_from_slice(bytes))).into();
    Wire { parts, ..Wire::default() }
}

impl Wire {
    pub fn with(mut self, field: u32, inner: Wire) -> Wire {
        self.parts.push((field, inner.encode_to_vec().into()));
        self
    }

    pub fn with_number(mut self, field: u32, number: u64) -> Wire {
        self.numbers.push((field, number));
        self
    }

    pub fn bytes(&self, field: u32) -> &[u8] {
        self.parts.iter().find(|part| part.0 == field).map_or(&[], |part| &part.1)
    }

    pub fn number(&self, field: u32) -> u64 {
        self.numbers.iter().find(|number| number.0 == field).map_or(0, |number| number.1)
    }

    pub fn inner(&self, field: u32) -> impl Iterator<Item = Wire> {
        let parts = self.parts.iter().filter(move |part| part.0 == field);
        parts.map(|part| Wire::decode(part.1.clone()).unwrap())
    }

    pub async fn send(self, channel: &Channel, path: &str) -> Result<Wire, Status> {
        let mut grpc = Grpc::new(channel.clone());
        grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let mut request = Request::new(self);
        // Temporal refuses a poll that has no deadline.
        if path.contains("/Poll") {
            request.set_timeout(Duration::from_secs(70));
        }
        let answer = grpc.unary(request, path.parse().unwrap(), tonic_prost::ProstCodec::new());
        Ok(answer.await?.into_inner())
    }
}

impl Message for Wire {
    fn encode_raw(&self, out: &mut impl BufMut) {
        self.numbers.iter().for_each(|(field, number)| encoding::uint64::encode(*field, number, out));
        self.parts.iter().for_each(|(field, bytes)| encoding::bytes::encode(*field, bytes, out));
    }

    fn encoded_len(&self) -> usize {
        let numbers =
            self.numbers.iter().map(|(field, number)| encoding::uint64::encoded_len(*field, number));
        numbers
            .chain(self.parts.iter().map(|(field, bytes)| encoding::bytes::encoded_len(*field, bytes)))
            .sum()
    }

    fn merge_field(
        &mut self,
        field: u32,
        kind: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match kind {
            WireType::Varint => self.numbers.push((field, encoding::decode_varint(input)?)),
            WireType::LengthDelimited => {
                let mut bytes = Bytes::new();
                encoding::bytes::merge(kind, &mut bytes, input, context)?;
                self.parts.push((field, bytes));
            }
            _ => encoding::skip_field(kind, field, input, context)?,
        }
        Ok(())
    }

    fn clear(&mut self) {
        *self = Wire::default();
    }
}
