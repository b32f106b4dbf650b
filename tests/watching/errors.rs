//! From an error to its case, with the real `error-watch`.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use thymus_harness::{Host, Project, json, wait_for};
use thymus_proto::{ErrorEvent, ReportErrorsRequest};

use crate::{CART, WATCH, findings, project, stack, wait_for_count};

fn error(order: u64) -> ErrorEvent {
    let (service, kind, message) =
        ("shop".into(), "ZeroDivisionError".into(), format!("order {order} is empty"));
    ErrorEvent { service, kind, stack: stack(&message), message, time: None }
}

fn report(host: &Host, errors: impl IntoIterator<Item = ErrorEvent>) {
    let request = ReportErrorsRequest { errors: errors.into_iter().collect(), ..Default::default() };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(async { host.client().filing().report_errors(request).await.unwrap() });
}

#[test]
fn a_storm_is_one_case_and_an_acknowledged_error_outlasts_a_crash() {
    let project = project(WATCH);
    let mut host = project.serve();
    host.run(&["run", "errors"]).ok();
    (0..5).for_each(|batch| report(&host, (0..1000).map(|order| error(1000 * batch + order))));
    let finding = wait_for_count(&host, 5000);
    assert_eq!(finding["title"], "ZeroDivisionError: order 0 is empty");
    assert_eq!(finding["locations"], json!([{"path": "shop/cart.py", "line": 2, "column": 1}]));
    host.wait_for_state("shop", "needs-operator");

    // The check is not due for an hour, so only the restart can wake it.
    report(&host, [error(1)]);
    host.restart();
    wait_for_count(&host, 5001);
    let blobs = || fs::read_dir(host.data().join("blobs")).unwrap().count();
    wait_for("old checkpoints to go", || (blobs() == 1).then_some(()));
}

#[test]
fn a_case_resolves_once_it_is_quiet_and_reopens_when_the_error_returns() {
    let project = project(&format!("{WATCH}settings.quiet = '1s'"));
    let host = project.serve();
    report(&host, [error(1)]);
    let case = host.wait_for_case("the case", |case| case["subject"] == "shop");
    wait_for("the quiet", || (host.run(&["run", "errors"]).code == Some(0)).then_some(()));
    host.wait_for_state("shop", "resolved");
    report(&host, [error(2)]);
    host.wait_for_case("the case to reopen", |again| {
        again["id"] == case["id"] && again["state"] != "resolved"
    });
    assert_eq!(host.cases().len(), 1);
}

#[test]
fn a_spike_is_heard_though_its_error_was_dismissed() {
    let project = project(WATCH);
    let host = project.serve();
    let at = |time: SystemTime| ErrorEvent { time: Some(time.into()), ..error(1) };
    let now = SystemTime::now();
    report(&host, [at(now - Duration::from_secs(7200))]);
    let case = host.wait_for_state("shop", "needs-operator");
    host.run(&["dismiss", case["id"].as_str().unwrap(), "-m", "known"]).ok();
    report(&host, vec![at(now); 49]);
    host.run(&["run", "errors"]).exits(1);
    assert_eq!(host.cases().len(), 1);
    report(&host, [at(now)]);
    host.wait_for_case("the spike", |case| case["title"] == "A spike of ZeroDivisionError: order 1 is empty");
}

#[test]
fn a_repair_is_unproved_and_waits_for_a_person() {
    let project = project(&format!(
        "{WATCH}[rungs.simple]\ncommand = ['sh', '-c', 'echo \"# mended\" >> shop/cart.py']"
    ));
    let host = project.serve();
    report(&host, [error(1)]);
    let case = host.wait_for_state("shop", "awaiting-approval");
    report(&host, [error(2)]);
    wait_for_count(&host, 2);
    host.run(&["show", case["id"].as_str().unwrap()]).says("unproved").says("+# mended");
    host.run(&["approve", case["proposal"]["id"].as_str().unwrap()]).ok();
}

#[test]
fn an_error_has_one_case_however_many_repos_the_check_has() {
    let (mail, shop) = (Project::new(), Project::new());
    mail.write("send.py", "pass\n").commit("Start");
    shop.write("shop/cart.py", CART).commit("Start");
    let project =
        project(&format!("{WATCH}[repos]\nmail.url = {:?}\nshop.url = {:?}", mail.root(), shop.root()));
    let host = project.serve();
    report(&host, [error(1), ErrorEvent { kind: "Timeout".into(), stack: String::new(), ..error(2) }]);
    host.run(&["run", "errors"]).exits(1);
    let mut homes =
        Vec::from_iter(host.cases().iter().map(|case| format!("{} {}", case["repo"], case["title"])));
    homes.sort();
    assert_eq!(
        homes,
        [r#""mail" "Timeout: order 2 is empty""#, r#""shop" "ZeroDivisionError: order 1 is empty""#]
    );
}

#[test]
fn another_services_errors_open_no_case_and_the_log_says_so() {
    let project = project(WATCH);
    let mut host = project.serve();
    report(&host, [ErrorEvent { service: "shopp".into(), ..error(1) }]);
    host.process.wait_for_output("no check reads the errors of \"shopp\"");
    host.run(&["run", "errors"]).ok();
    assert!(findings(&host).is_empty());
}
