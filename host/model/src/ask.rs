//! The calls whose callers need the reply, each with that reply's type.

use crate::{Call, CaseId, Filed, Lease, Reason, Refusal, Reply, Rung, Scope, Sighting, Stopped, Ticket};

/// A call, and how to read its reply.
pub struct Ask<R> {
    pub call: Call,
    pub reading: Reading<R>,
}

pub struct Reading<R>(fn(Reply) -> Option<R>);

impl<R> Reading<R> {
    /// The rules answer each call in its own kind. Only a reply that was remembered under a request id can be
    /// another call's.
    pub fn read(&self, reply: Reply) -> Result<R, Refusal> {
        let reused =
            || Reason::RequestIdReused.because("the request id was already used for a different call");
        self.0(reply).ok_or_else(reused)
    }
}

/// What a halt stopped, and the delivered cases that it cannot call back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Halted {
    pub stopped: Vec<Stopped>,
    pub out: Vec<CaseId>,
}

/// In the order of the findings.
pub const FILED: Reading<Vec<Filed>> =
    Reading(|reply| if let Reply::Filed(filed) = reply { Some(filed) } else { None });

pub fn file(source: String, repo: String, sightings: Vec<Sighting>) -> Ask<Vec<Filed>> {
    Ask { call: Call::File { source, repo, sightings }, reading: FILED }
}

pub fn halt(scope: Scope, reason: String) -> Ask<Halted> {
    let read =
        |reply| if let Reply::Halted { stopped, out } = reply { Some(Halted { stopped, out }) } else { None };
    Ask { call: Call::Halt { scope, reason }, reading: Reading(read) }
}

/// None: there is nothing to claim yet.
pub fn claim(rungs: Vec<Rung>) -> Ask<Option<Lease>> {
    let read = |reply| if let Reply::Lease(lease) = reply { Some(lease) } else { None };
    Ask { call: Call::Claim { rungs }, reading: Reading(read) }
}

pub fn renew(ticket: Ticket) -> Ask<Lease> {
    let read = |reply| if let Reply::Lease(lease) = reply { lease } else { None };
    Ask { call: Call::Renew { ticket }, reading: Reading(read) }
}

/// The number to give [`crate::Runs::answer_to`].
pub fn run_check(check: String) -> Ask<u64> {
    let read = |reply| if let Reply::Run(number) = reply { Some(number) } else { None };
    Ask { call: Call::RunCheck { check }, reading: Reading(read) }
}
