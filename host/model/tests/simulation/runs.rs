//! Promise 1: a check ends its runs, or goes red.

use std::collections::BTreeMap;

use thymus_model::*;

use crate::ledger::{Ledger, Turn};

/// What the engine is doing for one check.
pub struct Started {
    pub number: u64,
    at: Time,
    version: Digest,
}

/// A check has begun a run, and not yet given a result.
pub struct Debt {
    since: Time,
    stops: u32,
}

#[derive(Default)]
pub struct Runs {
    pub started: BTreeMap<String, Started>,
    debts: BTreeMap<String, Debt>,
    versions: Versions,
}

impl Ledger {
    pub fn judge_runs(&mut self, turn: &Turn) {
        let (Runs { started, debts, versions }, now) = (&mut self.runs, turn.host.now);
        match turn.command {
            Command::Start { versions: new, .. } => {
                (*started, *debts, *versions) = (BTreeMap::new(), BTreeMap::new(), new.clone())
            }
            Command::Reload { versions: new } => *versions = new.clone(),
            Command::RunEnded(run) => _ = (started.remove(&run.check), debts.remove(&run.check)),
            _ => {}
        }
        debts.retain(|check, _| versions.checks.contains_key(check));
        if matches!(turn.command, Command::Tick | Command::Reload { .. }) {
            started.values_mut().for_each(|run| run.at = run.at.min(now));
        }
        let is_current = |check: &String, run: &Started| {
            versions.checks.get(check).is_some_and(|it| it.whole == run.version)
        };
        for effect in &turn.host.effects {
            match effect {
                Effect::Run { check, run } => {
                    let new = Started { number: run.number, at: now, version: versions.checks[check].whole };
                    assert!(
                        started.insert(check.clone(), new).is_none(),
                        "promise 1: two runs of {check} at once"
                    );
                    debts.entry(check.clone()).or_insert(Debt { since: now, stops: 0 });
                }
                Effect::StopRun { number } => {
                    let (check, run) = started.extract_if(.., |_, run| run.number == *number).next().unwrap();
                    let is_lost = now.since(run.at) > 2 * HOUR;
                    assert!(
                        is_lost || !is_current(&check, &run),
                        "promise 1: a sound run of {check} was stopped"
                    );
                    debts.entry(check).and_modify(|debt| debt.stops += 1);
                }
                _ => {}
            }
        }
        let ticked = matches!(turn.command, Command::Tick);
        for (check, run) in &*started {
            assert!(is_current(check, run), "promise 1: an old version of {check} runs on");
            assert!(!ticked || now.since(run.at) < DAY, "promise 1: a lost run has stopped {check} for good");
        }
        for (check, debt) in &*debts {
            let overdue = debt.stops >= 3 || (ticked && now.since(debt.since) > 12 * MINUTE);
            let is_red = turn.host.board.checks[check].last_status.is_some_and(RunStatus::is_red);
            assert!(!overdue || is_red, "promise 1: {check} gives no result, and is not red");
        }
    }
}
