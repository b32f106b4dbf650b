//! From a verdict to a proposal, and keeping a `replace` proposal fresh.

use super::Rules;
use crate::{
    Case, Digest, Happening, Lane, Note, Outcome, Proposal, ProposalKind, Remedy, State, Step, Trial,
    Verdict, Verification, Why, Zone,
};

impl Rules<'_> {
    pub(super) fn verified(
        &mut self,
        case: &mut Case,
        mut verification: Verification,
        paths: &[String],
        deletes: bool,
    ) {
        let Some(attempt) = case.attempts.last() else { return };
        let (rung, outcome, automatic) = (attempt.rung, attempt.outcome, attempt.lane.is_some());
        let Some(zones) = self.policy.repos.get(&case.repo) else {
            return self.ask_operator(case, Why::RepoRemoved(case.repo.clone()));
        };
        // The config may have widened the core zone while the patch was being verified.
        let in_core = |path: &&String| automatic && zones.of(path) == Zone::Core;
        if let Some(path) = paths.iter().find(in_core).filter(|_| verification.verdict != Verdict::Refuted) {
            verification.verdict = Verdict::Refuted;
            let detail = format!("{path} is in the core zone");
            verification.trials.push(Trial { name: "limits".to_owned(), passed: false, detail, log: None });
        }
        if case.check().is_none() && verification.verdict == Verdict::Proved {
            verification.verdict = Verdict::Unproved;
        }
        let (verdict, failures) = (verification.verdict, Note::new(verification.failures()));
        case.with_attempt(|attempt| attempt.verification = Some(verification));
        let step = case.step().unwrap_or(Step::Verify);
        if verdict == Verdict::Unchecked {
            return self.stall(case, step, failures, None);
        }
        self.log(case, Happening::Verified { verdict, failures: failures.clone() });
        match (outcome, verdict) {
            (Some(Outcome::NoChangeNeeded), _) => self.propose(case, ProposalKind::NoChange),
            (Some(Outcome::AlreadyFixed), _) => {
                self.climb(case, Why::NotAlreadyFixed(rung));
            }
            (_, Verdict::Refuted) if !automatic => {
                self.ask_operator(case, Why::SubmissionRefuted(failures));
            }
            (_, Verdict::Refuted) => self.climb(case, Why::Refuted { rung, failures }),
            _ if step == Step::Deliver => self.begin(case, Step::Deliver),
            _ if case.is_stale() => self.refresh(case),
            (Some(Outcome::Override), _) => self.propose(case, ProposalKind::Override),
            _ => {
                self.propose(case, ProposalKind::Patch);
                let listed = paths.iter().all(|path| zones.auto_approves(path));
                // Once a person has had a say in the case, only a person approves.
                let untouched =
                    case.attempts.iter().all(|attempt| !attempt.was_sent_back() && attempt.lane.is_some());
                if verdict == Verdict::Proved && listed && !paths.is_empty() && !deletes && untouched {
                    self.accept(case, None, "the config lists its paths for automatic approval");
                }
            }
        }
    }

    pub(super) fn propose(&mut self, case: &mut Case, kind: ProposalKind) {
        let Some(attempt) = case.attempts.last() else { return };
        let proves = attempt.verdict() == Some(Verdict::Proved);
        let why = match kind {
            ProposalKind::Patch if proves => Why::ProvedPatch,
            ProposalKind::Patch => Why::UnprovablePatch,
            ProposalKind::Override => Why::OverrideHeld,
            ProposalKind::NoChange if case.check().is_some() => Why::NoChangeDisputed,
            ProposalKind::NoChange => Why::NoChangeClaimed,
            ProposalKind::AlreadyFixed => Why::FixClaimed,
        };
        // The base commit is left out, so that a busy branch voids no approval.
        let contents = attempt.patch.unwrap_or(case.gist.files);
        let digest = Digest::of_json(&(case.id, case.fingerprint, case.attempts.len(), contents));
        let id = format!("{}-{}", case.id, &digest.to_string()[..16]);
        case.with_attempt(|attempt| {
            attempt.proposal = Some(Proposal { id, kind, at: self.now, review: None })
        });
        self.enter(case, State::AwaitingApproval, why.clone());
        self.log(case, Happening::Proposed(why));
    }

    /// The patch no longer applies.
    pub(super) fn conflict(&mut self, case: &mut Case, why: &str) {
        let by_replace = case.attempts.last().is_some_and(|attempt| attempt.lane == Some(Lane::Replace));
        if by_replace && case.stalls < 3 {
            let stalls = case.stalls + 1;
            self.refresh(case);
            case.stalls = stalls;
        } else {
            self.climb(case, Why::Conflict(Note::new(why)));
        }
    }

    pub(super) fn refresh_if_stale(&mut self, case: &mut Case) {
        // Once approved, it is for delivery to find out whether the patch still holds.
        if case.is_stale() && case.waiting_proposal().is_some() {
            self.refresh(case);
        }
    }

    /// `replace` is a function of the finding, so running it again is the same attempt. Any approval is void.
    fn refresh(&mut self, case: &mut Case) {
        if case.proposal().is_some() {
            self.log(case, Happening::Withdrawn(Why::Remaking));
        }
        self.enter(case, State::Attempting, Why::Remaking);
        case.lane = Some(Lane::Replace);
        case.with_attempt(|attempt| attempt.proposal = None);
        match case.check() {
            Some(_) => self.begin(case, Step::Confirm),
            None => self.replace_again(case),
        }
    }

    pub(super) fn replace_again(&mut self, case: &mut Case) {
        if case.gist.remedy != Remedy::Edits {
            return self.climb(case, Why::EditsGone);
        }
        let (basis, commit) = (case.gist.basis, case.commit.clone().filter(|_| case.check().is_some()));
        case.with_attempt(|attempt| {
            (attempt.basis, attempt.commit, attempt.verification) = (basis, commit, None)
        });
        self.begin(case, Step::Attempt);
    }
}

impl Case {
    fn is_stale(&self) -> bool {
        self.attempts
            .last()
            .is_some_and(|last| last.lane == Some(Lane::Replace) && last.basis != self.gist.basis)
    }
}
