//! A case that the first release opened keeps its key.

use api_drift::detect;
use thymus_sdk::{FakeHost, Run, json};

/// `amount_due` becomes `new`, and the release remembered that as `change`.
fn upgraded(new: &str, change: serde_json::Value) -> FakeHost {
    let host = FakeHost::new();
    for (file, field) in [("old.json", "amount_due"), ("new.json", new)] {
        let invoice = json!({"properties": {"id": {"type": "string"}, field: {"type": "integer"}}});
        host.file(
            file,
            json!({"swagger": "2.0", "paths": {}, "definitions": {"Invoice": invoice}}).to_string(),
        );
    }
    let difference =
        json!({"schema": "Invoice", "field": "amount_due", "change": change, "source": "new.json"});
    let checkpoint = json!({"drifts": [{"difference": difference, "siblings": ["id", "amount_due"]}]});
    host.run(|run: &mut Run, _: serde_json::Value| run.save_checkpoint(&checkpoint)).unwrap();
    host.settings(json!({"spec": "old.json", "current": "new.json", "apps": "apps/*"}));
    host
}

fn keys(host: &FakeHost) -> Vec<String> {
    let findings = host.run(detect).unwrap().findings.into_iter().filter(|it| it.subject != "old.json");
    findings.map(|it| format!("{}: {}", it.subject, it.key)).collect()
}

#[test]
fn a_removal_that_is_now_taken_for_a_rename() {
    let host = upgraded("amount_owing", json!({"Removed": {"maybe": "amount_owing"}}));
    host.file("apps/a/main.js", "export const due = (invoice) => invoice.amount_due;\n");
    assert_eq!(host.run(detect).unwrap().findings[0].edits()[0].new, "amount_owing");
    assert_eq!(keys(&host), ["apps/a: removed amount_due"]);
}

#[test]
fn an_app_that_had_only_doubts() {
    let host =
        upgraded("amountDue", json!({"Renamed": {"new": "amountDue", "confidence": 1.0, "reasons": []}}));
    host.file("apps/a/report.sql", "select amount_due;\n");
    assert_eq!(keys(&host), ["apps/a: renamed amount_due to amountDue"]);
    host.file("apps/b/report.sql", "select amount_due;\n");
    assert_eq!(
        keys(&host),
        ["apps/a: renamed amount_due to amountDue", "apps/b: doubts: renamed amount_due to amountDue"]
    );
}
