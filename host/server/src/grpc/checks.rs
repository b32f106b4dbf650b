use std::mem::take;

use thymus_model::{RepoRun, Run};
use thymus_proto::{self as pb, check_service_server::CheckService};
use tonic::Request;

use super::{
    auth::open,
    errors::{Answer, answer},
    fields::{Paging, stamp},
    messages::log_id,
    words::Word,
};
use crate::{Host, view::View};

#[tonic::async_trait]
impl CheckService for Host {
    async fn list_checks(&self, request: Request<pb::ListChecksRequest>) -> Answer<pb::ListChecksResponse> {
        answer(self.read(&open(request).0, |view| Ok(pb::ListChecksResponse { checks: checks(view) }))).await
    }

    async fn run_check(&self, request: Request<pb::RunCheckRequest>) -> Answer<pb::RunCheckResponse> {
        let (actor, request) = open(request);
        answer(async {
            let ended = self.while_serving(&actor, self.engine.run_check(&actor, &request.check)).await?;
            Ok(pb::RunCheckResponse { run: Some(run(ended)) })
        })
        .await
    }

    async fn list_runs(&self, request: Request<pb::ListRunsRequest>) -> Answer<pb::ListRunsResponse> {
        let (actor, mut request) = open(request);
        answer(self.read(&actor, move |view| {
            let paging = Paging::new(take(&mut request.page_size), &take(&mut request.page_token), &request)?;
            let check = Some(request.check.as_str()).filter(|name| !name.is_empty());
            let page = view.runs(check, paging.from, paging.size)?;
            let (runs, next_page_token) = paging.finish(page, |ended| (ended.id, run(ended)));
            Ok(pb::ListRunsResponse { runs, next_page_token })
        }))
        .await
    }
}

pub fn checks(view: &View) -> Vec<pb::Check> {
    let checks = view.checks().map(|(name, check)| {
        let status = view.board.checks.get(name);
        pb::Check {
            name: name.clone(),
            repos: check.repos.iter().filter(|repo| view.actor.reaches(repo)).cloned().collect(),
            schedule: check.schedule.to_string(),
            observe: check.observe,
            last_status: status.and_then(|status| status.last_status).map_or(0, Word::number),
            last_run_time: status.and_then(|status| stamp(status.last_run?)),
            due_time: status.and_then(|status| stamp(status.due)),
        }
    });
    checks.collect()
}

fn run(run: Run) -> pb::Run {
    let part = |part: RepoRun| pb::RepoRun {
        repo: part.repo,
        commit: part.commit,
        status: part.status.number(),
        examined: part.examined,
        findings: part.findings,
        notes: part.notes,
        fetched: Vec::from_iter(part.fetched.into_iter().map(|fetched| pb::Fetched {
            method: fetched.method,
            url: fetched.url,
            status: fetched.status.into(),
            digest: fetched.digest.to_string(),
            time: stamp(fetched.at),
        })),
        log_id: log_id("run", run.id, part.log),
    };
    pb::Run {
        id: run.id.to_string(),
        check: run.check,
        status: run.status.number(),
        new_cases: run.new_cases,
        problems: run.problems.iter().map(ToString::to_string).collect(),
        repos: run.repos.into_iter().map(part).collect(),
        start_time: stamp(run.started),
        end_time: stamp(run.ended),
    }
}
