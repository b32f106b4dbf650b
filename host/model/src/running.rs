//! The runs of one check that are under way or wanted. None of this is stored: a restart ends them.

use std::{fmt, time::Duration};

use crate::{CheckPolicy, HOUR, MINUTE, Schedule, Time};

/// What a run may take beside its detector's time: compiling, fetching and waiting its turn.
const ALLOWANCE: Duration = Duration::from_secs(10 * MINUTE.as_secs());
/// How long an overdue run is left to finish. A first fetch may take an hour.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2 * HOUR.as_secs());

/// Why a check runs. One run serves all the causes that wait, and goes by the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunCause {
    /// It has errors to read, or its canary has failed.
    Woken,
    Asked,
    Schedule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Running {
    /// Counts the runs that this host process has started, so that a late result is refused.
    pub number: u64,
    pub cause: RunCause,
    pub started: Time,
}

/// A result that a check owes. Starting its run again does not put that off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owed {
    pub since: Time,
    pub restarts: u32,
    /// The check has been marked `missed` for it.
    pub told: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Runs {
    /// A check has one run at a time.
    pub current: Option<Running>,
    pub next: Option<RunCause>,
    pub(crate) owed: Option<Owed>,
    /// The number of the last run that ended, and the id under which it is stored.
    pub(crate) ended: Option<(u64, u64)>,
}

impl Runs {
    /// The id of a stored run that began after a caller asked, and was given this number.
    pub fn answer_to(&self, number: u64) -> Option<u64> {
        self.ended.filter(|(ended, _)| *ended >= number).map(|(_, id)| id)
    }

    pub(crate) fn want(&mut self, cause: RunCause) {
        self.next = self.next.max(Some(cause));
    }

    pub(crate) fn serves_a_slot(&self) -> bool {
        self.next.max(self.current.map(|run| run.cause)) == Some(RunCause::Schedule)
    }
}

impl CheckPolicy {
    /// A run that has not ended in this time turns its check red.
    pub fn deadline(&self) -> Duration {
        self.time_limit.saturating_mul(self.repos.len() as u32).saturating_add(ALLOWANCE)
    }
}

/// Why a check has no result for a time at which it should have one.
pub(crate) enum Miss<'a> {
    Slot { schedule: &'a Schedule, due: Time, last_run: Option<Time>, host_was_down: bool },
    Deadline(Duration),
    Restarts(u32),
}

impl fmt::Display for Miss<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Miss::Slot { schedule, due, last_run, host_was_down } => {
                let cause = if host_was_down { "down" } else { "busy or asleep" };
                let (due, last) = (schedule.local(due), last_run.map(|time| schedule.local(time)));
                let last = last.as_deref().unwrap_or("never");
                write!(f, "it was due at {due} ({schedule}), and the host was {cause}; last run: {last}")
            }
            Miss::Deadline(deadline) => {
                write!(f, "its run has not ended within {}", humantime::format_duration(deadline))
            }
            Miss::Restarts(times) => {
                write!(f, "reloads have changed the check during its run, {times} times in a row")
            }
        }
    }
}
