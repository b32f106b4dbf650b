//! Short ways to bring a case to a given point.

use std::{rc::Rc, time::Duration};

pub use thymus_model::*;

pub use crate::support::*;

pub const ONE: CaseId = CaseId(1);
pub const TWO: CaseId = CaseId(2);
pub const MOMENT: Duration = Duration::from_millis(1);

/// Repos `app` and `web`, checks `api` and `twin` on both, and these lanes.
pub fn host_with(simple: Option<Lane>, architect: Option<Lane>, change: impl FnOnce(&mut Policy)) -> Host {
    let repos = vec!["app".to_owned(), "web".to_owned()];
    let check = check(repos.clone(), Schedule::Every(3650 * DAY));
    let lanes = [(Rung::Simple, simple), (Rung::Architect, architect)];
    let mut policy = Policy {
        repos: repos.into_iter().map(|repo| (repo, zones(false))).collect(),
        checks: ["api", "twin"].map(|name| (name.to_owned(), check.clone())).into(),
        lanes: lanes.into_iter().filter_map(|(rung, kind)| Some((rung, lane(kind?)))).collect(),
        ..Policy::default()
    };
    change(&mut policy);
    let mut host = Host::new(Rc::new(policy));
    host.restart(None);
    host.run("api", report([]));
    host.run("twin", report([]));
    host
}

/// `replace`, then an agent.
pub fn host() -> Host {
    host_with(Some(Lane::Replace), Some(Lane::Command), |_| ())
}

/// This lane on both rungs, and case 1 queued or further.
pub fn staffed(lane: Lane) -> Host {
    let mut host = host_with(Some(lane), Some(lane), |_| ());
    host.run("api", report([edits("x")]));
    host
}

pub fn edits(key: impl ToString) -> Sighting {
    sighting("portal", &key.to_string(), Remedy::Edits, 0)
}

pub fn report(sightings: impl IntoIterator<Item = Sighting>) -> Report {
    let (detector, examined) = ("drift".into(), vec!["portal".into(), "shop".into()]);
    Report { detector, examined, sightings: sightings.into_iter().collect(), ..Report::default() }
}

pub fn verified(verdict: Verdict, path: &str, deletes: bool) -> StepResult {
    StepResult::Verified(verification(verdict, path, deletes))
}

pub fn proved() -> StepResult {
    verified(Verdict::Proved, "src/a.js", false)
}

pub fn refuted() -> StepResult {
    verified(Verdict::Refuted, "src/a.js", false)
}

pub fn gone() -> StepResult {
    StepResult::Gone { check: "api".into(), commit: "c2".into() }
}

pub fn note() -> String {
    "because".to_owned()
}

pub fn approve(proposal: &str) -> Call {
    Call::Approve { proposals: vec![proposal.into()], note: note() }
}

pub fn dismiss(case: CaseId, dismissal: Dismissal) -> Call {
    Call::Dismiss { cases: vec![case], dismissal, note: note() }
}

pub fn retry(rung: Option<Rung>) -> Call {
    Call::Retry { case: ONE, rung, guidance: "look again".into() }
}

pub fn halt(scope: Scope) -> Call {
    Call::Halt { scope, reason: note() }
}

pub fn resume(scope: Scope) -> Call {
    Call::Resume { scope, note: note() }
}

pub fn file(repo: &str, sightings: impl IntoIterator<Item = Sighting>) -> Call {
    Call::File { source: "ci".into(), repo: repo.into(), sightings: sightings.into_iter().collect() }
}

impl Host {
    pub fn restart(&mut self, halted: Option<&str>) {
        self.crash();
        self.apply(Command::Start { versions: versions(&self.policy, 0), halted: halted.map(Into::into) })
            .unwrap();
    }

    pub fn reload(&mut self, change: impl FnOnce(&mut Policy)) {
        change(Rc::make_mut(&mut self.policy));
        self.apply(Command::Reload { versions: versions(&self.policy, 0) }).unwrap();
    }

    pub fn wait(&mut self, time: Duration) {
        self.now = self.now + time;
        self.apply(Command::Tick).unwrap();
    }

    pub fn run(&mut self, check: &str, report: Report) {
        self.run_in(check, vec![in_repo("app", report)]);
    }

    pub fn run_in(&mut self, check: &str, repos: Vec<RepoResult>) {
        if self.running(check).is_none() {
            self.call(Call::RunCheck { check: check.into() });
        }
        let number = self.running(check).unwrap().number;
        self.apply(Command::RunEnded(RunResult { check: check.into(), number, repos })).unwrap();
    }

    pub fn running(&self, check: &str) -> Option<Running> {
        self.board.checks[check].runs.current
    }

    /// As the operator Ann.
    #[track_caller]
    pub fn call(&mut self, call: Call) -> Reply {
        self.apply(Command::Call(actor("ann", Role::Operator), call)).unwrap()
    }

    #[track_caller]
    pub fn refusal(&mut self, call: Call) -> Refusal {
        self.apply(Command::Call(actor("bob", Role::Operator), call)).unwrap_err()
    }

    pub fn as_worker(&mut self, call: Call) -> Result<Reply, Reason> {
        self.apply(Command::Call(actor("worker", Role::Agent), call)).map_err(|refusal| refusal.reason)
    }

    /// Claims as a worker does: once to have case 1 confirmed, and again to take it.
    pub fn lease(&mut self) -> Lease {
        assert_eq!(self.as_worker(Call::Claim { rungs: vec![] }), Ok(Reply::Lease(None)));
        self.confirm(ONE);
        let Ok(Reply::Lease(Some(lease))) = self.as_worker(Call::Claim { rungs: vec![] }) else {
            panic!("no lease")
        };
        lease
    }

    #[track_caller]
    pub fn done(&mut self, id: CaseId, result: StepResult) {
        self.apply(Command::Done { ticket: self.case(id).ticket(), result }).unwrap();
    }

    #[track_caller]
    pub fn confirm(&mut self, id: CaseId) {
        let sighting = Sighting::new(self.records.findings[&id].clone(), self.case(id).gist.files);
        self.done(id, StepResult::Confirmed { commit: "c1".into(), sighting: sighting.into() });
    }

    /// Confirms the case if that is due, and ends its attempt.
    #[track_caller]
    pub fn attempt(&mut self, id: CaseId, outcome: Outcome, patch: Option<u8>) {
        if self.case(id).step() == Some(Step::Confirm) {
            self.confirm(id);
        }
        self.done(id, StepResult::Attempted(work(outcome, patch)));
    }

    /// A verdict that rests on the finding and the config as they are now.
    pub fn verdict(&self, id: CaseId, verdict: Verdict, path: &str) -> StepResult {
        let grounds = Grounds::of(self.case(id), &self.policy);
        StepResult::Verified(Verification { grounds, ..verification(verdict, path, false) })
    }

    #[track_caller]
    pub fn judge(&mut self, id: CaseId, verdict: Verdict, path: &str) {
        self.done(id, self.verdict(id, verdict, path));
    }

    /// A proved patch. Returns its proposal.
    #[track_caller]
    pub fn propose(&mut self, id: CaseId, patch: u8) -> String {
        self.attempt(id, Outcome::Patched, Some(patch));
        self.done(id, proved());
        self.proposal(id).id.clone()
    }

    pub fn deliver(&mut self, id: CaseId) {
        let proposal = self.propose(id, 1);
        self.call(approve(&proposal));
        self.done(id, delivered(false));
    }

    #[track_caller]
    pub fn proposal(&self, id: CaseId) -> &Proposal {
        self.case(id).proposal().unwrap()
    }

    /// State, rung and step, such as "attempting simple verify".
    pub fn place(&self, id: CaseId) -> String {
        let Case { state, rung, task, .. } = self.case(id);
        match task {
            _ if !state.is_open() || matches!(state, State::NeedsOperator | State::Held) => state.to_string(),
            Some(Task { step, progress: Progress::Frozen }) => format!("{state} {rung} {step} frozen"),
            Some(Task { step, .. }) => format!("{state} {rung} {step}"),
            None => format!("{state} {rung}"),
        }
    }

    pub fn count(&self, state: State) -> usize {
        self.records.cases.iter().filter(|case| case.origin != Origin::Host && case.state == state).count()
    }

    /// The host's own open cases.
    pub fn alarms(&self) -> Vec<&Case> {
        self.records.cases.iter().filter(|case| case.origin == Origin::Host && case.state.is_open()).collect()
    }

    pub fn alarm_titles(&self) -> Vec<&str> {
        self.alarms().into_iter().map(|case| case.title.as_str()).collect()
    }

    pub fn events(&self, kind: EventKind) -> Vec<&Event> {
        self.records.events.iter().filter(|event| event.kind() == kind).collect()
    }

    /// The steps that the last command started.
    pub fn started(&self) -> Vec<Step> {
        let step = |effect: &Effect| if let Effect::Start { step, .. } = effect { Some(*step) } else { None };
        self.effects.iter().filter_map(step).collect()
    }

    pub fn blocker(&self, id: CaseId) -> Option<Blocker<'_>> {
        self.board.blocker(&self.policy, &self.case(id).queue(), Some(id), self.now)
    }
}
