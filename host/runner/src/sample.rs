//! Everything that a run reads, as data: for canaries, fixtures and recordings.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use thymus_model::{ErrorEvent, Time};
use thymus_repo::Tree;
use thymus_sandbox::{ErrorLog, Replies, SampleReply};

use crate::Request;

/// 2025-01-01: a sample gives the same result on any day.
const DEFAULT_TIME: Time = Time(1_735_689_600_000);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sample {
    pub settings: Map<String, Value>,
    pub files: BTreeMap<String, String>,
    pub replies: Vec<SampleReply>,
    pub errors: Vec<SampleError>,
    pub unix_millis: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SampleError {
    pub service: String,
    pub kind: String,
    pub message: String,
    pub stack: String,
    /// Default: the sample's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_millis: Option<u64>,
}

impl Sample {
    /// A request that reaches neither the network nor the disk.
    pub fn request(&self) -> Request {
        let now = self.unix_millis.map_or(DEFAULT_TIME, Time);
        let files = self.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes()));
        let errors = self.errors.iter().cloned().zip(1..).map(|(error, cursor)| {
            let SampleError { service, kind, message, stack, unix_millis } = error;
            ErrorEvent { cursor, at: unix_millis.map_or(now, Time), service, kind, message, stack }
        });
        Request {
            replies: Some(Replies::Sample(self.replies.as_slice().into())),
            events: Some(Arc::new(Errors(errors.collect()))),
            ..Request::new(Tree::in_memory(files), now)
        }
    }
}

/// A sample grants all of its own errors.
struct Errors(Vec<ErrorEvent>);

impl ErrorLog for Errors {
    fn errors_after(&self, cursor: u64, limit: usize, _: &[String]) -> Result<Vec<ErrorEvent>, String> {
        Ok(self.0.iter().filter(|error| error.cursor > cursor).take(limit).cloned().collect())
    }
}
