//! The same guests in a running host, which serves on.

use std::{fs, thread};

use thymus_harness::{Mock, Project, Reply, scripted, wait_for};

use crate::{
    has_status,
    limits::{BODY, ENDLESS, FATAL, noise},
    loading::blind,
    minimal, project, project_of,
};

fn run(project: &Project, check: &str, status: &str) -> thymus_harness::Output {
    has_status(project.run(&["run", check, "--format", "json"]), status)
}

#[test]
fn the_host_serves_on_beside_every_misbehaving_guest() {
    let (mock, other, project) = (Mock::start(), Mock::start(), Project::new());
    mock.reply("/stall", Reply::Stall).reply("/away", Reply::redirect(&other.url()));
    let fetch = |path| format!("allow.http = ['{0}']\nsettings.fetch = ['{0}/{path}']", mock.url());
    let (mut config, mut checks) = (String::new(), Vec::new());
    let mut add = |name: &'static str, detector: &str, lines: String, status: &'static str| {
        config += &format!("[checks.{name}]\ndetector = '{detector}'\n{lines}\n");
        checks.push((name, status));
    };
    let scripted = &scripted().display().to_string();
    for how in ENDLESS {
        let act = if how == "stall" { fetch("stall") } else { format!("settings.misbehave = '{how}'") };
        add(how, scripted, format!("limits.time = '1s'\n{act}"), "failed");
    }
    for (how, limit, _) in FATAL {
        add(how, scripted, format!("limits = {{ {limit} }}\nsettings.misbehave = '{how}'"), "failed");
    }
    project.write("../memories.wasm", minimal(BODY, &("(memory 1)".repeat(50) + BODY)));
    project.write("../table.wasm", minimal(BODY, "(table 100000000 funcref) (func $act)"));
    add("memories", "../memories.wasm", String::new(), "failed");
    add("table", "../table.wasm", String::new(), "failed");
    add("outside", scripted, "settings.read = ['../table.wasm']".to_owned(), "partial");
    add("redirected", scripted, fetch("away"), "partial");
    add("healthy", scripted, String::new(), "clean");
    project.write("thymus.toml", config).write("noise", noise()).commit("Start");

    let host = project.serve();
    // The schedule runs each check as the host starts.
    let runs = wait_for("every check to run", || Some(host.runs()).filter(|runs| runs.len() >= checks.len()));
    for (name, status) in checks {
        assert_eq!(runs.iter().find(|run| run["check"] == name).unwrap()["status"], status, "{name}");
    }
    assert!(other.requests().is_empty());
    run(&project, "healthy", "clean");
    if cfg!(target_os = "linux") {
        let status = fs::read_to_string(format!("/proc/{}/status", host.process.id())).unwrap();
        let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        assert!(peak.parse::<u64>().unwrap() < 600 << 10, "the host's memory reached {peak} KiB");
    }
}

#[test]
fn the_api_and_other_checks_answer_while_more_guests_spin_than_there_are_threads() {
    let (mock, project) = (Mock::start(), project(""));
    let spinning = |number| {
        let (detector, url) = (scripted(), mock.url());
        format!(
            "[checks.spin-{number}]\ndetector = {detector:?}\nlimits.time = '1h'\nallow.http = ['{url}']
             settings = {{ misbehave = 'spin', fetch = ['{url}'] }}\n"
        )
    };
    project.write("thymus.toml", project.read("thymus.toml") + &(0..3).map(spinning).collect::<String>());
    project.commit("Start");
    let mut host = project.serve_with(&[], &[("TOKIO_WORKER_THREADS", "1")]);
    wait_for("the guests to spin", || (mock.requests().len() == 3).then_some(()));
    thread::scope(|scope| {
        scope.spawn(|| project.run(&["status"]).says("spin-0"));
        run(&project, "test", "clean");
    });
    assert_eq!(host.process.stop(), Some(0));
}

#[test]
fn a_blind_detector_resolves_nothing() {
    let project = project_of(fs::read(scripted()).unwrap(), "mode = 'observe'\nsettings.old = 'stale'");
    project.write("a.txt", "stale").commit("Start");
    let mut host = project.serve();
    let case = host.wait_for_case("the finding's case", |case| case["subject"] == ".");
    let id = case["id"].as_str().unwrap();

    host.kill();
    project.write("../d.wasm", blind()).write("a.txt", "fresh").commit("Mend");
    host.restart();
    run(&project, "test", "partial").says("is blind");
    assert_eq!(host.case(id)["state"], case["state"]);

    project.write("../d.wasm", fs::read(scripted()).unwrap());
    host.restart();
    run(&project, "test", "clean");
    host.wait_for_state(id, "resolved");
}

#[test]
fn a_secret_that_was_committed_is_still_hidden() {
    let mock = Mock::start();
    let project = project(&format!(
        "allow.http = ['{0}']\nallow.headers = [{{ origin = '{0}', name = 'Key', file = 'key' }}]
         settings.read = ['key']",
        mock.url()
    ));
    project.write("key", "private text").commit("Start");
    let _host = project.serve();
    project.run(&["run", "test", "--output"]).exits(2).says("key may not be read").never_says("private text");
}
