//! A repo on this machine: a bare one, or a clone that somebody works in.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Commit, Error, Result, command::Git};

/// A clone's record of its remote's default branch.
pub(crate) const REMOTE_HEAD: &str = "refs/remotes/origin/HEAD";

#[derive(Clone)]
pub(crate) struct LocalRepo {
    pub git_dir: PathBuf,
    /// Holds the refs and the config. It differs from `git_dir` in a linked working tree.
    common_dir: PathBuf,
    /// The folder that the path names: empty, or ending in a slash.
    pub prefix: String,
    pub is_bare: bool,
}

impl LocalRepo {
    pub async fn find(path: &str) -> Result<Self> {
        let ask = ["--git-common-dir", "--git-dir", "--is-bare-repository", "--show-prefix"];
        let git = Git::as_user(None).args(["-C", path, "rev-parse", "--path-format=absolute"]);
        let output = git.args(ask).output().await?;
        let text = String::from_utf8_lossy(&output.stdout);
        match text.lines().collect::<Vec<_>>()[..] {
            [common_dir, git_dir, is_bare, prefix] if output.success => Ok(LocalRepo {
                git_dir: git_dir.into(),
                common_dir: common_dir.into(),
                prefix: prefix.into(),
                is_bare: is_bare == "true",
            }),
            _ => Err(Error::NeedsPerson(format!(
                "{path} is not in a git repo ({}): run `git init` there and commit, or correct the repo's `url`",
                output.stderr
            ))),
        }
    }

    pub fn config_file(&self) -> PathBuf {
        self.common_dir.join("config")
    }

    /// A branch's tip, where it can be had without starting git.
    pub fn peek(&self, branch: &str) -> Option<Commit> {
        fs::read_to_string(self.common_dir.join("refs/heads").join(branch)).ok()?.trim_end().parse().ok()
    }

    /// The text of the file that names the default branch. While it is unchanged, so is that branch.
    pub fn peek_default(&self) -> Option<String> {
        fs::read_to_string(self.common_dir.join(if self.is_bare { "HEAD" } else { REMOTE_HEAD })).ok()
    }

    /// Where a clone pushes to reach `forge_repo`, an `owner/name`: the remote of that name, or else `origin`,
    /// or else its only one.
    pub async fn push_url(&self, forge_repo: &str) -> Result<Option<String>> {
        let listing = Git::as_user(Some(&self.git_dir)).args(["remote", "--verbose"]).text().await?;
        let remotes = listing.lines().filter_map(|line| line.strip_suffix(" (push)")?.split_once('\t'));
        let remotes = Vec::from_iter(remotes);
        let rank = |&&(name, url): &&(&str, &str)| (!names_repo(url, forge_repo), name != "origin");
        let best = remotes.iter().min_by_key(rank);
        if remotes.len() > 1 && best.is_some_and(|best| rank(&best) == (true, true)) {
            let clone = self.git_dir.display();
            return Err(Error::NeedsPerson(format!(
                "no remote of {clone} is {forge_repo}, or is named origin"
            )));
        }
        let top = self.common_dir.parent().unwrap_or(Path::new("/"));
        Ok(best.map(|&(_, url)| if is_url(url) { url.into() } else { top.join(url).display().to_string() }))
    }
}

/// Git's own rule: a colon before the first slash makes a URL, as in `host:path`.
pub(crate) fn is_url(text: &str) -> bool {
    text.split('/').next().is_some_and(|start| start.contains(':'))
}

fn names_repo(url: &str, forge_repo: &str) -> bool {
    let url = url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    url.strip_suffix(&forge_repo.to_lowercase()).is_some_and(|start| start.ends_with(['/', ':']))
}
