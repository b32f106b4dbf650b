//! Halt means now, and lasts through a restart.

use crate::shop::*;

#[test]
fn a_halt_at_any_scope_kills_the_agents_whole_tree_and_spends_no_rung() {
    let scopes: [&[&str]; 4] = [&[], &["--repo", "shop"], &["--check", "spelling"], &["--case", "1"]];
    for scope in scopes {
        let shop =
            Shop::new().agent("simple", &format!("[ -e $NOTES/pids ] && {{ {FIX}; exit; }}\n{SPRAWL}"));
        let mut host = shop.open();
        let pids = shop.wait_for_note("pids");
        assert_eq!(pids.split_whitespace().filter(|pid| is_alive(pid)).count(), 4);
        host.run(&[&["halt", "-m", "it is looping"], scope].concat()).ok();
        assert!(!pids.split_whitespace().any(is_alive), "{scope:?}: {pids}");

        host.restart();
        assert_eq!(run(&host), "found", "detection goes on");
        assert_eq!(attempts(&host.wait_for_state(APP, "queued")), ["simple halted"]);
        host.run(&["status"]).says("it is looping");
        host.run(&[&["resume"], scope].concat()).ok();
        assert_eq!(
            attempts(&host.wait_for_state(APP, "awaiting-approval")),
            ["simple halted", "simple patched proved"]
        );
    }
}

#[test]
fn a_halt_freezes_an_approved_delivery_and_says_what_is_out() {
    let shop = Shop::new().apps(2);
    let mut host = shop.open();
    let out = deliver(&host, "apps/b");
    let case = host.wait_for_state(APP, "awaiting-approval");
    host.run(&["halt", "-m", "freeze"]).ok().says(&format!("thymus/{}", id(&out)));
    host.run(&["approve", proposal(&case)]).ok().says("freeze");
    host.restart();
    run(&host);
    assert_eq!(branches(&shop).len(), 1);
    host.run(&["resume"]).ok();
    host.wait_for_state(APP, "delivered");
    assert_eq!(branches(&shop).len(), 2);
}

#[test]
fn a_halt_stops_a_delivery_that_is_under_way() {
    let shop = Shop::new().test(&format!("[ -e moved ] && [ ! -e $NOTES/pids ] || exit 0\n{SPRAWL}"));
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    shop.write("moved", "").commit("Move the base");
    host.run(&["approve", proposal(&case), "--wait", "0s"]).ok();
    let pids = shop.wait_for_note("pids");
    host.run(&["halt"]).ok().says("deliver");
    assert!(!pids.split_whitespace().any(is_alive));
    run(&host);
    assert_eq!(branches(&shop), [""; 0]);
    host.run(&["resume"]).ok();
    assert_eq!(attempts(&host.wait_for_state(APP, "delivered")), ["simple patched proved"]);
}

#[test]
fn a_halt_of_one_case_leaves_the_others_alone() {
    let shop = Shop::new().apps(2);
    shop.configure();
    let host = shop.serve_with(&["--halted"], &[]);
    let case = host.wait_for_state(APP, "queued");
    host.run(&["halt", "--repo", "no-such-repo"]).exits(2).says("shop");
    host.run(&["halt", "--case", id(&case)]).ok();
    host.run(&["resume"]).ok();
    host.wait_for_state("apps/b", "awaiting-approval");
    assert_eq!(host.case(id(&case))["state"], "queued");
}

#[test]
fn a_retry_and_a_reopening_keep_to_the_halt_and_need_approval() {
    let shop = Shop::new().agent("architect", FIX);
    let host = shop.open();
    let case = deliver(&host, APP);
    let tip = shop.git(&["rev-parse", "thymus/1"]);
    host.run(&["halt"]).ok();
    for contents in [AFTER, BEFORE] {
        shop.edit(contents);
        run(&host);
    }
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "returned after a fix was delivered");
    host.run(&["retry", id(&case)]).ok();
    run(&host);
    assert_eq!(shop.starts("architect"), 0);

    host.run(&["resume"]).ok();
    assert!(host.wait_for_state(APP, "awaiting-approval")["proposal"]["review"].is_null());
    host.run(&["approve", proposal(&case)]).exits(2);
    assert_eq!(shop.git(&["rev-parse", "thymus/1"]), tip);
}
