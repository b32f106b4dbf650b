//! The one place where a failure becomes a gRPC status.

use std::collections::HashMap;

use thymus_engine::Error;
use thymus_model::Reason;
use thymus_proto::ErrorReason;
use tonic::{Code, Response, Status};

/// A status travels in a header, twice, and clients refuse headers past 8 KiB.
const MAX_MESSAGE_BYTES: usize = 1200;

pub type Answer<T> = Result<Response<T>, Status>;

/// Runs the body of a call.
pub async fn answer<T>(body: impl Future<Output = Result<T, Error>>) -> Answer<T> {
    body.await.map(Response::new).map_err(status)
}

pub fn invalid(why: impl Into<String>) -> Error {
    Reason::Invalid.because(why).into()
}

pub fn status(error: Error) -> Status {
    let mut metadata = HashMap::new();
    let ((code, reason), mut message) = match error {
        Error::Unavailable(message) => ((Code::Unavailable, ErrorReason::Unavailable), message),
        Error::Refused(refusal) => {
            metadata.extend(refusal.decided_by.map(|by| ("decided_by".to_owned(), by)));
            metadata.extend(refusal.replaced_by.map(|id| ("replaced_by".to_owned(), id)));
            metadata.extend(refusal.finding.map(|number| ("finding".to_owned(), number.to_string())));
            (codes(refusal.reason), refusal.message)
        }
    };
    if message.len() > MAX_MESSAGE_BYTES {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message.push_str(" […]");
    }
    reason.status(code, message, metadata)
}

fn codes(reason: Reason) -> (Code, ErrorReason) {
    match reason {
        Reason::Invalid => (Code::InvalidArgument, ErrorReason::Invalid),
        Reason::OverLimit => (Code::InvalidArgument, ErrorReason::OverLimit),
        Reason::NotFound => (Code::NotFound, ErrorReason::NotFound),
        Reason::Unauthenticated => (Code::Unauthenticated, ErrorReason::Unauthenticated),
        Reason::Forbidden => (Code::PermissionDenied, ErrorReason::Forbidden),
        Reason::AlreadyExists => (Code::AlreadyExists, ErrorReason::AlreadyExists),
        Reason::WrongState => (Code::FailedPrecondition, ErrorReason::WrongState),
        Reason::AlreadyDecided => (Code::FailedPrecondition, ErrorReason::AlreadyDecided),
        Reason::ProposalReplaced => (Code::Aborted, ErrorReason::ProposalReplaced),
        Reason::LeaseLost => (Code::Aborted, ErrorReason::LeaseLost),
        Reason::RequestIdReused => (Code::InvalidArgument, ErrorReason::RequestIdReused),
    }
}
