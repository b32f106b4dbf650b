//! The way out for an approved patch: it leaves only on a verdict and an approval that still hold.

use crate::{Case, Finding, Grounds, Policy, Verification, Zone};

/// How often a push is verified again for a branch that has moved, before unrelated commits may pass it.
const VERIFICATIONS: u32 = 2;
/// How many pushes may lose the race with other people's before the delivery waits.
const PUSHES: u32 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Verify the patch at the branch's head.
    Verify,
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

/// One try at a delivery.
pub struct Shipment<'a> {
    case: &'a Case,
    finding: &'a Finding,
    /// It goes to the tracked branch itself, and so only on top of its head.
    to_tracked_branch: bool,
    fresh: Option<Verification>,
    verifications: u32,
    pushes: u32,
}

impl<'a> Shipment<'a> {
    pub fn new(case: &'a Case, finding: &'a Finding, to_tracked_branch: bool) -> Self {
        Shipment { case, finding, to_tracked_branch, fresh: None, verifications: 0, pushes: 0 }
    }

    /// The last verdict that was made during this try.
    pub fn fresh(&self) -> Option<&Verification> {
        self.fresh.as_ref()
    }

    pub fn verified(&mut self, verification: Verification) {
        self.fresh = Some(verification);
        self.verifications += 1;
    }

    pub fn next(&mut self, policy: &Policy, head: Head) -> Move {
        let base = match &self.fresh {
            None => match self.case.verification() {
                Some(stored) if stored.commit == head.commit && self.lets_out(stored, policy) => head.commit,
                _ => return Move::Verify,
            },
            Some(fresh) if !self.lets_out(fresh, policy) => return Move::HandBack(Box::new(fresh.clone())),
            Some(fresh) if fresh.commit == head.commit || !self.to_tracked_branch => &fresh.commit,
            Some(_) if self.verifications < VERIFICATIONS => return Move::Verify,
            // The branch moves faster than its tests run, so no verdict could ever be about its head.
            Some(_) if head.changed.iter().all(|path| self.is_unrelated(path, policy)) => head.commit,
            Some(_) => return Move::Wait,
        };
        self.pushes += 1;
        if self.pushes > PUSHES { Move::Wait } else { Move::Send { base: base.to_owned() } }
    }

    fn lets_out(&self, verification: &Verification, policy: &Policy) -> bool {
        let holds = verification.grounds.is_some() && verification.grounds == Grounds::of(self.case, policy);
        let approved = !self.case.is_approved_automatically() || policy.approves(self.case, verification);
        verification.verdict.passes() && holds && approved
    }

    /// Neither a file of the finding, nor one that says what a verdict is: a test, a spec, a build file.
    fn is_unrelated(&self, path: &str, policy: &Policy) -> bool {
        let is_product =
            policy.repos.get(&self.case.repo).is_some_and(|zones| zones.of(path) == Zone::Product);
        is_product && !self.finding.files().contains(path)
    }
}
