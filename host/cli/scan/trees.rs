//! The files that a scan reads: a repo's working tree, or a snapshot where it has none here.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::Permissions,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use tempfile::TempDir;
use thymus_config::{Config, Repo, RepoUrl};
use thymus_git::{Mirror, Snapshot};
use thymus_runner::Tree;

use super::runs::side_by_side;

#[derive(Default)]
pub struct Trees {
    pub by_repo: BTreeMap<String, Result<Tree, String>>,
    /// The repos that have a working tree.
    folders: BTreeMap<String, PathBuf>,
    /// These go from the disk when they are dropped.
    snapshots: Vec<Fetched>,
    here: PathBuf,
}

type Fetched = (Arc<Snapshot>, TempDir);

impl Trees {
    pub async fn open(config: &Config, names: BTreeSet<&String>) -> Trees {
        let hidden = Arc::new(config.secret_files());
        let repos = || names.iter().map(|name| &config.repos[*name]);
        let work = repos().map(|repo| (repo.name.clone(), open(repo.clone(), hidden.clone())));
        let mut trees = Trees { here: env::current_dir().unwrap_or_default(), ..Trees::default() };
        for (repo, opened) in repos().zip(side_by_side("reading", work).await) {
            let tree = opened.map(|(tree, fetched)| {
                trees.snapshots.extend(fetched);
                tree
            });
            let tree = tree.map_err(|error| format!("cannot read the repo `{}`: {error:#}", repo.name));
            trees.by_repo.insert(repo.name.clone(), tree);
            trees.folders.extend(working_folder(repo).map(|folder| (repo.name.clone(), folder.to_owned())));
        }
        trees
    }

    pub fn get(&self, repo: &str) -> Result<&Tree> {
        self.by_repo[repo].as_ref().map_err(|why| anyhow!("{why}"))
    }

    pub fn folder(&self, repo: &str) -> Option<&Path> {
        self.folders.get(repo).map(PathBuf::as_path)
    }

    /// A file as the user would type it here, so that a terminal or an editor can open it.
    pub fn shown(&self, repo: &str, path: &str) -> String {
        let Some(file) = self.folder(repo).map(|folder| folder.join(path)) else {
            return format!("{repo}:{path}");
        };
        let from = |(up, folder): (usize, &Path)| {
            let below = file.strip_prefix(folder).ok().filter(|_| folder.parent().is_some())?;
            Some(Path::new(&"../".repeat(up)).join(below))
        };
        self.here.ancestors().enumerate().find_map(from).as_ref().unwrap_or(&file).display().to_string()
    }
}

fn working_folder(repo: &Repo) -> Option<&Path> {
    let is_bare = |path: &Path| ["HEAD", "objects", "refs"].iter().all(|part| path.join(part).exists());
    match &repo.url {
        RepoUrl::Path(path) if !is_bare(path) => Some(path),
        _ => None,
    }
}

async fn open(repo: Repo, hidden: Arc<Vec<PathBuf>>) -> Result<(Tree, Option<Fetched>)> {
    if let Some(folder) = working_folder(&repo).map(Path::to_owned) {
        return Ok((tokio::task::spawn_blocking(move || Tree::open(&folder, &hidden)).await??, None));
    }
    let private = Permissions::from_mode(0o700);
    let scratch = tempfile::Builder::new().prefix("thymus-scan-").permissions(private).tempdir()?;
    let mirror = Mirror::open(scratch.path().join("mirror"), &repo.url.to_string(), repo.branch).await?;
    let snapshot = mirror.snapshot(&mirror.head().await?).await?;
    Ok((Tree::listed(snapshot.root(), snapshot.entries())?, Some((snapshot, scratch))))
}
