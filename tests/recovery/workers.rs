//! Attempts that are made over gRPC.

use thymus_harness::{Host, Running, Signal, wait_for};

use crate::shop::*;

const WORKERS: &str =
    "[rungs.simple]\nworkers = true\nlease = \"2s\"\n[rungs.architect]\nworkers = true\nlease = \"2s\"";

fn worker(shop: &Shop, host: &Host, name: &str, body: &str) -> Running {
    let (program, notes) = (shop.program(name, body), shop.outside("notes"));
    let mut command = shop.thymus(&["work", "--once", "--write", notes.to_str().unwrap(), "--", &program]);
    shop.spawn(command.env("THYMUS_TOKEN", host.token(name, &["--role", "agent"])))
}

#[test]
fn a_worker_takes_a_case_to_a_proposal_across_a_restart_of_the_host() {
    let shop = Shop::new().tables("[rungs.simple]\nworkers = true");
    let mut host = shop.open();
    let mut worker = worker(&shop, &host, "first", &format!("env > $NOTES/env; gate restarted; {FIX}"));
    shop.wait_for_note("first.starts");
    host.restart();
    shop.open_gate("restarted");
    assert_eq!(worker.wait(), Some(0));
    let case = deliver(&host, APP);
    assert_eq!(attempts(&case), ["simple patched proved"]);
    assert_eq!(case["attempts"][0]["by"]["token"], "first");
    assert!(!shop.note("env").contains("THYMUS_TOKEN"));
}

#[test]
fn a_lapsed_lease_spends_the_rung_and_its_late_result_is_refused() {
    let shop = Shop::new().tables(WORKERS);
    let host = shop.open();
    let mut slow = worker(&shop, &host, "slow", &format!("gate lapsed; {FIX}; echo > $NOTES/done"));
    shop.wait_for_note("slow.starts");
    slow.signal(Signal::STOP);
    host.wait_for_case("the lease to lapse", |case| case["rung"] == "architect");
    shop.open_gate("lapsed");
    shop.wait_for_note("done");

    let mut lost = worker(&shop, &host, "lost", "gate never");
    shop.wait_for_note("lost.starts");
    slow.signal(Signal::CONT);
    slow.wait();
    lost.kill();
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple failed", "architect failed"]);
}

#[test]
fn a_halt_revokes_the_lease_and_ends_the_workers_command() {
    let shop = Shop::new().tables("[rungs.simple]\nworkers = true\nlease = \"1h\"");
    let host = shop.open();
    let _worker = worker(&shop, &host, "first", SPRAWL);
    let pids = shop.wait_for_note("pids");
    host.run(&["halt"]).ok();
    wait_for("its command to die", || (!pids.split_whitespace().any(is_alive)).then_some(()));
    assert_eq!(attempts(&host.wait_for_state(APP, "queued")), ["simple halted"]);
}

#[test]
fn a_problem_fixed_while_it_queued_reaches_no_worker() {
    let shop = Shop::new().tables(WORKERS);
    let host = shop.open();
    host.wait_for_state(APP, "queued");
    shop.edit(AFTER);
    let _worker = worker(&shop, &host, "first", FIX);
    assert_eq!(attempts(&host.wait_for_state(APP, "resolved")), [""; 0]);
    assert_eq!(shop.starts("first"), 0);
}

#[test]
fn a_worker_that_is_shut_down_gives_its_attempt_back_and_an_agent_cannot() {
    let shop = Shop::new().tables("[rungs.simple]\nworkers = true");
    let host = shop.open();
    let mut first = worker(&shop, &host, "first", "gate never");
    shop.wait_for_note("first.starts");
    assert_eq!(first.stop(), Some(0));
    let _second = worker(&shop, &host, "second", "say halted");
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple halted", "simple failed"]);
}
