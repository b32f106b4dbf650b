//! What a run means for the one case that it was made for.

use crate::{Case, Finding, Report, Sighting, StepResult};

impl Report {
    pub fn sighting_of(&self, finding: &Finding) -> Option<&Sighting> {
        self.sightings
            .iter()
            .find(|seen| seen.finding.subject == finding.subject && seen.finding.key == finding.key)
    }

    /// Whether it examined the finding's subject, with no fault, and does not report it.
    pub fn is_silent_on(&self, finding: &Finding) -> bool {
        self.vouched().contains(&*finding.subject) && self.sighting_of(finding).is_none()
    }
}

impl Case {
    /// How its step ends on this run of a check. None if the finding still stands, and the step goes on.
    pub fn result_of_look(
        &self,
        finding: &Finding,
        check: &str,
        commit: &str,
        report: &Report,
    ) -> Option<StepResult> {
        let (check, subject) = (check.to_owned(), &self.subject);
        let examined = report.vouched().contains(subject.as_str());
        if !examined && report.status().is_red() {
            let why = format!("check {check} could not examine {subject}: {}", report.problems().join("; "));
            Some(StepResult::Stalled { why, wait: None })
        } else if !examined || report.detector != self.source {
            Some(StepResult::Lost { check })
        } else {
            report.is_silent_on(finding).then(|| StepResult::Gone { check, commit: commit.to_owned() })
        }
    }
}
