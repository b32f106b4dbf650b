//! Request ids, which make a retried call return its first reply.

use serde::{Deserialize, Serialize};
use thymus_model::{Actor, Digest, ErrorEvent, Reason, Reply, Time};

use crate::{
    Result, Store,
    draft::Draft,
    keys::{Key, Space},
    queue::Answer,
    view::View,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestId {
    /// The caller's own choice. It is scoped to the caller's token.
    pub id: String,
    /// Of what the call asks, so that another call under the same id is refused.
    pub digest: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct Remembered<R = Reply> {
    pub digest: Digest,
    pub at: Time,
    pub reply: R,
}

pub struct Request<'a> {
    key: Key,
    id: &'a RequestId,
}

impl<'a> Request<'a> {
    pub fn new(actor: &Actor, id: &'a RequestId) -> Self {
        let token = actor.token();
        let scoped = Digest::of([token.name.as_bytes(), &token.digest.0, id.id.as_bytes()]);
        Request { key: Space::Request.digest(scoped), id }
    }

    pub fn first_answer(&self, view: View) -> Result<Option<Answer>> {
        let reused = || {
            let message = format!("request id {:?} was already used for a different call", self.id.id);
            Reason::RequestIdReused.because(message)
        };
        let first = view.get::<Remembered>(&self.key)?;
        Ok(first.map(|first| if first.digest == self.id.digest { Ok(first.reply) } else { Err(reused()) }))
    }

    /// A claim that found nothing is asked again under the same id until it finds something.
    pub fn remember(self, reply: &Reply, at: Time, draft: &mut Draft) {
        if *reply != Reply::Lease(None) {
            draft.put(self.key, &Remembered { digest: self.id.digest, at, reply });
        }
    }
}

impl Store {
    /// The first reply to this request, if it has had one.
    pub async fn replay(&self, actor: &Actor, request: &RequestId) -> Result<Option<Reply>> {
        Ok(self.view(|view| Request::new(actor, request).first_answer(view))?.transpose()?)
    }

    /// [`Store::put_errors`], unless this request has already stored them.
    pub async fn put_errors_once(
        &self,
        actor: &Actor,
        request: RequestId,
        errors: Vec<ErrorEvent>,
    ) -> Result<()> {
        if self.replay(actor, &request).await?.is_some() {
            return Ok(());
        }
        let actor = actor.clone();
        self.write(errors.len() / 4, move |draft| {
            let request = Request::new(&actor, &request);
            // The first try may have been in the queue when the retry came.
            if request.first_answer(draft.view())?.is_some() {
                return Ok(());
            }
            request.remember(&Reply::Done, crate::now(), draft);
            draft.put_errors(errors)
        })
        .await
    }
}
