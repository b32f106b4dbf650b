//! Runs of checks: whole ones, which open and resolve cases, and looks at one subject, which store nothing.

use std::{
    collections::{HashMap, HashSet},
    panic::AssertUnwindSafe,
    sync::Arc,
    time::Duration,
};

use futures::{FutureExt, StreamExt, stream};
use parking_lot::Mutex;
use thymus_model::{
    Actor, Command, Digest, ErrorEvent, Reply, RepoResult, Report, Role, Run, RunResult, Time,
};
use thymus_runner::{ErrorLog, Request, Tree};
use thymus_store::{Store, now};
use tokio::sync::{RwLock, Semaphore, oneshot};

use crate::{Engine, Error, Result, calls::blocking, setup::Setup};

/// Repos that one run works on at a time.
const REPOS_AT_ONCE: usize = 4;
/// The rest between runs that errors set off, so that a storm of them cannot keep a core busy.
const REST_AFTER_WAKING: Duration = Duration::from_millis(500);
/// How old a remote branch's head may be for such a run, so that a storm of errors is no storm of fetches.
const HEAD_AGE_ON_WAKING: Duration = Duration::from_secs(60);
const MAX_UNREAD_LOGGED: usize = 100;

#[derive(Default)]
pub(crate) struct Checks {
    turns: Mutex<HashMap<String, Arc<Turns>>>,
    /// The services whose errors no check reads, of which the log has told.
    unread: Mutex<HashSet<String>>,
}

/// These outlive a reload.
pub(crate) struct Turns {
    /// A whole run goes alone. Were a look to overtake one, the run's older news could reopen a case.
    pub runs: RwLock<()>,
    /// One run that errors have set off may wait. More would read the same errors.
    waking: Arc<Semaphore>,
}

impl Checks {
    pub fn turns(&self, check: &str) -> Arc<Turns> {
        let new = || Arc::new(Turns { runs: RwLock::new(()), waking: Arc::new(Semaphore::new(1)) });
        self.turns.lock().entry(check.to_owned()).or_insert_with(new).clone()
    }

    /// A misspelt service would otherwise look like a healthy one.
    pub fn unread(&self, service: &str) -> String {
        let warning = format!("no check reads the errors of {service:?}: add it to a check's `allow.events`");
        let mut logged = self.unread.lock();
        if logged.len() < MAX_UNREAD_LOGGED && logged.insert(service.to_owned()) {
            tracing::warn!("{warning}");
        }
        warning
    }
}

impl Engine {
    /// Runs a check now, and waits. The run goes on if the caller leaves.
    pub async fn run_check(&self, actor: &Actor, name: &str) -> Result<Run> {
        actor.require_role(Role::Operator)?;
        self.config().policy.check(name)?.repos.iter().try_for_each(|repo| actor.require_repo(repo))?;
        let (engine, name, (answer, answered)) = (self.clone(), name.to_owned(), oneshot::channel());
        self.in_background(async move {
            let turns = engine.checks.turns(&name);
            let _alone = turns.runs.write().await;
            let _ = answer.send(engine.run(&name, Time::default(), Duration::ZERO).await);
        });
        let stopping = || Error::Unavailable("the host is stopping".to_owned());
        let id = answered.await.map_err(|_| stopping())??;
        self.store.run(id)?.ok_or_else(stopping)
    }

    pub(crate) fn run_on_schedule(&self, name: String) {
        let engine = self.clone();
        let slot = self.store.board().checks.get(&name).map(|status| status.due).unwrap_or_default();
        self.in_background(async move {
            let turns = engine.checks.turns(&name);
            let _alone = turns.runs.write().await;
            let _ = engine.run(&name, slot, Duration::ZERO).await;
        });
    }

    /// Runs a check soon, because there are errors for it to read.
    pub(crate) fn wake(&self, name: &str) {
        let turns = self.checks.turns(name);
        let Ok(waiting) = turns.waking.clone().try_acquire_owned() else { return };
        let (engine, name) = (self.clone(), name.to_owned());
        self.in_background(async move {
            let last = engine.store.board().checks.get(&name).and_then(|status| status.last_run);
            tokio::time::sleep(REST_AFTER_WAKING.saturating_sub(now().since(last.unwrap_or_default()))).await;
            let _alone = turns.runs.write().await;
            drop(waiting);
            let _ = engine.run(&name, Time::default(), HEAD_AGE_ON_WAKING).await;
        });
    }

    /// The run counts as starting no earlier than `slot`, even if the clock has gone back.
    async fn run(&self, check: &str, slot: Time, head_age: Duration) -> Result<u64> {
        let (started, repos) = loop {
            let (setup, started) = (self.setup(), now().max(slot));
            let names = setup.config.policy.check(check)?.repos.clone();
            let runs = Vec::from_iter(
                names.into_iter().map(|repo| self.run_in_repo(&setup, check, repo, head_age).boxed()),
            );
            let repos: Vec<_> = stream::iter(runs).buffered(REPOS_AT_ONCE).collect().await;
            // What an old detector said must not be taken for the new one's first run.
            if Arc::ptr_eq(&setup, &self.setup()) {
                break (started, repos.into_iter().collect::<Result<_>>()?);
            }
        };
        let mut result = RunResult { check: check.to_owned(), started, repos };
        if self.config().checks.get(check).is_some_and(|check| !check.allow.events.is_empty()) {
            result.once_across_repos();
        }
        let checkpoints = self.store.board().checks.get(check).map(|status| status.checkpoints.clone());
        let reply = self.store.apply(Command::RunEnded(result), None).await?;
        // Errors can set off two runs a second, each with a new checkpoint: too many to keep for a day.
        let store = self.store.clone();
        blocking(move || checkpoints.into_iter().flatten().for_each(|(_, old)| store.drop_checkpoint(old)))
            .await;
        match reply {
            Reply::Run(id) => Ok(id),
            other => unreachable!("the end of a run was answered with {other:?}"),
        }
    }

    async fn run_in_repo(
        &self,
        setup: &Setup,
        check: &str,
        repo: String,
        head_age: Duration,
    ) -> Result<RepoResult> {
        let run = async {
            let (detector, files) =
                tokio::join!(setup.detector(&self.runner, check), setup.repos[&repo].head_within(head_age));
            let files = files.map_err(|error| format!("cannot read repo {repo}: {error}"))?;
            let request = self.request(check, &repo, files.tree.clone())?;
            Ok((Some(files.commit().to_string()), detector?.run(request).await))
        };
        let ended = AssertUnwindSafe(run).catch_unwind().await;
        let ended =
            ended.unwrap_or_else(|_| Err("a fault in Thymus stopped the run; see the host's log".to_owned()));
        let (commit, mut report) = ended.unwrap_or_else(|why| (None, Report::failed(why)));
        let (status, findings) = (report.status(), report.sightings.len());
        match report.problems().first() {
            Some(cause) => tracing::warn!(check, repo, %status, findings, commit, cause, "ran"),
            None => tracing::info!(check, repo, %status, findings, "ran"),
        }
        let checkpoint = match report.checkpoint.take() {
            Some(bytes) => {
                // No other check can then have the same blob, so this one may drop it.
                let owned = [&Digest::of([check, &repo]).0[..], &bytes].concat();
                Some(self.keep(move |store| store.put_blob(&owned)).await?)
            }
            None => None,
        };
        let log = self.keep_log(std::mem::take(&mut report.log)).await?;
        Ok(RepoResult { repo, commit, report, checkpoint, log })
    }

    /// A run's input. Two runs on clones of it see the same time, checkpoint and errors.
    pub(crate) fn request(&self, check: &str, repo: &str, tree: Tree) -> Result<Request, String> {
        let board = self.store.board();
        let checkpoint = board.checks.get(check).and_then(|status| status.checkpoints.get(repo));
        let checkpoint =
            checkpoint.map(|blob| self.store.blob(*blob)).transpose().map_err(|error| error.to_string())?;
        let last = self.store.last_error().map_err(|error| error.to_string())?;
        let errors = ErrorsSoFar { store: self.store.clone(), last };
        Ok(Request {
            checkpoint: checkpoint
                .flatten()
                .and_then(|owned| Some(owned.get(size_of::<Digest>()..)?.to_vec())),
            events: Some(Arc::new(errors)),
            ..Request::new(tree, now())
        })
    }
}

/// The errors that had arrived when a run began, so that a storm cannot keep it reading.
struct ErrorsSoFar {
    store: Store,
    last: u64,
}

impl ErrorLog for ErrorsSoFar {
    fn errors_after(
        &self,
        cursor: u64,
        limit: usize,
        services: &[String],
    ) -> Result<Vec<ErrorEvent>, String> {
        let mut errors =
            self.store.errors_after(cursor, limit, services).map_err(|error| error.to_string())?;
        errors.retain(|error| error.cursor <= self.last);
        Ok(errors)
    }
}
