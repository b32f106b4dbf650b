//! A verdict, and all that it rests on.

use serde::{Deserialize, Serialize};

use crate::{
    Case, Digest, Finding, Note, Observation, Outcome, Patch, Places, Policy, Remedy, Time, Trial, Zone,
    Zones, word,
};

word! {
    pub enum Verdict { Proved, Unproved, Refuted, Unchecked }
}

/// What the host ran to check an attempt, and at which commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verification {
    pub verdict: Verdict,
    pub commit: String,
    pub at: Time,
    pub trials: Vec<Trial>,
    /// None if no patch was tried, and in store format 1. Nothing is delivered on such a verdict.
    #[serde(default)]
    pub grounds: Option<Grounds>,
    #[serde(default)]
    pub footprint: Footprint,
}

/// What a verdict rests on besides its commit, as digests. It lapses when any of them changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grounds {
    /// The finding's repair and files.
    pub finding: Digest,
    /// The operator's ceilings.
    pub limits: Digest,
    pub commands: Digest,
    pub zones: Digest,
}

/// What a patch touches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    pub paths: Vec<String>,
    /// Those of `paths` that checks judge by, which reviewers see apart.
    pub evidence: Vec<String>,
    pub deletes: bool,
}

impl Verdict {
    pub fn passes(self) -> bool {
        matches!(self, Verdict::Proved | Verdict::Unproved)
    }
}

impl Verification {
    /// A verdict that one observation settles, with no patch tried.
    pub fn untried(verdict: Verdict, observation: Observation, commit: String, at: Time) -> Self {
        let trials = vec![observation.into()];
        Verification { verdict, commit, at, trials, grounds: None, footprint: Footprint::default() }
    }

    /// An agent says that nothing needs doing, and the check still reports the finding. That refutes
    /// `already-fixed`, while `no-change-needed` disputes the check, and is for a person to judge.
    pub fn of_claim(claim: Outcome, reported: &Finding, commit: String, at: Time) -> Self {
        let verdict = if claim == Outcome::AlreadyFixed { Verdict::Refuted } else { Verdict::Unproved };
        Self::untried(verdict, Observation::StillReported(Places::of(reported)), commit, at)
    }

    pub fn failures(&self) -> Note {
        let failed = self.trials.iter().filter(|trial| !trial.passed());
        Note::new(Vec::from_iter(failed.map(Trial::to_string)).join("; "))
    }

    /// Whether the detector stopped reporting the finding with the patch, whether or not a test agreed.
    pub fn silences_detector(&self) -> bool {
        self.verdict == Verdict::Proved || self.trials.iter().any(Trial::silences_detector)
    }

    pub fn ran_test(&self) -> bool {
        self.trials.iter().any(Trial::is_test)
    }

    /// Whether the config has changed under it.
    pub fn is_outdated_by(&self, present: &Grounds) -> bool {
        self.grounds.is_some_and(|grounds| Grounds { finding: present.finding, ..grounds } != *present)
    }
}

impl Grounds {
    /// What a verdict on this case would rest on now. None if its repo has left the config.
    pub fn of(case: &Case, policy: &Policy) -> Option<Self> {
        Some(Grounds {
            finding: case.gist.basis,
            limits: Digest::of_json(&(policy.recovery.max_files, policy.recovery.max_lines)),
            commands: Digest::of_json(policy.commands_of(&case.repo)),
            zones: policy.repos.get(&case.repo)?.digest(),
        })
    }
}

impl Footprint {
    pub fn of(patch: &Patch, zones: &Zones) -> Self {
        let paths = Vec::from_iter(patch.paths().map(str::to_owned));
        Footprint {
            evidence: paths.iter().filter(|path| zones.of(path) == Zone::Evidence).cloned().collect(),
            deletes: patch.changes.iter().any(|change| change.after.is_none()),
            paths,
        }
    }
}

impl Policy {
    /// Whether the case's patch, on this verdict, needs no person. It is asked again whenever the verdict or the
    /// config changes, up to the moment of delivery.
    pub fn approves(&self, case: &Case, verification: &Verification) -> bool {
        let Some((zones, present)) = self.repos.get(&case.repo).zip(Grounds::of(case, self)) else {
            return false;
        };
        let Footprint { paths, deletes, .. } = &verification.footprint;
        let listed = !paths.is_empty() && paths.iter().all(|path| zones.auto_approves(path));
        let plain =
            !deletes && case.attempts.last().is_some_and(|last| last.outcome == Some(Outcome::Patched));
        // Once a person has had a say in the case, only a person approves.
        let untouched =
            case.attempts.iter().all(|attempt| !attempt.was_sent_back() && attempt.lane.is_some());
        // The config would no longer let it be attempted unasked.
        let unwanted = self.only_observes(case.checks.keys()) || case.gist.remedy == Remedy::Doubtful;
        verification.verdict == Verdict::Proved
            && !unwanted
            && !verification.is_outdated_by(&present)
            && listed
            && plain
            && untouched
    }
}
