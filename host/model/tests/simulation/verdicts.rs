//! Promise 8 through changes of config: verdicts and automatic approvals lapse. And what is out is looked after.

use thymus_model::*;

use crate::ledger::{Ledger, Turn};

/// All of a config that a verdict depends on. The simulated engine writes it where the verdict's commit goes.
pub fn terms(policy: &Policy, repo: &str) -> Option<String> {
    Some(format!("{:?} {}", policy.commands.get(repo), policy.repos.get(repo)?.of("deploy/x")))
}

/// Whether the config would approve a patch by itself, on this verdict.
pub fn earns_approval(policy: &Policy, repo: &str, verification: &Verification) -> bool {
    let Footprint { paths, deletes, .. } = &verification.footprint;
    verification.verdict == Verdict::Proved
        && terms(policy, repo).as_ref() == Some(&verification.commit)
        && policy.repos[repo].auto_approves("auto/a.js")
        && *paths == ["auto/a.js"]
        && !deletes
}

impl Ledger {
    pub fn judge_verdicts(&mut self, turn: &Turn) {
        let policy = &*turn.host.policy;
        for (before, case) in turn.changes() {
            let (id, result) = (case.id, turn.result_for(case.id));
            let was = |state| before.is_some_and(|before| before.state == state);
            if let Some(StepResult::Verified(made)) = result
                && made.verdict.passes()
                && terms(policy, &case.repo).as_ref() == Some(&made.commit)
            {
                self.book(id).verdict = Some(made.clone());
            }
            if matches!(result, Some(StepResult::Conflict(_))) {
                assert!(case.proposal().is_none(), "promise 8: case {id} keeps a patch that conflicts");
            }
            let is_out = case.delivery.as_ref().is_some_and(|out| out.pull_request.is_some() && !out.merged);
            if is_out && case.state == State::Resolved && !was(State::Resolved) {
                assert_eq!(case.step(), Some(Step::Close), "stuck: case {id} leaves its pull request open");
            }
            self.regained += usize::from(was(State::Delivered) && case.state == State::Attempting);
        }

        let proposed =
            |case: &&Case| case.state == State::AwaitingApproval && policy.repos.contains_key(&case.repo);
        for case in turn.host.records.cases.iter().filter(proposed) {
            let (id, attempt) = (case.id, case.attempts.last().unwrap());
            let Some(made) = self.books[&id].verdict.as_ref().filter(|_| attempt.patch.is_some()) else {
                continue;
            };
            assert!(
                case.task.is_some() || terms(policy, &case.repo).as_ref() == Some(&made.commit),
                "promise 8: case {id} shows a verdict that has lapsed"
            );
            assert!(
                attempt.review().is_none_or(|review| review.by.is_some())
                    || earns_approval(policy, &case.repo, made),
                "promise 8: case {id} keeps an automatic approval that has lapsed"
            );
            if matches!(turn.command, Command::Start { .. } | Command::Reload { .. }) {
                let repairs = |name| policy.checks.get(name).is_some_and(|check| !check.observe);
                assert!(
                    !case.is_approved_automatically() || case.checks.keys().any(repairs),
                    "promise 8: case {id} keeps an automatic approval, and its checks only observe"
                );
            }
        }
    }
}
