//! A delivered fix is followed until the problem is seen fixed, or a person is needed.

use std::time::Duration;

use super::Rules;
use crate::{Age, Case, Delivery, Fate, Happening, PullRequest, Recovery, State, Step, Verification, Why};

impl Rules<'_> {
    pub(super) fn delivered(
        &mut self,
        case: &mut Case,
        delivery: Delivery,
        verification: Option<Verification>,
    ) {
        let branch = delivery.branch.clone();
        let why = match &delivery.pull_request {
            Some(pull_request) => Why::PullRequestOpened { url: pull_request.url.clone() },
            None if delivery.merged => Why::Pushed { branch },
            None => Why::BranchPushed { branch },
        };
        case.with_attempt(|attempt| attempt.verification = verification.or(attempt.verification.take()));
        let merged = delivery.merged;
        case.delivery = Some(delivery);
        self.enter(case, State::Delivered, why.clone());
        self.log(case, Happening::Delivered(why));
        if merged { self.begin(case, Step::Follow) } else { self.follow_later(case, None) }
    }

    pub(super) fn followed(&mut self, case: &mut Case, fate: Fate) {
        match fate {
            Fate::Open if case.has_outrun_verdict() => self.begin(case, Step::Verify),
            Fate::Open => self.follow_later(case, None),
            Fate::Closed => self.ask_operator(case, Why::PullRequestClosed),
            Fate::Vanished => {
                let branch = case.delivery.as_ref().map(|out| out.branch.clone()).unwrap_or_default();
                self.ask_operator(case, Why::BranchVanished { branch })
            }
            Fate::Merged => {
                if case.delivery.as_ref().is_some_and(|delivery| !delivery.merged) {
                    case.reason = Why::Merged;
                    self.note_merge(case);
                }
                // Any other fix may need a deploy or a quiet spell before its check can tell.
                match case.verification().is_some_and(Verification::silences_detector) {
                    true => self.ask_operator(case, Why::MergedAndReported),
                    false => self.follow_later(case, None),
                }
            }
        }
    }

    /// A pull request that is left open invites a fix for a problem that has gone, as when an API rolls back.
    pub(super) fn close_pull_request(&mut self, case: &mut Case) {
        if case.unmerged_pull_request().is_some() {
            self.begin(case, Step::Close);
        }
    }

    pub(super) fn closed(&mut self, case: &mut Case, fate: Fate) {
        case.set_task(None);
        let Some(url) = case.unmerged_pull_request().map(|pull_request| pull_request.url.clone()) else {
            return;
        };
        match fate {
            Fate::Merged => self.note_merge(case),
            _ => self.log(case, Happening::PullRequestClosed { url }),
        }
    }

    /// The case stays resolved.
    pub(super) fn leave_open(&mut self, case: &mut Case, why: Why) {
        case.set_task(None);
        if let Some(url) = case.unmerged_pull_request().map(|pull_request| pull_request.url.clone()) {
            self.log(case, Happening::PullRequestLeft { url, why });
        }
    }

    fn note_merge(&mut self, case: &mut Case) {
        case.delivery.iter_mut().for_each(|delivery| delivery.merged = true);
        self.log(case, Happening::Merged);
    }

    pub(super) fn follow_later(&mut self, case: &mut Case, wait: Option<Duration>) {
        case.stalls = 0;
        let Recovery { follow_every, max_delivery_age, .. } = self.policy.recovery;
        if self.now.since(case.since) >= max_delivery_age {
            self.ask_operator(case, Why::DeliveryTooOld(Age(max_delivery_age)));
        } else {
            case.set_timer(Step::Follow, self.now + follow_every.max(wait.unwrap_or_default()));
        }
    }
}

impl Case {
    pub fn unmerged_pull_request(&self) -> Option<&PullRequest> {
        self.delivery.as_ref().filter(|delivery| !delivery.merged)?.pull_request.as_ref()
    }

    /// Whether the finding has changed since the delivered patch was last verified.
    fn has_outrun_verdict(&self) -> bool {
        let verified = self.verification().and_then(|verification| verification.grounds);
        let basis = verified.map(|grounds| grounds.finding).or(self.attempts.last().map(|last| last.basis));
        basis != Some(self.gist.basis)
    }
}
