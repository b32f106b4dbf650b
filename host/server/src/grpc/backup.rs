//! A backup as a stream. The store writes it on a thread of its own, no faster than the client reads.

use std::{io, time::Duration};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use thymus_engine::Error;
use thymus_model::{Actor, Role};
use thymus_proto as pb;
use tokio::{runtime::Handle, sync::mpsc};
use tonic::Status;

use super::errors::status;
use crate::{Host, view::Result};

const MAX_CHUNK_BYTES: usize = 1 << 20;
const CHUNKS_AHEAD: usize = 8;
/// While a backup lasts the store keeps old records for it, and deletes no blob.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub type Chunks = BoxStream<'static, std::result::Result<pb::BackupResponse, Status>>;

pub fn chunks(host: Host, actor: Actor) -> Result<Chunks> {
    host.engine.authorise(&actor, Role::Operator)?;
    actor.require_repo("")?;
    tracing::info!(by = %actor.author(), "a backup has begun");
    let (chunks, mut written) = mpsc::channel(CHUNKS_AHEAD);
    let store = host.engine.store().clone();
    let writing = tokio::task::spawn_blocking(move || store.backup(Client { host, actor, chunks }));
    let failure = stream::once(writing).filter_map(async |ended| match ended {
        Ok(written) => written.err().map(Error::from),
        Err(error) => Some(Error::Unavailable(format!("the backup stopped: {error}"))),
    });
    let chunks = stream::poll_fn(move |context| written.poll_recv(context));
    let messages = chunks.map(|chunk| Ok(pb::BackupResponse { chunk }));
    Ok(messages.chain(failure.map(|error| Err(status(error)))).boxed())
}

struct Client {
    host: Host,
    actor: Actor,
    chunks: mpsc::Sender<Vec<u8>>,
}

impl io::Write for Client {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(MAX_CHUNK_BYTES)];
        let send = async {
            self.host.still_serves(&self.actor)?;
            let sent = self.chunks.send_timeout(chunk.to_vec(), PATIENCE).await;
            sent.map_err(|_| Error::Unavailable("the client has stopped reading".to_owned()))
        };
        Handle::current().block_on(self.host.while_serving(&self.actor, send)).map_err(io::Error::other)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
