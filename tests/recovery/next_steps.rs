//! What a person is told that they may do, and why recovery stands still.

use thymus_harness::json;

use crate::shop::*;

#[test]
fn a_case_offers_only_what_its_state_and_the_token_allow() {
    let shop = Shop::new().settings("no-edits = true");
    let host = shop.open();
    let case = host.wait_for_state(APP, "needs-operator");
    // `replace` is the only lane, and has no edits to apply.
    assert_eq!(case["actions"], json!(["submit", "dismiss"]));
    assert!(!host.run(&["show", id(&case)]).says("thymus submit").stdout.contains("thymus retry"));
    host.run(&["retry", id(&case)]).exits(2).says("can have no attempt");

    let approver = host.token("ann", &["--role", "approver"]);
    assert!(
        !host.run_as(&approver, &["show", id(&case)]).says("thymus dismiss").stdout.contains("thymus submit")
    );
}

#[test]
fn a_second_halt_and_a_restore_keep_the_first_halts_reason() {
    let shop = Shop::new();
    let mut host = shop.open();
    host.run(&["halt", "-m", "the agent is looping"]).ok();
    host.run(&["halt", "-m", "release freeze"]).ok();
    host.run(&["backup", "../backup"]).ok();
    host.kill();
    std::fs::remove_dir_all(host.data()).unwrap();
    shop.run(&["restore", "../backup"]).ok();
    host.restart();
    host.run(&["status"]).says("the agent is looping").says("release freeze").says("restored from a backup");
    host.run(&["resume"]).ok();
    host.wait_for_state(APP, "awaiting-approval");
}
