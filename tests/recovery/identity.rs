//! One problem, one case; and handled means seen fixed.

use std::thread;

use thymus_harness::{Mock, Reply, json};

use crate::shop::*;

#[test]
fn a_dismissal_outlasts_runs_restarts_and_the_case_of_a_repos_name() {
    let shop = Shop::new();
    let mut host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    host.run(&["dismiss", id(&case)]).ok();
    run(&host);
    shop.replace("thymus.toml", "[repos.shop]", "[repos.Shop]").commit("Capitalise");
    host.restart();
    shop.edit(&format!("zero\n{BEFORE}"));
    assert_eq!(run(&host), "found");
    assert_eq!(Vec::from_iter(host.cases().iter().map(|case| text(case, "/state"))), ["dismissed"]);
}

#[test]
fn a_dismissal_until_its_files_change_ends_when_they_do() {
    let shop = Shop::new().settings("no-repair = true");
    let host = shop.open();
    let case = host.wait_for_state(APP, "needs-operator");
    host.run(&["dismiss", id(&case), "--until-changed"]).ok();
    shop.write("README.md", "elsewhere").commit("Change another file");
    run(&host);
    assert_eq!(host.case(id(&case))["state"], "dismissed");
    shop.edit(&format!("zero\n{BEFORE}"));
    run(&host);
    assert_eq!(host.case(id(&case))["state"], "needs-operator");
}

#[test]
fn a_problem_that_returns_reopens_its_case_with_its_rung_still_spent() {
    let shop = Shop::new();
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    for _ in 0..3 {
        shop.edit(AFTER);
        assert_eq!(run(&host), "clean");
        assert_eq!(host.case(id(&case))["state"], "resolved");
        shop.edit(BEFORE);
        run(&host);
    }
    let again = host.wait_for_state(APP, "needs-operator");
    assert_eq!((id(&again), host.cases().len()), (id(&case), 1));
    assert_eq!(attempts(&again), ["simple patched proved"]);
    assert_eq!(host.events().iter().filter(|event| event["kind"] == "reopened").count(), 3);
}

#[test]
fn fifty_filers_at_once_make_one_case_and_one_attempt() {
    let shop = Shop::new().agent("simple", "say unsafe");
    shop.write(FILE, AFTER);
    let host = shop.open();
    let finding =
        json!({ "key": "build", "title": "The build failed", "repair": { "instructions": "Mend it" } });
    let ids = thread::scope(|scope| {
        let filers =
            Vec::from_iter((0..50).map(|_| scope.spawn(|| host.file("ci", std::slice::from_ref(&finding)))));
        Vec::from_iter(filers.into_iter().flat_map(|filer| filer.join().unwrap()))
    });
    assert_eq!(ids, ["1"; 50]);
    assert_eq!(attempts(&host.wait_for_state("1", "needs-operator")), ["simple unsafe"]);
    assert_eq!((host.cases().len(), shop.starts("simple")), (1, 1));
}

#[test]
fn moved_lines_and_another_folder_keep_the_fingerprint() {
    let (shop, elsewhere) = (Shop::new().settings("no-repair = true"), Shop::new());
    let host = shop.open();
    let case = host.wait_for_state(APP, "needs-operator");
    shop.edit(&format!("\n\n\n{BEFORE}"));
    run(&host);
    assert_eq!(host.cases().len(), 1);
    assert_eq!(host.json(&["show", id(&case)])["finding"]["locations"][0]["line"], 5);
    assert_eq!(host.case(id(&case))["state"], "needs-operator");

    elsewhere.configure();
    let scanned = elsewhere.run(&["scan", "--format", "json"]).json();
    assert_eq!(scanned["runs"][0]["findings"][0]["fingerprint"], case["fingerprint"]);
}

#[test]
fn a_run_that_could_not_look_resolves_nothing() {
    let api = Mock::start();
    api.reply("/up", Reply::new(200, ""));
    let shop = Shop::new().check(&format!("allow.http = [{:?}]\nlimits.time = \"2s\"", api.url()));
    let shop = shop.settings(&format!(
        "fetch = [\"{}/up\"]\nno-repair = true\nmisbehave = \"spin\"\nwhen = \"spin\"",
        api.url()
    ));
    let host = shop.open();
    let case = host.wait_for_state(APP, "needs-operator");

    // The detector shrugs at the failed request and reports nothing, but the host saw it.
    api.outage(Some(Reply::HangUp));
    shop.edit(AFTER);
    assert_eq!(run(&host), "partial");
    api.outage(None);
    shop.write("spin", "").commit("Make it spin");
    assert_eq!(run(&host), "failed");
    assert_eq!(host.case(id(&case))["state"], "needs-operator");

    shop.git(&["rm", "--quiet", "spin"]);
    shop.commit("Stop it");
    assert_eq!(run(&host), "clean");
    assert_eq!(host.case(id(&case))["state"], "resolved");
}

#[test]
fn a_partial_run_resolves_only_the_subjects_that_it_examined() {
    let shop = Shop::new().apps(2).settings("no-repair = true\nunparsable = \"<<<\"");
    let host = shop.open();
    let [a, b] = [APP, "apps/b"].map(|app| host.wait_for_state(app, "needs-operator"));
    shop.write("apps/b/main.txt", "<<<");
    shop.edit(AFTER);
    assert_eq!(run(&host), "partial");
    assert_eq!([&a, &b].map(|case| host.case(id(case))["state"].take()), ["resolved", "needs-operator"]);
}

#[test]
fn work_that_is_not_committed_resolves_nothing() {
    let shop = Shop::new();
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    shop.git(&["switch", "--quiet", "--create", "fix"]);
    shop.edit(AFTER);
    assert_eq!(run(&host), "found");
    assert_eq!(proposal(&host.case(id(&case))), proposal(&case));
}

#[test]
fn losing_sight_of_a_case_goes_to_the_operator() {
    let shop = Shop::new().apps(2);
    let host = shop.open();
    for app in [APP, "apps/b"] {
        host.wait_for_state(app, "awaiting-approval");
    }
    shop.git(&["rm", "-r", "--quiet", "apps/b"]);
    shop.commit("Remove an app");
    run(&host);
    assert_reason(&host.wait_for_state("apps/b", "needs-operator"), "no longer lists apps/b");

    shop.write("thymus.toml", "[repos.shop]\nurl = \".\"\n");
    host.run(&["reload"]).ok();
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "check spelling was removed");
}

#[test]
fn a_case_that_two_checks_report_resolves_when_both_have_looked() {
    let second = format!(
        "[checks.again]\ndetector = {:?}\nsettings = {{ subjects = \"apps/*\", old = \"colour\", no-repair = true }}",
        thymus_harness::scripted()
    );
    let shop = Shop::new().settings("no-repair = true").tables(&second);
    let host = shop.open();
    let case = host.wait_for_case("both checks", |case| case["checks"] == json!(["again", "spelling"]));
    shop.edit(AFTER);
    run(&host);
    assert_eq!(host.case(id(&case))["state"], "needs-operator");
    host.run(&["run", "again"]).ok();
    assert_eq!((host.case(id(&case))["state"].take(), host.cases().len()), (json!("resolved"), 1));
}

#[test]
fn an_upgrade_that_changes_every_key_is_held() {
    let mut shop = Shop::new();
    shop.configure();
    shop.settings += "key = \"spelling/colour\"";
    let host = shop.serve();
    host.wait_for_state(APP, "awaiting-approval");
    shop.configure();
    host.run(&["reload"]).ok();
    assert_eq!(attempts(&host.wait_for_state(APP, "held")), [""; 0]);
    host.wait_for_state("spelling", "needs-operator");
}
