//! Which runs a schedule owes, and which run meets each. GitHub does not say which cron started a run.

use jiff::{SignedDuration, Timestamp};

use crate::schedule::{Cron, Schedule};

/// A time at which a cron should have fired.
pub struct Slot<'a> {
    pub cron: &'a Cron,
    pub at: Timestamp,
    schedule: &'a Schedule,
    grace: SignedDuration,
}

/// Each cron's last slot whose grace has run out, if that came after `since`.
pub fn due(schedule: &Schedule, since: Timestamp, now: Timestamp, grace: SignedDuration) -> Vec<Slot<'_>> {
    let slot =
        |cron| Some(Slot { cron, at: Cron::last(cron, now.checked_sub(grace).ok()?)?, schedule, grace });
    schedule.crons.iter().filter_map(slot).filter(|slot| slot.at > since).collect()
}

impl Slot<'_> {
    /// A run for a later slot of the same cron meets it too: the cron fires again.
    pub fn is_met_by(&self, start: Timestamp) -> bool {
        start >= self.at && self.cron.last(start).is_some_and(|at| start <= Slot { at, ..*self }.end())
    }

    /// A run is this slot's until the grace is over and another cron's slot has come.
    pub fn end(&self) -> Timestamp {
        let others = self.schedule.crons.iter().filter(|cron| *cron != self.cron);
        let next = others.filter_map(|cron| cron.next(self.at)).min();
        let before_next = next.and_then(|next| next.checked_sub(SignedDuration::from_secs(1)).ok());
        let graced = self.at.checked_add(self.grace).unwrap_or(Timestamp::MAX);
        before_next.unwrap_or(Timestamp::MAX).max(graced)
    }
}
