//! Asking a case's check about its one subject, at the branch's head.

use thymus_model::{Patch, Report, Sighting, StepResult};
use thymus_runner::{Detector, Replies, Request};

use super::{Context, Stepped, blocked, early, stalled};
use crate::repos::Files;

/// A run that still reports the finding, and all that is needed to repeat it on other files.
pub(super) struct Look {
    pub files: Files,
    pub report: Report,
    detector: Detector,
    request: Request,
}

impl Context {
    pub(super) async fn confirm(&self) -> Stepped {
        let look = self.look().await?.ok_or_else(|| blocked("no check reports the finding"))?;
        let sighting = self.find_in(&look.report).cloned().ok_or_else(|| blocked("the finding is gone"))?;
        Ok(StepResult::Confirmed { commit: look.files.commit().to_string(), sighting: Box::new(sighting) })
    }

    /// None if the case has no check. Ends the step if the check no longer reports the finding, or cannot tell.
    pub(super) async fn look(&self) -> Stepped<Option<Look>> {
        let Some(check) = self.case.check() else { return Ok(None) };
        let detector = self.setup.detector(&self.engine.runner, check).await.map_err(stalled)?.clone();
        let turns = self.engine.checks.turns(check);
        let _no_whole_run = turns.runs.read().await;
        let _turn = self.engine.tasks.looks.acquire().await;
        let files = self.source.head().await?;
        let request = Request {
            subjects: vec![self.case.subject.clone()],
            replies: Some(Replies::default()),
            ..self.engine.request(check, &self.case.repo, files.tree.clone()).map_err(stalled)?
        };
        let report = detector.run(request.clone()).await;

        let (check, subject) = (check.to_owned(), self.case.subject.as_str());
        if !report.vouched().contains(subject) {
            return Err(match report.status().is_red() {
                true => stalled(format!(
                    "check {check} could not examine {subject}: {}",
                    report.problems().join("; ")
                )),
                false => early(StepResult::Lost { check }),
            });
        }
        if self.find_in(&report).is_none() {
            return Err(early(StepResult::Gone { check, commit: files.commit().to_string() }));
        }
        Ok(Some(Look { files, report, detector, request }))
    }

    /// The same run again, on the same replies, time and checkpoint, with the patch.
    pub(super) async fn look_again(&self, look: &Look, patch: &Patch) -> Report {
        let _turn = self.engine.tasks.looks.acquire().await;
        look.detector.run(Request { tree: look.files.tree.patched(patch), ..look.request.clone() }).await
    }

    pub(super) fn find_in<'r>(&self, report: &'r Report) -> Option<&'r Sighting> {
        let (subject, key) = (&self.finding.subject, &self.finding.key);
        report.sightings.iter().find(|seen| seen.finding.subject == *subject && seen.finding.key == *key)
    }
}
