//! One attempt a rung, and the last rung is a person.

use thymus_harness::{Mock, Output, Reply, wait_for};

use crate::shop::*;

#[test]
fn two_failing_rungs_end_with_the_operator_through_crashes_and_returns() {
    let shop = Shop::new().agent("simple", SPRAWL).agent("architect", "gate never");
    let mut host = shop.open();
    let pids = shop.wait_for_note("pids");
    host.restart();
    wait_for("the first agent to die with its host", || {
        (!pids.split_whitespace().any(is_alive)).then_some(())
    });
    shop.wait_for_note("architect.starts");
    host.restart();
    host.wait_for_state(APP, "needs-operator");

    for contents in [AFTER, BEFORE] {
        shop.edit(contents);
        run(&host);
        host.restart();
    }
    run(&host);
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple failed", "architect failed"]);
    assert_eq!((shop.starts("simple"), shop.starts("architect")), (1, 1));
}

#[test]
fn a_crash_during_verification_keeps_the_patch() {
    let shop = Shop::new().test("gate restarted").agent("simple", FIX);
    let mut host = shop.open();
    shop.wait_for_note("test.starts");
    host.restart();
    shop.open_gate("restarted");
    assert_eq!(attempts(&host.wait_for_state(APP, "awaiting-approval")), ["simple patched proved"]);
    assert_eq!(shop.starts("simple"), 1);
}

/// Fails the first time that it sees the patch.
const FLAKY: &str =
    "grep -q colour apps/a/main.txt && exit 0; [ -e $NOTES/flaked ] && exit 0; touch $NOTES/flaked; exit 1";

#[test]
fn an_override_is_honoured_when_the_evidence_was_stale() {
    let shop = Shop::new()
        .test(FLAKY)
        .tables("[zones]\nauto-approve = [\"**\"]")
        .agent("architect", "say override flaky");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(attempts(&case), ["simple patched refuted", "architect override proved"]);
    assert!(case["proposal"]["review"].is_null(), "a person decides on an override");
    deliver(&host, APP);
    assert_eq!(shop.git(&["show", &format!("thymus/1:{FILE}")]), AFTER.trim_end());
}

#[test]
fn an_override_is_refused_when_the_patch_is_really_broken() {
    let shop = Shop::new().test("grep -q colour apps/a/main.txt").agent("architect", "say override");
    let case = shop.open().wait_for_state(APP, "needs-operator");
    assert_eq!(attempts(&case), ["simple patched refuted", "architect override refuted"]);
}

#[test]
fn an_override_never_outranks_a_person() {
    let shop = Shop::new().agent("architect", "say override");
    let host = shop.open();
    host.run(&["send-back", proposal(&host.wait_for_state(APP, "awaiting-approval")), "-m", "No"]).ok();
    let case = host.wait_for_state(APP, "needs-operator");
    assert_eq!(attempts(&case), ["simple patched proved", "architect override refuted"]);
    assert_reason(&case, "a person sent that patch back");
}

#[test]
fn setup_and_test_run_on_one_fresh_copy_with_the_subject_set() {
    let shop = Shop::new().repo("setup = [\"sh\", \"-c\", \"mkdir built && touch $HOME/cache\"]");
    let shop =
        shop.test("[ -d built ] && [ -e $HOME/cache ] && grep -q 'the color' $THYMUS_SUBJECT/main.txt");
    let host = shop.open();
    let trials = deliver(&host, APP)["attempts"][0]["verification"]["trials"].take();
    let names = Vec::from_iter(trials.as_array().unwrap().iter().map(|trial| text(trial, "/name")));
    assert_eq!(names, ["limits", "detector", "setup", "test"]);
    assert_eq!(shop.git(&["diff", "--name-only", "main", "thymus/1"]), FILE);
}

#[test]
fn tests_that_are_red_without_the_patch_spend_no_rung() {
    let shop =
        Shop::new().test("exit 1").tables("[recovery]\nretry-after = \"10ms\"").agent("architect", FIX);
    let case = shop.open().wait_for_state(APP, "needs-operator");
    assert_eq!(attempts(&case), ["simple patched unchecked"]);
    assert_eq!(case["attempts"][0]["spent"], false);
    assert_eq!((shop.starts("test"), shop.starts("architect")), (8, 0));
}

#[test]
fn a_patch_waits_out_an_outage() {
    let api = Mock::start();
    api.reply("/up", Reply::new(200, ""));
    let shop = Shop::new()
        .check(&format!("allow.http = [{:?}]", api.url()))
        .settings(&format!("url = \"{}/up\"", api.url()));
    let shop = shop.tables("[recovery]\nretry-after = \"1s\"").agent("simple", &format!("gate down; {FIX}"));
    let host = shop.open();
    shop.wait_for_note("simple.starts");
    api.outage(Some(Reply::new(503, "")));
    shop.open_gate("down");
    host.wait_for_case("an unchecked patch", |case| attempts(case) == ["simple patched unchecked"]);
    api.outage(None);
    assert_eq!(attempts(&host.wait_for_state(APP, "awaiting-approval")), ["simple patched proved"]);
}

#[test]
fn a_doubtful_finding_or_one_with_nothing_to_apply_reaches_no_lane() {
    let doubtful = Shop::new().settings("confidence = 0.3").agent("architect", FIX);
    assert_reason(&doubtful.open().wait_for_state(APP, "needs-operator"), "confidence");
    assert_eq!(doubtful.starts("architect"), 0);

    let judgment = Shop::new().settings("no-edits = true").agent("architect", FIX);
    let host = judgment.open();
    assert_eq!(attempts(&host.wait_for_state(APP, "awaiting-approval")), ["architect patched proved"]);
    host.run(&["log"]).ok().says("skipped the simple rung");
}

#[test]
fn the_operator_takes_a_case_and_submits_a_patch() {
    let shop = Shop::new().agent("simple", SPRAWL);
    let host = shop.open();
    let pids = shop.wait_for_note("pids");
    host.run(&["take", "1", "-m", "mine"]).ok();
    wait_for("the agent to die", || (!pids.split_whitespace().any(is_alive)).then_some(()));
    let submit = |contents: &str| {
        let diff = shop.write(FILE, contents).git(&["diff"]) + "\n";
        shop.write(FILE, BEFORE);
        Output::of(&mut shop.thymus(&["submit", "1"]), diff)
    };
    submit("one\nstill colour\n");
    host.wait_for_case("the verdict", |case| attempts(case).len() == 2 && case["state"] == "needs-operator");
    submit(AFTER).ok();
    let case = deliver(&host, APP);
    assert_eq!(attempts(&case), ["simple cancelled", "operator patched refuted", "operator patched proved"]);
}

#[test]
fn a_lane_that_keeps_failing_pauses_until_it_is_resumed() {
    let shop = Shop::new().apps(5).tables("[recovery]\nmax-attempts-at-once = 1");
    let shop = shop.agent("simple", &format!("[ -e $NOTES/mended ] && {FIX}"));
    let mut host = shop.open();
    let alarm = host.wait_for_state("simple", "needs-operator");
    host.restart();
    run(&host);
    host.run(&["status"]).says("paused");
    assert_eq!(shop.starts("simple"), 3);

    shop.open_gate("mended");
    host.run(&["resume"]).ok();
    for app in ["apps/d", "apps/e"] {
        host.wait_for_state(app, "awaiting-approval");
    }
    assert_eq!(host.case(id(&alarm))["state"], "resolved");
}

#[test]
fn what_is_over_a_cap_queues_and_status_says_why() {
    let caps = [
        ("max-attempts-at-once = 1", "gate never", "attempting", "1 attempts at once"),
        ("max-attempts-a-day = 1", "say unsafe", "needs-operator", "1 attempts a day"),
        ("max-waiting-proposals = 1", FIX, "awaiting-approval", "1 waiting proposals"),
    ];
    for (cap, agent, state, why) in caps {
        let shop = Shop::new().apps(2).tables(&format!("[recovery]\n{cap}")).agent("simple", agent);
        let host = shop.open();
        let first = host.wait_for_case(state, |case| case["state"] == state);
        shop.wait_for_note("simple.starts");
        run(&host);
        wait_for(why, || host.run(&["status"]).stdout.contains(why).then_some(()));
        if state == "needs-operator" {
            host.run(&["retry", id(&first)]).ok();
            assert_eq!(host.case(id(&first))["state"], "queued", "a granted attempt keeps to the caps");
        }
        assert_eq!(shop.starts("simple"), 1, "{cap}");
    }
}

#[test]
fn a_check_that_observes_opens_cases_and_makes_no_attempt() {
    let shop = Shop::new().check("mode = \"observe\"");
    let host = shop.open();
    run(&host);
    assert_eq!(attempts(&host.wait_for_state(APP, "queued")), [""; 0]);
    host.run(&["status"]).says("observe");
    shop.replace("thymus.toml", "observe", "repair");
    host.run(&["reload"]).ok();
    host.wait_for_state(APP, "awaiting-approval");
}
