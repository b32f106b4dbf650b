//! The check for the checks, and reloads.

use std::time::{Duration, SystemTime};

use thymus_harness::{Signal, wait_for};

use crate::shop::*;

#[test]
fn a_red_check_opens_one_case_which_resolves_when_it_is_healthy() {
    let shop = Shop::new().apps(2).settings("unparsable = \"<<<\"");
    shop.write(FILE, "<<<").write("apps/b/main.txt", AFTER);
    let host = shop.open();
    assert_eq!(run(&host), "partial");
    shop.write("apps/b/main.txt", "<<<").commit("Break the other");
    assert_eq!(run(&host), "failed");
    let alarm = host.wait_for_state("spelling", "needs-operator");
    host.run(&["show", id(&alarm)]).says("apps/b").says("run spelling");
    shop.write("apps/b/main.txt", AFTER);
    shop.edit(AFTER);
    assert_eq!(run(&host), "clean");
    assert_eq!(Vec::from_iter(host.cases().iter().map(|case| text(case, "/state"))), ["resolved"]);
}

#[test]
fn the_hosts_own_downtime_shows_as_missed() {
    let shop = Shop::new().check("every = \"1s\"");
    let mut host = shop.open();
    wait_for("the schedule", || (host.runs().len() >= 2).then_some(()));
    host.kill();
    let missed = SystemTime::now() + Duration::from_secs(2);
    wait_for("a slot to pass", || (SystemTime::now() > missed).then_some(()));
    host.restart();
    assert_eq!(host.runs().iter().filter(|run| run["status"] == "missed").count(), 1);
    host.wait_for_state("spelling", "resolved");
    host.run(&["log"]).says("missed its schedule");
}

#[test]
fn a_detector_that_cannot_load_fails_its_runs_and_stops_nothing_else() {
    let shop = Shop::new().settings("no-such-setting = 1");
    let mut host = shop.open();
    host.run(&["run", "spelling"]).exits(2).says("no-such-setting");
    host.wait_for_state("spelling", "needs-operator");
    host.process.wait_for_output("no-such-setting");
}

#[test]
fn an_agent_that_cannot_work_is_told_of_before_it_spends_a_rung() {
    let shop = Shop::new().tables("[rungs.architect]\ncommand = ['no-such-agent']\nenv = ['NO_SUCH_KEY']");
    let mut host = shop.open();
    host.process.wait_for_output("[rungs.architect] cannot find its command, `no-such-agent`");
    host.process.wait_for_output("[rungs.architect] passes on NO_SUCH_KEY, which is not set");
}

#[test]
fn a_bad_reload_is_refused_and_a_good_one_takes_effect_on_sighup() {
    let shop = Shop::new();
    shop.write(FILE, "grey\n");
    let mut host = shop.open();
    let good = shop.read("thymus.toml");
    shop.write("../junk.wasm", "no component");
    let bad = [
        (format!("{good}\n[nonsense]"), "nonsense"),
        (good.replace("old =", "olde ="), "olde"),
        (good.replace(thymus_harness::scripted().to_str().unwrap(), "../junk.wasm"), "junk.wasm"),
    ];
    for (config, cause) in bad {
        shop.write("thymus.toml", config);
        host.run(&["reload"]).exits(2).says(cause);
        assert_eq!(run(&host), "clean");
    }
    shop.write("thymus.toml", good.replace("colour", "grey"));
    host.process.signal(Signal::HUP);
    host.wait_for_state(APP, "awaiting-approval");
}
