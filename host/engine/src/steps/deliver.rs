//! An approved patch leaves the host. Doing it twice has the effect of doing it once.

use thymus_config::Deliver;
use thymus_git::{Commit, Fit};
use thymus_github::NewPull;
use thymus_model::{Delivery, Patch, PullRequest, StepResult, Verdict};
use thymus_store::now;

use super::{Context, Stepped, blocked, message::Message, verify::verified};
use crate::tasks::Leash;

impl Context {
    pub(super) async fn deliver(&self, leash: &Leash) -> Stepped {
        let (attempt, how) = (self.last_attempt()?, self.repo().deliver);
        let patch = self.patch(attempt.patch)?;
        // Without its token, no branch is pushed that would have no pull request.
        let github = (how == Deliver::PullRequest).then(|| self.github()).transpose()?;
        let _turn = self.source.delivery_turn(how == Deliver::Push).await;
        let mirror = self.source.mirror().await?;
        let mut base = mirror.head().await?;

        let mut verification = None;
        let landed = how == Deliver::Push && mirror.applies(&base, &patch).await? == Fit::After;
        if !landed && !self.still_verified(&base, &patch).await? {
            let fresh = self.verify(&patch, leash).await?;
            if !matches!(fresh.verdict, Verdict::Proved | Verdict::Unproved) {
                return Ok(verified(fresh, &patch));
            }
            base = fresh.commit.parse()?;
            verification = Some(fresh);
        }

        let checked = verification.as_ref().or(attempt.verification.as_ref());
        let message = Message { case: &self.case, finding: &self.finding, attempt, verification: checked };
        let deliverer = self.source.deliverer(self.repo()).await?;
        let (branch, commit) = match how {
            Deliver::Push => {
                (mirror.branch().await?, deliverer.deliver_push(&base, &patch, &message.commit()).await?)
            }
            Deliver::Branch | Deliver::PullRequest => {
                let own = Vec::from_iter(
                    self.case.delivery.iter().filter_map(|earlier| earlier.commit.parse().ok()),
                );
                let branch = self.repo().delivery_branch(self.case.id);
                let commit =
                    deliverer.deliver_branch(&base, &patch, &branch, &message.commit(), &own).await?;
                (branch, commit)
            }
        };
        let mut pull_request = None;
        if let Some((client, repo)) = github {
            let (commit, base) = (commit.as_str(), &mirror.branch().await?);
            let (title, body) = (&message.title(), &message.pull_request());
            let pull = client.open(&NewPull { repo, branch: &branch, commit, base, title, body }).await?;
            pull_request = Some(PullRequest { number: pull.number, url: pull.url });
        }
        let (commit, merged) = (commit.to_string(), how == Deliver::Push);
        let delivery = Delivery { branch, commit, patch: patch.digest(), pull_request, at: now(), merged };
        Ok(StepResult::Delivered { delivery, verification })
    }

    /// Whether the base, the finding and the limits are all as they were when the patch passed.
    async fn still_verified(&self, base: &Commit, patch: &Patch) -> Stepped<bool> {
        let attempt = self.last_attempt()?;
        let passed = attempt.verification.as_ref().is_some_and(|verification| {
            verification.commit == base.as_str()
                && matches!(verification.verdict, Verdict::Proved | Verdict::Unproved)
        });
        let same_finding = attempt.basis == self.case.gist.basis;
        Ok(passed && same_finding && self.try_limits(patch).await?.is_none_or(|trial| trial.passed))
    }

    /// The client for the repo's pull requests, and the repo's name on GitHub.
    pub(super) fn github(&self) -> Stepped<(thymus_github::Client, &str)> {
        let github =
            self.repo().github.as_ref().ok_or_else(|| blocked("the repo has no `github` settings"))?;
        Ok((self.engine.github.client(github)?, &github.repo))
    }
}
