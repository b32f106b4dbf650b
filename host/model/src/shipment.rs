//! The way out for an approved patch: it leaves only on a verdict and an approval that still hold.

use std::path::Path;

use crate::{Case, Finding, Grounds, Policy, Trial, Verification, Zone, same_kind};

/// How often a push is verified again for a branch that has moved, before unrelated commits may pass it.
const VERIFICATIONS: u32 = 2;
/// How many pushes, or rechecks, may lose the race with other people's before the delivery waits.
const RACES: u32 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Verify the patch at the branch's head.
    Verify,
    /// Ask the detector alone about it, at the branch's head.
    Recheck,
    /// Deliver it on top of this commit.
    Send { base: String },
    /// This verdict does not let it out. The rules decide what follows.
    HandBack(Box<Verification>),
    /// The branch is too busy just now.
    Wait,
}

/// The tracked branch as it is now.
pub struct Head<'a> {
    pub commit: &'a str,
    /// The paths that differ from the commit of [`Shipment::fresh`].
    pub changed: &'a [String],
}

/// What the detector has said since the last verdict.
#[derive(Default, PartialEq, Eq)]
enum Recheck {
    #[default]
    NotMade,
    PassedAt(String),
    Failed,
}

/// One try at a delivery.
pub struct Shipment<'a> {
    case: &'a Case,
    finding: &'a Finding,
    /// It goes to the tracked branch itself, and so only on top of its head.
    to_tracked_branch: bool,
    fresh: Option<Verification>,
    recheck: Recheck,
    verifications: u32,
    rechecks: u32,
    pushes: u32,
}

impl<'a> Shipment<'a> {
    pub fn new(case: &'a Case, finding: &'a Finding, to_tracked_branch: bool) -> Self {
        let (fresh, recheck) = Default::default();
        Shipment {
            case,
            finding,
            to_tracked_branch,
            fresh,
            recheck,
            verifications: 0,
            rechecks: 0,
            pushes: 0,
        }
    }

    /// The last verdict that was made during this try.
    pub fn fresh(&self) -> Option<&Verification> {
        self.fresh.as_ref()
    }

    pub fn verified(&mut self, verification: Verification) {
        (self.fresh, self.recheck) = (Some(verification), Recheck::NotMade);
        self.verifications += 1;
    }

    /// `commit` is None if the detector could not look.
    pub fn rechecked(&mut self, trial: &Trial, commit: Option<String>) {
        let needs_person = trial.raises_doubts() && self.case.is_approved_automatically();
        let passed_at = commit.filter(|_| trial.passed() && !needs_person);
        self.recheck = passed_at.map_or(Recheck::Failed, Recheck::PassedAt);
        self.rechecks += 1;
    }

    pub fn next(&mut self, policy: &Policy, head: Head) -> Move {
        let (base, needs_recheck) = match &self.fresh {
            // Only a whole verdict may refute a patch, or void its approval.
            _ if self.recheck == Recheck::Failed => return Move::Verify,
            None => match self.case.verification() {
                // An API can roll back while a proposal waits.
                Some(stored) if stored.commit == head.commit && self.lets_out(stored, policy) => {
                    (head.commit, stored.trials.iter().any(Trial::is_live))
                }
                _ => return Move::Verify,
            },
            Some(fresh) if !self.lets_out(fresh, policy) => return Move::HandBack(Box::new(fresh.clone())),
            Some(fresh) if fresh.commit == head.commit || !self.to_tracked_branch => (&*fresh.commit, false),
            Some(_) if self.verifications < VERIFICATIONS => return Move::Verify,
            // The branch moves faster than its tests run, so only the detector can speak for its head.
            Some(fresh) if head.changed.iter().all(|path| self.is_unrelated(path, fresh, policy)) => {
                (head.commit, self.case.check().is_some())
            }
            Some(_) => return Move::Wait,
        };
        if needs_recheck && self.recheck != Recheck::PassedAt(base.to_owned()) {
            return if self.rechecks < RACES { Move::Recheck } else { Move::Wait };
        }
        self.pushes += 1;
        if self.pushes > RACES { Move::Wait } else { Move::Send { base: base.to_owned() } }
    }

    fn lets_out(&self, verification: &Verification, policy: &Policy) -> bool {
        let holds = verification.grounds.is_some() && verification.grounds == Grounds::of(self.case, policy);
        let approved = !self.case.is_approved_automatically() || policy.approves(self.case, verification);
        verification.verdict.passes() && holds && approved
    }

    /// Neither a file of the finding, nor one that says what a verdict is: a test, a spec, a build file. If no
    /// person has read the patch, nor is it one that might call what the patch changes.
    fn is_unrelated(&self, path: &str, verification: &Verification, policy: &Policy) -> bool {
        let is_product =
            policy.repos.get(&self.case.repo).is_some_and(|zones| zones.of(path) == Zone::Product);
        let is_near = Path::new(path).starts_with(&self.finding.subject)
            || verification.footprint.paths.iter().any(|patched| same_kind(patched, path));
        is_product
            && !self.finding.files().contains(path)
            && !(is_near && self.case.is_approved_automatically())
    }
}
