//! The log as a stream. Each watcher reads the store at its own pace, so a slow one holds one batch of events
//! and delays nobody.

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use thymus_engine::Error;
use thymus_model::{Actor, Event, EventKind};
use thymus_proto as pb;
use tonic::Status;

use super::{
    errors::{invalid, status},
    fields::time,
    messages,
    words::Word,
};
use crate::{Host, view::Result};

const BATCH: usize = 256;

struct Watcher {
    host: Host,
    actor: Actor,
    kinds: Vec<EventKind>,
    cursor: u64,
    end: u64,
}

pub async fn events(
    host: Host,
    actor: Actor,
    request: pb::WatchEventsRequest,
) -> Result<BoxStream<'static, std::result::Result<pb::WatchEventsResponse, Status>>> {
    let pb::WatchEventsRequest { after_cursor, since_time, kinds, stop_at_end } = request;
    let start = host.read(&actor, move |view| {
        let newest = view.board.tally.last_event;
        // Waiting for the log to catch up would silently skip events, as after a restore.
        if after_cursor > newest {
            return Err(invalid(format!(
                "the cursor {after_cursor} is past the log's end, which is {newest}"
            )));
        }
        let since = time(since_time)?.map(|since| view.cursor_before(since)).transpose()?;
        Ok((after_cursor.max(since.unwrap_or(0)), if stop_at_end { newest } else { u64::MAX }))
    });
    let (cursor, end) = start.await?;
    let watcher = Watcher { host, actor, kinds: EventKind::read_all(&kinds)?, cursor, end };
    let message = |event| Ok(pb::WatchEventsResponse { event: Some(messages::event(event)) });
    let batches = stream::try_unfold(watcher, Watcher::next).map_err(status);
    Ok(batches.map_ok(move |batch| stream::iter(batch.into_iter().map(message))).try_flatten().boxed())
}

impl Watcher {
    async fn next(mut self) -> Result<Option<(Vec<Event>, Self)>> {
        let cursor = self.cursor;
        if cursor >= self.end {
            return Ok(None);
        }
        let mut changes = self.host.engine.store().changes();
        let news = async {
            let changed = changes.wait_for(|board| board.tally.last_event > cursor).await.map(drop);
            changed.map_err(|_| Error::Unavailable("the store has closed".to_owned()))
        };
        self.host.while_serving(&self.actor, news).await?;
        self.host.still_serves(&self.actor)?;
        let mut batch;
        (batch, self.cursor) = self.host.read(&self.actor, move |view| view.events(cursor, BATCH)).await?;
        batch.retain(|event| {
            event.cursor <= self.end && (self.kinds.is_empty() || self.kinds.contains(&event.kind()))
        });
        Ok(Some((batch, self)))
    }
}
