//! The host's copy of each repo.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use thymus_config::{Repo, RepoUrl};
use thymus_git::{Commit, Error, Mirror, Snapshot};
use thymus_model::Digest;
use thymus_runner::Tree;
use tokio::sync::{Mutex, OnceCell, Semaphore, SemaphorePermit};

/// Branches pushed to one repo at a time.
const DELIVERIES_AT_ONCE: u32 = 4;

pub(crate) struct Source {
    folder: PathBuf,
    url: String,
    branch: Option<String>,
    /// Files of secrets, which someone may have committed.
    hidden: Vec<String>,
    mirror: OnceCell<Mirror>,
    newest: Mutex<Option<Files>>,
    is_remote: bool,
    last_head: parking_lot::Mutex<Option<(Instant, Commit)>>,
    deliveries: Semaphore,
    pub following: Semaphore,
}

/// The files of one commit. They stay on disk while this is held.
#[derive(Clone)]
pub(crate) struct Files {
    pub tree: Tree,
    snapshot: Arc<Snapshot>,
}

impl Files {
    pub fn commit(&self) -> &Commit {
        self.snapshot.commit()
    }
}

impl Source {
    pub fn new(repo: &Repo, data: &Path, secret_files: &[PathBuf]) -> Self {
        let inside = |file: &PathBuf| {
            let RepoUrl::Path(root) = &repo.url else { return None };
            Some(file.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok()?.to_str()?.to_owned())
        };
        let hidden: Vec<_> = secret_files.iter().filter_map(inside).collect();
        let url = repo.url.to_string();
        let name = Digest::of_json(&(&repo.name, &url, &repo.branch, &hidden));
        Source {
            folder: data.join("repos").join(name.to_string()),
            url,
            branch: repo.branch.clone(),
            hidden,
            mirror: OnceCell::new(),
            newest: Mutex::default(),
            is_remote: !matches!(repo.url, RepoUrl::Path(_)),
            last_head: Default::default(),
            deliveries: Semaphore::new(DELIVERIES_AT_ONCE as usize),
            following: Semaphore::new(2),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn is_same(&self, other: &Source) -> bool {
        self.folder == other.folder
    }

    pub async fn mirror(&self) -> Result<&Mirror, Error> {
        self.mirror.get_or_try_init(|| Mirror::open(&self.folder, &self.url, self.branch.clone())).await
    }

    /// The tracked branch as it is now.
    pub async fn head(&self) -> Result<Files, Error> {
        let head = self.mirror().await?.head().await?;
        *self.last_head.lock() = Some((Instant::now(), head.clone()));
        self.at(&head).await
    }

    /// Spares a remote the question if it was asked within `age`.
    pub async fn head_within(&self, age: Duration) -> Result<Files, Error> {
        let last = self.last_head.lock().clone();
        match last.filter(|(asked, _)| self.is_remote && asked.elapsed() < age) {
            Some((_, head)) => self.at(&head).await,
            None => self.head().await,
        }
    }

    /// The commit that an attempt names or, if it names none, the branch's head.
    pub async fn commit(&self, named: Option<&str>) -> Result<Commit, Error> {
        match named {
            Some(commit) => commit.parse(),
            None => self.mirror().await?.head().await,
        }
    }

    pub async fn at(&self, commit: &Commit) -> Result<Files, Error> {
        let mut newest = self.newest.lock().await;
        // Letting go of the old snapshot first lets the mirror update it in place.
        if let Some(files) = newest.take().filter(|files| files.commit() == commit) {
            return Ok(newest.insert(files).clone());
        }
        let snapshot = self.mirror().await?.snapshot(commit).await?;
        let files = snapshot
            .entries()
            .filter(|path| !self.hidden.iter().any(|hidden| path.as_os_str() == hidden.as_str()));
        let tree = Tree::listed(snapshot.root(), files);
        let tree = tree.map_err(|error| Error::Later(error.to_string()))?;
        Ok(newest.insert(Files { tree, snapshot }).clone())
    }

    /// Pushes to the tracked branch go `alone`, since each moves the base of the next.
    pub async fn delivery_turn(&self, alone: bool) -> Option<SemaphorePermit<'_>> {
        self.deliveries.acquire_many(if alone { DELIVERIES_AT_ONCE } else { 1 }).await.ok()
    }
}
