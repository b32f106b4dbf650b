//! Start-up and the passing of time. No timeout approves anything.

use super::{Rules, alarms::Alarm};
use crate::{
    Author, Blocker, Case, DAY, Halt, Happening, Lane, Outcome, Progress, RunCause, Rung, Runs, Scope, State,
    Step, Tag, Task, Versions, Why, Work,
};

/// How many timers one tick serves, so that a backlog delays no other command for long.
const TIMERS_A_TICK: usize = 1000;

impl Rules<'_> {
    pub(super) fn start(&mut self, versions: Versions, halted: Option<String>) {
        self.log_host(None, Happening::Started);
        self.board.checks.values_mut().for_each(|check| check.runs = Runs::default());
        self.update_tagged(&Tag::Busy, |rules, case| match case.task {
            Some(Task { step: Step::Attempt, progress: Progress::Running })
                if case.lane != Some(Lane::Replace) =>
            {
                // The lane is not at fault, so this does not count towards pausing it.
                let why = Why::HostStopped;
                rules.end_attempt(case, Work::without_patch(Outcome::Failed, why.to_string()));
                rules.climb(case, why);
            }
            Some(Task { progress: Progress::Running, .. }) if case.state == State::Queued => {
                rules.unreserve(case)
            }
            Some(Task { step, progress: Progress::Running }) => rules.begin(case, step),
            _ => {}
        });
        if let Some(reason) = halted {
            let by = Author { token: "host".to_owned(), person: None };
            self.impose(Halt { scope: Scope::All, by, reason, at: self.now });
        }
        self.configure(versions);
        self.schedule(true);
        // Errors may have been acknowledged just before the host last stopped.
        for (name, _) in self.policy.checks.iter().filter(|(_, check)| check.reads_errors) {
            if self.board.checks.get(name).is_some_and(|status| status.runs.current.is_none()) {
                self.want_run(name, RunCause::Woken);
            }
        }
    }

    pub(super) fn tick(&mut self) {
        for id in self.records.due(self.now, TIMERS_A_TICK) {
            self.update_id(id, Self::timer_ended);
        }
        self.schedule(false);
        self.watch_heartbeats();
        self.watch_queues();
    }

    fn timer_ended(&mut self, case: &mut Case) {
        let Some(step) = case.step() else { return };
        match (case.state, step) {
            (State::Dismissed, _) => self.end_dismissal(case),
            (State::Queued, _) if self.policy.obstacle(case, case.rung).is_some() => {
                self.climb(case, case.reason.clone())
            }
            (State::Queued, _) => self.unreserve(case),
            (_, Step::Attempt) if case.lane == Some(Lane::Workers) => self.lease_lapsed(case),
            _ => self.begin(case, step),
        }
    }

    /// No state waits for ever unseen: a queue whose head has not moved in a day goes before the operator.
    fn watch_queues(&mut self) {
        for rung in [Rung::Simple, Rung::Architect] {
            let stuck = self.board.queues().filter(|(queue, _)| queue.rung == rung).find_map(|(queue, _)| {
                let head = self.records.case(*self.records.tagged(&Tag::Queue(queue.clone()), 1).first()?)?;
                let why = match self.board.blocker(self.policy, queue, Some(head.id), self.now) {
                    Some(Blocker::Observing) => return None,
                    Some(blocker) => blocker.to_string(),
                    None => "no worker has claimed it".to_owned(),
                };
                (self.now.since(head.since) > DAY)
                    .then(|| format!("Case {} is first in line: {why}.", head.id))
            });
            match stuck {
                Some(detail) => {
                    let title = format!("Cases have waited over a day for the {rung} rung");
                    self.raise(Alarm::Queue(rung), title, detail);
                }
                None => self.clear(Alarm::Queue(rung), Why::QueueMoved),
            }
        }
    }
}
