//! The host's bare copy of a repo.

use std::{
    collections::{HashMap, VecDeque},
    fs, io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use thymus_model::Patch;

use crate::{
    Base, Commit, Error, Fit, Result, base::Origin, blocking, objects::Objects, remote::Remote,
    snapshot::Snapshots,
};

/// Delivered commits have no ref here, so nothing may be pruned.
const CONFIG: &str = "bare = true\nfsync = committed\nfsyncMethod = batch\n[gc]\npruneExpire = never";
const TRACKED_REF: &str = "refs/heads/main";
/// Holds the remote's name and, on a second line, the default branch that it had at first sight.
const DEFAULT_BRANCH_FILE: &str = "default-branch";
const CACHED_BASES: usize = 4;

/// A bare copy of one branch of a repo. If the repo's path names a subfolder, all paths start there.
pub struct Mirror {
    pub(crate) objects: Objects,
    pub(crate) remote: Remote,
    pub(crate) snapshots: Snapshots,
    /// Whether each delivered commit had been squashed into the head that it was last held against.
    pub(crate) squashes: parking_lot::Mutex<HashMap<Commit, (Commit, bool)>>,
    configured_branch: Option<String>,
    looks_begun: AtomicU64,
    /// The number and result of the last look that finished. Its lock is held while fetching.
    last_look: tokio::sync::Mutex<Option<(u64, Result<Arc<View>>)>>,
    last_view: parking_lot::Mutex<Option<Arc<View>>>,
    bases: tokio::sync::Mutex<VecDeque<Arc<Base>>>,
}

/// The remote at one moment. The mirror has `head`.
pub(crate) struct View {
    pub branch: String,
    pub head: Commit,
    pub tips: HashMap<String, Commit>,
}

impl Mirror {
    /// Opens the mirror in `dir`, which one process uses at a time, and clears what a crash left there.
    /// It does not use the network. With no `branch` it follows the repo's default branch.
    pub async fn open(dir: impl AsRef<Path>, url: &str, branch: Option<String>) -> Result<Self> {
        branch.as_deref().map_or(Ok(()), check_branch)?;
        let remote = Remote::new(url).await?;
        let (dir, format) = (std::path::absolute(dir)?, remote.object_format.clone());
        let objects = blocking(move || {
            let objects = Objects::create(&dir, &format, CONFIG)?;
            remove_leftovers(&dir)?;
            // Old snapshots can be large, and nothing needs to wait for them to go.
            let old: Vec<_> = fs::read_dir(dir.join("tmp"))?.flatten().collect();
            std::thread::spawn(move || old.iter().for_each(|child| _ = fs::remove_dir_all(child.path())));
            Ok(objects)
        })
        .await?;
        Ok(Mirror {
            objects,
            remote,
            snapshots: Snapshots::default(),
            squashes: Default::default(),
            configured_branch: branch,
            looks_begun: AtomicU64::new(0),
            last_look: Default::default(),
            last_view: Default::default(),
            bases: Default::default(),
        })
    }

    /// The tracked branch's tip, as it was at some moment after this call began.
    pub async fn head(&self) -> Result<Commit> {
        let last = self.last_view.lock().clone();
        match last.filter(|view| self.remote.peek(&view.branch).as_ref() == Some(&view.head)) {
            Some(unmoved) => Ok(unmoved.head.clone()),
            None => Ok(self.view().await?.head.clone()),
        }
    }

    /// The tracked branch's name.
    pub async fn branch(&self) -> Result<String> {
        let last = self.last_view.lock().as_ref().map(|view| view.branch.clone());
        match last {
            Some(branch) => Ok(branch),
            None => Ok(self.view().await?.branch.clone()),
        }
    }

    /// See [`Base::checkout`].
    pub async fn checkout(&self, commit: &Commit, dest: &Path, patch: Option<&Patch>) -> Result<()> {
        self.base(commit).await?.checkout(dest, patch).await
    }

    /// See [`Base::diff`].
    pub async fn diff(&self, commit: &Commit, dir: &Path) -> Result<Patch> {
        self.base(commit).await?.diff(dir).await
    }

    /// The patch that a unified diff makes of the commit's files.
    pub async fn parse(&self, commit: &Commit, diff: &[u8]) -> Result<Patch> {
        self.base(commit).await?.parse(diff).await
    }

    /// The commit's files, without history, for [`Base::unpack`].
    pub async fn bundle(&self, commit: &Commit) -> Result<Vec<u8>> {
        self.base(commit).await?.bundle().await
    }

    pub async fn applies(&self, commit: &Commit, patch: &Patch) -> Result<Fit> {
        self.base(commit).await?.fit(patch).await
    }

    /// Looks at the remote. Callers that wait behind one look share the next.
    pub(crate) async fn view(&self) -> Result<Arc<View>> {
        let begun_before = self.looks_begun.load(Ordering::SeqCst);
        let mut last = self.last_look.lock().await;
        if let Some((_, view)) = last.as_ref().filter(|(number, _)| *number > begun_before) {
            return view.clone();
        }
        let number = self.looks_begun.fetch_add(1, Ordering::SeqCst) + 1;
        let view = self.look().await.map(Arc::new);
        if let Ok(view) = &view {
            *self.last_view.lock() = Some(view.clone());
        }
        *last = Some((number, view.clone()));
        view
    }

    async fn look(&self) -> Result<View> {
        let (branch, tips) = self.find_branch().await?;
        let known = self.last_view.lock().as_ref().map(|view| view.head.clone());
        if let Some(head) = known.filter(|head| tips.get(&branch) == Some(head)) {
            return Ok(View { branch, head, tips });
        }
        // Only a fetch that was killed can have left these, since fetches take turns.
        for lock in [&format!("{TRACKED_REF}.lock"), "shallow.lock"] {
            let _ = fs::remove_file(self.objects.git_dir.join(lock));
        }
        self.remote.fetch(&self.objects.git_dir, &format!("+refs/heads/{branch}:{TRACKED_REF}")).await?;
        let head = self.objects.git().args(["rev-parse", "--verify", TRACKED_REF]).text().await?.parse()?;
        Ok(View { branch, head, tips })
    }

    /// The tracked branch's name, and the tips of all branches.
    async fn find_branch(&self) -> Result<(String, HashMap<String, Commit>)> {
        let (dir, name) = (&self.objects.git_dir, self.remote.name());
        let file = dir.join(DEFAULT_BRANCH_FILE);
        let remembered =
            || Some(fs::read_to_string(&file).ok()?.strip_prefix(&format!("{name}\n"))?.to_owned());
        let lacks = |what: &str| {
            Error::NeedsPerson(format!("{name} has no {what}: commit to it, or set the repo's `branch`"))
        };
        if let Some(branch) = self.configured_branch.clone().or_else(remembered) {
            let tips = self.remote.branches(dir, false).await?.tips;
            if tips.contains_key(&branch) {
                return Ok((branch, tips));
            }
            // A server's default branch may be renamed. A local repo's is only what happens to be checked out.
            if self.configured_branch.is_some() || self.remote.is_local() {
                return Err(lacks(&format!("branch {branch}")));
            }
        }
        let branches = self.remote.branches(dir, true).await?;
        let default = branches.default.filter(|branch| branches.tips.contains_key(branch));
        let branch = default.ok_or_else(|| lacks("default branch with a commit"))?;
        let draft = dir.join("tmp").join(DEFAULT_BRANCH_FILE);
        fs::write(&draft, format!("{name}\n{branch}"))?;
        fs::File::open(&draft)?.sync_all()?;
        fs::rename(draft, file)?;
        Ok((branch, branches.tips))
    }

    pub(crate) async fn has(&self, commit: &Commit) -> Result<bool> {
        Ok(self.objects.resolve(&format!("{commit}^{{commit}}")).await?.is_some())
    }

    /// Brings in a branch other than the tracked one, whose tip was seen to be `tip`.
    pub(crate) async fn fetch_tip(&self, branch: &str, tip: &Commit) -> Result<()> {
        if !self.has(tip).await? {
            let _turn = self.last_look.lock().await;
            self.remote.fetch(&self.objects.git_dir, &format!("refs/heads/{branch}")).await?;
        }
        Ok(())
    }

    pub(crate) async fn base(&self, commit: &Commit) -> Result<Arc<Base>> {
        let mut bases = self.bases.lock().await;
        if let Some(base) = bases.iter().find(|base| base.commit() == commit) {
            return Ok(base.clone());
        }
        let base = Arc::new(self.read_base(commit).await?);
        bases.truncate(CACHED_BASES - 1);
        bases.push_front(base.clone());
        Ok(base)
    }

    async fn read_base(&self, commit: &Commit) -> Result<Base> {
        let (objects, prefix) = (self.objects.clone(), self.remote.prefix.clone());
        let revision = format!("{commit}:{prefix}");
        let mut tree_id = objects.resolve(&revision).await?;
        if tree_id.is_none() {
            // The mirror may be newer than the record that names the commit, as after a restore.
            self.view().await?;
            tree_id = objects.resolve(&revision).await?;
        }
        let Some(tree_id) = tree_id else {
            return Err(Error::NeedsPerson(match self.has(commit).await? {
                true => format!("nothing under {prefix} is committed in {}: commit it", self.remote.name()),
                false => format!("{} no longer has commit {commit}", self.remote.name()),
            }));
        };
        let mut outer_ignores = Vec::new();
        for folder in Path::new(&prefix).ancestors().skip(1) {
            let file = format!("{commit}:{}", folder.join(".gitignore").display());
            let text = objects.git().args(["cat-file", "blob", &file]).output().await?.stdout;
            outer_ignores.push((folder.display().to_string(), String::from_utf8_lossy(&text).into()));
        }
        let tree = Arc::new(objects.tree(&tree_id).await?);
        let origin = Origin { commit: commit.clone(), tree_id, prefix, outer_ignores };
        Ok(Base { objects, origin, tree, _unpacked: None })
    }
}

/// Refuses what would change the meaning of a refspec. Git checks the rest.
pub(crate) fn check_branch(name: &str) -> Result<()> {
    match name.is_empty()
        || name.contains("..")
        || name.contains(|c: char| c <= ' ' || ":*?[\\^~".contains(c))
    {
        true => Err(Error::NeedsPerson(format!("{name:?} is not a name that git allows for a branch"))),
        false => Ok(()),
    }
}

/// Removes the locks and half-written packs of a git that was killed.
fn remove_leftovers(dir: &Path) -> io::Result<()> {
    for child in fs::read_dir(dir)?.flatten() {
        let name = child.file_name().to_string_lossy().into_owned();
        if name.ends_with(".lock") || name.starts_with("tmp_") {
            let _ = fs::remove_file(child.path()).or_else(|_| fs::remove_dir_all(child.path()));
        } else if child.path().is_dir() && name.len() > 2 && name != "tmp" {
            // The folders with shorter names hold only loose objects.
            remove_leftovers(&child.path())?;
        }
    }
    Ok(())
}
