//! What became of a delivered fix.

use thymus_model::{Delivery, Fate, StepResult};

use super::{Context, Stepped, blocked};

impl Context {
    pub(super) async fn follow(&self) -> Stepped {
        let delivery = self.case.delivery.as_ref().ok_or_else(|| blocked("nothing was delivered"))?;
        let fate = self.fate(delivery).await?;
        if fate != Fate::Open {
            // However the branch ended, the problem may be gone, and then nobody need be asked.
            self.look().await?;
        }
        Ok(StepResult::Followed(fate))
    }

    async fn fate(&self, delivery: &Delivery) -> Stepped<Fate> {
        if delivery.merged {
            return Ok(Fate::Merged);
        }
        let _turn = self.source.following.acquire().await;
        if let Some(pull_request) = &delivery.pull_request {
            let (client, repo) = self.github()?;
            let awaits_pull = async || -> Stepped<bool> {
                let patch = self.patch(Some(delivery.patch))?;
                Ok(self.source.deliverer(self.repo()).await?.awaits_pull(&patch).await?)
            };
            return Ok(match client.state(repo, pull_request.number).await? {
                thymus_github::State::Open => Fate::Open,
                thymus_github::State::Merged if awaits_pull().await? => Fate::Open,
                thymus_github::State::Merged => Fate::Merged,
                thymus_github::State::Closed => Fate::Closed,
            });
        }
        let (commit, patch) = (delivery.commit.parse()?, self.patch(Some(delivery.patch))?);
        Ok(match self.source.mirror().await?.fate(&delivery.branch, &commit, &patch).await? {
            thymus_git::Fate::Open => Fate::Open,
            thymus_git::Fate::Merged => Fate::Merged,
            thymus_git::Fate::Vanished => Fate::Vanished,
        })
    }
}
