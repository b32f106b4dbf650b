//! Ping URLs, and the host's own ping to a monitor.

use thymus_harness::{Host, Mock, Reply, Value, wait_for};
use thymus_proto::PingHeartbeatRequest;

use crate::{http, project, send};

const DAILY: &str = "[heartbeats.export]\nevery = '1d'\n";

fn ping_url(host: &Host) -> String {
    host.run(&["ping-url", "export"]).ok().stdout.trim().to_owned()
}

fn states(host: &Host) -> Vec<Value> {
    host.cases().iter().map(|case| case["state"].clone()).collect()
}

#[track_caller]
fn ping(url: &str) {
    assert_eq!(send(http().get(url)), (200, "OK".into()));
}

#[test]
fn silence_raises_a_case_that_names_the_zone_the_slot_and_the_last_ping() {
    let project =
        project("[heartbeats.export]\ncron = '* * * * * *'\ntimezone = 'Asia/Kolkata'\ngrace = '1s'");
    let host = project.serve();
    let case = host.wait_for_state("export", "needs-operator");
    let show = || host.run(&["show", case["id"].as_str().unwrap()]);
    show().says("expected at 20").says("Asia/Kolkata").says("Last ping: never");
    ping(&ping_url(&host));
    wait_for("it to be late again", || show().stdout.contains("Last ping: 20").then_some(()));
    assert_eq!(states(&host), ["needs-operator"]);
}

#[test]
fn each_ending_of_the_url_does_what_it_does_at_healthchecks() {
    let project = project(DAILY);
    let mut host = project.serve();
    let url = ping_url(&host);
    host.run(&["status"]).says(&url);
    ["", "/", "/0", "/start", "/log", "?create=1"].iter().for_each(|ending| ping(&format!("{url}{ending}")));
    let reply = http().head(&url).send().unwrap();
    assert_eq!(
        (reply.status().as_u16(), reply.headers()["ping-body-limit"].as_bytes()),
        (200, &b"10000"[..])
    );
    assert!(states(&host).is_empty());

    ping(&format!("{url}/fail"));
    ping(&format!("{url}/log"));
    ping(&format!("{url}/start"));
    assert_eq!(states(&host), ["needs-operator"]);
    let log = [b"disk full \xff\x1b[2J", &[b'.'; 5_000_000][..], b"the end"].concat();
    assert_eq!(send(http().post(format!("{url}/137")).body(log)).0, 200);
    host.restart();
    let show = host.run(&["show", host.cases()[0]["id"].as_str().unwrap()]);
    show.says("exit status 137").says("disk full").never_says("\x1b[2J").never_says("the end");
    ping(&url);
    assert_eq!(states(&host), ["resolved"]);

    ping(&format!("{url}/1"));
    let request = PingHeartbeatRequest { heartbeat: "export".into(), ..Default::default() };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { host.client().filing().ping_heartbeat(request).await.unwrap() });
    assert_eq!(states(&host), ["resolved"]);
}

#[test]
fn a_run_that_starts_and_never_ends_is_late() {
    let project = project(&format!("{DAILY}grace = '1s'"));
    let host = project.serve();
    ping(&format!("{}/start?rid=123E4567-e89b-12d3-a456-426614174000", ping_url(&host)));
    let case = host.wait_for_state("export", "needs-operator");
    host.run(&["show", case["id"].as_str().unwrap()]).says("never ended");
}

#[test]
fn a_wrong_url_is_no_ping_and_only_an_operator_learns_the_right_one() {
    let project = project(DAILY);
    let host = project.serve();
    let url = ping_url(&host);
    for (wrong, code) in [
        (format!("{}/ping/{}/export/fail", host.url, "0".repeat(32)), 404),
        (format!("{url}s/fail?create=1"), 404),
        (format!("{url}/256"), 400),
        (format!("{url}/failed"), 400),
        (format!("{url}/fail?rid=7"), 400),
    ] {
        assert_eq!(send(http().get(&wrong)).0, code, "{wrong}");
    }
    assert!(states(&host).is_empty());
    host.run(&["ping-url", "exprot"]).exits(2).says("there are: export");
    let viewer = host.token("viewer", &["--role", "viewer"]);
    host.run_as(&viewer, &["ping-url", "export"]).exits(2).says("operator").never_says("/ping/");
    host.run_as(&viewer, &["status"]).ok().never_says("/ping/");
}

#[test]
fn the_monitor_is_pinged_through_an_outage_and_follows_a_reload() {
    let (monitor, project) = (Mock::start(), project("[monitor]\nurl-env = 'MONITOR'\nevery = '1s'"));
    monitor.reply("/secret-key", Reply::new(200, "OK")).outage(Some(Reply::HangUp));
    let mut host = project.serve_with(&[], &[("MONITOR", &format!("{}/secret-key", monitor.url()))]);
    host.process.wait_for_output("could not ping the monitor");
    monitor.outage(None);
    assert!(!host.process.wait_for_output("the monitor is pinged again").contains("secret-key"));

    project.write("thymus.toml", format!("[monitor]\nurl = '{}/other'\nevery = '1d'", monitor.url()));
    host.run(&["reload"]).ok();
    wait_for("the new monitor", || monitor.requests().iter().any(|it| it.path == "/other").then_some(()));
}

#[test]
fn a_ping_that_healthchecks_drops_with_a_200_is_a_failure() {
    let (monitor, project) = (Mock::start(), project("[monitor]\nurl-env = 'MONITOR'\nevery = '1s'"));
    monitor.reply("/uuid", Reply::new(200, "OK")).outage(Some(Reply::new(200, "OK (not found)")));
    let mut host = project.serve_with(&[], &[("MONITOR", &format!("{}/uuid", monitor.url()))]);
    host.process.wait_for_output("could not ping the monitor: it answered \"OK (not found)\"");
    monitor.outage(Some(Reply::new(200, "OK (rate limited)\n")));
    host.process.wait_for_output("could not ping the monitor: it answered \"OK (rate limited)\"");
    monitor.outage(None);
    host.process.wait_for_output("the monitor is pinged again");
}
