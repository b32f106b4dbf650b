//! Delivering a patch as one commit. Each call may be repeated after a crash at any point.

use thymus_model::Patch;

use crate::{
    Commit, Error, Fit, Mirror, Result, base::AUTHOR, command::Git, mirror::check_branch, remote::Pushed,
};

impl Mirror {
    /// Puts the patch on `branch`, on top of `base`, and returns its commit.
    ///
    /// A branch that already holds the patch is adopted. Any other is replaced only if it has been merged,
    /// or its tip is one of `own`, the commits that the caller delivered earlier.
    pub async fn deliver_branch(
        &self,
        base: &Commit,
        patch: &Patch,
        branch: &str,
        message: &str,
        own: &[Commit],
    ) -> Result<Commit> {
        check_branch(branch)?;
        let view = self.view().await?;
        if branch == view.branch {
            return Err(Error::BranchTaken(branch.into()));
        }
        let tip = view.tips.get(branch);
        if let Some(tip) = tip {
            self.fetch_tip(branch, tip).await?;
            let unmerged = self.commits(&[tip.as_str(), &format!("^{base}")], None).await?;
            let merged = match &unmerged[..] {
                [] => true,
                [only] => self.was_squashed(only, base).await?,
                _ => false,
            };
            // A merged patch that applies again was reverted, and its old commit cannot be merged twice.
            let spent = merged && self.applies(base, patch).await? == Fit::Before;
            // A person may have added to the delivery, or merged the tracked branch into it.
            for commit in unmerged.last().into_iter().chain([tip]).filter(|_| !spent) {
                if self.is_patch(commit, patch).await? {
                    return Ok(commit.clone());
                }
            }
            if !merged && !own.contains(tip) {
                return Err(Error::BranchTaken(branch.into()));
            }
        }
        let commit = self.commit(base, patch, message).await?;
        match self.remote.push(&self.objects.git_dir, branch, tip, &commit, false).await? {
            Pushed::Done => Ok(commit),
            Pushed::Moved => Err(Error::Later(format!("the branch {branch} moved during the delivery"))),
        }
    }

    /// Puts the patch on the tracked branch, which must still be at `base`, and returns its commit.
    /// If the patch has landed already, that commit is adopted.
    pub async fn deliver_push(&self, base: &Commit, patch: &Patch, message: &str) -> Result<Commit> {
        let view = self.view().await?;
        let since_base = format!("^{base}");
        let range = match self.applies(base, patch).await? {
            Fit::Before => [view.head.as_str(), &since_base],
            Fit::After => [base.as_str(), "--max-count=1"],
            Fit::Neither => return Err(Error::Conflict),
        };
        for commit in self.commits(&range, Some(patch)).await? {
            if self.is_patch(&commit, patch).await? {
                return Ok(commit);
            }
        }
        if view.head != *base {
            return Err(Error::BaseMoved);
        }
        let commit = self.commit(base, patch, message).await?;
        // The commit is a child of the tip that the push expects, so this can only fast-forward.
        match self.remote.push(&self.objects.git_dir, &view.branch, Some(base), &commit, true).await? {
            Pushed::Done => Ok(commit),
            Pushed::Moved => Err(Error::BaseMoved),
        }
    }

    async fn commit(&self, base: &Commit, patch: &Patch, message: &str) -> Result<Commit> {
        if patch.is_empty() {
            return Err(Error::BadPatch("the patch changes nothing".into()));
        }
        self.base(base).await?.must_apply(patch).await?;
        let tree = self.objects.write_tree(base.as_str(), &self.remote.prefix, patch).await?;
        let message = message.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        let (name, email) = AUTHOR;
        let commit = |git: Git| {
            let git = git.env("GIT_AUTHOR_NAME", name).env("GIT_AUTHOR_EMAIL", email);
            let git = git.args(["-c", "user.useConfigOnly=true", "-c", "i18n.commitEncoding=UTF-8"]);
            git.args(["commit-tree", &tree, "-p", base.as_str()])
                .input(format!("{}\n", message.trim()))
                .text()
        };
        // The user is the committer where git knows them, since some servers take no other.
        match commit(Git::as_user(Some(&self.objects.git_dir))).await {
            Ok(id) => id.parse(),
            Err(_) => {
                let git =
                    self.objects.git().env("GIT_COMMITTER_NAME", name).env("GIT_COMMITTER_EMAIL", email);
                commit(git).await?.parse()
            }
        }
    }

    /// The commits of a range, newest first: all of them, or those that touch the patch's first path.
    async fn commits(&self, range: &[&str], touching: Option<&Patch>) -> Result<Vec<Commit>> {
        let path =
            touching.and_then(|patch| patch.paths().next()).map(|path| self.remote.prefix.clone() + path);
        let git = self.objects.git().args(["rev-list", "--topo-order"]).args(range).args(["--"]).args(path);
        git.text().await?.lines().map(str::parse).collect()
    }

    /// Whether the commit makes exactly this patch to its parent.
    async fn is_patch(&self, commit: &Commit, patch: &Patch) -> Result<bool> {
        let list = ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit.as_str()];
        let touched = self.objects.git().args(list).bytes().await?;
        if patch.is_empty() || touched.iter().filter(|&&byte| byte == 0).count() != patch.changes.len() {
            return Ok(false);
        }
        let Some(parent) = self.objects.resolve(&format!("{commit}^")).await? else { return Ok(false) };
        Ok(self.applies(&parent.parse()?, patch).await? == Fit::Before
            && self.applies(commit, patch).await? == Fit::After)
    }
}
