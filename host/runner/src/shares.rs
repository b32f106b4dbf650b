//! Spreads one run over several instances, each with a share of the subjects and of the limits.

use std::{collections::HashSet, num::NonZero, sync::Arc, thread, time::Instant};

use serde_json::json;
use thymus_config::Check;
use thymus_model::Report;
use tokio::task::JoinSet;

use crate::{Detector, Request};

/// Each instance repeats the work that is common to all subjects, so a small repo gains nothing.
const FILES_A_SHARE: usize = 1000;
const MOST_SHARES: usize = 4;

impl Detector {
    /// As [`Detector::run`], but on several cores where the detector allows. It gives no checkpoint.
    pub async fn scan(&self, request: Request) -> Report {
        let (of, started) = (self.shares(&request), Instant::now());
        if of < 2 {
            return Report { checkpoint: None, ..self.run(request).await };
        }
        let mut check = Check::clone(&self.check);
        check.limits.memory /= of;
        check.limits.report /= of;
        check.limits.log /= of;
        let (check, mut running) = (Arc::new(check), JoinSet::new());
        for index in 0..of {
            let (detector, check, request) = (self.clone(), check.clone(), request.clone());
            let share = json!({"share": {"index": index, "of": of}});
            running.spawn(async move { detector.run_with(check, request, share).await });
        }
        let report = merge(running.join_all().await);
        // One subject may need more than a share of the limits.
        if report.error.is_some() && started.elapsed() < self.check.limits.time {
            return Report { checkpoint: None, ..self.run(request).await };
        }
        report
    }

    fn shares(&self, request: &Request) -> usize {
        // Every instance would send the same requests.
        if self.manifest().extensions.get("shares") != Some(&true.into()) || !self.check.allow.http.is_empty()
        {
            return 1;
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        (request.tree.size() / FILES_A_SHARE).min(cores).min(MOST_SHARES)
    }
}

fn merge(shares: Vec<Report>) -> Report {
    let mut whole = Report::default();
    for share in shares {
        if share.error.is_some() {
            return share;
        }
        whole.detector = share.detector;
        whole.sightings.extend(share.sightings);
        whole.examined.extend(share.examined);
        whole.skipped.extend(share.skipped);
        whole.faults.extend(share.faults);
        whole.notes.extend(share.notes);
        whole.log += &share.log;
    }
    whole.sightings.sort_by(|a, b| a.finding.subject.cmp(&b.finding.subject));
    whole.examined.sort();
    whole.skipped.sort_by(|a, b| (&a.subject, &a.reason).cmp(&(&b.subject, &b.reason)));
    whole.skipped.dedup();
    for lines in [&mut whole.examined, &mut whole.faults, &mut whole.notes] {
        let mut seen = HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
    }
    whole
}
