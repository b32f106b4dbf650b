//! The machine that judges a patch, and the one that lets it out.

use crate::rig::*;

fn commands(setup: bool, test: bool) -> Commands {
    let argv = |given: bool| Vec::from_iter(given.then(|| "make".to_owned()));
    Commands { setup: argv(setup), test: argv(test) }
}

fn finding(provable: bool) -> Finding {
    let mut finding = edits("x").finding;
    finding.repair.as_mut().unwrap().provable = provable;
    finding
}

/// Drives a verifier. Gives its verdict, and the name of each trial.
fn judge(witnesses: Witnesses, provable: bool, fails: impl Fn(Question) -> bool) -> (Verdict, Vec<String>) {
    let mut verifier = Verifier::new(witnesses);
    loop {
        let question = match verifier.next() {
            Next::Ask(question) => question,
            Next::Verdict(verdict) => {
                return (verdict, verifier.into_trials().iter().map(Trial::name).collect());
            }
        };
        verifier.answer(match (question, fails(question)) {
            (Question::Limits, true) => Breach::Outside("a".into()).into(),
            (Question::Limits, false) => {
                Observation::of_limits(&Limits::default(), &Patch::default(), &zones(false))
            }
            (Question::Detector, failing) => {
                let after = report(failing.then(|| edits("new")));
                Observation::of_detector(&finding(provable), &report([edits("x")]), &after)
            }
            (Question::Command { command, patched }, failing) => {
                let ending =
                    if failing { CommandEnding::Failed("failed".into()) } else { CommandEnding::Succeeded };
                Observation::Command { command, patched, argv: Vec::new(), ending }
            }
        });
    }
}

#[test]
fn every_mix_of_witnesses_and_failures_has_the_verdict_that_the_manual_gives() {
    for bits in 0..1 << 11 {
        let [limits, detector, provable, setup, test, breach, worse, fails @ ..] =
            std::array::from_fn::<_, 11, _>(|bit| bits >> bit & 1 == 1);
        let commands = &commands(setup, test);
        let (verdict, _) =
            judge(Witnesses { limits, detector, commands }, provable, |question| match question {
                Question::Limits => breach,
                Question::Detector => worse,
                Question::Command { command, patched } => fails[command as usize + 2 * usize::from(patched)],
            });
        let [without, with] = [0, 2].map(|at| (setup && fails[at]) || (test && fails[at + 1]));
        let expected = match () {
            _ if (limits && breach) || (detector && worse) => Verdict::Refuted,
            _ if with && without => Verdict::Unchecked,
            _ if with => Verdict::Refuted,
            _ if detector && provable && test => Verdict::Proved,
            _ => Verdict::Unproved,
        };
        assert_eq!(verdict, expected, "{bits:011b}");
    }
}

#[test]
fn nothing_runs_after_a_failure_but_the_commands_without_the_patch() {
    let all = Witnesses { limits: true, detector: true, commands: &commands(true, true) };
    assert_eq!(judge(all, true, |_| false).1, ["limits", "detector", "setup", "test"]);
    assert_eq!(judge(all, true, |_| true).1, ["limits"]);
    let setup = Question::Command { command: RepoCommand::Setup, patched: true };
    assert_eq!(
        judge(all, true, |question| question == setup).1,
        ["limits", "detector", "setup", "setup without the patch", "test without the patch"]
    );
}

#[test]
fn a_look_sees_a_finding_gone_only_if_its_own_detector_examined_the_subject() {
    let host = staffed(Lane::Replace);
    let look = |report| host.case(ONE).result_of_look(&edits("x").finding, "api", "c2", &report);
    assert!(look(report([edits("x")])).is_none());
    assert!(matches!(look(report([edits("y")])), Some(StepResult::Gone { .. })));
    for blind in [Report::failed("a trap"), Report { faults: vec!["no reply".into()], ..report([]) }] {
        assert!(matches!(look(blind), Some(StepResult::Stalled { .. })));
    }
    for other in [
        Report { examined: vec!["shop".into()], ..report([]) },
        Report { detector: "b".into(), ..report([]) },
    ] {
        assert!(matches!(look(other), Some(StepResult::Lost { .. })));
    }
}

#[test]
fn a_detector_that_cannot_look_refutes_nothing() {
    let mut verifier =
        Verifier::new(Witnesses { limits: false, detector: true, commands: &commands(true, true) });
    verifier.answer(Observation::Blind { cause: "the API is down".into() });
    assert_eq!(verifier.next(), Next::Verdict(Verdict::Unchecked));
}

#[test]
fn a_refutation_says_what_got_worse_and_where() {
    let mut left = edits("x");
    left.finding.locations =
        (1..=22).map(|line| Location { path: "a.test.js".into(), line, column: 2 }).collect();
    let skipped = vec![Skipped { subject: "portal".into(), reason: "no parse".into() }];
    for (after, says) in [
        (report([left.clone()]), "it still reports the finding, at a.test.js:1:2, a.test.js:2:2, "),
        (report([left]), "a.test.js:20:2, and 2 more"),
        (report([edits("y")]), "it reports a new finding: y, at src/a.js:1:1"),
        (Report { skipped, ..report([]) }, "it skips portal, which it can no longer examine: no parse"),
        (Report { examined: vec!["shop".into()], ..report([]) }, "it no longer examines portal"),
        (Report { faults: vec!["no reply".into()], ..report([]) }, "no reply"),
        (Report::failed("a trap"), "a trap"),
    ] {
        let trial = Trial::from(Observation::of_detector(&finding(true), &report([edits("x")]), &after));
        assert!(!trial.passed() && trial.detail().contains(says), "{trial}");
        assert_eq!(serde_json::from_slice::<Trial>(&to_json(&trial)).unwrap(), trial);
    }
}

fn doubt() -> Sighting {
    let mut doubt = edits("doubts: x");
    doubt.finding.repair.as_mut().unwrap().provable = false;
    doubt
}

/// The detector's trial of a patch that clears `x`, and with which it reports these.
fn detector_trial(new: impl IntoIterator<Item = Sighting>) -> Trial {
    Observation::of_detector(&finding(true), &report([edits("x")]), &report(new)).into()
}

#[test]
fn a_new_finding_that_is_not_provable_leaves_a_patch_unproved_and_any_other_refutes_it() {
    for (new, verdict, says) in [
        (vec![], Verdict::Proved, "nothing in its place"),
        (vec![doubt()], Verdict::Unproved, "only a person can settle: doubts: x"),
        (vec![doubt(), edits("y")], Verdict::Refuted, "a new finding: y"),
        (vec![sighting("portal", "z", Remedy::None, 0)], Verdict::Refuted, "a new finding: z"),
    ] {
        let mut verifier =
            Verifier::new(Witnesses { limits: false, detector: true, commands: &commands(false, true) });
        let trial = detector_trial(new);
        assert!(trial.detail().contains(says), "{trial}");
        assert_eq!(serde_json::from_slice::<Trial>(&to_json(&trial)).unwrap(), trial);
        verifier.answer(trial);
        while let Next::Ask(Question::Command { command, patched }) = verifier.next() {
            let ending = CommandEnding::Succeeded;
            verifier.answer(Observation::Command { command, patched, argv: Vec::new(), ending });
        }
        assert_eq!(verifier.next(), Next::Verdict(verdict));
    }
}

#[test]
fn an_attempt_may_change_the_evidence_that_the_finding_cites_within_its_paths() {
    let mut finding = edits("x").finding;
    let cite = |path: &str| Location { path: path.into(), line: 1, column: 1 };
    finding.locations.extend(["src/a.test.js", "tests/b.js", CORE_FILE].map(cite));
    let limits = Limits::of(&finding, &zones(false), &Recovery::default());
    assert_eq!(limits.files, ["src/a.js", "src/a.test.js", "tests/b.js"]);
    assert_eq!(limits.evidence, ["src/a.test.js", "tests/b.js"]);
    finding.repair.as_mut().unwrap().paths = vec!["src/**".into()];
    assert_eq!(Limits::of(&finding, &zones(false), &Recovery::default()).evidence, ["src/a.test.js"]);
}

#[test]
fn a_patch_merges_into_a_file_that_has_changed_elsewhere() {
    let file = |text: &str| Some(Content { mode: Mode::File, bytes: text.into() });
    let patch = |before, after| Patch {
        changes: vec![Change { path: "a".into(), before: file(before), after: file(after) }],
    };
    let merged =
        |present: Option<&str>| patch("a\nb\nc\n", "A\nb\nc\n").merged_into(|_| present.map(Vec::from));
    assert_eq!(merged(Some("a\nb\nC\n")), Some(patch("a\nb\nC\n", "A\nb\nC\n")));
    assert_eq!((merged(Some("x\nb\nc\n")), merged(None)), (None, None));
}

/// Case 1 approved, by a person or by the config, on a verdict at `c1`.
fn approved(path: &str) -> Host {
    let mut host = host();
    host.run("api", report([edits("x")]));
    host.attempt(ONE, Outcome::Patched, Some(1));
    host.judge(ONE, Verdict::Proved, path);
    if let Some(waiting) = host.case(ONE).waiting_proposal() {
        host.call(approve(&waiting.id.clone()));
    }
    host
}

fn at(commit: &str, host: &Host) -> Verification {
    Verification { commit: commit.into(), ..host.case(ONE).verification().unwrap().clone() }
}

fn send(base: &str) -> Move {
    Move::Send { base: base.into() }
}

#[test]
fn a_patch_leaves_only_on_a_verdict_about_the_present_base_finding_and_config() {
    let next = |host: &Host, commit| {
        Shipment::new(host.case(ONE), &finding(true), true).next(&host.policy, Head { commit, changed: &[] })
    };
    assert_eq!(
        (next(&approved("src/a.js"), "c1"), next(&approved("src/a.js"), "c2")),
        (send("c1"), Move::Verify)
    );
    let changes: [fn(&mut Host); 4] = [
        |host| host.run("api", report([sighting("portal", "x", Remedy::Edits, 1)])),
        |host| host.reload(|policy| policy.recovery.max_lines = 1),
        |host| host.reload(|policy| _ = policy.commands.insert("app".into(), commands(false, true))),
        |host| host.reload(|policy| _ = policy.repos.insert("app".into(), zones(true))),
    ];
    for change in changes {
        let mut host = approved("src/a.js");
        change(&mut host);
        assert_eq!(next(&host, "c1"), Move::Verify);
    }
}

#[test]
fn an_automatic_approval_does_not_carry_over_to_a_weaker_verdict() {
    for (path, leaves) in [("src/a.js", true), ("auto/a.js", false)] {
        let (host, finding) = (approved(path), finding(true));
        let mut shipment = Shipment::new(host.case(ONE), &finding, true);
        shipment.verified(Verification { verdict: Verdict::Unproved, ..at("c2", &host) });
        assert_eq!(shipment.next(&host.policy, Head { commit: "c2", changed: &[] }) == send("c2"), leaves);
    }
}

/// A push that has been verified at `c2` and at `c3`, and overtaken both times.
fn overtaken<'a>(host: &'a Host, finding: &'a Finding) -> Shipment<'a> {
    let mut shipment = Shipment::new(host.case(ONE), finding, true);
    for commit in ["c2", "c3"] {
        assert_eq!(shipment.next(&host.policy, Head { commit, changed: &[] }), Move::Verify);
        shipment.verified(at(commit, host));
    }
    shipment
}

#[test]
fn a_busy_branch_gets_the_patch_after_two_verifications_if_what_it_gained_is_unrelated() {
    let finding = finding(true);
    for (gained, by_person, by_config) in [
        ("notes.txt", true, true),
        ("lib/caller.js", true, false),
        ("portal/page.html", true, false),
        ("tests/new.txt", false, false),
        ("src/a.js", false, false),
    ] {
        for (host, leaves) in [(approved("src/a.js"), by_person), (approved("auto/a.js"), by_config)] {
            let (mut shipment, changed) = (overtaken(&host, &finding), &[gained.to_owned()]);
            shipment.rechecked(&detector_trial([]), Some("c4".into()));
            let moves = [(); 6].map(|()| shipment.next(&host.policy, Head { commit: "c4", changed }));
            let first = if leaves { send("c4") } else { Move::Wait };
            assert_eq!((&moves[0], &moves[5]), (&first, &Move::Wait), "{gained}");
        }
    }
    let host = approved("src/a.js");
    let mut branch = Shipment::new(host.case(ONE), &finding, false);
    branch.verified(at("c2", &host));
    assert_eq!(branch.next(&host.policy, Head { commit: "c3", changed: &[] }), send("c2"));
}

#[test]
fn a_push_goes_only_on_a_commit_at_which_the_detector_has_accepted_it() {
    let finding = finding(true);
    for (path, new, commit, next) in [
        ("src/a.js", None, "c4", send("c4")),
        ("src/a.js", None, "c3", Move::Recheck),
        ("src/a.js", Some(edits("y")), "c4", Move::Verify),
        ("src/a.js", Some(doubt()), "c4", send("c4")),
        ("auto/a.js", Some(doubt()), "c4", Move::Verify),
    ] {
        let (host, head) = (approved(path), || Head { commit: "c4", changed: &[] });
        let mut shipment = overtaken(&host, &finding);
        assert_eq!(shipment.next(&host.policy, head()), Move::Recheck);
        shipment.rechecked(&detector_trial(new), Some(commit.into()));
        assert_eq!(shipment.next(&host.policy, head()), next);
    }
}

#[test]
fn a_detector_that_keeps_being_overtaken_makes_the_delivery_wait() {
    let (host, finding) = (approved("src/a.js"), finding(true));
    let (mut shipment, head) = (overtaken(&host, &finding), || Head { commit: "c9", changed: &[] });
    for _ in 0..5 {
        assert_eq!(shipment.next(&host.policy, head()), Move::Recheck);
        shipment.rechecked(&detector_trial([]), Some("c8".into()));
    }
    assert_eq!(shipment.next(&host.policy, head()), Move::Wait);
}
