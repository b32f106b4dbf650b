//! Start-up, reloads and the passing of time. No timeout approves anything.

use std::collections::BTreeMap;

use super::{Rules, alarms::Alarm};
use crate::{
    Author, Blocker, Case, CheckStatus, DAY, Digest, Effect, Halt, Happening, Lane, MINUTE, Outcome, Problem,
    Progress, Queue, Run, RunStatus, Rung, Scope, State, Step, Tag, Task, Why, Work,
};

/// How many timers one tick serves, so that a backlog delays no other command for long.
const TIMERS_A_TICK: usize = 1000;

impl Rules<'_> {
    pub(super) fn start(&mut self, versions: BTreeMap<String, Digest>, halted: Option<String>) {
        self.log_host(None, Happening::Started);
        self.board.checks.values_mut().for_each(|check| check.running = false);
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
    }

    pub(super) fn reload(&mut self, versions: BTreeMap<String, Digest>) {
        self.log_host(None, Happening::Reloaded);
        self.configure(versions);
        self.schedule(false);
    }

    /// Brings the state into line with the policy.
    fn configure(&mut self, versions: BTreeMap<String, Digest>) {
        let policy = self.policy;
        for name in Vec::from_iter(self.board.checks.keys().cloned()) {
            if !policy.checks.contains_key(&name) {
                self.board.checks.remove(&name);
                self.clear(Alarm::Check(&name), Why::CheckRemoved);
            } else if versions.get(&name) == self.board.checks.get(&name).map(|status| &status.version) {
                continue;
            }
            self.update_tagged(&Tag::Check(name.clone()), |rules, case| rules.lose_if_removed(case, &name));
        }
        for (name, version) in versions {
            let status =
                self.board.checks.entry(name).or_insert(CheckStatus { due: self.now, ..Default::default() });
            if status.version != version {
                (status.version, status.upgraded, status.due) = (version, true, status.due.min(self.now));
            }
        }
        let stranded = |queue: &&Queue| {
            !policy.lanes.contains_key(&queue.rung) || !policy.repos.contains_key(&queue.repo)
        };
        for queue in Vec::from_iter(self.board.queues().map(|(queue, _)| queue).filter(stranded).cloned()) {
            self.update_tagged(&Tag::Queue(queue), |rules, case| rules.climb(case, Why::LaneOrRepoRemoved));
        }
        self.configure_heartbeats();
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
            (State::Dismissed, _) => self.ask_operator(case, Why::DismissalEnded),
            (State::Queued, _) if self.obstacle(case, case.rung).is_some() => {
                self.climb(case, case.reason.clone())
            }
            (State::Queued, _) => self.unreserve(case),
            (_, Step::Attempt) if case.lane == Some(Lane::Workers) => {
                self.attempted(case, Work::without_patch(Outcome::Failed, "the worker's lease lapsed"));
            }
            _ => self.begin(case, step),
        }
    }

    /// Starts each check that is due. A slot that has gone by is recorded once, as `missed`.
    fn schedule(&mut self, starting: bool) {
        for (name, check) in &self.policy.checks {
            let Some(status) = self.board.checks.get_mut(name).filter(|status| !status.running) else {
                continue;
            };
            if status.due > self.now {
                // A shorter schedule, or a clock that went back, must not leave it waiting.
                status.due = status.due.min(check.schedule.next_after(self.now));
                continue;
            }
            let due = std::mem::replace(&mut status.due, self.now);
            status.running = true;
            let half_a_slot = check.schedule.next_after(due).since(due) / 2;
            if self.now.since(due) > if starting { half_a_slot.min(MINUTE) } else { MINUTE } {
                let cause = if starting { "the host was down" } else { "the host was busy or asleep" };
                let schedule = &check.schedule;
                let last = status.last_run.map_or("never".to_owned(), |time| schedule.local(time));
                let problem = format!(
                    "it was due at {} ({schedule}), and {cause}; last run: {last}",
                    schedule.local(due)
                );
                let (check, status, problems) =
                    (name.clone(), RunStatus::Missed, vec![Problem::OfRun(problem)]);
                let (started, ended) = (due, self.now);
                self.record_run(Run {
                    id: 0,
                    check,
                    status,
                    started,
                    ended,
                    new_cases: 0,
                    problems,
                    repos: vec![],
                });
            }
            self.effects.push(Effect::Run { check: name.clone() });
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
