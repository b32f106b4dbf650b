//! The host, never the agent, decides whether a repair worked.

use std::collections::HashSet;

use thymus_git::{Commit, Fit};
use thymus_model::{Outcome, Patch, Report, StepResult, Trial, Verdict, Verification};
use thymus_store::now;

use super::{Context, Stepped, blocked, look::Look, stalled};
use crate::{
    calls::blocking,
    commands::{confined, redacted},
    tasks::Leash,
};

impl Context {
    pub(super) async fn verify_attempt(&self, leash: &Leash) -> Stepped {
        let attempt = self.last_attempt()?;
        let verdict = match attempt.outcome {
            Some(Outcome::AlreadyFixed) => Verdict::Refuted,
            Some(Outcome::NoChangeNeeded) => Verdict::Unproved,
            _ => {
                let patch = self.patch(attempt.patch)?;
                return Ok(verified(self.verify(&patch, leash).await?, &patch));
            }
        };
        // Were the claim true, the look would have ended the step.
        let look = self.look().await?.ok_or_else(|| blocked("no check reports the finding"))?;
        let trials = vec![trial("detector", Err("the check still reports the finding".to_owned()))];
        let verification =
            Verification { verdict, commit: look.files.commit().to_string(), at: now(), trials };
        Ok(verified(verification, &Patch::default()))
    }

    /// The three steps, in order, at the branch's head. The first that fails ends it.
    pub(super) async fn verify(&self, patch: &Patch, leash: &Leash) -> Stepped<Verification> {
        let mut trials = Vec::from_iter(self.try_limits(patch).await?);
        let ended = |verdict, commit: &Commit, trials| {
            Ok(Verification { verdict, commit: commit.to_string(), at: now(), trials })
        };
        if trials.iter().any(|trial| !trial.passed) {
            return ended(Verdict::Refuted, &self.start().await?, trials);
        }

        let look = match self.look().await {
            Err(early) => match *early.0 {
                StepResult::Stalled { why, .. } => {
                    trials.push(trial("detector", Err(why)));
                    return ended(Verdict::Unchecked, &self.start().await?, trials);
                }
                _ => return Err(early),
            },
            Ok(look) => look,
        };
        let commit = &self.source.commit(look.as_ref().map(|look| look.files.commit().as_str())).await?;
        if self.source.mirror().await?.applies(commit, patch).await? != Fit::Before {
            return Err(thymus_git::Error::Conflict.into());
        }
        let provable = look.is_some() && self.finding.repair.as_ref().is_some_and(|repair| repair.provable);
        if let Some(look) = look {
            trials.push(self.try_detector(&look, patch, provable).await?);
            if trials.iter().any(|trial| !trial.passed) {
                return ended(Verdict::Refuted, commit, trials);
            }
        }

        trials.extend(self.try_commands(commit, Some(patch), leash).await?);
        if trials.iter().all(|trial| trial.passed) {
            return ended(if provable { Verdict::Proved } else { Verdict::Unproved }, commit, trials);
        }
        let base = self.try_commands(commit, None, leash).await?;
        let verdict =
            if base.iter().all(|trial| trial.passed) { Verdict::Refuted } else { Verdict::Unchecked };
        trials.extend(base);
        ended(verdict, commit, trials)
    }

    /// None for a person's patch: the limits bind what is automatic.
    pub(super) async fn try_limits(&self, patch: &Patch) -> Stepped<Option<Trial>> {
        if self.last_attempt()?.lane.is_none() {
            return Ok(None);
        }
        let (limits, zones, patch) = (self.limits(), self.zones().clone(), patch.clone());
        let breaches = blocking(move || limits.breaches(&patch, &zones)).await;
        Ok(Some(trial(
            "limits",
            all_clear(breaches, "the diff keeps to the finding's paths, size and zones"),
        )))
    }

    async fn try_detector(&self, look: &Look, patch: &Patch, provable: bool) -> Stepped<Trial> {
        let after = self.look_again(look, patch).await;
        let mut faults = worsening(&look.report, &after);
        if faults.is_empty() && !after.vouched().contains(self.case.subject.as_str()) {
            faults.push(format!("it no longer examines {}", self.case.subject));
        }
        if provable && self.find_in(&after).is_some() {
            faults.insert(0, "it still reports the finding".to_owned());
        }
        let passed = match provable {
            true => "it reports the finding without the patch, and nothing in its place with it",
            false => "it reports nothing new with the patch, but cannot show that this repair works",
        };
        let result =
            all_clear(faults, passed).map_err(|why| format!("with the patch, the check fails: {why}"));
        Ok(Trial { log: self.engine.keep_log(after.log).await?, ..trial("detector", result) })
    }

    /// The repo's `setup` and `test`, on a fresh copy, up to the first that fails.
    async fn try_commands(
        &self,
        commit: &Commit,
        patch: Option<&Patch>,
        leash: &Leash,
    ) -> Stepped<Vec<Trial>> {
        let repo = self.repo();
        let mut trials = Vec::new();
        let mut commands = vec![("setup", &repo.setup), ("test", &repo.test)];
        commands.retain(|(_, argv)| !argv.is_empty());
        if commands.is_empty() {
            return Ok(trials);
        }
        let _turn = self.engine.tasks.tests.acquire().await;
        let scratch = self.engine.scratches.make()?;
        self.source.mirror().await?.checkout(commit, &scratch.checkout(), patch).await?;
        // What `setup` puts in its home must still be there for `test`.
        let home = scratch.path().join("home");
        std::fs::create_dir(&home)?;
        for (name, argv) in commands {
            let mut command = confined(
                argv,
                &scratch.checkout(),
                &repo.access,
                &self.setup.config.wrapper,
                &self.setup.secrets,
            );
            command.env.push(("THYMUS_SUBJECT".to_owned(), self.case.subject.clone()));
            if !repo.access.env.iter().any(|passed| passed == "HOME") {
                command.env.push(("HOME".to_owned(), home.display().to_string()));
            }
            command.write.push(home.clone());
            let stop = leash.stop.clone().cancelled_owned();
            let name = if patch.is_some() { name.to_owned() } else { format!("{name} without the patch") };
            let (result, output) =
                match leash.outlast(&scratch, async move { command.run_until(stop).await }).await? {
                    Ok(finished) => {
                        let detail = format!("{name}: `{}` {}", argv.join(" "), finished.ending);
                        (if finished.ending.is_success() { Ok(detail) } else { Err(detail) }, finished.output)
                    }
                    // The patch may be what stops it starting; the run without it will tell.
                    Err(thymus_process::Error::CannotStart(why)) => {
                        (Err(format!("{name}: {why}")), String::new())
                    }
                    Err(error @ thymus_process::Error::Unconfined) => return Err(blocked(error)),
                    Err(error) => return Err(stalled(error)),
                };
            let log = self.engine.keep_log(redacted(output, &repo.access)).await?;
            trials.push(Trial { log, ..trial(&name, result) });
            if trials.iter().any(|trial| !trial.passed) {
                break;
            }
        }
        Ok(trials)
    }
}

pub(super) fn verified(verification: Verification, patch: &Patch) -> StepResult {
    let deletes = patch.changes.iter().any(|change| change.after.is_none());
    StepResult::Verified { verification, paths: patch.paths().map(str::to_owned).collect(), deletes }
}

/// Every way in which the second run is worse than the first.
fn worsening(before: &Report, after: &Report) -> Vec<String> {
    let known: HashSet<_> =
        before.sightings.iter().map(|seen| (&seen.finding.subject, &seen.finding.key)).collect();
    let skipped: HashSet<_> = before.skipped.iter().map(|skip| &skip.subject).collect();
    let findings = after.sightings.iter().map(|seen| &seen.finding);
    let findings = findings.filter(|finding| !known.contains(&(&finding.subject, &finding.key)));
    let skips = after.skipped.iter().filter(|skip| !skipped.contains(&skip.subject));
    (after.error.iter().chain(&after.faults).cloned())
        .chain(skips.map(|skip| format!("it skips {}: {}", skip.subject, skip.reason)))
        .chain(findings.map(|finding| format!("it reports a new finding: {}", finding.title)))
        .collect()
}

/// How many faults one trial names.
const MAX_FAULTS: usize = 20;

fn all_clear(faults: Vec<String>, passed: &str) -> Result<String, String> {
    match faults.len() {
        0 => Ok(passed.to_owned()),
        1..=MAX_FAULTS => Err(faults.join("; ")),
        count => Err(format!("{}; and {} more", faults[..MAX_FAULTS].join("; "), count - MAX_FAULTS)),
    }
}

fn trial(name: &str, result: Result<String, String>) -> Trial {
    Trial {
        name: name.to_owned(),
        passed: result.is_ok(),
        detail: result.unwrap_or_else(|why| why),
        log: None,
    }
}
