//! What edits of the config do to runs, cases, checkpoints and halts.

use std::collections::BTreeMap;

use crate::rig::*;

fn rename<T>(map: &mut BTreeMap<String, T>, old: &str, new: &str) {
    let value = map.remove(old).unwrap();
    map.insert(new.into(), value);
}

fn rename_repo(policy: &mut Policy, old: &str, new: &str) {
    rename(&mut policy.repos, old, new);
    let names = policy.checks.values_mut().flat_map(|check| &mut check.repos);
    names.filter(|name| *name == old).for_each(|name| *name = new.into());
}

fn with_checkpoint(repo: &str, report: Report) -> Vec<RepoResult> {
    vec![RepoResult { checkpoint: Some(Digest([7; 16])), ..in_repo(repo, report) }]
}

/// Case 1 has a proposal, and was found with a checkpoint.
fn proposed() -> (Host, String) {
    let mut host = host();
    host.run_in("api", with_checkpoint("app", report([edits("x")])));
    let proposal = host.propose(ONE, 1);
    (host, proposal)
}

fn halted(host: &Host) -> Vec<String> {
    host.board.halts.iter().map(|halt| halt.scope.to_string()).collect()
}

#[test]
fn a_renamed_check_keeps_its_proposals_its_checkpoint_and_its_halt() {
    let (mut host, proposal) = proposed();
    host.call(halt(Scope::Check("api".into())));
    host.reload(|policy| rename(&mut policy.checks, "api", "api-2"));
    assert_eq!((host.case(ONE).check(), &host.proposal(ONE).id), (Some("api-2"), &proposal));
    assert_eq!(host.board.checks["api-2"].checkpoints["app"], Digest([7; 16]));
    assert_eq!(halted(&host), ["check api-2"]);
    host.call(approve(&proposal));
    assert_eq!(host.started(), []);
    host.run("api-2", report([]));
    assert_eq!(host.place(ONE), "resolved");
}

#[test]
fn a_check_that_takes_over_a_removed_checks_cases_takes_its_halt() {
    let (mut host, proposal) = proposed();
    let api = host.policy.checks["api"].clone();
    host.call(halt(Scope::Check("api".into())));
    host.reload(|policy| _ = policy.checks.remove("api"));
    host.reload(|policy| _ = policy.checks.insert("other".into(), api));
    host.run("twin", report([]));
    host.run("other", report([edits("x")]));
    assert_eq!(halted(&host), ["check api", "check other"]);
    host.call(approve(&proposal));
    assert_eq!(host.started(), []);
    host.call(resume(Scope::Check("other".into())));
    assert_eq!(host.started(), [Step::Deliver]);
}

#[test]
fn a_check_that_is_renamed_and_edited_must_report_a_case_before_it_can_resolve_it() {
    let mut host = host();
    host.run_in("api", with_checkpoint("app", report([edits("x"), edits("y")])));
    host.propose(ONE, 1);
    host.propose(TWO, 1);
    host.reload(|policy| rename(&mut policy.checks, "api", "api~edited"));
    assert!(host.board.checks["api~edited"].checkpoints.is_empty());
    host.run("api~edited", report([edits("x")]));
    assert_eq!([host.place(ONE), host.place(TWO)], ["awaiting-approval simple", "needs-operator"]);
    host.run("api~edited", report([]));
    assert_eq!([host.place(ONE), host.place(TWO)], ["resolved", "needs-operator"]);
}

#[test]
fn a_flood_follows_its_check_to_a_new_name() {
    let mut host = host();
    host.run("api", report((0..11).map(edits)));
    host.reload(|policy| rename(&mut policy.checks, "api", "api-2"));
    assert_eq!(host.alarm_titles(), ["11 findings from check api-2 are held"]);
}

#[test]
fn a_check_that_is_put_back_without_its_checkpoint_resolves_nothing() {
    let (mut host, proposal) = proposed();
    let api = host.policy.checks["api"].clone();
    host.reload(|policy| _ = policy.checks.remove("api"));
    host.reload(|policy| _ = policy.checks.insert("api".into(), api));
    for _ in 0..2 {
        host.run_in("api", with_checkpoint("app", report([])));
        assert_eq!(host.case(ONE).reason, Why::LostSight(Blindness::Forgotten { check: "api".into() }));
    }
    host.run("api", report([edits("x")]));
    assert_eq!(host.case(ONE).waiting_proposal().unwrap().id, proposal);
    host.run("api", report([]));
    assert_eq!(host.place(ONE), "resolved");
}

#[test]
fn a_check_that_never_had_a_checkpoint_can_resolve_when_it_is_put_back() {
    let mut host = staffed(Lane::Replace);
    let api = host.policy.checks["api"].clone();
    host.reload(|policy| _ = policy.checks.remove("api"));
    host.reload(|policy| _ = policy.checks.insert("api".into(), api));
    host.run("api", report([]));
    assert_eq!(host.place(ONE), "resolved");
}

#[test]
fn a_case_that_a_person_has_taken_stays_theirs_when_its_check_is_back() {
    let (mut host, _) = proposed();
    let api = host.policy.checks["api"].clone();
    host.reload(|policy| _ = policy.checks.remove("api"));
    host.call(Call::Take { case: ONE, note: note() });
    host.reload(|policy| _ = policy.checks.insert("api".into(), api));
    host.run("api", report([edits("x")]));
    assert_eq!(host.place(ONE), "needs-operator");
}

#[test]
fn a_missing_checkpoint_turns_its_run_red_and_resolves_nothing_then_or_later() {
    let mut host = host();
    host.run_in("api", with_checkpoint("app", report([edits("x"), edits("y")])));
    host.call(dismiss(TWO, Dismissal::ForGood));
    host.run_in("api", vec![RepoResult { lost_checkpoint: true, ..in_repo("app", report([])) }]);
    assert_eq!(host.alarm_titles(), ["Check api could not examine everything"]);
    host.call(Call::Take { case: TWO, note: note() });
    host.done(ONE, gone());
    host.run("api", report([]));
    assert_eq!([host.place(ONE), host.place(TWO)], ["needs-operator"; 2]);
}

#[test]
fn another_detector_under_a_checks_name_resolves_none_of_its_cases() {
    let (mut host, _) = proposed();
    host.run("api", Report { detector: "other".into(), ..report([]) });
    assert_eq!(host.case(ONE).reason, Why::LostSight(Blindness::DetectorReplaced { check: "api".into() }));
}

#[test]
fn a_renamed_repo_keeps_its_cases_its_dismissals_its_tokens_and_its_halt() {
    let (mut host, proposal) = proposed();
    host.run("api", report([edits("x"), edits("y")]));
    host.call(dismiss(TWO, Dismissal::ForGood));
    let (roles, repos) = ([Role::Viewer].into(), ["app".to_owned()].into());
    host.call(Call::CreateToken(Token { name: "app's".into(), roles, repos, ..Token::default() }));
    host.call(halt(Scope::Repo("app".into())));
    host.reload(|policy| rename_repo(policy, "app", "app-2"));
    host.run_in("api", vec![in_repo("app-2", report([edits("x"), edits("y")]))]);
    assert_eq!((host.records.cases.len(), host.place(TWO).as_str()), (2, "dismissed"));
    assert_eq!(host.board.checks["api"].checkpoints["app-2"], Digest([7; 16]));
    assert!(host.board.tokens["app's"].repos.iter().eq(["app-2"]));
    assert_eq!(halted(&host), ["repo app-2"]);
    host.call(approve(&proposal));
    assert_eq!(host.started(), []);
    host.call(resume(Scope::Repo("app-2".into())));
    assert_eq!(host.started(), [Step::Deliver]);
}

#[test]
fn a_new_repo_under_a_renamed_repos_old_name_has_cases_of_its_own() {
    let (mut host, _) = proposed();
    host.reload(|policy| rename_repo(policy, "app", "app-2"));
    std::rc::Rc::make_mut(&mut host.policy).repos.insert("app".into(), zones(false));
    let mut versions = versions(&host.policy, 0);
    versions.repos.get_mut("app").unwrap().url = Digest::of(["elsewhere"]);
    host.apply(Command::Reload { versions }).unwrap();
    host.call(Call::File { source: "drift".into(), repo: "app".into(), sightings: vec![edits("x")] });
    assert_eq!([ONE, TWO].map(|id| host.case(id).repo.as_str()), ["app-2", "app"]);
}

#[test]
fn a_halt_covers_a_repo_however_it_comes_by_another_name() {
    let edits: [&[fn(&mut Policy)]; 3] = [
        // Its URL changes too.
        &[|policy| rename_repo(policy, "web", "site")],
        &[|policy| _ = policy.repos.insert("web-2".into(), zones(false))],
        &[
            |policy| _ = policy.repos.remove("web"),
            |policy| _ = policy.repos.insert("web-2".into(), zones(false)),
        ],
    ];
    for (steps, name) in edits.into_iter().zip(["repo site", "repo web-2", "repo web-2"]) {
        let mut host = host();
        host.call(halt(Scope::Repo("web".into())));
        steps.iter().for_each(|step| host.reload(step));
        assert!(halted(&host).contains(&name.to_owned()), "{name}: {:?}", halted(&host));
    }
}

#[test]
fn a_rename_starts_a_step_again_and_leaves_an_agent_at_work() {
    let mut host = staffed(Lane::Command);
    host.run("api", report([edits("x"), edits("y")]));
    host.confirm(ONE);
    let agent = host.case(ONE).ticket();
    host.reload(|policy| rename_repo(policy, "app", "app-2"));
    assert_eq!((host.started(), host.case(ONE).ticket()), (vec![Step::Confirm], agent));
}
