//! What the end of a run does to its check and its cases.

use std::collections::HashSet;

use super::{Answer, Rules, alarms::Alarm, intake::Arrival};
use crate::{
    Blindness, Happening, Hold, Origin, Problem, Reply, RepoResult, RepoRun, Run, RunResult, RunStatus, Tag,
    Why, clipped,
};

impl Rules<'_> {
    pub(super) fn run_ended(&mut self, result: RunResult) -> Answer {
        let name = result.check.as_str();
        let check = self.policy.check(name)?;
        let believed = || {
            let in_check = result.repos.iter().filter(|part| check.repos.contains(&part.repo));
            in_check.filter(|part| part.report.status() != RunStatus::Failed)
        };

        let mut reported = HashSet::new();
        let mut arrivals = Vec::new();
        for RepoResult { repo, commit, report, .. } in believed() {
            for sighting in &report.sightings {
                let fingerprint = sighting.finding.fingerprint(repo, &report.detector);
                if reported.insert(fingerprint) {
                    let (source, known) = (&report.detector, self.latest_case(fingerprint));
                    let check = Some((name, commit.as_deref().unwrap_or_default()));
                    arrivals.push(Arrival {
                        origin: Origin::Detector,
                        repo,
                        source,
                        check,
                        fingerprint,
                        sighting,
                        known,
                    });
                }
            }
        }
        let watched = self.records.tagged(&Tag::Check(name.to_owned()), usize::MAX);
        let status = self.board.checks.entry(name.to_owned()).or_default();
        let rekeyed =
            status.upgraded && !watched.is_empty() && arrivals.iter().all(|new| new.known.is_none());
        status.upgraded &= believed().next().is_none();
        // Any run ends the slot. Telling by its start would stop the check for good if the clock went back.
        if std::mem::take(&mut status.running) || status.due <= result.started {
            status.due = check.schedule.next_after(result.started.max(status.due));
        }
        for part in believed() {
            // A detector that returns no checkpoint keeps the one that it had.
            status.checkpoints.extend(part.checkpoint.map(|checkpoint| (part.repo.clone(), checkpoint)));
        }

        let filed =
            self.admit(arrivals, Hold::Check(name.to_owned()), if rekeyed { 0 } else { check.max_new_cases });
        let again: HashSet<_> = filed.iter().map(|filed| filed.case).collect();
        let parts = Vec::from_iter(believed().map(|part| (part, part.report.vouched())));
        for id in watched.into_iter().filter(|id| !again.contains(id)) {
            self.update_id(id, |rules, case| match parts.iter().find(|(part, _)| part.repo == case.repo) {
                Some((part, vouched)) if vouched.contains(case.subject.as_str()) => {
                    rules.seen_gone(case, name, part.commit.as_deref().unwrap_or_default());
                }
                Some((part, _)) if !part.report.status().is_red() => {
                    rules.lose_sight(
                        case,
                        name,
                        Blindness::SubjectUnlisted { check: name.to_owned(), subject: case.subject.clone() },
                    );
                }
                _ => {}
            });
        }

        let status = RunStatus::of_all(result.repos.iter().map(|part| part.report.status()));
        let new_cases = filed.iter().filter(|filed| filed.new).count() as u32;
        let problems = result.repos.iter().flat_map(|part| {
            let several = result.repos.len() > 1;
            part.report.problems().into_iter().map(clipped).map(move |text| match several {
                true => Problem::InRepo { repo: part.repo.clone(), text },
                false => Problem::OfRun(text),
            })
        });
        let run = Run {
            id: 0,
            check: name.to_owned(),
            status,
            started: result.started,
            ended: self.now,
            new_cases,
            problems: problems.take(MAX_LISTED).collect(),
            repos: result.repos.iter().map(RepoRun::of).collect(),
        };
        Ok(Reply::Run(self.record_run(run)))
    }

    /// Stores a run under the next id, and keeps the check's alarm in step with it.
    pub(super) fn record_run(&mut self, mut run: Run) -> u64 {
        self.board.tally.last_run += 1;
        run.id = self.board.tally.last_run;
        let status = self.board.checks.entry(run.check.clone()).or_default();
        status.last_run = Some(run.started);
        if status.last_status.replace(run.status) != Some(run.status) {
            self.log_host(None, Happening::CheckChanged { check: run.check.clone(), status: run.status });
        }
        let alarm = Alarm::Check(&run.check);
        if run.status.is_red() {
            let title = match run.status {
                RunStatus::Missed => format!("Check {} missed its schedule", run.check),
                RunStatus::Partial => format!("Check {} could not examine everything", run.check),
                _ => format!("Check {} failed", run.check),
            };
            self.raise(alarm, title, Vec::from_iter(run.problems.iter().map(Problem::to_string)).join("\n"));
        } else {
            self.clear(alarm, Why::CheckHealthy);
        }
        let id = run.id;
        self.records.put_run(run);
        id
    }
}

/// How many problems, notes and requests a stored run lists.
const MAX_LISTED: usize = 200;

impl RepoRun {
    fn of(RepoResult { repo, commit, report, log, .. }: &RepoResult) -> Self {
        RepoRun {
            repo: repo.clone(),
            commit: commit.clone(),
            status: report.status(),
            examined: report.examined.len() as u32,
            findings: report.sightings.len() as u32,
            notes: report.notes.iter().take(MAX_LISTED).cloned().map(clipped).collect(),
            fetched: report.fetched.iter().take(MAX_LISTED).cloned().collect(),
            log: *log,
        }
    }
}
