//! Attempts that workers claim, lease and record.

use super::{Answer, Rules};
use crate::{
    Actor, Case, Lane, Lease, Outcome, Policy, Progress, Queue, Reason, Refusal, Reply, Rung, Step, Tag,
    Task, Ticket, Time, Why, Work,
};

/// Past so many halted attempts in a case, a worker that gives one back has failed it.
const GIVE_BACKS: usize = 3;

impl Rules<'_> {
    /// Takes a confirmed case, or else has the next one confirmed, for the worker to ask again.
    pub(super) fn claim(&mut self, actor: &Actor, rungs: &[Rung]) -> Answer {
        for rung in self.policy.worker_rungs(rungs)? {
            loop {
                if let Some(lease) = self.take_offer(actor, rung) {
                    return Ok(Reply::Lease(Some(lease)));
                }
                let confirming = Tag::Confirming(rung);
                let wanted = |queue: &Queue| {
                    actor.reaches(&queue.repo) && !self.is_confirming(&queue.repo, &confirming)
                };
                let Some(case) = self.next_queued(rung, wanted) else { break };
                self.update(case, |rules, case| rules.reserve(case, Lane::Workers));
            }
        }
        Ok(Reply::Lease(None))
    }

    fn take_offer(&mut self, actor: &Actor, rung: Rung) -> Option<Lease> {
        let tag = Tag::Offered(rung);
        let ids = self.records.tagged(&tag, self.board.count(&tag) as usize);
        let mut offers = ids.into_iter().filter_map(|id| self.records.case(id));
        let fresh = |case: &Case| case.index().timer.is_some_and(|end| self.now < end);
        let case = offers.find(|case| actor.reaches(&case.repo) && fresh(case) && !self.is_barred(case))?;
        self.update(case, |rules, case| {
            rules.start_attempt(case, Some(actor.author()));
            case.set_timer(Step::Attempt, rules.now);
            rules.extend(case)
        })
    }

    /// Moves the end of the lease. The generation stays, so the worker's ticket stays good.
    fn extend(&self, case: &mut Case) -> Option<Lease> {
        let lane = self.policy.lanes.get(&case.rung)?;
        let attempt = case.attempts.last_mut()?;
        attempt.spent = true;
        let deadline = attempt.started + lane.timeout;
        let until = deadline.min(self.now + lane.lease);
        case.task = Some(Task { step: Step::Attempt, progress: Progress::Until(until) });
        Some(Lease { ticket: case.ticket(), until, deadline })
    }

    pub(super) fn renew(&mut self, actor: &Actor, ticket: Ticket) -> Answer {
        let case = self.case_for(actor, ticket.case)?;
        case.require_lease(actor, ticket, self.now)?;
        let lease = self.update(case, |rules, case| rules.extend(case));
        let lease = lease.ok_or_else(|| Reason::LeaseLost.because("the rung no longer has a lane"))?;
        Ok(Reply::Lease(Some(lease)))
    }

    pub(super) fn record(&mut self, actor: &Actor, ticket: Ticket, work: Work) -> Answer {
        let case = self.case_for(actor, ticket.case)?;
        case.require_lease(actor, ticket, self.now)?;
        self.update(case, |rules, case| {
            let given_back = case.attempts.iter().filter(|attempt| attempt.outcome == Some(Outcome::Halted));
            match work.outcome == Outcome::Halted && given_back.count() < GIVE_BACKS {
                true => rules.give_back(case, work.explanation, Why::GivenBack),
                false => rules.attempted(case, work),
            }
        });
        Ok(Reply::Cases(vec![ticket.case]))
    }

    pub(super) fn lease_lapsed(&mut self, case: &mut Case) {
        match case.attempts.last().is_some_and(|attempt| attempt.spent) {
            true => self.attempted(case, Work::without_patch(Outcome::Failed, "the worker's lease lapsed")),
            false => self.give_back(case, Why::ShutDown.to_string(), Why::ShutDown),
        }
    }
}

impl Case {
    /// Only the worker that claimed an attempt may renew or record it, and only in time.
    pub fn require_lease(&self, actor: &Actor, ticket: Ticket, now: Time) -> Result<(), Refusal> {
        let leased = matches!(self.task, Some(Task { step: Step::Attempt, progress: Progress::Until(end) }) if now < end);
        if !leased || ticket != self.ticket() {
            let why = format!("the lease on case {} has lapsed or been revoked; drop the work", self.id);
            return Err(Reason::LeaseLost.because(why));
        }
        match self.attempts.last().and_then(|attempt| attempt.by.as_ref()) {
            Some(worker) if worker.token == actor.token().name => Ok(()),
            _ => Err(Reason::Forbidden.because("another worker holds this lease")),
        }
    }
}

impl Policy {
    /// Those of `asked` that workers staff; all of them if none is asked for.
    pub fn worker_rungs(&self, asked: &[Rung]) -> Result<Vec<Rung>, Refusal> {
        let staffed = self.lanes.iter().filter(|(_, lane)| lane.lane == Lane::Workers).map(|(rung, _)| *rung);
        // The higher rung first, so that a case that has begun to climb is finished.
        let rungs = Vec::from_iter(staffed.rev().filter(|rung| asked.is_empty() || asked.contains(rung)));
        if rungs.is_empty() {
            let why =
                "workers staff no such rung: set `workers = true` under [rungs.simple] or [rungs.architect]";
            return Err(Reason::WrongState.because(why));
        }
        Ok(rungs)
    }
}
