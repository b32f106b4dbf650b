//! What is no agent's fault costs no rung.

use std::fs;

use thymus_harness::{Value, json, wait_for};

use crate::shop::*;

fn finding(key: usize) -> Value {
    json!({ "key": key, "title": "Broken", "repair": { "instructions": "Mend it", "paths": ["apps/**"] } })
}

#[test]
fn a_repo_that_is_away_for_a_while_spends_no_rung_and_pauses_no_lane() {
    let shop = Shop::new()
        .tables("[recovery]\nretry-after = \"200ms\"")
        .agent("simple", &format!("echo 1 > {FILE}"));
    shop.write(FILE, AFTER);
    shop.configure();
    shop.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    shop.replace(
        "thymus.toml",
        "url = \".\"",
        &format!("url = \"file://{}\"", shop.outside("bare.git").display()),
    );
    let host = shop.serve();
    assert_eq!(run(&host), "clean");
    fs::rename(shop.outside("bare.git"), shop.outside("away.git")).unwrap();
    let cases = host.file("ci", &[1, 2, 3].map(finding));
    let stalls = || host.events().iter().filter(|event| event["kind"] == "stalled").count();
    wait_for("each to stall", || (stalls() >= 3).then_some(()));
    fs::rename(shop.outside("away.git"), shop.outside("bare.git")).unwrap();
    for case in &cases {
        assert_eq!(attempts(&host.wait_for_state(case, "awaiting-approval")), ["simple patched unproved"]);
    }
}

#[test]
fn a_clean_shutdown_gives_attempts_back_and_leaves_no_checkout() {
    let shop = Shop::new().apps(2).agent("simple", &format!("pwd >> $NOTES/folders; gate restarted; {FIX}"));
    let mut host = shop.open();
    wait_for("both agents", || (shop.note("folders").lines().count() == 2).then_some(()));
    assert_eq!(host.process.stop(), Some(0));
    assert!(shop.note("folders").lines().all(|folder| !fs::exists(folder).unwrap()));
    shop.open_gate("restarted");
    host.restart();
    for app in [APP, "apps/b"] {
        assert_eq!(
            attempts(&host.wait_for_state(app, "awaiting-approval")),
            ["simple halted", "simple patched proved"]
        );
    }
}

#[test]
fn a_worker_on_a_filed_finding_is_judged_against_the_commit_that_it_was_given() {
    let shop = Shop::new().tables("[rungs.simple]\nworkers = true");
    shop.write(FILE, AFTER);
    let host = shop.open();
    let (case, base) = (host.file("ci", &[finding(1)]).remove(0), shop.git(&["rev-parse", "main"]));
    let (program, notes) =
        (shop.program("worker", &format!("gate moved; sed -i s/one/1/ {FILE}")), shop.outside("notes"));
    let mut command = shop.thymus(&["work", "--once", "--write", notes.to_str().unwrap(), "--", &program]);
    let mut worker = shop.spawn(command.env("THYMUS_TOKEN", host.token("worker", &["--role", "agent"])));
    shop.wait_for_note("worker.starts");
    assert_eq!(host.case(&case)["attempts"][0]["commit"], base);
    let head = shop.write("README.md", "the base moves on").commit("Move on");
    shop.open_gate("moved");
    assert_eq!(worker.wait(), Some(0));
    let attempt = host.wait_for_state(&case, "awaiting-approval")["attempts"][0].take();
    assert_eq!((text(&attempt, "/commit"), text(&attempt, "/verification/commit")), (&*base, &*head));
}
