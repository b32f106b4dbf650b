//! A large repo's run is spread over the cores, and nothing but its speed shows that.

use std::thread;

use serde_json::Value;
use thymus_harness::{Mock, Project, Reply};

use crate::{has_status, project, scan};

const APPS: usize = 8;

/// Each instance prints the answer to each of its calls, so the log tells how many there were.
fn large(lines: &str) -> Project {
    let project =
        project(&format!("mode = 'observe'\nsettings.subjects = 'apps/*'\nsettings.files = '0'\n{lines}"));
    for number in 0..2000 {
        project.write(&format!("apps/{}/{}", number % APPS, number / APPS), "stale");
    }
    project
}

fn instances() -> usize {
    thread::available_parallelism().unwrap().get().min(2)
}

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn no_request_is_sent_twice_even_if_it_fails() {
    let mock = Mock::start();
    mock.reply("/a", Reply::new(200, "the reply")).reply("/loop", Reply::redirect("/loop"));
    let url = mock.url();
    let project = large(&format!(
        "allow.http = ['{url}']\nsettings.fetch = ['{url}/a', '{url}/loop']\nsettings.old = 'stale'"
    ));
    let run = &scan(&project, "partial").json()["runs"][0];
    assert_eq!(run["log"].as_str().unwrap().matches("the reply").count(), instances());
    assert_eq!((count(&run["findings"]), count(&run["notes"]), count(&run["problems"])), (APPS, 2, 1));
    // The loop is one request and its ten redirects.
    assert_eq!(mock.requests().len(), 1 + 11);
}

#[test]
fn a_hosts_run_is_shared_and_keeps_one_checkpoint() {
    let project = large("settings.count-runs = true\nsettings.old = 'stale'");
    project.commit("Start");
    let host = project.serve();
    host.wait_for_case("a case", |_| true);
    let output = has_status(project.run(&["run", "test", "--format", "json"]), "found");
    assert_eq!(host.cases().len(), APPS, "{output}");
    let output = project.run(&["run", "test", "--output"]).exits(1).says("run 3").never_says("run 4");
    assert!(output.stdout.matches("run 3").count() >= instances(), "{output}");
}

#[test]
fn what_each_share_saves_of_its_own_subjects_is_merged() {
    let project = large("settings.count-looks = true\nsettings.old = 'stale'");
    project.commit("Start");
    let host = project.serve();
    host.wait_for_case("a case", |_| true);
    for look in [2, 3] {
        let output = project.run(&["run", "test", "--output"]).exits(1);
        (0..APPS).fold(output, |output, app| output.says(&format!("apps/{app} look {look}")));
    }
}

#[test]
fn explanations_are_given_only_when_asked_for() {
    let project = large("settings.old = 'stale'\nsettings.new = \"fresh\\u001b[31m\"");
    assert_eq!(scan(&project, "found").json()["runs"][0].get("explanations"), None);

    let json = has_status(project.run(&["scan", "--explain", "--format", "json"]), "found").json();
    let explanations = &json["runs"][0]["explanations"];
    assert_eq!(count(explanations), APPS);
    let first = serde_json::json!({
        "repo": "default", "subject": "apps/0", "path": "apps/0/0", "line": 1, "column": 1,
        "text": "stale", "verdict": "use", "reason": "it is now fresh\u{1b}[31m",
    });
    assert_eq!(explanations[0], first);
    let text = project.run(&["scan", "--explain"]).exits(1);
    text.says("apps/7/0:1:1: use[test]: `stale`: it is now fresh").never_says("\u{1b}");
    project.run(&["scan", "--explain", "--format", "sarif"]).exits(2).says("`--explain` needs");
}
