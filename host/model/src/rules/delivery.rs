//! A delivered fix is followed until the problem is seen fixed, or a person is needed.

use std::time::Duration;

use super::Rules;
use crate::{
    Age, Attempt, Case, Delivery, Fate, Happening, Recovery, State, Step, Verdict, Verification, Why,
};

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
            Fate::Open => self.follow_later(case, None),
            Fate::Closed => self.ask_operator(case, Why::PullRequestClosed),
            Fate::Vanished => self.ask_operator(case, Why::BranchVanished { branch: case.branch() }),
            Fate::Merged => {
                if let Some(delivery) = case.delivery.as_mut().filter(|delivery| !delivery.merged) {
                    delivery.merged = true;
                    case.reason = Why::Merged;
                    self.log(case, Happening::Merged);
                }
                // An unproved fix may need a deploy or a quiet spell before its check can tell.
                match case.attempts.last().and_then(Attempt::verdict) {
                    Some(Verdict::Proved) => self.ask_operator(case, Why::MergedAndReported),
                    _ => self.follow_later(case, None),
                }
            }
        }
    }

    pub(super) fn follow_later(&mut self, case: &mut Case, wait: Option<Duration>) {
        let Recovery { follow_every, max_delivery_age, .. } = self.policy.recovery;
        if self.now.since(case.since) >= max_delivery_age {
            self.ask_operator(case, Why::DeliveryTooOld(Age(max_delivery_age)));
        } else {
            case.set_timer(Step::Follow, self.now + follow_every.max(wait.unwrap_or_default()));
        }
    }
}
