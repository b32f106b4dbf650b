//! One problem, one case; floods; dismissals; and what resolves a case.

use crate::rig::*;

#[test]
fn a_fingerprint_is_the_repo_the_source_the_subject_and_the_key() {
    let print = |repo, source, subject, key| {
        sighting(subject, key, Remedy::None, 0).finding.fingerprint(repo, source)
    };
    let first = print("app", "drift", "ab", "c");
    assert_eq!(first, print("App", "drift", "ab", "c"));
    for other in [
        print("web", "drift", "ab", "c"),
        print("app", "other", "ab", "c"),
        print("app", "drift", "a", "bc"),
        print("app", "drifta", "b", "c"),
        print("app", "drift", "ab", "C"),
    ] {
        assert_ne!(first, other);
    }
    // Stored cases are found by it, so it can never change.
    assert_eq!(first.to_string(), "658c2eeb04764d5617fd2731de627127");
}

#[test]
fn repeats_moved_lines_and_restarts_make_one_case_and_one_dispatch() {
    let mut host = staffed(Lane::Command);
    host.propose(ONE, 1);
    let mut moved = sighting("portal", "x", Remedy::Edits, 1);
    moved.finding.locations[0].line = 40;
    host.run("api", report([edits("x"), edits("x")]));
    host.restart(None);
    host.run("twin", report([edits("x")]));
    host.run("api", report([Sighting::new(moved.finding, moved.files)]));
    assert_eq!((host.records.cases.len(), host.case(ONE).attempts.len()), (1, 1));
    assert_eq!(host.place(ONE), "awaiting-approval simple");
    assert_eq!(host.records.findings[&ONE].locations[0].line, 40);
}

#[test]
fn fifty_filings_make_one_case_and_only_the_first_writes() {
    let mut host = host();
    let filed = |new| Filed { case: ONE, state: State::Queued, new };
    assert_eq!(
        host.call(file("app", [edits("x"), edits("x")])),
        Reply::Filed(vec![filed(true), filed(false)])
    );
    assert_eq!(host.started(), [Step::Attempt], "a filed finding skips confirmation");
    for _ in 1..50 {
        host.call(file("APP", [edits("x")]));
        assert!(host.records.before.is_empty() && host.effects.is_empty());
    }
}

#[test]
fn a_finding_starts_on_the_first_rung_that_can_work_from_it() {
    let (replace, command) = (Some(Lane::Replace), Some(Lane::Command));
    for (remedy, simple, architect, place, skips) in [
        (Remedy::Edits, replace, command, "queued simple confirm", 0),
        (Remedy::Edits, None, command, "queued architect confirm", 1),
        (Remedy::Edits, None, None, "needs-operator", 2),
        (Remedy::Judgment, replace, command, "queued architect confirm", 1),
        (Remedy::Judgment, command, command, "queued simple confirm", 0),
        (Remedy::Judgment, replace, None, "needs-operator", 2),
        (Remedy::Core, command, command, "queued architect confirm", 1),
        (Remedy::Core, replace, None, "needs-operator", 2),
        (Remedy::Doubtful, replace, command, "needs-operator", 0),
        (Remedy::None, replace, command, "needs-operator", 0),
    ] {
        let mut host = host_with(simple, architect, |_| ());
        host.run("api", report([sighting("portal", "x", remedy, 0)]));
        let skipped = host.events(EventKind::RungSkipped).len();
        assert_eq!((host.place(ONE).as_str(), skipped), (place, skips), "{remedy} {simple:?} {architect:?}");
    }
}

#[test]
fn only_a_sound_look_at_its_subject_resolves_a_case() {
    let skip = |subject: &str| vec![Skipped { subject: subject.into(), reason: "unreadable".into() }];
    let (clean, shop, same) = (report([]), vec!["shop".to_owned()], "awaiting-approval simple");
    for (seen, status, place) in [
        (clean.clone(), RunStatus::Clean, "resolved"),
        (report([edits("y")]), RunStatus::Found, "resolved"),
        (Report { skipped: skip("shop"), ..clean.clone() }, RunStatus::Partial, "resolved"),
        (Report { skipped: skip("portal"), ..clean.clone() }, RunStatus::Partial, same),
        (Report { faults: vec!["no reply".into()], ..clean.clone() }, RunStatus::Partial, same),
        (
            Report { examined: shop.clone(), skipped: skip("portal"), ..clean.clone() },
            RunStatus::Partial,
            same,
        ),
        (Report { error: Some("trap".into()), ..clean.clone() }, RunStatus::Failed, same),
        (Report { examined: vec![], ..clean.clone() }, RunStatus::Failed, same),
        (Report { examined: shop, ..clean }, RunStatus::Clean, "needs-operator"),
    ] {
        let mut host = staffed(Lane::Replace);
        host.propose(ONE, 1);
        host.run("api", seen.clone());
        let run = host.records.runs.last().unwrap();
        assert_eq!((run.status, host.place(ONE).as_str()), (status, place), "{seen:?}");
        assert_eq!((!host.alarms().is_empty(), !run.problems.is_empty()), (status.is_red(), status.is_red()));
    }
}

#[test]
fn a_repo_that_failed_moves_no_case_and_keeps_its_checkpoint() {
    let mut host = host();
    let part = |repo, report, checkpoint| RepoResult {
        checkpoint: Some(Digest([checkpoint; 16])),
        ..in_repo(repo, report)
    };
    host.run_in("api", vec![part("app", report([edits("x")]), 1), part("web", report([edits("x")]), 1)]);
    host.run_in("api", vec![part("app", Report::failed("trap"), 2), part("web", report([]), 2)]);
    assert_eq!([host.place(ONE), host.place(TWO)], ["queued simple confirm", "resolved"]);
    assert_eq!(host.records.runs.last().unwrap().status, RunStatus::Partial);
    assert!(host.board.checks["api"].checkpoints.values().eq(&[Digest([1; 16]), Digest([2; 16])]));
}

#[test]
fn every_check_that_reported_it_must_see_it_gone() {
    let mut host = staffed(Lane::Replace);
    host.run("twin", report([edits("x")]));
    host.done(ONE, gone());
    assert_eq!((host.case(ONE).check(), host.started()), (Some("twin"), vec![Step::Confirm]));
    host.run("twin", report([]));
    assert_eq!((host.place(ONE).as_str(), host.case(ONE).attempts.len()), ("resolved", 0));
}

#[test]
fn a_removed_check_hands_its_cases_to_the_operator() {
    let mut host = staffed(Lane::Replace);
    host.run("api", report([edits("x"), edits("y")]));
    host.call(dismiss(TWO, Dismissal::ForGood));
    host.reload(|policy| _ = policy.checks.remove("api"));
    assert_eq!([host.place(ONE), host.place(TWO)], ["needs-operator", "dismissed"]);
    host.call(Call::Take { case: TWO, note: note() });
    let refusal = host.refusal(Call::Retry { case: TWO, rung: None, guidance: note() });
    assert!(refusal.message.contains("no check reports the finding"), "{refusal}");
}

#[test]
fn only_a_filed_finding_closes_on_a_word() {
    let mut host = staffed(Lane::Replace);
    host.call(file("app", [edits("a"), edits("b")]));
    let withdraw = |source: &str, key: &str| {
        let findings = vec![("portal".into(), key.into())];
        Call::Withdraw { source: source.into(), repo: "app".into(), findings, note: note() }
    };
    assert_eq!(host.call(withdraw("drift", "x")), Reply::Cases(vec![]));
    assert_eq!(
        host.refusal(Call::Resolve { cases: vec![TWO, ONE], note: note() }).reason,
        Reason::WrongState
    );
    host.run("api", report([edits("x")]));
    assert_eq!(host.count(State::Resolved), 0);
    assert_eq!(host.call(withdraw("ci", "a")), Reply::Cases(vec![TWO]));
    host.call(Call::Resolve { cases: vec![CaseId(3)], note: note() });
    assert_eq!(host.count(State::Resolved), 2);
}

#[test]
fn a_flapping_problem_is_one_case_whose_rungs_stay_spent() {
    let mut host = staffed(Lane::Command);
    for place in ["queued architect confirm", "needs-operator", "needs-operator", "needs-operator"] {
        if host.case(ONE).state == State::Queued {
            host.propose(ONE, 1);
        }
        host.run("api", report([]));
        host.wait(7 * DAY);
        host.run("api", report([edits("x")]));
        assert_eq!(host.place(ONE), place);
    }
    assert_eq!((host.events(EventKind::Opened).len(), host.case(ONE).attempts.len()), (1, 2));

    host.run("api", report([]));
    host.wait(7 * DAY + MOMENT);
    host.run("api", report([edits("x")]));
    assert_eq!((host.case(TWO).previous, host.place(TWO).as_str()), (Some(ONE), "queued simple confirm"));
}

#[test]
fn a_dismissal_lasts_as_long_as_it_says() {
    let start = host().now;
    for (dismissal, wait, files, stays) in [
        (Dismissal::ForGood, 1000 * DAY, 1, true),
        (Dismissal::Until(start + DAY), DAY - MOMENT, 1, true),
        (Dismissal::Until(start + DAY), DAY, 0, false),
        (Dismissal::UntilFilesChange, 1000 * DAY, 0, true),
        (Dismissal::UntilFilesChange, 1000 * DAY, 1, false),
    ] {
        let mut host = staffed(Lane::Replace);
        host.call(dismiss(ONE, dismissal));
        host.run("api", report([]));
        host.restart(None);
        host.wait(wait);
        host.run_in("api", vec![in_repo("app", report([sighting("portal", "x", Remedy::Edits, files)]))]);
        let sightings = vec![sighting("portal", "x", Remedy::Edits, files)];
        host.call(Call::File { source: "drift".into(), repo: "App".into(), sightings });
        assert_eq!((host.records.cases.len(), host.place(ONE) == "dismissed"), (1, stays), "{dismissal:?}");
    }
}

#[test]
fn a_filed_finding_comes_back_by_itself_when_its_dismissal_ends() {
    let mut host = host();
    host.call(file("app", [edits("x")]));
    assert_eq!(host.refusal(dismiss(ONE, Dismissal::Until(host.now))).reason, Reason::Invalid);
    host.call(dismiss(ONE, Dismissal::Until(host.now + DAY)));
    host.wait(DAY);
    assert_eq!(host.place(ONE), "needs-operator");
}

#[test]
fn the_flood_cap_counts_new_and_returning_findings_over_all_repos() {
    for (app, web, held) in [(10, 0, 0), (5, 5, 0), (6, 5, 11), (200, 0, 200)] {
        let mut host = host();
        let parts =
            || vec![in_repo("app", report((0..app).map(edits))), in_repo("web", report((0..web).map(edits)))];
        host.run_in("api", parts());
        assert_eq!((host.count(State::Held), host.alarms().len()), (held, held.min(1)));
        assert_eq!(host.started().is_empty(), held > 0);
        host.run_in("api", vec![in_repo("app", report([])), in_repo("web", report([]))]);
        assert!(host.alarms().is_empty());
        host.run_in("api", parts());
        assert_eq!((host.count(State::Held), host.alarms().len()), (held, held.min(1)));
    }
    let mut host = host();
    host.run("api", report((0..10).map(edits)));
    host.run("api", report((0..20).map(edits)));
    host.call(file("app", (0..10).map(edits)));
    assert_eq!(host.count(State::Held), 0, "repeats do not count, nor do other calls");
    host.call(file("app", (10..21).map(edits)));
    assert_eq!(host.alarm_titles(), ["11 findings from source ci are held"]);
}

#[test]
fn later_arrivals_join_a_flood_until_a_person_has_decided_all() {
    let mut host = host();
    host.run("api", report((0..11).map(edits)));
    host.call(Call::Release { cases: vec![ONE], note: note() });
    host.call(dismiss(TWO, Dismissal::ForGood));
    host.wait(100 * DAY);
    host.run("api", report((0..12).map(edits)));
    assert_eq!(host.alarm_titles(), ["10 findings from check api are held"]);
    assert_eq!(host.count(State::Queued), 1);

    host.call(Call::Release { cases: vec![host.alarms()[0].id], note: note() });
    host.run("api", report((0..13).map(edits)));
    assert_eq!((host.count(State::Queued), host.alarms().len()), (12, 0));
}

#[test]
fn an_upgrade_that_changes_every_key_is_held() {
    for (keys, held) in [(["new", "newer"], 2), (["x", "new"], 0)] {
        let mut host = staffed(Lane::Replace);
        host.apply(Command::Reload { versions: versions(&host.policy, 1) }).unwrap();
        host.run("api", report(keys.map(edits)));
        assert_eq!(host.count(State::Held), held);
    }
}

#[test]
fn a_bad_filing_is_refused_whole_and_says_why() {
    let bad = |change: fn(&mut Finding)| {
        let mut sighting = edits("bad");
        change(&mut sighting.finding);
        file("app", [edits("good"), sighting])
    };
    for (call, reason, says) in [
        (bad(|finding| finding.key = " ".into()), Reason::Invalid, "finding 2: `key` is empty"),
        (bad(|finding| finding.title = "x".repeat(1025)), Reason::Invalid, "`title` is 1025 bytes"),
        (bad(|finding| finding.confidence = f64::NAN), Reason::Invalid, "`confidence`"),
        (bad(|finding| finding.locations[0].line = 0), Reason::Invalid, "start at 1"),
        (bad(|finding| finding.locations[0].path = "a/../../b".into()), Reason::Invalid, "not a path inside"),
        (
            bad(|finding| finding.locations[0].path = "/etc/hosts".into()),
            Reason::Invalid,
            "not a path inside",
        ),
        (
            bad(|finding| finding.locations[0].path = ".GIT/config".into()),
            Reason::Invalid,
            "not a path inside",
        ),
        (file("nope", [edits("x")]), Reason::NotFound, "there are: app, web"),
        (file("app", []), Reason::Invalid, "names nothing"),
        (file("app", (0..=MAX_BATCH).map(edits)), Reason::OverLimit, "the limit is 10000"),
    ] {
        let refusal = host().refusal(call);
        assert!(refusal.reason == reason && refusal.message.contains(says), "{refusal:?}");
    }
}
