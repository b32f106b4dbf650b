//! `api-drift`, through the real binary.

use std::sync::atomic::{AtomicUsize, Ordering};

use thymus_harness::{Mock, Output, Project, Reply, Value, json};

const SPEC: &str = "openapi: 3.0.3
servers: [{url: 'https://api.example/v1'}]
paths:
  /invoices:
    get:
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Invoice'}}}}}
    post:
      responses: {204: {description: Made}}
  /invoices/{invoice_id}:
    get:
      responses:
        200: {content: {application/json: {schema: {$ref: '#/components/schemas/Invoice'}}}}
  /rates/{region}:
    get:
      responses:
        200: {content: {application/json: {schema: {$ref: '#/components/schemas/Rate'}}}}
components:
  schemas:
    Invoice:
      required: [id, due_on, total]
      properties:
        id: {type: string}
        due_on: {type: string}
        total: {type: integer}
        memo: {type: string}
    Rate:
      required: [percent]
      properties:
        percent: {type: number}
";
const BILLS: &str = "export const line = (invoice) => `${invoice.due_on} ${invoice.total}`;\n";

fn project(keys: &str, settings: &str) -> Project {
    let project = Project::new();
    let check = "[checks.api]\ndetector = 'api-drift'";
    let config =
        format!("{check}\n{keys}\n[checks.api.settings]\nspec = 'openapi.yaml'\napps = 'apps/*'\n{settings}");
    project.write("thymus.toml", config).write("openapi.yaml", SPEC).write("apps/bills/main.js", BILLS);
    project.write("apps/tax/main.js", "export const share = (rate) => rate.percent / 100;\n");
    project
}

fn against(current: &str, settings: &str) -> Project {
    let project = project("", &format!("current = 'next.yaml'\n{settings}"));
    project.write("next.yaml", current);
    project
}

/// An API that has renamed `due_on`.
fn live(keys: &str, settings: &str) -> (Project, Mock) {
    let api = Mock::start();
    let invoice = json!({"id": "inv/secret-7", "dueOn": "2031-05-06", "total": 987654});
    api.reply("/v1/invoices", Reply::json(200, &json!([invoice])));
    api.handle(move |request| match request.path.starts_with("/v1/invoices/") {
        true => Reply::json(200, &invoice),
        false => Reply::new(404, ""),
    });
    let url = api.url();
    let keys = format!("allow.http = ['{url}']\n{}", keys.replace("URL", &url));
    (project(&keys, &format!("live = '{url}'\n{settings}")), api)
}

fn scan(project: &Project, code: i32) -> Output {
    project.run(&["scan", "--format", "json"]).exits(code)
}

fn run(project: &Project, code: i32) -> Value {
    scan(project, code).json()["runs"][0].clone()
}

#[track_caller]
fn finding<'a>(run: &'a Value, subject: &str) -> &'a Value {
    let found: Vec<_> =
        run["findings"].as_array().unwrap().iter().filter(|it| it["subject"] == subject).collect();
    assert_eq!(found.len(), 1, "{subject} in {run:#}");
    found[0]
}

fn skipped(run: &Value) -> Vec<&str> {
    run["skipped"].as_array().unwrap().iter().map(|skip| skip["subject"].as_str().unwrap()).collect()
}

#[test]
fn the_example_s_rename_is_fixed_and_its_look_alikes_are_left() {
    let (project, _api) = Project::example();
    project.run(&["scan", "api", "--fix"]);
    let changed = project.git(&["diff", "--name-only"]);
    assert_eq!(
        changed.lines().collect::<Vec<_>>(),
        [
            "apps/portal/src/ContactList.jsx",
            "apps/reminders/src/api.ts",
            "apps/reminders/src/reminders.ts",
            "apps/statements/statement.js"
        ]
    );
    assert!(project.read("apps/portal/src/ContactList.jsx").contains("theme.colors.primary"));
    let after = project.run(&["scan", "api", "--format", "json"]).exits(1).json()["runs"][0].clone();
    assert_eq!(after["findings"].as_array().unwrap().len(), 1);
    let spec = finding(&after, "openapi.yaml");
    assert_eq!(spec["repair"], Value::Null);
    assert_eq!(
        spec["extensions"]["renames"],
        json!([{"schema": "Contact", "old": "primary", "new": "is_primary", "sure": true}])
    );
}

#[test]
fn each_detector_that_reads_specs_flags_its_canary() {
    for detector in ["api-drift", "fixture-drift", "stale-description"] {
        Project::new().run(&["detector", "inspect", detector]).ok().says("canary  passes");
    }
}

#[test]
fn an_unchanged_spec_is_clean_however_it_is_saved() {
    let saved = format!("\u{feff}{}", SPEC.replace('\n', "\r\n"));
    assert_eq!(run(&against(&saved, ""), 0)["examined"], json!(["apps/bills", "apps/tax", "openapi.yaml"]));
}

#[test]
fn every_dialect_is_clean_against_the_others_and_shows_a_rename() {
    let part = "Invoice:
  allOf: [$ref: 'base.yaml#/Base']
  properties: {id: {type: string}, due_on: {type: string}, on: {enum: [on, no, 2024-01-01]}, memo: MEMO}
";
    let base = "Base: {properties: {replaces: {$ref: 'part.yaml#/Invoice'}}}";
    let schema = "schema: {$ref: 'part.yaml#/Invoice'}";
    let content = format!("content: {{application/json: {{{schema}}}}}");
    let dialects = [
        ("swagger: 2.0", schema, "{type: string, x-nullable: true}"),
        ("openapi: 3.0.3", &content, "{type: string, nullable: true}"),
        ("openapi: 3.1.0", &content, "{type: [string, 'null']}"),
        ("openapi: 3.1.0", &content, "{oneOf: [type: string, type: 'null']}"),
        ("openapi: 3.1.0", &content, "{type: string, nullable: true}"),
    ];
    let project = project("", "current = 'new/spec.yaml'");
    project.replace("thymus.toml", "openapi.yaml", "old/spec.yaml");
    let write = |folder: &str, (version, reply, memo): (&str, &str, &str)| {
        let spec = format!("{version}\npaths: {{/invoice: {{get: {{responses: {{200: {{{reply}}}}}}}}}}}");
        project.write(&format!("{folder}/spec.yaml"), spec).write(&format!("{folder}/base.yaml"), base);
        project.write(&format!("{folder}/part.yaml"), part.replace("MEMO", memo));
    };
    write("old", dialects[0]);
    for (index, dialect) in dialects.into_iter().enumerate() {
        write("new", dialect);
        assert_eq!(run(&project, 0)["notes"].to_string().contains("`nullable`"), index == 4);
        project.replace("new/part.yaml", "due_on", "dueOn");
        assert_eq!(finding(&run(&project, 1), "apps/bills")["repair"]["edits"][0]["new"], "dueOn");
    }
    scan(project.write("new/spec.yaml", "swaggerVersion: '1.2'"), 2).says("its version is 1.2");
}

#[test]
fn a_spec_alone_is_no_pass_until_the_host_has_an_earlier_copy() {
    let project = project("", "");
    scan(&project, 2).says("nothing to compare the spec with");
    project.commit("Add the apps");
    let host = project.serve();
    host.wait_for_state("api", "needs-operator");
    host.run(&["run", "api"]).ok();
    project.replace("openapi.yaml", "due_on", "dueOn").commit("Refresh the spec");
    host.run(&["run", "api"]).exits(1);
    host.wait_for_state("apps/bills", "awaiting-approval");
}

#[test]
fn a_removal_and_a_change_of_type_get_no_edits_and_an_unused_one_reaches_no_app() {
    let next =
        SPEC.replace("        due_on: {type: string}\n", "").replace("        memo: {type: string}\n", "");
    let run = run(&against(&next.replace("{type: number}", "{type: string}"), ""), 1);
    for (app, title, provable) in
        [("apps/bills", "was removed", true), ("apps/tax", "from number to string", false)]
    {
        let found = finding(&run, app);
        assert!(found["title"].as_str().unwrap().contains(title), "{found}");
        assert_eq!((&found["repair"]["edits"], &found["repair"]["provable"]), (&json!([]), &json!(provable)));
    }
    assert!(finding(&run, "openapi.yaml")["detail"].as_str().unwrap().contains("`Invoice.memo` was removed"));
}

#[test]
fn the_settings_overrule_what_is_inferred() {
    let next = SPEC
        .replace("due_on", "dueOn")
        .replace("percent: {type: number}", "a: {type: number}\n        b: {type: number}");
    let renames =
        "renames = [{schema = 'Rate', old = 'percent', new = 'b'}, {schema = 'Invoice', old = 'due_on'}]";
    let run = run(&against(&next, renames), 1);
    assert_eq!(finding(&run, "apps/tax")["repair"]["edits"][0]["new"], "b");
    assert_eq!(finding(&run, "apps/bills")["repair"]["edits"], json!([]));
    scan(&against(SPEC, "renames = [{schema = 'Rat', old = 'a', new = 'b'}]"), 2)
        .says("`Rat`, which is no schema");
}

#[test]
fn what_cannot_be_read_is_never_a_pass() {
    let project = against(&SPEC.replace("due_on", "dueOn"), "");
    project.write("apps/bills/main.js", "export const line = (invoice) => { invoice.dueOn;\n");
    assert_eq!(skipped(&run(&project, 2)), ["apps/bills"]);

    project.write("apps/bills/main.js", BILLS).replace("next.yaml", "#/components/schemas/Rate", "rate.yaml");
    let partial = run(&project, 2);
    assert_eq!(
        (&partial["status"], skipped(&partial)),
        (&json!("partial"), vec!["rate.yaml#", "apps/tax", "openapi.yaml"])
    );
    finding(&partial, "apps/bills");

    scan(project.replace("thymus.toml", "apps/*", "services/*"), 2).says("matches nothing");
}

#[test]
fn a_live_api_is_only_read_and_its_values_stay_out_of_the_findings() {
    let (project, api) =
        live("allow.headers = [{origin = 'URL', name = 'Authorization', file = '../key'}]", "");
    project.write("../key", "Bearer k");
    let run =
        scan(&project, 1).says("POST /invoices").says("for want of a `region`").json()["runs"][0].clone();
    let edit =
        json!({"path": "apps/bills/main.js", "line": 1, "column": 45, "old": "due_on", "new": "dueOn"});
    assert_eq!(finding(&run, "apps/bills")["repair"]["edits"], json!([edit]));
    assert!(!["secret", "2031", "987654"].iter().any(|value| run["findings"].to_string().contains(value)));

    let sent: Vec<_> = api
        .requests()
        .iter()
        .map(|it| format!("{} {} {:?}", it.method, it.path, it.header("authorization")))
        .collect();
    assert_eq!(
        sent,
        [r#"GET /v1/invoices Some("Bearer k")"#, r#"GET /v1/invoices/inv%2Fsecret-7 Some("Bearer k")"#]
    );
}

#[test]
fn an_unrelated_removal_and_addition_in_a_reply_is_no_rename() {
    let (project, api) = live("", "exclude = ['/invoices/*']");
    api.reply("/v1/invoices", Reply::json(200, &json!([{"id": "1", "channel": "web", "total": 1}])));
    let run = run(&project, 1);
    let found = finding(&run, "apps/bills");
    assert!(found["title"].as_str().unwrap().contains("was removed (`channel` is new"), "{found}");
    assert_eq!(found["repair"]["edits"], json!([]));
}

#[test]
fn an_api_without_the_spec_s_base_path_is_found() {
    let (project, api) = live("", "");
    let invoices = json!([{"id": "1", "due_on": "2026-01-31", "total": 1}]);
    api.reply("/v1/invoices", Reply::new(404, "")).reply("/invoices", Reply::json(200, &invoices));
    assert_eq!(run(&project, 0)["status"], "clean");
}

#[test]
fn a_failed_probe_skips_the_apps_that_it_bears_on_and_an_outage_fails_the_run() {
    let (project, api) = live("", "parameters = {region = 'eu'}");
    for reply in [Reply::new(500, ""), Reply::new(404, ""), Reply::new(200, "<html>")] {
        api.reply("/v1/rates/eu", reply);
        let run = run(&project, 2);
        assert_eq!(skipped(&run), ["GET /rates/{region}", "apps/tax", "openapi.yaml"]);
        finding(&run, "apps/bills");
    }
    run(project.replace("thymus.toml", "parameters", "exclude = ['/rates/*']\nparameters"), 1);

    for (reply, cause) in [(Reply::HangUp, "no probe"), (Reply::new(401, ""), "allow.headers")] {
        api.outage(Some(reply));
        assert_eq!(scan(&project, 2).says(cause).json()["runs"][0]["status"], "failed");
    }
}

#[test]
fn a_rate_limit_is_waited_out_within_bounds() {
    let (project, api) = live("", "parameters = {region = 'eu'}\nexclude = ['/invoices*']");
    let calls = AtomicUsize::new(0);
    api.handle(move |_| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => Reply::new(429, "").header("retry-after", "1"),
        1 => Reply::new(429, "").header("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"),
        2 => Reply::json(200, &json!({"percent": 2.5})),
        _ => Reply::new(429, "").header("retry-after", "3600"),
    });
    run(&project, 0);
    scan(&project, 2).says("max-wait");
    assert_eq!(api.requests().len(), 4);
}

#[test]
fn a_large_repo_is_shared_out_and_each_app_is_reported_once() {
    let project = against(&SPEC.replace("due_on", "dueOn"), "");
    let apps: Vec<_> = (0..40).map(|app| format!("apps/shop {{{app}}},[x]")).collect();
    for app in &apps {
        project.write(&format!("{app}/main.js"), BILLS);
        (0..50).for_each(|file| _ = project.write(&format!("{app}/{file}.js"), ""));
    }
    let run = run(&project, 1);
    let mut subjects: Vec<_> =
        run["findings"].as_array().unwrap().iter().map(|it| it["subject"].as_str().unwrap()).collect();
    let mut wanted: Vec<_> = apps.iter().map(String::as_str).chain(["apps/bills", "openapi.yaml"]).collect();
    subjects.sort_unstable();
    wanted.sort_unstable();
    assert_eq!(subjects, wanted);
    assert_eq!(run["status"], "found");
    assert_eq!(run["examined"].as_array().unwrap().len(), wanted.len() + 1);
}
