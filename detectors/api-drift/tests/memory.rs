//! What api-drift carries from one run to the next.

use api_drift::detect;
use thymus_sdk::{FakeHost, Report, json};

const LIVE: &str = "https://api.example";

fn spec(host: &FakeHost, field: &str, kind: &str) {
    let invoice =
        json!({"required": ["id", field], "properties": {"id": {"type": "string"}, field: {"type": kind}}});
    let reply = json!({"schema": {"items": {"$ref": "#/definitions/Invoice"}}});
    let paths = json!({"/invoices": {"get": {"responses": {"200": reply}}}});
    host.file(
        "spec.json",
        json!({"swagger": "2.0", "paths": paths, "definitions": {"Invoice": invoice}}).to_string(),
    );
}

fn api(host: &FakeHost, field: &str) {
    host.reply(&format!("{LIVE}/invoices"), json!([{"id": "1", field: "soon"}]));
}

fn app(host: &FakeHost, name: &str, field: &str) {
    host.file(format!("apps/{name}/main.js"), format!("export const due = (invoice) => invoice.{field};\n"));
}

fn start(live: bool) -> FakeHost {
    let host = FakeHost::new();
    host.settings(json!({"spec": "spec.json", "live": live.then_some(LIVE), "apps": "apps/*"}));
    spec(&host, "due_on", "string");
    api(&host, "due_on");
    app(&host, "a", "due_on");
    host
}

fn run(host: &FakeHost) -> Vec<String> {
    let Report { findings, .. } = host.run(detect).unwrap();
    findings.iter().map(|finding| format!("{}: {}", finding.subject, finding.key)).collect()
}

const BEHIND: &str = "apps/a: renamed due_on to dueOn";
const OUTDATED: &str = "spec.json: out of date";
const NOTHING: [&str; 0] = [];

#[test]
fn refreshing_the_spec_hides_nothing_until_no_code_uses_the_old_name() {
    let host = start(true);
    api(&host, "dueOn");
    assert_eq!(run(&host), [BEHIND, OUTDATED]);
    spec(&host, "dueOn", "string");
    assert_eq!(run(&host), [BEHIND]);
    assert_eq!(run(&host), [BEHIND]);
    app(&host, "a", "dueOn");
    assert_eq!(run(&host), NOTHING);
    app(&host, "a", "due_on");
    assert_eq!(run(&host), [BEHIND], "the fix was reverted");
}

#[test]
fn neither_an_empty_list_nor_a_run_for_another_app_forgets() {
    let host = start(true);
    app(&host, "b", "id");
    api(&host, "dueOn");
    run(&host);
    host.reply(&format!("{LIVE}/invoices"), "[]").subjects(&["apps/b"]);
    assert_eq!(host.run(detect).unwrap().examined, ["apps/b"]);
    host.subjects(&[]);
    assert_eq!(run(&host), [BEHIND]);
}

#[test]
fn an_edit_of_the_spec_is_seen_with_or_without_the_api() {
    for live in [false, true] {
        let host = start(live);
        assert_eq!(host.run(detect).unwrap().skipped.is_empty(), live, "the first copy is only remembered");
        assert_eq!(host.run(detect).unwrap().skipped, []);
        api(&host, "dueOn");
        spec(&host, "dueOn", "string");
        assert_eq!(run(&host), [BEHIND]);
        api(&host, "due_date");
        spec(&host, "due_date", "string");
        assert_eq!(run(&host), ["apps/a: renamed due_on to due_date"]);
        api(&host, "due_on");
        spec(&host, "due_on", "string");
        assert_eq!(run(&host), NOTHING);
    }
}

#[test]
fn a_rename_that_is_taken_back_leaves_only_the_apps_that_followed_it() {
    let host = start(true);
    app(&host, "b", "dueOn");
    api(&host, "dueOn");
    assert_eq!(run(&host), [BEHIND, OUTDATED]);
    api(&host, "due_on");
    assert_eq!(run(&host), ["apps/b: renamed dueOn to due_on"]);
    app(&host, "b", "due_on");
    assert_eq!(run(&host), NOTHING);
}

#[test]
fn a_second_rename_finds_the_apps_that_followed_the_first() {
    let host = start(true);
    app(&host, "b", "dueOn");
    api(&host, "dueOn");
    run(&host);
    api(&host, "due_date");
    assert_eq!(
        run(&host),
        ["apps/a: renamed due_on to due_date", "apps/b: renamed dueOn to due_date", OUTDATED]
    );
}

#[test]
fn a_changed_type_is_reported_until_the_code_that_uses_it_changes() {
    let host = start(false);
    run(&host);
    spec(&host, "due_on", "integer");
    assert_eq!(run(&host), ["apps/a: retyped due_on"]);
    assert_eq!(run(&host), ["apps/a: retyped due_on"]);
    app(&host, "a", "due_on * 1000");
    assert_eq!(run(&host), NOTHING);
}
