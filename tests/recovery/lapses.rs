//! A verdict and an approval hold only for the config and the branch that they were given under.

use thymus_harness::{Host, Mock, Reply, Value, json, wait_for};

use crate::shop::*;

const PUSH: &str = "deliver = \"push\"";
const LISTED: &str = "[zones]\nauto-approve = [\"apps/**\"]";

fn reload(shop: &Shop, host: &Host) {
    shop.configure();
    host.run(&["reload"]).ok();
}

fn approve(host: &Host, case: &Value) {
    host.run(&["approve", proposal(case), "--wait", "0s"]).ok();
}

/// The repo's test passes once, and from then on waits for the gate `go`.
const SLOW_AFTER_FIRST: &str = r#"[ "$(wc -l < $NOTES/test.starts)" = 1 ] || gate go"#;

fn wait_for_test(shop: &Shop, number: usize) {
    wait_for("the test to start", || (shop.starts("test") >= number).then_some(()));
}

#[test]
fn with_no_test_a_patch_is_unproved_and_waits_for_a_person_until_there_is_one() {
    let mut shop = Shop::new().repo(PUSH).tables(LISTED);
    shop.untested = true;
    shop.configure();
    let config = shop.read("thymus.toml");
    let host = shop.serve();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(
        (attempts(&case), &case["proposal"]["review"]),
        (vec!["simple patched unproved".into()], &json!(null))
    );
    assert_reason(&case, "has no `test`");
    assert!(host.process.output().contains("`auto-approve` approves none"));

    shop.write("thymus.toml", config.replace(PUSH, &format!("{PUSH}\ntest = [\"true\"]"))).commit("Test");
    host.run(&["reload"]).ok();
    assert_eq!(attempts(&host.wait_for_state(APP, "resolved")), ["simple patched proved"]);
}

#[test]
fn an_automatic_approval_does_not_outlive_its_config() {
    // Each test waits for a gate of its own, so the branch can move under the first.
    let shop = Shop::new().repo(PUSH).test("gate $(wc -l < $NOTES/test.starts)").tables(LISTED);
    let host = shop.open();
    wait_for_test(&shop, 1);
    shop.write("README.md", "the base moves on").commit("Move on");
    shop.open_gate("1");
    wait_for_test(&shop, 2);
    host.run(&["halt"]).ok();
    shop.replace("thymus.toml", LISTED, "").commit("Approve by hand");
    host.run(&["reload"]).ok();
    host.run(&["resume"]).ok();
    let case = host.case("1");
    assert_reason(&case, "automatic approval has lapsed");
    assert_eq!((&case["proposal"]["review"], shop.read(FILE)), (&json!(null), BEFORE.into()));
    shop.open_gate("3");
    approve(&host, &case);
    host.wait_for_state(APP, "resolved");
}

#[test]
fn a_test_that_is_added_while_a_proposal_waits_must_pass() {
    let shop = Shop::new().repo(PUSH);
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    let program = shop.program("test", &format!("gate go; grep -q colour {FILE}"));
    // The config is not committed, so the base stays as it was verified.
    shop.replace("thymus.toml", "[\"true\"]", &format!("[{program:?}]\nwrite = [\"../notes\"]"));
    host.run(&["reload"]).ok();
    approve(&host, &case);
    shop.open_gate("go");
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple patched refuted"]);
    assert_eq!(shop.read(FILE), BEFORE);
}

#[test]
fn a_reload_that_changes_no_ground_verifies_nothing_again() {
    let shop = Shop::new().test("true");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    reload(&shop, &host);
    assert_eq!((&host.case("1")["step"], shop.starts("test")), (&case["step"], 1));
}

#[test]
fn a_branch_that_moves_during_every_test_still_gets_its_fix() {
    let shop = Shop::new().repo(PUSH).test("gate $(wc -l < $NOTES/test.starts)");
    shop.open_gate("1");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    shop.write("notes.txt", "1").commit("Busy");
    approve(&host, &case);
    let verified = [2, 3].map(|number| {
        wait_for_test(&shop, number);
        let base = shop.git(&["rev-parse", "main"]);
        shop.write("notes.txt", number.to_string()).commit("Busy");
        shop.open_gate(&number.to_string());
        base
    });
    host.wait_for_state(APP, "resolved");
    assert_eq!((shop.read(FILE), shop.read("notes.txt")), (AFTER.into(), "3".into()));
    let message = shop.git(&["log", "-1", "--format=%B", "main"]);
    assert!(message.contains(&format!("proved at {}", verified[1])), "{message}");
}

#[test]
fn a_busy_branch_gets_no_patch_that_its_last_commit_has_made_incomplete() {
    const LATE: &str = "apps/a/late.txt";
    let shop = Shop::new().repo(PUSH).test("gate $(wc -l < $NOTES/test.starts)");
    ["1", "4"].into_iter().for_each(|gate| shop.open_gate(gate));
    let host = shop.open();
    let first = host.wait_for_state(APP, "awaiting-approval");
    shop.write("notes.txt", "1").commit("Busy");
    approve(&host, &first);
    for (number, path) in [(2, "notes.txt"), (3, LATE)] {
        wait_for_test(&shop, number);
        shop.write(path, "colour\n").commit("Busy");
        shop.open_gate(&number.to_string());
    }
    let second = host.wait_for_case("a fresh proposal", |case| {
        case["state"] == "awaiting-approval" && proposal(case) != proposal(&first)
    });
    assert_eq!(shop.read(FILE), BEFORE);
    approve(&host, &second);
    host.wait_for_state(APP, "resolved");
    assert_eq!(shop.read(LATE), "color\n");
}

#[test]
fn a_verdict_that_rests_on_an_api_lets_nothing_out_until_the_api_has_been_asked_again() {
    let api = Mock::start();
    api.reply("/up", Reply::new(200, ""));
    let shop = Shop::new()
        .repo(PUSH)
        .test("true")
        .check(&format!("allow.http = [{:?}]", api.url()))
        .settings(&format!("url = \"{}/up\"", api.url()))
        .tables("[recovery]\nretry-after = \"1s\"");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    api.outage(Some(Reply::new(503, "")));
    approve(&host, &case);
    host.wait_for_case("an unchecked patch", |case| attempts(case) == ["simple patched unchecked"]);
    assert_eq!(shop.read(FILE), BEFORE);
    api.outage(None);
    host.wait_for_state(APP, "resolved");
}

#[test]
fn a_halt_stops_a_push_that_is_being_verified_or_sent() {
    for stage in ["test", "hook"] {
        let shop = Shop::new().test(if stage == "test" { SLOW_AFTER_FIRST } else { "true" });
        shop.configure();
        shop.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
        let remote = format!("url = \"file://{}\"\n{PUSH}", shop.outside("bare.git").display());
        shop.replace("thymus.toml", "url = \".\"", &remote);
        let host = shop.serve();
        let case = host.wait_for_state(APP, "awaiting-approval");
        shop.write("README.md", "the base moves on").commit("Move on");
        shop.git(&["push", "--quiet", "../bare.git", "main"]);
        let hook = shop.program("hook", "echo $$ > $NOTES/hook; gate go");
        std::fs::copy(hook, shop.outside("bare.git/hooks/pre-receive")).unwrap();

        approve(&host, &case);
        let hook = (stage == "hook").then(|| shop.wait_for_note("hook"));
        wait_for_test(&shop, 2);
        host.run(&["halt"]).ok();
        shop.open_gate("go");
        wait_for("the push to end", || hook.as_ref().is_none_or(|hook| !is_alive(hook)).then_some(()));
        assert_eq!(run(&host), "found");
        assert_eq!(
            shop.git(&["--git-dir", "../bare.git", "rev-parse", "main"]),
            shop.git(&["rev-parse", "main"])
        );
        host.run(&["resume"]).ok();
        host.wait_for_state(APP, "resolved");
    }
}

#[test]
fn an_agent_may_update_a_test_that_the_finding_cites_and_is_told_where_if_it_does_not() {
    const TEST: &str = "apps/a/main.test.txt";
    let both = format!("cat > $NOTES/brief; {FIX}; sed -i s/colour/color/ {TEST}");
    let shop = Shop::new().settings("no-edits = true").agent("simple", FIX).agent("architect", &both);
    shop.write(TEST, "expect colour\n");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(attempts(&case), ["simple patched refuted", "architect patched proved"]);
    let brief = shop.note("brief");
    assert!(brief.contains(&format!("still reports the finding, at {TEST}:1:8")), "{brief}");
    assert!(brief.contains("except those listed below"), "{brief}");
    host.run(&["show", "1"]).ok().says(&format!("read these closely: {TEST}"));
}
