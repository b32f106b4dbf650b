//! What a live API's replies show, and what they cannot.

use api_drift::detect;
use serde_json::Value;
use thymus_sdk::{FakeHost, Report, Response, Severity, json};

const SPEC: &str = "openapi: 3.1.0
servers: [url: 'https://api.example/v1']
paths:
  /invoices:
    get: {responses: {200: {content: {application/json: {schema: {items: {$ref: '#/components/schemas/Invoice'}}}}}}}
  /years:
    servers: [url: /v2]
    get: {responses: {200: {content: {text/csv: {}, application/json: {schema: {items: {type: integer}}}}}}}
  /uploads:
    get:
      servers: [url: 'https://files.example']
      responses: {200: {content: {application/json: {schema: {items: {type: string}}}}}}
components:
  schemas:
    Invoice:
      required: [id, amount_due, billing_city]
      properties:
        id: {type: string}
        amount_due: {type: number}
        billing_city: {type: string}
        status: {enum: [open, paid]}
        due_on: {type: string, format: date}
        taxes: {unevaluatedProperties: {type: number}}
        grid: {items: {items: {type: integer}}}
        payer: {oneOf: [$ref: '#/components/schemas/Card', $ref: '#/components/schemas/Bank'], discriminator: {propertyName: kind}}
    Card: {required: [last4], properties: {kind: {type: string}, last4: {type: string}}}
    Bank: {required: [iban], properties: {kind: {type: string}, iban: {type: string}}}
";
const INVOICES: &str = "https://api.example/v1/invoices";
const YEARS: &str = "https://api.example/v2/years";

fn invoice(fields: Value) -> Value {
    let mut invoice = json!({"id": "secret", "amount_due": 1.5, "billing_city": "secret"});
    invoice.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    invoice
}

fn host() -> FakeHost {
    let host = FakeHost::new();
    host.settings(json!({"spec": "spec.yaml", "live": "https://api.example", "apps": "web"}))
        .file("spec.yaml", SPEC);
    host.file("web/main.js", "export const due = (invoice) => invoice.amount_due;\n");
    host.reply(INVOICES, json!([invoice(json!({}))])).reply(YEARS, "[2030]");
    host
}

/// The run, and the changes that the spec's finding lists.
fn run(host: &FakeHost) -> (Report, Vec<String>) {
    let report = host.run(detect).unwrap();
    assert!(!format!("{:?}", (&report.findings, &report.skipped, &report.notes)).contains("secret"));
    let details =
        report.findings.iter().filter(|it| it.subject == "spec.yaml").flat_map(|it| it.detail.lines());
    let listed =
        details.filter_map(|line| Some(line.strip_prefix("- ")?.replace(" (in replies)", ""))).collect();
    (report, listed)
}

fn skipped(report: &Report) -> Vec<&str> {
    report.skipped.iter().map(|it| it.subject.as_str()).collect()
}

#[test]
fn an_api_that_fits_is_clean_and_another_server_is_not_called() {
    let (report, _) = run(&host());
    assert_eq!((report.findings.len(), skipped(&report)), (0, vec![]));
    assert!(report.notes.concat().contains("another server has them: GET /uploads"));
}

#[test]
fn values_are_held_against_the_contract() {
    let cases = [
        (json!({"status": "secret"}), "`Invoice.status` has a value that the spec does not list"),
        (json!({"amount_due": null}), "`Invoice.amount_due` may now be null"),
        (
            json!({"due_on": "2030-01-31T09:00:00Z"}),
            "`Invoice.due_on` changed its format from `date` to `date-time`",
        ),
        (json!({"taxes": {"secret": "1"}}), "`Invoice.taxes` changed from map of number to map of string"),
        (
            json!({"grid": [[1], ["2"]]}),
            "`Invoice.grid` changed from array of array of integer to array of array of string",
        ),
        (
            json!({"payer": {"kind": "secret", "iban": "x"}}),
            "`Invoice.payer` has a value that the spec does not list",
        ),
        (json!({"payer": {"kind": "Card"}}), "`Card.last4` was removed"),
        (json!({"amount_due": null, "amountDue": 2}), "`Invoice.amount_due` is now `amountDue`"),
    ];
    for (fields, expected) in cases {
        assert_eq!(run(host().reply(INVOICES, json!([invoice(fields)]))).1, [expected]);
    }
    assert_eq!(
        run(host().reply(YEARS, r#"["FY30"]"#)).1,
        ["the 200 reply of `GET /years` changed from array of integer to array of string"]
    );
}

#[test]
fn nesting_is_seen_and_removes_no_field() {
    assert_eq!(
        run(host().reply(INVOICES, json!({"items": [invoice(json!({}))], "next": null}))).1,
        ["the 200 reply of `GET /invoices` is now an object with the list in `items`"]
    );
    assert_eq!(
        run(host().reply(INVOICES, json!([{"id": "1", "amount_due": 1, "billing": {"city": "secret"}}]))).1,
        ["`Invoice.billing_city` is now `billing.city`"]
    );
}

#[test]
fn the_spec_s_finding_lists_what_breaks_first_and_is_low_without_any() {
    let (added, _) = run(host().reply(INVOICES, json!([invoice(json!({"vat": 1}))])));
    assert_eq!(Vec::from_iter(added.findings.iter().map(|it| it.severity)), [Severity::Low]);
    let (both, _) = run(host().reply(INVOICES, json!([invoice(json!({"vat": 1, "id": 1}))])));
    let finding = both.findings.last().unwrap();
    let detail = "Breaking:\n- `Invoice.id` changed from string to integer (in replies)\n\n\
        Harmless:\n- `Invoice.vat` was added (in replies)";
    assert_eq!((finding.severity, finding.detail.as_str()), (Severity::Medium, detail));
}

#[test]
fn an_error_with_a_200_is_a_failed_probe() {
    for body in [
        json!({"ok": false, "error": "secret"}),
        json!({"errors": [{"message": "secret"}]}),
        json!({"message": "secret"}),
    ] {
        let (report, _) = run(host().reply(INVOICES, body));
        assert_eq!((report.findings.len(), skipped(&report)), (0, vec!["GET /invoices", "web", "spec.yaml"]));
    }
}

#[test]
fn a_failed_probe_skips_no_app_that_does_not_depend_on_it() {
    let (report, _) = run(host().reply_to("GET", YEARS, Ok(Response::new(500, ""))));
    assert_eq!(skipped(&report), ["GET /years", "spec.yaml"]);
}

#[test]
fn a_run_that_saw_nothing_is_not_clean() {
    let (report, _) = run(host().reply(INVOICES, "[]").reply(YEARS, "[]"));
    assert_eq!(skipped(&report), ["web", "spec.yaml"]);
    assert!(report.skipped[1].reason.contains("every reply was empty"));
}

#[test]
fn a_fixed_path_that_is_not_found_was_removed() {
    assert_eq!(
        run(host().reply_to("GET", YEARS, Ok(Response::new(404, "")))).1,
        ["`GET /years` was removed"]
    );
}

#[test]
fn headers_announce_a_successor_and_a_sunset() {
    let headers = [
        ("Deprecation", "@1688169599"),
        ("Sunset", "Thu, 31 Jan 2030 23:59:59 GMT"),
        ("Link", r#"<https://a.example/secret>; rel="next", </v1/invoices>; rel="successor-version""#),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    assert_eq!(
        run(host().reply_to("GET", YEARS, Ok(Response { headers, ..Response::new(200, "[1]") }))).1,
        ["`GET /years` is deprecated in favour of `GET /invoices`, and goes on 2030-01-31"]
    );
}

#[test]
fn a_stated_name_that_the_replies_lack_is_refused() {
    let host = host();
    host.reply(INVOICES, json!([{"id": "1", "billing_city": "x", "balance": 1}]));
    let stating = |new: &str| {
        let renames = json!([{"schema": "Invoice", "old": "amount_due", "new": new}]);
        host.settings(
            json!({"spec": "spec.yaml", "live": "https://api.example", "apps": "web", "renames": renames}),
        );
        host.run(detect).map(|report| report.findings[0].key.clone()).map_err(|error| format!("{error:#}"))
    };
    assert_eq!(stating("balance").unwrap(), "renamed amount_due to balance");
    assert!(stating("ballance").unwrap_err().contains("neither it nor `ballance`"));
}
