//! What the host sees during a run, whatever the detector says of it.

use parking_lot::Mutex;
use thymus_model::Fetched;

use crate::wit::types::{ErrorCode, HostError};

/// One fault makes a run red, so the rest only help to explain it.
const MAX_FAULTS: usize = 20;

#[derive(Default)]
pub struct Seen {
    pub faults: Mutex<Vec<String>>,
    pub fetched: Mutex<Vec<Fetched>>,
}

impl Seen {
    pub fn fault(&self, message: &str) {
        let (mut faults, message) = (self.faults.lock(), format!("{message:.2000}"));
        if faults.len() < MAX_FAULTS && !faults.contains(&message) {
            faults.push(message);
        }
    }

    /// Every answer to the guest passes through here. That a file is absent is an answer, not a fault.
    pub fn note<T>(&self, answer: Result<T, HostError>) -> Result<T, HostError> {
        answer.inspect_err(|error| {
            if error.code != ErrorCode::NotFound {
                self.fault(&error.message);
            }
        })
    }
}

pub fn refusal(code: ErrorCode, message: impl Into<String>) -> HostError {
    HostError { code, message: message.into() }
}
