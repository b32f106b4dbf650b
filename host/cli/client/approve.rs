//! `approve` and `submit`, which wait to say what came of them.

use std::{
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde_json::json;
use thymus_proto::{ApproveRequest, Case, State, SubmitRequest};

use super::{
    Action,
    cases::waiting_proposal,
    decide::Note,
    session::{Session, pause, request_id},
    show, text, values,
};
use crate::output::{self, count, safe_line};

#[derive(clap::Args)]
pub struct Approve {
    /// The proposals' ids, as `show` and `cases` print them; all are approved, or none
    #[arg(required = true, value_name = "PROPOSAL", value_parser = values::proposal_id)]
    proposals: Vec<String>,
    #[command(flatten)]
    note: Note,
    /// How long to wait for delivery
    #[arg(long, default_value = "10s", value_parser = humantime::parse_duration, value_name = "SPAN")]
    wait: Duration,
}

#[derive(clap::Args)]
pub struct Submit {
    /// A case that needs the operator
    #[arg(value_parser = values::case_id)]
    case: String,
    /// The changes from the head of the tracked branch, as `git diff` writes them [default: standard input]
    diff: Option<PathBuf>,
    #[command(flatten)]
    note: Note,
    /// How long to wait for the verdict
    #[arg(long, default_value = "10s", value_parser = humantime::parse_duration, value_name = "SPAN")]
    wait: Duration,
}

impl Action for Approve {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let request =
            ApproveRequest { proposal_ids: self.proposals, note: self.note.text(), request_id: request_id() };
        let ids = rpc!(host.approvals().approve(request))?.case_ids;
        let delivering =
            |case: &Case| case.state() == State::AwaitingApproval && waiting_proposal(case).is_none();
        let told = settle(host, &ids, self.wait, "delivering", delivering).await;
        host.print(
            &json!({ "case_ids": ids, "cases": Vec::from_iter(told.iter().map(|(case, _)| case)) }),
            |_| {
                outln!("Approved {}.", count(ids.len(), "proposal"));
                for (case, stall) in &told {
                    match &case.delivery {
                        Some(delivery) if case.state() == State::Delivered => {
                            let (id, repo) = (safe_line(&case.id), safe_line(&case.repo));
                            outln!("  case {id} is delivered to repo {repo}: {}", text::delivery(delivery));
                        }
                        _ => outln!("  {}", text::standing(case)),
                    }
                    stall.iter().for_each(|stall| outln!("    {stall}"));
                }
                if let Some((case, _)) = told.iter().find(|(case, _)| delivering(case)) {
                    outln!(
                        "Delivery goes on without you. To follow it: {}",
                        host.command(&["show", &case.id])
                    );
                }
            },
        )
    }
}

impl Action for Submit {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let diff = values::input(self.diff.as_deref(), "the diff")?;
        let request = SubmitRequest {
            case_id: self.case.clone(),
            diff,
            note: self.note.text(),
            request_id: request_id(),
        };
        let mut answer = rpc!(host.recovery().submit(request))?;
        let verifying = |case: &Case| case.state() == State::Attempting;
        let (case, stall) = settle(host, &[self.case], self.wait, "verifying", verifying).await.pop().unzip();
        answer.case = case.or(answer.case);
        host.print(&answer, |answer| {
            let Some(case) = &answer.case else { return };
            outln!("Submitted. Now {}", text::standing(case));
            stall.flatten().iter().for_each(|stall| outln!("  {stall}"));
            match waiting_proposal(case) {
                Some(proposal) => outln!("To deliver it: {}", host.command(&["approve", proposal])),
                None => outln!("To see its verification: {}", host.command(&["show", &case.id])),
            }
        })
    }
}

/// The cases, with why each has stalled if it has, once none is `busy` or the time is up. The decision is
/// already on disk, so a host that stops answering makes the list shorter and is no error.
async fn settle(
    host: &Session,
    ids: &[String],
    wait: Duration,
    doing: &'static str,
    busy: impl Fn(&Case) -> bool,
) -> Vec<(Case, Option<String>)> {
    let (_spinner, start) = (output::spinner(doing), Instant::now());
    let mut settled = Vec::new();
    for id in ids {
        settled.push(loop {
            let Ok(told) = host.case(id).await else { return settled };
            let (stall, case) = (show::stall(&told), told.case.unwrap_or_default());
            if !busy(&case) || case.blocker.is_some() || stall.is_some() || start.elapsed() >= wait {
                break (case, stall);
            }
            pause(start).await;
        });
    }
    settled
}
