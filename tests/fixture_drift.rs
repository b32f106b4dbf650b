//! `fixture-drift`, through the real binary.

use thymus_harness::{Project, Value, json};

const SPEC: &str = "swagger: '2.0'
paths:
  /invoices:
    get: {responses: {200: {schema: {properties: {invoices: {items: {$ref: '#/definitions/Invoice'}}}}}}}
definitions:
  Invoice:
    required: [id, dueOn, total]
    properties:
      id: {type: string}
      dueOn: {type: string}
      total: {type: number}
      state: {enum: [open, paid]}
      memo: {type: string, x-nullable: true}
      labels: {additionalProperties: {type: string}}
  Reminder:
    required: [to, due_on]
    properties: {to: {type: string}, due_on: {type: string}}
";

fn project(settings: &str) -> Project {
    let project = Project::new();
    let check = "[checks.data]\ndetector = 'fixture-drift'\n[checks.data.settings]";
    project.write("thymus.toml", format!("{check}\nspec = 'openapi.yaml'\nfixtures = 'data/**'\n{settings}"));
    project.write("openapi.yaml", SPEC);
    project
}

fn run(project: &Project, code: i32) -> Value {
    project.run(&["scan", "--format", "json"]).exits(code).json()["runs"][0].clone()
}

#[test]
fn the_example_s_old_key_is_fixed() {
    let (project, _api) = Project::example();
    let expected = project.read("fixtures/invoice.json").replace("due_date", "due_on");
    project.run(&["scan", "fixtures", "--fix"]).ok();
    assert_eq!(project.git(&["diff", "--name-only"]), "fixtures/invoice.json");
    assert_eq!(project.read("fixtures/invoice.json"), expected);
}

#[test]
fn a_rename_changes_only_the_key_in_every_format() {
    let invoice = r#"{"id": "é\ud83d\ude00 due_on", "KEY": "x", "total": 1.50, "labels": {"due_on": "y"}}"#;
    let files = [
        ("one.json", format!("\u{feff}{}\r\n", invoice.replace(", ", ",\r\n\t"))),
        ("page.json", format!(r#"{{"invoices":[{invoice},{}]}}"#, invoice.replace("KEY", "dueOn"))),
        ("recorded.json", format!(r#"{{"status": 200, "reply": {{"first": {invoice}}}}}"#)),
        ("lines.jsonl", format!("{invoice}\r\n\r\n{invoice}")),
        ("mac.jsonl", format!("\u{feff}{invoice}\r{invoice}\r")),
        (
            "list.yaml",
            "# due_on\n- &a\n  id: é\n  KEY: 2026-01-31\n  total: 1\n- *a\n- {id: b, 'KEY': x, total: 2}\n"
                .into(),
        ),
    ];
    let project = project("");
    for (name, text) in &files {
        project.write(&format!("data/{name}"), text.replace("KEY", "due_on"));
    }
    let found = run(&project, 1);
    assert_eq!(found["findings"].as_array().unwrap().len(), files.len());
    assert_eq!(
        found["findings"][0]["extensions"]["renames"],
        json!([{"schema": "Invoice", "old": "due_on", "new": "dueOn", "sure": true}])
    );
    project.run(&["scan", "--fix"]);
    for (name, text) in &files {
        assert_eq!(project.read(&format!("data/{name}")), text.replace("KEY", "dueOn"));
    }
    run(&project, 0);
}

#[test]
fn look_alikes_are_clean() {
    let project = project("exclude = ['data/theme.json']");
    project.write("data/a.json", r#"{"to": "x", "due_on": "y"}"#).write("data/none.json", "[]");
    project.write("data/b.json", r#"{"$schema": "s", "id": "1", "dueOn": "x", "total": 1, "memo": null}"#);
    project.write("data/c.json", r#"[{"id": "1", "dueOn": "x", "total": 1}, {"to": "x", "due_on": "y"}]"#);
    project.write("data/theme.json", r#"{"id": "dark"}"#).write("data/logo.png", [0xff, 0]);
    let run = run(&project, 0);
    assert_eq!(run["examined"], json!(["data/a.json", "data/b.json", "data/c.json", "data/none.json"]));
    assert!(run["notes"].to_string().contains("not checked, such as data/logo.png"));
}

#[test]
fn unknown_missing_and_mistyped_fields_go_to_a_person() {
    let project = project("");
    project.write(
        "data/invoice.json",
        "{\n\"id\": null,\n\"total\": \"12\",\n\"state\": \"void\",\n\"rank\": 1\n}",
    );
    let found = run(&project, 1)["findings"][0].clone();
    let expected = [
        "- `Invoice.dueOn` is required, and is missing",
        "- `Invoice.id` is null, which the spec does not allow",
        "- `Invoice.state` has a value that the spec does not list",
        "- `Invoice.total` is string, and the spec says number",
        "- `rank` is unknown in `Invoice`",
    ];
    assert_eq!((&found["detail"], &found["repair"]), (&json!(expected.join("\n")), &Value::Null));
    let lines: Vec<_> = found["locations"].as_array().unwrap().iter().map(|at| at["line"].clone()).collect();
    assert_eq!(lines, [1, 2, 3, 4, 5]);
}

#[test]
fn a_file_that_cannot_be_read_or_placed_is_no_pass_until_it_is_mapped() {
    let project = project("");
    project
        .write("data/none.json", "[]")
        .write("data/cut.json", "{\"id\":\n")
        .write("data/x.json", r#"{"to": "a"}"#);
    project
        .run(&["scan"])
        .exits(2)
        .says("not valid JSON")
        .says("line 2")
        .says("name its schema in `schemas`");

    project.write("data/none.jsonl", "\n").run(&["scan"]).says("it is empty");
    std::fs::remove_file(project.path("data/none.jsonl")).unwrap();
    project.write("data/cut.json", r#"{"invoices": []}"#);
    project.write(
        "thymus.toml",
        project.read("thymus.toml")
            + "schemas = {'data/{x,cut}.json' = 'GET /invoices', 'data/x.json' = 'Reminder'}",
    );
    project.run(&["scan"]).exits(1).says("`Reminder.due_on` is required");
    project.replace("thymus.toml", "data/**", "nowhere/*").run(&["scan"]).exits(2).says("matches no JSON");
}

fn details(project: &Project) -> String {
    run(project, 1)["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["title"], it["detail"]))
        .collect()
}

#[test]
fn formats_maps_and_discriminators_are_checked() {
    let project = project("schemas = {'data/*' = 'Invoice'}");
    let payers = "  Payer: {discriminator: kind, properties: {kind: {type: string}}}
  Card: {allOf: [$ref: '#/definitions/Payer', {required: [last4], properties: {last4: {}}}]}
  Bank: {allOf: [$ref: '#/definitions/Payer', properties: {iban: {}}]}
";
    let fields = "dueOn: {type: string, format: date-time}\n      payer: {$ref: '#/definitions/Payer'}";
    project.write("openapi.yaml", SPEC.replace("dueOn: {type: string}", fields) + payers);
    let invoice = json!({"id": "1", "dueOn": "2030-01-31", "total": 1, "labels": {"a": 1}, "payer": {"kind": "Card", "iban": "x"}});
    let found = details(project.write("data/a.json", invoice.to_string()));
    for fault in ["does not have the format `date-time`", "is map of integer", "`Card.last4` is required"] {
        assert!(found.contains(fault), "{found}");
    }
}

#[test]
fn of_schemas_with_the_same_fields_the_one_that_fits_is_taken() {
    let project = project("");
    let removed =
        |kind: &str| format!("  removed_{kind}: {{properties: {{id: {{}}, kind: {{enum: [{kind}]}}}}}}\n");
    project.write("openapi.yaml", SPEC.to_owned() + &["reader", "zone", "hook"].map(removed).concat());
    run(project.write("data/gone.json", r#"{"id": "1", "kind": "zone"}"#), 0);
}

#[test]
fn recorded_calls_are_held_against_their_operations_and_never_edited() {
    let (body, url) =
        (json!({"invoices": [{"id": "1", "due_on": "x", "total": 1}]}), "https://a.example/invoices?page=2");
    let (text, pact) = (body.to_string(), json!({"method": "GET", "path": "/invoices"}));
    let wrapped = json!({"content": body, "contentType": "application/json", "encoded": false});
    let recordings = [
        json!({"consumer": {}, "interactions": [{"request": pact, "response": {"status": 200, "body": body}}]}),
        json!({"consumer": {}, "interactions": [{"request": pact, "response": {"status": 200, "body": wrapped}}]}),
        json!({"interactions": [{"request": {"method": "GET", "url": url}, "response": {"code": 200, "body": text}}]}),
        json!({"http_interactions": [{"request": {"method": "get", "uri": url}, "response": {"status": {"code": 200}, "body": {"string": text}}}]}),
    ];
    let project = project("");
    for recording in &recordings {
        let found = run(project.write("data/calls.json", recording.to_string()), 1)["findings"].clone();
        assert_eq!(
            (&found[0]["key"], &found[0]["repair"], &found[1]),
            (&json!("renamed due_on to dueOn"), &Value::Null, &Value::Null)
        );
    }
    // A pact lists only what its consumer needs.
    run(project.write("data/calls.json", recordings[0].to_string().replace(r#""due_on":"x","#, "")), 0);
    project.write("data/calls.json", recordings[0].to_string().replace("/invoices", "/other"));
    project.run(&["scan"]).exits(2).says("none of its calls");
}
