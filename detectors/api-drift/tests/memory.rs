//! What api-drift carries from one run to the next.

use std::collections::BTreeSet;

use api_drift::detect;
use serde_json::Value;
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
fn refreshing_the_spec_hides_nothing_and_a_reverted_fix_is_seen() {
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
    app(&host, "b", "due_at");
    api(&host, "due_at");
    run(&host);
    api(&host, "due_date");
    assert_eq!(
        run(&host),
        ["apps/a: renamed due_on to due_date", "apps/b: renamed due_at to due_date", OUTDATED]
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

#[test]
fn an_edit_waits_for_a_run_of_every_app() {
    let host = start(false);
    app(&host, "b", "id");
    run(&host);
    spec(&host, "due_on", "integer");
    assert_eq!(run(host.subjects(&["apps/b"])), NOTHING);
    assert_eq!(run(host.subjects(&[])), ["apps/a: retyped due_on"]);
}

const SHOP: &str = "swagger: '2.0'
paths:
  /invoices:
    get:
      operationId: listInvoices
      parameters: [{name: customer_id, in: query, type: string}]
      responses: {200: {schema: {items: {$ref: '#/definitions/Invoice'}}}}
definitions:
  Invoice: {properties: {id: {type: string}, status: {enum: [open, past_due]}, billing_city: {type: string}}}
";
const CLIENT: &str = "export async function late(id) {
  const invoices = await (await fetch(`/invoices?customer_id=${id}`)).json();
  return invoices.filter((invoice) => invoice.status === 'past_due').map((invoice) => invoice.billing_city);
}
";

#[test]
fn every_kind_outlives_a_spec_that_is_committed_with_the_deploy_until_it_is_undone() {
    let list = "{items: {$ref: '#/definitions/Invoice'}}";
    let cases = [
        ("past_due", "pastDue", r#"renamed value "past_due" to "pastDue""#),
        ("customer_id", "customerId", "renamed parameter customer_id to customerId"),
        ("/invoices", "/bills", "rerouted GET /invoices to GET /bills"),
        (
            "billing_city: {type: string}",
            "billing: {properties: {city: {type: string}}}",
            "moved fields into billing",
        ),
        (list, &format!("{{properties: {{data: {list}}}}}"), "wrapped reply of GET /invoices"),
        (", billing_city: {type: string}", "", "removed billing_city"),
    ];
    for (old, new, key) in cases {
        let host = FakeHost::new();
        host.settings(json!({"spec": "spec.yaml", "apps": "web"})).file("web/main.js", CLIENT);
        run(host.parser(thymus_syntax::testing::parser).file("spec.yaml", SHOP));
        host.file("spec.yaml", SHOP.replace(old, new));
        for _ in 0..2 {
            assert_eq!(run(&host), [format!("web: {key}")]);
        }
        assert_eq!(run(host.file("spec.yaml", SHOP)), NOTHING, "{key}");
    }
}

#[test]
fn a_change_behind_a_reference_that_was_broken_for_a_while_is_seen() {
    let host = FakeHost::new();
    host.settings(json!({"spec": "spec.yaml", "apps": "web"})).file("web/main.js", CLIENT);
    let spec = "swagger: '2.0'\ndefinitions: {Invoice: {$ref: invoice.yaml}}";
    run(host.file("spec.yaml", spec).file("invoice.yaml", "properties: {billing_city: {}}"));
    run(host.remove_file("invoice.yaml"));
    host.file("invoice.yaml", "properties: {billingCity: {}}");
    assert_eq!(run(&host), ["web: renamed billing_city to billingCity"]);
}

/// The first release saved the checkpoint once `release/spec.json` had renamed `due_on`, removed `fax`
/// and made `total` a string, with this app behind on all three.
#[test]
fn the_first_release_s_checkpoint_opens_whole() {
    let spec = include_str!("release/spec.json");
    let saved: Value = serde_json::from_str(include_str!("release/checkpoint.json")).unwrap();
    let app = "export const line = (invoice) => [invoice.due_on, invoice.fax, invoice.total * 2, invoice.paid_at];\n";
    let known = ["apps/a: removed fax", "apps/a: renamed due_on to dueOn", "apps/a: retyped total"];
    for (spec, more) in
        [(spec, None), (&spec.replace("paid_at", "paidAt"), Some("apps/a: renamed paid_at to paidAt"))]
    {
        let host = FakeHost::new();
        host.settings(json!({"spec": "spec.json", "apps": "apps/*"}))
            .file("spec.json", spec)
            .file("apps/a/main.js", app);
        host.run(|run, _: Value| run.save_checkpoint(&saved)).unwrap();
        for _ in 0..2 {
            let expected = BTreeSet::from_iter(known.into_iter().chain(more).map(String::from));
            assert_eq!(BTreeSet::from_iter(run(&host)), expected);
        }
    }
}
