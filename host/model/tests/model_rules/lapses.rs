//! What becomes of verdicts, approvals and delivered fixes when the world changes under them.

use crate::rig::*;

fn with_verdict(path: &str) -> Host {
    let mut host = host();
    host.run("api", report([edits("x")]));
    host.attempt(ONE, Outcome::Patched, Some(1));
    host.judge(ONE, Verdict::Proved, path);
    host
}

fn add_test(policy: &mut Policy) {
    policy.commands.insert("app".into(), Commands { setup: Vec::new(), test: vec!["check".into()] });
}

#[test]
fn an_automatic_approval_ends_with_the_config_that_gave_it() {
    let mut host = with_verdict("auto/a.js");
    host.call(halt(Scope::All));
    host.reload(|_| ());
    assert_eq!(host.place(ONE), "awaiting-approval simple deliver frozen");
    host.reload(|policy| _ = policy.repos.insert("app".into(), Zones::new(&[], &[], &[]).unwrap()));
    host.call(resume(Scope::All));
    assert_eq!((host.started(), &host.case(ONE).reason), (vec![], &Why::ApprovalLapsed));
    host.call(approve(&host.proposal(ONE).id.clone()));
    assert_eq!(host.started(), [Step::Deliver]);
}

#[test]
fn an_automatic_approval_ends_when_its_check_only_observes() {
    let mut host = with_verdict("auto/a.js");
    host.reload(|policy| policy.checks.get_mut("api").unwrap().observe = true);
    assert_eq!(
        (host.place(ONE).as_str(), &host.case(ONE).reason),
        ("awaiting-approval simple", &Why::ApprovalLapsed)
    );
}

#[test]
fn a_finding_that_has_become_doubtful_is_not_approved_automatically() {
    let mut host = host();
    host.run("api", report([edits("x")]));
    host.attempt(ONE, Outcome::Patched, Some(1));
    host.reload(|policy| policy.recovery.min_confidence = 1.0);
    host.run(
        "api",
        report([Sighting::new(Finding { confidence: 0.9, ..edits("x").finding }, edits("x").files)]),
    );
    host.judge(ONE, Verdict::Proved, "auto/a.js");
    assert_eq!(host.place(ONE), "awaiting-approval simple");
}

#[test]
fn a_new_test_has_a_proposal_verified_again_under_its_id() {
    for (path, verdict, place) in [
        ("src/a.js", Verdict::Proved, "awaiting-approval simple"),
        ("src/a.js", Verdict::Refuted, "queued architect confirm"),
        ("auto/a.js", Verdict::Proved, "awaiting-approval simple deliver"),
        ("auto/a.js", Verdict::Unproved, "awaiting-approval simple"),
    ] {
        let mut host = with_verdict(path);
        let id = host.proposal(ONE).id.clone();
        host.reload(add_test);
        assert_eq!(
            (host.started(), &host.case(ONE).waiting_proposal().unwrap().id),
            (vec![Step::Verify], &id)
        );
        host.judge(ONE, verdict, path);
        assert_eq!(host.place(ONE), place);
    }
}

#[test]
fn a_verdict_that_was_under_way_when_the_config_changed_counts_for_nothing() {
    let mut host = host();
    host.run("api", report([edits("x")]));
    host.attempt(ONE, Outcome::Patched, Some(1));
    let late = host.verdict(ONE, Verdict::Proved, "auto/a.js");
    host.reload(add_test);
    host.done(ONE, late);
    assert_eq!((host.place(ONE).as_str(), host.case(ONE).verification()), ("attempting simple verify", None));
}

#[test]
fn a_delivery_that_is_under_way_is_stopped_by_a_new_test() {
    let mut host = with_verdict("src/a.js");
    host.call(approve(&host.proposal(ONE).id.clone()));
    let ticket = host.case(ONE).ticket();
    host.reload(add_test);
    assert!(host.effects.contains(&Effect::Stop { ticket }) && host.started() == [Step::Deliver]);
}

#[test]
fn an_outage_spends_no_agents_rung_and_pauses_no_lane() {
    let mut host = host_with(Some(Lane::Command), None, |_| ());
    host.call(file("app", [edits("x")]));
    for _ in 0..4 {
        host.done(ONE, stalled());
        host.wait(HOUR);
    }
    assert_eq!(host.case(ONE).attempts, []);
    host.done(ONE, StepResult::Based { commit: "c7".into() });
    while host.case(ONE).state == State::Attempting {
        host.done(ONE, StepResult::NotStarted("no checkout".into()));
        host.wait(DAY);
    }
    let [attempt] = &host.case(ONE).attempts[..] else { panic!("not one attempt") };
    assert_eq!((attempt.commit.as_deref(), attempt.spent, host.alarms()), (Some("c7"), false, vec![]));
}

#[test]
fn a_repo_that_does_not_answer_leaves_a_place_for_another() {
    for lane in [Lane::Replace, Lane::Command] {
        let mut host = host_with(Some(lane), None, |_| ());
        host.run("api", report((0..10).map(edits)));
        host.run_in("twin", vec![in_repo("web", report([edits("x")]))]);
        assert_eq!(host.place(CaseId(10)), "queued simple");
        assert_eq!(host.place(CaseId(11)), "queued simple confirm");
    }
}

#[test]
fn a_clean_shutdown_spends_no_rung() {
    let mut host = staffed(Lane::Command);
    host.confirm(ONE);
    host.apply(Command::Stop).unwrap();
    host.restart(None);
    assert_eq!((host.place(ONE).as_str(), host.board.attempts_today(host.now)), ("queued simple confirm", 0));

    for (heard_from, place) in [(false, "queued simple"), (true, "queued architect")] {
        let mut host = staffed(Lane::Workers);
        let Lease { ticket, .. } = host.lease();
        host.apply(Command::Stop).unwrap();
        host.restart(None);
        if heard_from {
            host.as_worker(Call::Renew { ticket }).unwrap();
        }
        host.wait(HOUR);
        assert_eq!(host.place(ONE), place);
    }
}

fn with_pull_request() -> Host {
    let mut host = with_verdict("src/a.js");
    host.call(approve(&host.proposal(ONE).id.clone()));
    host.done(ONE, delivered_for_review());
    host
}

#[test]
fn a_delivered_fix_is_verified_again_when_its_finding_changes_and_made_again_if_it_no_longer_fits() {
    let changed = || {
        let mut host = with_pull_request();
        for (files, started) in [(0, vec![]), (1, vec![Step::Verify])] {
            host.run("api", report([sighting("portal", "x", Remedy::Edits, files)]));
            host.done(ONE, StepResult::Followed(Fate::Open));
            assert_eq!(host.started(), started);
        }
        host
    };
    let mut sound = changed();
    sound.judge(ONE, Verdict::Proved, "src/a.js");
    sound.wait(HOUR);
    sound.done(ONE, StepResult::Followed(Fate::Open));
    assert_eq!(sound.place(ONE), "delivered simple follow");

    let mut stale = changed();
    stale.done(ONE, StepResult::Conflict("the edits differ".into()));
    stale.propose(ONE, 2);
    assert_eq!((stale.place(ONE).as_str(), stale.case(ONE).attempts.len()), ("awaiting-approval simple", 1));
}

#[test]
fn a_case_that_resolves_another_way_closes_its_pull_request_but_not_in_a_halt() {
    let mut host = with_pull_request();
    host.call(halt(Scope::All));
    host.run("api", report([]));
    assert_eq!((host.place(ONE).as_str(), host.started()), ("resolved", vec![]));
    host.call(resume(Scope::All));
    assert_eq!(host.started(), [Step::Close]);
    host.done(ONE, StepResult::Followed(Fate::Closed));
    assert_eq!((host.case(ONE).task, host.events(EventKind::Withdrawn).len()), (None, 1));

    let mut refused = with_pull_request();
    refused.run("api", report([]));
    refused.done(ONE, StepResult::Blocked("the token is wrong".into()));
    assert_eq!((refused.place(ONE).as_str(), refused.case(ONE).task), ("resolved", None));
}

#[test]
fn a_worker_may_give_an_attempt_back_three_times() {
    let mut host = staffed(Lane::Workers);
    for place in ["queued simple", "queued simple", "queued simple", "queued architect"] {
        let ticket = host.lease().ticket;
        host.as_worker(Call::Record { ticket, work: work(Outcome::Halted, None) }).unwrap();
        assert_eq!(host.place(ONE), place);
    }
}
