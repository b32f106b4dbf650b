//! A case from its filing, through two workers' attempts that make no patch, to a person's decision.

use thymus_proto::{
    ClaimAttemptRequest, Client, DismissRequest, FileFindingsRequest, Outcome, RecordOutcomeRequest, Rung,
    State,
};

use crate::{
    measure::{heading, in_flight, rate, ratio},
    temporal,
    work::{self, filing, repairable, request_id},
};

pub const IN_FLIGHT: usize = 32;
const CONFIG: &str =
    "max-attempts-at-once = 64\n[rungs.simple]\nworkers = true\n[rungs.architect]\nworkers = true";

pub async fn run() {
    heading("Filing, two workers' attempts and a decision, 32 in flight");
    let theirs = temporal::run().await;
    let cases = work::scaled(10_000);
    let project = work::project(CONFIG);
    let host = project.serve();
    let (person, worker) = (host.client(), host.client_as(&host.token("worker", &["--role", "agent"])));
    let all = in_flight(IN_FLIGHT, 0..cases, async |_, number| {
        let request = FileFindingsRequest { request_id: request_id(), ..filing([repairable(number)]) };
        work::file(&person, request).await;
        attempt(&worker, Rung::Simple).await;
        let case_ids = vec![attempt(&worker, Rung::Architect).await];
        let decision = DismissRequest { case_ids, request_id: request_id(), ..Default::default() };
        person.approvals().dismiss(decision).await.unwrap();
    });
    let ours = rate("Thymus", host.process.id(), cases, all).await;
    for state in [State::Queued, State::Attempting, State::NeedsOperator] {
        assert_eq!(work::count(&person, state).await, 0);
    }
    ratio("Thymus / Temporal", ours, theirs);
}

/// Gives the case that it was given.
async fn attempt(worker: &Client, rung: Rung) -> String {
    let claim = ClaimAttemptRequest { rungs: vec![rung.into()], wait: None, request_id: request_id() };
    let claimed = worker.recovery().claim_attempt(claim).await.unwrap().into_inner().assignment.unwrap();
    let outcome = RecordOutcomeRequest {
        lease_id: claimed.lease.unwrap().id,
        outcome: Outcome::Unsafe.into(),
        explanation: "A person has to look.".into(),
        request_id: request_id(),
        ..Default::default()
    };
    worker.recovery().record_outcome(outcome).await.unwrap();
    claimed.case_id
}
