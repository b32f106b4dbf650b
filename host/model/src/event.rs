use serde::{Deserialize, Serialize};

use crate::{Author, CaseId, State, Time, word};

word! {
    pub enum EventKind {
        Opened,
        Reopened,
        Queued,
        RungSkipped,
        AttemptStarted,
        AttemptEnded,
        Verified,
        /// A step could not be done, and will be tried again.
        Stalled,
        Proposed,
        /// The finding or its files changed, so the waiting proposal is being made again.
        Withdrawn,
        Approved,
        SentBack,
        Delivered,
        Merged,
        NeedsOperator,
        Resolved,
        Dismissed,
        Released,
        Taken,
        Granted,
        Halted,
        Resumed,
        /// A check's run ended with another status than the one before.
        CheckChanged,
        TokenCreated,
        TokenRevoked,
        Started,
        Reloaded,
    }
}

/// One line of the append-only log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Its place in the log, from 1, with no gaps.
    pub cursor: u64,
    pub at: Time,
    pub kind: EventKind,
    pub text: String,
    /// None when the host did it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Author>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<About>,
}

/// The case that an event is about, as it stood then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub case: CaseId,
    pub repo: String,
    pub state: State,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    /// The cursor of the case's event before this one, or 0.
    pub previous: u64,
}
