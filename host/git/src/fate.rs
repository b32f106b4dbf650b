//! What became of delivered branches.

use std::collections::HashMap;

use thymus_model::Patch;

use crate::{Commit, Fit, Mirror, Result, mirror::View};

const MAX_REMEMBERED_SQUASHES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Open,
    /// By merge commit, fast-forward, squash or rebase, whether or not the branch is still there.
    Merged,
    /// The branch is gone, and its patch is not in the tracked branch.
    Vanished,
}

impl Mirror {
    /// The fate of a patch that was delivered as `commit` on `branch`.
    pub async fn fate(&self, branch: &str, commit: &Commit, patch: &Patch) -> Result<Fate> {
        match self.fate_in(&*self.view().await?, branch, commit, patch).await? {
            // A listing is not atomic: it can show a branch as deleted but not yet the merge that came first.
            Fate::Vanished => self.fate_in(&*self.view().await?, branch, commit, patch).await,
            fate => Ok(fate),
        }
    }

    async fn fate_in(&self, view: &View, branch: &str, commit: &Commit, patch: &Patch) -> Result<Fate> {
        let (fit, tip) = (self.applies(&view.head, patch).await?, view.tips.get(branch));
        let is_known = self.has(commit).await?;
        let mut merged = fit == Fit::After || self.is_ancestor(commit, &view.head).await?;
        if !merged && (fit == Fit::Neither || tip.is_none()) {
            // A mirror that was made afresh lacks the commit.
            if let Some(tip) = tip.filter(|_| !is_known) {
                self.fetch_tip(&self.remote, branch, tip).await?;
            }
            merged = (is_known || self.has(commit).await?) && self.was_squashed(commit, &view.head).await?;
        }
        Ok(match (merged, tip) {
            (true, _) => Fate::Merged,
            (false, Some(_)) => Fate::Open,
            (false, None) => Fate::Vanished,
        })
    }

    /// Whether a commit that `head` has gained since `commit` branched off makes all of its edits.
    pub(crate) async fn was_squashed(&self, commit: &Commit, head: &Commit) -> Result<bool> {
        if let Some((_, squashed)) = self.squashes.lock().get(commit).filter(|(asked, _)| asked == head) {
            return Ok(*squashed);
        }
        let log = || self.objects.git().args(["log", "--no-merges", "--no-renames", "--format="]);
        let names = log().args(["-1", "-z", "--name-only", commit.as_str()]).text().await?;
        // One path narrows the search enough, and `--full-diff` shows the rest.
        let paths = names.split_terminator('\0').take(1);
        let diffs = || log().args(["--format=%x00", "--binary", "--unified=0", "--full-diff"]);
        let (ours, theirs) = tokio::try_join!(
            diffs().args(["-1", commit.as_str()]).text(),
            diffs().args(["--max-count=200", head.as_str(), &format!("^{commit}"), "--"]).args(paths).text(),
        )?;
        let ours = edits(&ours);
        let makes_ours = |diff: &str| {
            let theirs = edits(diff);
            ours.iter().all(|(edit, count)| theirs.get(edit).is_some_and(|made| made >= count))
        };
        let squashed = !ours.is_empty() && theirs.split("\n\0").any(makes_ours);
        let mut squashes = self.squashes.lock();
        if squashes.len() >= MAX_REMEMBERED_SQUASHES {
            squashes.clear();
        }
        squashes.insert(commit.clone(), (head.clone(), squashed));
        Ok(squashed)
    }
}

/// How often a diff makes each edit to each file, wherever in the file that is.
fn edits(diff: &str) -> HashMap<(&str, &str), usize> {
    let (mut file, mut edits) = ("", HashMap::new());
    for line in diff.lines().filter(|line| !line.is_empty()) {
        if line.starts_with("diff --git ") {
            file = line;
        } else if !["\0", "@@", "index "].iter().any(|start| line.starts_with(start)) {
            *edits.entry((file, line)).or_default() += 1;
        }
    }
    edits
}
