//! A delivered fix is followed until the problem is seen fixed, or a person is needed.

use std::time::Duration;

use super::*;

impl Rules<'_> {
    pub(super) fn delivered(
        &mut self,
        case: &mut Case,
        delivery: Delivery,
        verification: Option<Verification>,
    ) {
        let text = match &delivery.pull_request {
            Some(pull_request) => format!("delivered as {}", pull_request.url),
            None if delivery.merged => format!("pushed to {}", delivery.branch),
            None => format!("delivered as branch {}", delivery.branch),
        };
        case.with_attempt(|attempt| attempt.verification = verification.or(attempt.verification.take()));
        let merged = delivery.merged;
        case.delivery = Some(delivery);
        self.enter(case, State::Delivered, text.clone());
        self.log(case, EventKind::Delivered, text);
        if merged { self.begin(case, Step::Follow) } else { self.follow_later(case, None) }
    }

    pub(super) fn followed(&mut self, case: &mut Case, fate: Fate) {
        match fate {
            Fate::Open => self.follow_later(case, None),
            Fate::Closed => self.ask_operator(case, "the pull request was closed and not merged"),
            Fate::Vanished => {
                self.ask_operator(case, format!("branch {} is gone, and was not merged", case.branch()))
            }
            Fate::Merged => {
                if let Some(delivery) = case.delivery.as_mut().filter(|delivery| !delivery.merged) {
                    delivery.merged = true;
                    case.reason = "the fix is merged, and has not yet been seen to work".to_owned();
                    self.log(case, EventKind::Merged, "the fix is merged");
                }
                // An unproved fix may need a deploy or a quiet spell before its check can tell.
                match case.attempts.last().and_then(Attempt::verdict) {
                    Some(Verdict::Proved) => {
                        self.ask_operator(case, "the fix is merged, and the check still reports it")
                    }
                    _ => self.follow_later(case, None),
                }
            }
        }
    }

    pub(super) fn follow_later(&mut self, case: &mut Case, wait: Option<Duration>) {
        let Recovery { follow_every, max_delivery_age, .. } = self.policy.recovery;
        if self.now.since(case.since) >= max_delivery_age {
            let age = humantime::format_duration(max_delivery_age);
            self.ask_operator(
                case,
                format!("the fix was delivered over {age} ago, and the case is still open"),
            );
        } else {
            case.set_timer(Step::Follow, self.now + follow_every.max(wait.unwrap_or_default()));
        }
    }
}
