//! Protobuf, with a count before decoding. An empty item takes 2 bytes on the wire and up to 400 in memory, so a
//! limit on bytes alone would let one upload take gigabytes.

use std::{any::TypeId, marker::PhantomData};

use prost::{
    DecodeError, Message,
    bytes::Buf,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};
use tonic::{
    Code, Status,
    codec::{self, DecodeBuf},
};
use tonic_prost::ProstEncoder;

use crate::{ErrorReason, FileFindingsRequest, ReportErrorsRequest, WithdrawFindingsRequest};

/// How many fields an upload may have: those of the request, of its findings, and of their repairs. The first is
/// above every call's own limit on items, whose refusal is the clearer one.
const MAX_FIELDS: [usize; 3] = [110_000, 1_000_000, 1_000_000];

pub struct Codec<T, U>(PhantomData<(T, U)>);

pub struct Decoder<U>(PhantomData<U>);

impl<T, U> Default for Codec<T, U> {
    fn default() -> Self {
        Codec(PhantomData)
    }
}

impl<T: Message + 'static, U: Message + Default + 'static> codec::Codec for Codec<T, U> {
    type Encode = T;
    type Decode = U;
    type Encoder = ProstEncoder<T>;
    type Decoder = Decoder<U>;

    fn encoder(&mut self) -> ProstEncoder<T> {
        ProstEncoder::new(Default::default())
    }

    fn decoder(&mut self) -> Decoder<U> {
        Decoder(PhantomData)
    }
}

impl<U: Message + Default + 'static> codec::Decoder for Decoder<U> {
    type Item = U;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf<'_>) -> Result<Option<U>, Status> {
        let bytes = input.copy_to_bytes(input.remaining());
        if let Some(lists) = lists(TypeId::of::<U>()) {
            count(&bytes, lists, &mut MAX_FIELDS.clone())?;
        }
        U::decode(&bytes[..]).map(Some).map_err(malformed)
    }
}

/// For an upload that holds lists, the field numbers that lead to the inner ones.
fn lists(message: TypeId) -> Option<&'static [u32]> {
    const FINDINGS: u32 = 3;
    const REPAIR: u32 = 11;
    if message == TypeId::of::<FileFindingsRequest>() {
        return Some(&[FINDINGS, REPAIR]);
    }
    [TypeId::of::<WithdrawFindingsRequest>(), TypeId::of::<ReportErrorsRequest>()]
        .contains(&message)
        .then_some(&[])
}

fn count(mut message: &[u8], inner: &[u32], left: &mut [usize]) -> Result<(), Status> {
    while !message.is_empty() {
        left[0] = left[0].checked_sub(1).ok_or_else(|| {
            let why = format!(
                "the call holds too many items; the limit is {}",
                MAX_FIELDS[MAX_FIELDS.len() - left.len()]
            );
            ErrorReason::OverLimit.status(Code::InvalidArgument, why, [])
        })?;
        let (field, kind) = decode_key(&mut message).map_err(malformed)?;
        let mut value = message;
        skip_field(kind, field, &mut message, DecodeContext::default()).map_err(malformed)?;
        if kind == WireType::LengthDelimited && inner.first() == Some(&field) {
            let length = decode_varint(&mut value).map_err(malformed)? as usize;
            count(&value[..length], &inner[1..], &mut left[1..])?;
        }
    }
    Ok(())
}

/// gRPC's own code for it.
fn malformed(error: DecodeError) -> Status {
    Status::internal(error.to_string())
}
