//! Renames, removals and reloads, while checks run and cases are open.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use thymus_harness::{Host, Mock, Reply, wait_for};

use crate::shop::*;

fn reload(shop: &Shop, host: &Host, old: &str, new: &str) {
    assert!(shop.read("thymus.toml").contains(old));
    shop.write("thymus.toml", shop.read("thymus.toml").replace(old, new));
    host.run(&["reload"]).ok();
}

/// A shop whose runs wait for their API while the flag is set.
fn waiting_shop(api: &Mock) -> (Shop, Arc<AtomicBool>) {
    let waits = Arc::new(AtomicBool::new(true));
    let flag = waits.clone();
    api.handle(move |_| wait_for("the test", || (!flag.load(SeqCst)).then(|| Reply::new(200, ""))));
    let shop = Shop::new().check(&format!("allow.http = [{:?}]", api.url()));
    (shop.settings(&format!("url = \"{}/up\"\nno-repair = true\ngroup = \"g\"", api.url())), waits)
}

#[test]
fn reloads_that_leave_a_check_alone_do_not_start_its_run_again() {
    let api = Mock::start();
    let (shop, waits) = waiting_shop(&api);
    let host = shop.open();
    wait_for("the run", || (api.requests().len() == 1).then_some(()));
    for _ in 0..3 {
        host.run(&["reload"]).ok();
    }
    waits.store(false, SeqCst);
    host.wait_for_state(APP, "needs-operator");
    assert_eq!((api.requests().len(), host.runs().len()), (1, 1));
}

#[test]
fn reloads_that_keep_changing_a_check_turn_it_red_until_a_run_ends() {
    let api = Mock::start();
    let (shop, waits) = waiting_shop(&api);
    let host = shop.open();
    for _ in 0..3 {
        reload(&shop, &host, "group = \"g", "group = \"gg");
    }
    host.wait_for_state("spelling", "needs-operator");
    assert_eq!(host.runs()[0]["status"], "missed");
    waits.store(false, SeqCst);
    host.wait_for_state("spelling", "resolved");
    assert_eq!(host.wait_for_state(APP, "needs-operator")["group"], "gggg");
}

#[test]
fn a_renamed_check_goes_on_with_its_proposals_and_its_checkpoint() {
    let shop = Shop::new().settings("count-runs = true");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    reload(&shop, &host, "checks.spelling", "checks.words");
    let renamed = wait_for("its run", || host.runs().into_iter().find(|run| run["check"] == "words"));
    assert_eq!(renamed["repos"][0]["notes"][0], "run 2");
    assert_eq!(proposal(&host.wait_for_state(APP, "awaiting-approval")), proposal(&case));
    deliver(&host, APP);
}

#[test]
fn a_renamed_repo_stays_halted_and_keeps_its_cases() {
    let shop = Shop::new();
    let mut host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    host.run(&["halt", "--repo", "shop", "-m", "release freeze"]).ok();
    host.run(&["approve", proposal(&case)]).ok();
    reload(&shop, &host, "repos.shop", "repos.store");
    shop.replace("thymus.toml", "repos.store", "repos.market");
    host.restart();
    assert_eq!(run(&host), "found");
    let [frozen] = &host.cases()[..] else { panic!("{:?}", host.cases()) };
    assert_eq!(frozen["blocker"], "operator halted repo market: release freeze");
    assert_eq!(branches(&shop), [""; 0]);
    host.run(&["resume", "--repo", "market"]).ok();
    host.wait_for_state(id(&case), "delivered");

    // Its fix is followed under yet another name.
    reload(&shop, &host, "repos.market", "repos.mall");
    shop.git(&["branch", "--delete", "--force", &branches(&shop)[0]]);
    run(&host);
    assert_reason(&host.wait_for_state(id(&case), "needs-operator"), "is gone, and was not merged");
}

#[test]
fn a_check_that_is_put_back_resolves_only_what_it_has_reported_again() {
    let shop = Shop::new().apps(2).settings("count-runs = true");
    let host = shop.open();
    let [a, b] = [APP, "apps/b"].map(|app| host.wait_for_state(app, "awaiting-approval"));
    let config = shop.read("thymus.toml");
    reload(&shop, &host, &config, "[repos.shop]\nurl = \".\"\n");
    shop.edit(AFTER);
    shop.write("thymus.toml", config);
    host.run(&["reload"]).ok();
    run(&host);
    assert_reason(&host.wait_for_state(id(&a), "needs-operator"), "lacks the checkpoint");
    assert_eq!(proposal(&host.wait_for_state(id(&b), "awaiting-approval")), proposal(&b));
}

#[test]
fn a_missing_checkpoint_is_named_and_resolves_nothing() {
    let shop = Shop::new().settings("count-runs = true\nno-repair = true");
    let host = shop.open();
    let case = host.wait_for_state(APP, "needs-operator");
    for blob in fs::read_dir(host.data().join("blobs")).unwrap() {
        fs::remove_file(blob.unwrap().path()).unwrap();
    }
    shop.edit(AFTER);
    host.run(&["run", "spelling"]).says("checkpoint is missing");
    assert_eq!(run(&host), "clean");
    assert_reason(&host.wait_for_state(id(&case), "needs-operator"), "lacks the checkpoint");
}

#[test]
fn a_run_that_cannot_be_stored_is_red_and_the_check_keeps_its_schedule() {
    let shop = Shop::new().check("every = \"1s\"").settings("count-runs = true\nno-repair = true");
    let host = shop.open();
    host.wait_for_state(APP, "needs-operator");
    let (blobs, aside) = (host.data().join("blobs"), shop.outside("blobs"));
    fs::rename(&blobs, &aside).unwrap();
    host.run(&["show", id(&host.wait_for_state("spelling", "needs-operator"))]).says("cannot store the run");
    fs::rename(&aside, &blobs).unwrap();
    host.wait_for_state("spelling", "resolved");
}
