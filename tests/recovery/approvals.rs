//! Silence is never consent, and an approval names one proposal.

use thymus_harness::json;

use crate::shop::*;

#[test]
fn a_changed_patch_voids_its_proposal_and_a_busy_branch_does_not() {
    let shop = Shop::new();
    let host = shop.open();
    let first = host.wait_for_state(APP, "awaiting-approval");
    shop.edit(&format!("{BEFORE}another colour\n"));
    run(&host);
    let second = host.wait_for_case("a fresh proposal", |case| {
        case["state"] == "awaiting-approval" && proposal(case) != proposal(&first)
    });
    assert_eq!(attempts(&second), ["simple patched proved"], "it is the same attempt");
    host.run(&["approve", proposal(&first)]).exits(2).says(proposal(&second));
    assert_eq!(branches(&shop), [""; 0]);

    let moved = shop.write("README.md", "busy").commit("Change another file");
    run(&host);
    host.run(&["approve", proposal(&second)]).ok();
    let delivered = host.wait_for_state(APP, "delivered");
    assert_eq!(delivered["attempts"][0]["verification"]["commit"], json!(moved), "it was verified again");
    assert_eq!(shop.git(&["rev-parse", "thymus/1~"]), moved);
}

#[test]
fn files_that_change_unseen_after_an_approval_need_another() {
    let shop = Shop::new();
    let host = shop.open();
    let first = host.wait_for_state(APP, "awaiting-approval");
    shop.edit(&format!("zero\n{BEFORE}"));
    host.run(&["approve", proposal(&first)]);
    let second = host.wait_for_case("a fresh proposal", |case| {
        case["state"] == "awaiting-approval" && proposal(case) != proposal(&first)
    });
    assert!(second["proposal"]["review"].is_null());
    assert_eq!(branches(&shop), [""; 0]);
}

#[test]
fn an_agents_proposal_is_never_refreshed_and_climbs_when_it_conflicts() {
    let shop = Shop::new().agent("simple", FIX);
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    shop.edit(&format!("zero\n{BEFORE}"));
    run(&host);
    assert_eq!(proposal(&host.case(id(&case))), proposal(&case));
    host.run(&["approve", proposal(&case)]);
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "no longer applies");
    assert_eq!((shop.starts("simple"), branches(&shop).len()), (1, 0));
}

#[test]
fn an_approval_does_not_pass_to_another_case_or_attempt() {
    let shop = Shop::new().apps(2).agent("architect", FIX);
    let host = shop.open();
    let [a, b] = [APP, "apps/b"].map(|app| host.wait_for_state(app, "awaiting-approval"));
    let borrowed = format!("{}-{}", id(&b), proposal(&a).split_once('-').unwrap().1);
    host.run(&["approve", &borrowed]).exits(2);
    host.run(&["approve", proposal(&a), &borrowed]).exits(2);
    assert!(host.case(id(&a))["proposal"]["review"].is_null(), "a call approves all or none");

    host.run(&["send-back", proposal(&a), "-m", "try again"]).ok();
    let again = host
        .wait_for_case("the architect's", |case| case["rung"] == "architect" && !case["proposal"].is_null());
    let diffs = host.case(id(&a))["attempts"].take();
    assert_eq!(diffs[0]["diff"], diffs[1]["diff"]);
    assert_ne!(proposal(&again), proposal(&a));
    host.run(&["approve", proposal(&a)]).exits(2).says("sent back by operator");

    deliver(&host, "apps/b");
    assert_eq!(branches(&shop), [format!("thymus/{}", id(&b))]);
}

#[test]
fn only_an_approver_approves() {
    let shop = Shop::new();
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    for role in ["viewer", "reporter", "agent"] {
        host.run_as(&host.token(role, &["--role", role]), &["approve", proposal(&case)])
            .exits(2)
            .says("approver");
    }
    host.run(&["token", "create", "both", "--role", "agent", "--role", "approver"]).exits(2);
    assert_eq!(branches(&shop), [""; 0]);

    host.run_as(&host.token("reviewer", &["--role", "approver"]), &["approve", proposal(&case)]).ok();
    host.run(&["send-back", proposal(&case), "-m", "too late"]).exits(2).says("approved by reviewer");
}

#[test]
fn automatic_approval_takes_only_proved_patches_in_listed_paths() {
    let listed = "[zones]\nauto-approve = [\"apps/a/**\", \"apps/c/**\"]";
    let agent = format!(r#"if [ "$THYMUS_SUBJECT" = apps/c ]; then rm apps/c/main.txt; else {FIX}; fi"#);
    let shop = Shop::new().apps(3).tables(listed).agent("simple", &agent);
    shop.write("apps/c/other.txt", "keeps the app alive");
    let host = shop.open();
    assert!(host.wait_for_state(APP, "delivered")["proposal"]["review"]["by"].is_null());
    for app in ["apps/b", "apps/c"] {
        assert!(host.wait_for_state(app, "awaiting-approval")["proposal"]["review"].is_null(), "{app}");
    }

    let unprovable = Shop::new().tables(listed).settings("provable = false");
    let host = unprovable.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(attempts(&case), ["simple patched unproved"]);
    assert!(case["proposal"]["review"].is_null());
}

#[test]
fn a_group_is_approved_in_one_command() {
    let shop = Shop::new().apps(4).settings("group = \"spelling\"");
    let host = shop.open();
    let cases =
        ["a", "b", "c", "d"].map(|app| host.wait_for_state(&format!("apps/{app}"), "awaiting-approval"));
    let listing = host.run(&["cases", "--group", "spelling"]).ok().stdout;
    let command = listing.lines().find_map(|line| line.split_once("thymus approve ")).unwrap().1;
    host.run(&[&["approve"], &Vec::from_iter(command.split_whitespace())[..]].concat()).ok();
    for case in &cases {
        host.wait_for_state(id(case), "delivered");
    }
    assert_eq!(branches(&shop).len(), 4);
}

#[test]
fn a_filed_finding_is_unproved_and_closes_when_a_person_says_so() {
    let shop = Shop::new();
    shop.write(FILE, AFTER);
    let host = shop.open();
    let edit = json!({ "path": FILE, "line": 1, "column": 1, "old": "one", "new": "1" });
    let ids = host
        .file("support", &[json!({ "key": "digits", "title": "Use digits", "repair": { "edits": [edit] } })]);
    assert_eq!(attempts(&deliver(&host, &ids[0])), ["simple patched unproved"]);
    shop.git(&["merge", "--quiet", "thymus/1"]);
    run(&host);
    assert_eq!(host.case(&ids[0])["state"], "delivered");
    host.run(&["resolve", &ids[0]]).ok();
    assert_eq!(host.case(&ids[0])["state"], "resolved");

    let stale = json!({ "key": "stale", "title": "Stale", "repair": { "edits": [edit] } });
    thymus_harness::Output::of(&mut shop.thymus(&["file", "--source", "support"]), stale.to_string())
        .exits(2)
        .says(FILE);
}
