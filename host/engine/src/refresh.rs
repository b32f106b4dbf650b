//! Asking many remotes for their heads, so that one which hangs does not hold up the rest.

use std::{sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use thymus_git::Error;
use tokio_util::task::AbortOnDropHandle;

use crate::repos::Source;

/// How long a remote may be silent, beyond what is usual for it, while other repos wait.
const PATIENCE: Duration = Duration::from_secs(3);
const SILENCE_POLL: Duration = Duration::from_millis(100);

pub(crate) struct Refreshed {
    /// In the order of the sources.
    pub outcomes: Vec<Result<(), Error>>,
    /// Goes on asking the remotes that were silent, and tells whether any has answered after all.
    pub stragglers: BoxFuture<'static, bool>,
}

/// Refreshes the sources that were not asked within `age`. Once one is ready, it does not wait for silent remotes.
pub(crate) async fn refresh_all(sources: impl IntoIterator<Item = Arc<Source>>, age: Duration) -> Refreshed {
    let sources = Vec::from_iter(sources);
    let mut asking = FuturesUnordered::new();
    for (index, source) in sources.iter().cloned().enumerate() {
        // A task of its own, so that it holds no slot or lock unpolled while the caller is busy.
        let refresh = async move { (index, source.refresh_unless_within(age).await) };
        asking.push(AbortOnDropHandle::new(tokio::spawn(refresh)));
    }
    let mut ended = vec![None; sources.len()];
    let outcomes = loop {
        match tokio::time::timeout(SILENCE_POLL, asking.next()).await {
            Ok(Some(Ok((index, outcome)))) => ended[index] = Some(outcome),
            Ok(Some(Err(_))) => {}
            Ok(None) => {
                let stopped = || Err(Error::Later("a fault in Thymus stopped the fetch".to_owned()));
                break ended.into_iter().map(|outcome| outcome.unwrap_or_else(stopped)).collect();
            }
            Err(_) if ended.contains(&Some(Ok(()))) => {
                let so_far = ended.iter().zip(&sources);
                let so_far = so_far.map(|(outcome, source)| outcome.clone().or_else(|| give_up_on(source)));
                if let Some(outcomes) = so_far.collect() {
                    break outcomes;
                }
            }
            Err(_) => {}
        }
    };
    let answered = asking.fold(false, async |any, ended| any || matches!(ended, Ok((_, Ok(())))));
    Refreshed { outcomes, stragglers: answered.boxed() }
}

fn give_up_on(source: &Source) -> Option<Result<(), Error>> {
    let why = "its remote has not answered, and the other repos went ahead";
    (source.silent_for() > PATIENCE).then(|| Err(Error::Later(why.to_owned())))
}
