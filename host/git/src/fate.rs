//! What became of delivered branches.

use std::collections::{HashMap, HashSet};

use thymus_model::Patch;

use crate::{Commit, Fit, Mirror, Result, mirror::View};

const MAX_REMEMBERED_SQUASHES: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub branch: &'a str,
    pub commit: &'a Commit,
    pub patch: &'a Patch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Open,
    /// By merge commit, fast-forward, squash or rebase, whether or not the branch is still there.
    Merged,
    /// The branch is gone, and its patch is not in the tracked branch.
    Vanished,
}

impl Mirror {
    /// The fate of one delivery. Ask [`Mirror::fates`] about many.
    pub async fn fate(&self, branch: &str, commit: &Commit, patch: &Patch) -> Result<Fate> {
        Ok(self.fates(&[Delivery { branch, commit, patch }]).await?[0])
    }

    /// The fate of each delivery. Those whose files nobody has touched cost no command of their own.
    pub async fn fates(&self, deliveries: &[Delivery<'_>]) -> Result<Vec<Fate>> {
        let fates = self.fates_in(&*self.view().await?, deliveries).await?;
        // A listing is not atomic: it can show a branch as deleted but not yet the merge that came first.
        match fates.contains(&Fate::Vanished) {
            true => self.fates_in(&*self.view().await?, deliveries).await,
            false => Ok(fates),
        }
    }

    async fn fates_in(&self, view: &View, deliveries: &[Delivery<'_>]) -> Result<Vec<Fate>> {
        let patches: Vec<_> = deliveries.iter().map(|delivery| delivery.patch).collect();
        let fits = self.base(&view.head).await?.fits(&patches).await?;
        let ids: String = deliveries.iter().map(|delivery| format!("{}\n", delivery.commit)).collect();
        let list =
            |args: &[&str]| self.objects.git().args(["rev-list", "--ignore-missing", "--stdin"]).args(args);
        let (known, unmerged) = tokio::try_join!(
            list(&["--no-walk"]).input(ids.clone()).text(),
            list(&[&format!("^{}", view.head)]).input(ids).text(),
        )?;
        let [known, unmerged] = [&known, &unmerged].map(|ids| ids.lines().collect::<HashSet<_>>());

        let mut fates = Vec::new();
        for (&Delivery { branch, commit, .. }, fit) in deliveries.iter().zip(fits) {
            let tip = view.tips.get(branch);
            let is_known = known.contains(commit.as_str());
            let mut merged = fit == Fit::After || (is_known && !unmerged.contains(commit.as_str()));
            if !merged && (fit == Fit::Neither || tip.is_none()) {
                // A mirror that was made afresh lacks the commit.
                if let Some(tip) = tip.filter(|_| !is_known) {
                    self.fetch_tip(branch, tip).await?;
                }
                merged =
                    (is_known || self.has(commit).await?) && self.was_squashed(commit, &view.head).await?;
            }
            fates.push(match (merged, tip) {
                (true, _) => Fate::Merged,
                (false, Some(_)) => Fate::Open,
                (false, None) => Fate::Vanished,
            });
        }
        Ok(fates)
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
