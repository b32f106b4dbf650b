use std::mem::take;

use futures::stream::BoxStream;
use thymus_model::{Actor, CaseId, State};
use thymus_proto::{self as pb, case_service_server::CaseService};
use tonic::{Request, Status};

use super::{
    auth::open,
    errors::{Answer, answer, invalid},
    fields::{Paging, case_id},
    finding, messages, watch,
    words::Word,
};
use crate::{
    Host,
    view::{Filter, OPEN_STATES, Result},
};

#[tonic::async_trait]
impl CaseService for Host {
    async fn get_case(&self, request: Request<pb::GetCaseRequest>) -> Answer<pb::GetCaseResponse> {
        let (actor, request) = open(request);
        answer(self.read(&actor, move |view| {
            let (case, found, history) = view.story(case_id(&request.case_id)?)?;
            let diffs = case.attempts.iter().map(|attempt| view.diff(attempt)).collect::<Result<Vec<_>>>()?;
            let mut case = messages::case(view, case);
            case.attempts.iter_mut().zip(diffs).for_each(|(attempt, diff)| attempt.diff = diff);
            Ok(pb::GetCaseResponse {
                case: Some(case),
                finding: Some(finding::write(found)),
                history: history.into_iter().map(messages::event).collect(),
            })
        }))
        .await
    }

    async fn list_cases(&self, request: Request<pb::ListCasesRequest>) -> Answer<pb::ListCasesResponse> {
        let (actor, mut request) = open(request);
        answer(self.read(&actor, move |view| {
            let paging = Paging::new(take(&mut request.page_size), &take(&mut request.page_token), &request)?;
            let pb::ListCasesRequest { states, repo, check, source, subject, group, newest_first, .. } =
                request;
            let states = if states.is_empty() { OPEN_STATES.into() } else { State::read_all(&states)? };
            let filter = Filter { states, repo, check, source, subject, group, newest_first };
            let page = view.cases(&filter, paging.from, paging.size)?;
            if page.items.is_empty() && paging.from.is_none() && page.next.is_none() {
                view.require_known(&filter)?;
            }
            let (cases, next_page_token) =
                paging.finish(page, |case| (case.id.0, messages::case(view, case)));
            Ok(pb::ListCasesResponse { cases, next_page_token, cursor: view.board.tally.last_event })
        }))
        .await
    }

    async fn get_log(&self, request: Request<pb::GetLogRequest>) -> Answer<pb::GetLogResponse> {
        let (actor, request) = open(request);
        answer(self.read(&actor, move |view| {
            let text = match messages::read_log_id(&request.log_id) {
                Some(("case", id, log)) => view.case_log(CaseId(id), log)?,
                Some(("run", id, log)) => view.run_log(id, log)?,
                _ => return Err(invalid("`log_id` must come from an attempt, a trial or a run")),
            };
            Ok(pb::GetLogResponse { text })
        }))
        .await
    }

    type WatchEventsStream = BoxStream<'static, std::result::Result<pb::WatchEventsResponse, Status>>;

    async fn watch_events(
        &self,
        request: Request<pb::WatchEventsRequest>,
    ) -> Answer<Self::WatchEventsStream> {
        let (actor, request) = open(request);
        answer(watch::events(self.clone(), actor, request)).await
    }
}

impl Host {
    /// A case as it now stands, for the answer to a decision.
    pub(super) async fn standing(&self, actor: &Actor, id: CaseId) -> Result<Option<pb::Case>> {
        self.read(actor, move |view| Ok(Some(messages::case(view, view.case(id)?)))).await
    }

    /// Makes a call that changes one case.
    pub(super) async fn change_one(
        &self,
        actor: &Actor,
        call: thymus_model::Call,
        id: Option<thymus_store::RequestId>,
    ) -> Result<Option<pb::Case>> {
        match self.change(actor, call, id).await?.pop() {
            Some(case) => self.standing(actor, case).await,
            None => Ok(None),
        }
    }
}
