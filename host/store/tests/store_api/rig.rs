use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use thymus_model::*;
use thymus_store::{Error, RequestId, Store};

pub struct Rig {
    pub store: Store,
    pub effects: Arc<Mutex<Vec<Effect>>>,
    pub root: tempfile::TempDir,
}

pub fn policy() -> Arc<Policy> {
    let check = CheckPolicy {
        repos: vec!["app".into()],
        schedule: Schedule::Every(HOUR),
        max_new_cases: 10,
        observe: false,
        time_limit: MINUTE,
        reads_errors: false,
    };
    Arc::new(Policy {
        repos: [("app".into(), Zones::new(&[], &[], &[]).unwrap())].into(),
        checks: ["api", "docs"].map(|name| (name.to_owned(), check.clone())).into(),
        lanes: [(Rung::Simple, LanePolicy { lane: Lane::Workers, timeout: HOUR, lease: HOUR })].into(),
        recovery: Recovery { max_new_filed: u32::MAX, ..Recovery::default() },
        ..Policy::default()
    })
}

impl Rig {
    pub fn new() -> Self {
        Self::on(tempfile::tempdir().unwrap())
    }

    pub fn on(root: tempfile::TempDir) -> Self {
        let effects = Arc::<Mutex<Vec<_>>>::default();
        let seen = effects.clone();
        let store =
            Store::open(&root.path().join("data"), policy(), move |effect| seen.lock().unwrap().push(effect));
        Rig { store: store.unwrap(), effects, root }
    }

    pub fn dir(&self) -> PathBuf {
        self.root.path().join("data")
    }

    pub fn reopen(self) -> Self {
        self.store.close();
        Self::on(self.root)
    }

    pub async fn call(&self, call: Call) -> Reply {
        self.store.apply(by("ann", call), None).await.unwrap()
    }

    pub async fn file(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Filed> {
        let Reply::Filed(filed) = self.call(file(findings)).await else { panic!("no filing") };
        filed
    }
}

pub fn actor(name: &str) -> Actor {
    let roles = [if name == "worker" { Role::Agent } else { Role::Operator }].into();
    Actor::new(Token { name: name.into(), roles, ..Token::default() }, None).unwrap()
}

pub fn by(name: &str, call: Call) -> Command {
    Command::Call(actor(name), call)
}

pub fn finding(key: impl ToString) -> Finding {
    let key = key.to_string();
    Finding {
        title: format!("problem {key}"),
        key,
        subject: "app".into(),
        confidence: 1.0,
        ..Finding::default()
    }
}

pub fn repairable(key: impl ToString) -> Finding {
    Finding { repair: Some(Repair::default()), ..finding(key) }
}

pub fn file(findings: impl IntoIterator<Item = Finding>) -> Call {
    let sightings = findings.into_iter().map(|finding| Sighting::new(finding, Digest::default()));
    Call::File { source: "ci".into(), repo: "app".into(), sightings: sightings.collect() }
}

pub fn request(id: &str, asks: &str) -> Option<RequestId> {
    Some(RequestId { id: id.into(), digest: Digest::of([asks]) })
}

/// Text that does not compress.
pub fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}

pub fn reason<T: std::fmt::Debug>(result: Result<T, Error>) -> Reason {
    match result {
        Err(Error::Refused(refusal)) => refusal.reason,
        other => panic!("not refused: {other:?}"),
    }
}

impl Rig {
    /// A clean run of a check, which leaves this log and this checkpoint.
    pub async fn run(&self, check: &str, log: Option<Digest>, checkpoint: Option<Digest>) {
        self.call(Call::RunCheck { check: check.into() }).await;
        let number = self.store.board().checks[check].runs.current.unwrap().number;
        let report = Report { examined: vec!["app".into()], ..Report::default() };
        let repos = vec![RepoResult { checkpoint, log, ..RepoResult::new("app", report) }];
        self.store
            .apply(Command::RunEnded(RunResult { check: check.into(), number, repos }), None)
            .await
            .unwrap();
    }
}

pub fn patch(text: &str) -> Patch {
    let after = Some(Content { mode: Mode::File, bytes: text.into() });
    Patch { changes: vec![Change { path: "a.js".into(), before: None, after }] }
}

pub fn error(service: &str, number: usize) -> ErrorEvent {
    ErrorEvent { service: service.into(), message: format!("failure\n{number}"), ..ErrorEvent::default() }
}

impl Rig {
    /// Has the oldest queued case offered to workers, as the engine would once one had asked.
    pub async fn offer(&self) {
        self.store.apply(by("worker", Call::Claim { rungs: vec![] }), None).await.unwrap();
        let ticket = self.store.tagged(&Tag::Confirming(Rung::Simple), None, 1).unwrap()[0].ticket();
        let result = StepResult::Based { commit: "c1".into() };
        self.store.apply(Command::Done { ticket, result }, None).await.unwrap();
    }

    /// A worker claims the oldest queued case.
    pub async fn claim(&self) -> Ticket {
        self.offer().await;
        match self.store.apply(by("worker", Call::Claim { rungs: vec![] }), None).await.unwrap() {
            Reply::Lease(Some(lease)) => lease.ticket,
            other => panic!("no lease: {other:?}"),
        }
    }

    /// A worker patches the oldest queued case.
    pub async fn attempt(&self, patch: Digest, log: Digest) -> CaseId {
        let work =
            Work { patch: Some(patch), log: Some(log), ..Work::without_patch(Outcome::Patched, "done") };
        let ticket = self.claim().await;
        self.store.apply(by("worker", Call::Record { ticket, work }), None).await.unwrap();
        ticket.case
    }
}
