//! What customers are told.

use thymus_harness::{Host, Output, Value, json, wait_for};

use crate::{browser::Browser, file, project, proposal, repairable};

const ON: &str = "[server]\nstatus-urls = true\n";

fn path(host: &Host, subject: &str) -> String {
    host.run(&["status-url", "--repo", "shop", subject]).ok().stdout.trim().replace(&host.url, "")
}

/// Waits until the whole answer is these notices.
#[track_caller]
fn wait_for_notices(host: &Host, path: &str, notices: Value) {
    wait_for(&notices.to_string(), || {
        let answer: Value = serde_json::from_str(&Browser::new(host).get(path).is(200).html).unwrap();
        (answer == json!({ "notices": notices })).then_some(())
    });
}

fn noticed(key: &str, subject: &str) -> Value {
    json!({ "key": key, "subject": subject, "title": "internal", "notice": format!("notice {key}") })
}

#[test]
fn a_notice_follows_its_repair() {
    let project = project(ON);
    let mut host = project.serve();
    let url = path(&host, "./a/");
    wait_for_notices(&host, &url, json!([]));
    assert_eq!(Browser::new(&host).get(&url).header("access-control-allow-origin"), "*");

    let mut finding = repairable("a");
    finding["notice"] = "Colours may be missing.".into();
    file(&project, "shop", &[finding]);
    let told = |repair| json!([{ "notice": "Colours may be missing.", "repair": repair }]);
    proposal(&host, "1");
    wait_for_notices(&host, &url, told("under-way"));
    Browser::operator(&host).get("/cases/1").says(&url);
    host.run(&["take", "1"]).ok();
    wait_for_notices(&host, &url, told("waiting"));
    host.run(&["resolve", "1"]).ok();
    wait_for_notices(&host, &url, told("done"));
    host.restart();
    wait_for_notices(&host, &url, told("done"));
}

#[test]
fn nothing_is_told_that_is_doubtful_held_dismissed_or_another_subjects() {
    let project = project(ON);
    let host = project.serve();
    let mut doubtful = noticed("doubtful", "a");
    doubtful["confidence"] = 0.1.into();
    let silent = json!({ "key": "silent", "subject": "a", "title": "internal" });
    file(
        &project,
        "shop",
        &[noticed("dismissed", "a"), noticed("real", "a"), noticed("b", "b"), doubtful, silent],
    );
    file(&project, "other", &[noticed("other repo", "a")]);
    let held =
        file(&project, "shop", &Vec::from_iter((0..11).map(|number| noticed(&number.to_string(), "a"))));
    host.run(&["dismiss", "1"]).ok();
    host.run(&["resolve", &held[0]]).ok();
    wait_for_notices(&host, &path(&host, "a"), json!([{ "notice": "notice real", "repair": "waiting" }]));
}

#[test]
fn a_url_works_only_whole_and_only_while_the_config_allows() {
    let project = project(ON);
    let host = project.serve();
    let (browser, a, b) = (Browser::new(&host), path(&host, "a"), path(&host, "b"));
    browser.get(&a).is(200);
    let seal = a.len() - 32;
    for wrong in [&format!("{}{}", &b[..seal], &a[seal..]), &a[..seal], &a[..a.len() - 1], "/status/é"] {
        browser.get(wrong).is(404);
    }
    assert!(host.run(&["status-url", "a"]).stderr.contains("several repos"));
    project.replace("thymus.toml", ON, "");
    host.run(&["reload"]).ok();
    browser.get(&a).is(404);
    assert!(host.run(&["status-url", "--repo", "shop", "a"]).stderr.contains("status-urls = true"));
}

#[test]
fn the_end_of_a_dismissal_tells_nothing_that_was_withdrawn_or_held() {
    let project = project(ON);
    let host = project.serve();
    file(&project, "shop", &[noticed("real", "a"), noticed("withdrawn", "a")]);
    file(&project, "shop", &Vec::from_iter((0..11).map(|key| noticed(&key.to_string(), "a"))));
    let flood = host.wait_for_case("the flood", |case| case["flood"] == true);
    host.run(&["dismiss", "1", "2", flood["id"].as_str().unwrap(), "--until", "5s"]).ok();
    let source = host.case("2")["source"].take();
    let withdraw = ["file", "--repo", "shop", "--source", source.as_str().unwrap(), "--withdraw"];
    Output::of(&mut project.thymus(&withdraw), r#"{"key": "withdrawn", "subject": "a"}"#).ok();

    host.wait_for_state("2", "resolved");
    assert_eq!(host.cases().iter().filter(|case| case["state"] == "held").count(), 11);
    wait_for_notices(&host, &path(&host, "a"), json!([{ "notice": "notice real", "repair": "waiting" }]));
}
