//! Every kind of change between two specs: its words, its direction, and whether it breaks.

use std::fmt::Write;

use serde_json::{Value, json};
use thymus_openapi::{
    Spec,
    change::{Change, Direction, Kind, Part},
    compare, parse,
};

const SPEC: &str = "openapi: 3.1.0
servers: [url: 'https://api.example/v1']
paths:
  /invoices:
    get:
      operationId: listInvoices
      parameters:
      - {name: customer_id, in: query, schema: {type: string}}
      - {name: limit, in: query, schema: {type: integer, default: 100}}
      - {name: state, in: query, schema: {enum: [open, past_due]}}
      - {name: X-Request-Id, in: header, schema: {type: string}}
      - {name: ids, in: query, schema: {type: array}}
      responses:
        200:
          headers: {X-Total-Count: {schema: {type: integer}}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Invoice'}}}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/NewInvoice'}}}}
      responses: {201: {content: {application/json: {schema: {$ref: '#/components/schemas/Invoice'}}}}}
  /invoices/{id}:
    get:
      operationId: getInvoice
      responses:
        200:
          content:
            application/json: {schema: {$ref: '#/components/schemas/Invoice'}}
            application/vnd.v2+json: {schema: {properties: {open_balance: {type: number}}}}
  /events:
    get: {responses: {200: {content: {application/jsonl: {itemSchema: {properties: {seen_at: {type: string}}}}}}}}
webhooks:
  paid:
    post: {requestBody: {content: {application/json: {schema: {properties: {paid_amount: {type: number}}}}}}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  schemas:
    Invoice:
      required: [id, amount_due]
      properties:
        id: {type: string}
        amount_due: {type: number, description: In dollars.}
        status: {$ref: '#/components/schemas/Status'}
        due_on: {type: string, format: date}
        city: {type: string}
        taxes: {additionalProperties: {type: number}}
        meta: {properties: {revision: {type: integer}}}
        payer:
          oneOf: [$ref: '#/components/schemas/Card', $ref: '#/components/schemas/Bank']
          discriminator: {propertyName: kind, mapping: {card: Card, bank: Bank}}
    Status: {enum: [open, past_due, paid]}
    Card: {properties: {kind: {type: string}, last4: {type: string}}}
    Bank: {properties: {kind: {type: string}, iban: {type: string}}}
    NewInvoice:
      required: [customer]
      properties:
        customer: {type: string}
        memo: {type: string, maxLength: 500}
";

fn load(spec: &Value) -> Spec {
    Spec::load("spec.json", |_| Ok(spec.to_string())).unwrap()
}

/// Each edit is `old => new`, on the spec's text.
fn changes(edits: &[&str]) -> Vec<Change> {
    let edited = edits.iter().fold(SPEC.to_owned(), |text, edit| {
        let (old, new) = edit.split_once(" => ").unwrap();
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    compare(&load(&parse(SPEC).unwrap()), &load(&parse(&edited).unwrap())).changes
}

#[track_caller]
fn check(edits: &[&str], expected: &[&str]) {
    let line = |it: &Change| format!("{:?}{}: {it}", it.impact(), if it.is_sure() { "" } else { "?" });
    assert_eq!(Vec::from_iter(changes(edits).iter().map(line)), expected);
}

const INVOICE: &str = "{$ref: '#/components/schemas/Invoice'}";

#[test]
fn what_no_client_sees_is_no_change() {
    check(&["X-Request-Id => x-request-id", "{id} => {invoice}", "Total-Count => total-count"], &[]);
    check(&["example/v1 => example", "\n  /inv => \n  /v1/inv", "\n  /events => \n  /v1/events"], &[]);
    check(&["In dollars. => What is left to pay, in dollars."], &[]);
}

#[test]
fn what_is_added_breaks_nothing() {
    check(&["city: => vat: {type: number}\n        city:"], &["Harmless: `Invoice.vat` was added"]);
    check(
        &["[id, amount_due] => [id, amount_due, vat]", "city: => vat: {type: number}\n        city:"],
        &["Harmless: `Invoice.vat` is new, and required"],
    );
    check(
        &["[customer] => [customer, n]", "memo: => n: {type: integer, readOnly: true}\n        memo:"],
        &["Harmless: `NewInvoice.n` was added"],
    );
}

#[test]
fn values() {
    check(
        &["past_due, paid => overdue, paid"],
        &[r#"Breaks?: `Status` now has the value "overdue" in place of "past_due""#],
    );
    check(
        &["past_due, paid => PAST_DUE, paid"],
        &[r#"Breaks: `Status` now has the value "PAST_DUE" in place of "past_due""#],
    );
    check(&["paid]} => paid, void]}"], &[r#"MayBreak: `Status` can now be "void""#]);
    check(
        &["[open, past_due] => [open]"],
        &[r#"Breaks: the query parameter `state` of `GET /invoices` can no longer be "past_due""#],
    );
    check(
        &["maxLength: 500 => maxLength: 500, enum: [a, b]"],
        &[r#"Breaks: `NewInvoice.memo` must now be one of "a", "b""#],
    );
    check(
        &["card: Card => plastic: Card"],
        &[r#"Breaks: `Card.kind` now has the value "plastic" in place of "card""#],
    );
    assert_eq!(changes(&["paid]} => paid, void]}"])[0].holders, [Part::field("Invoice", "status")]);
}

#[test]
fn parameters() {
    let of = |name: &str, what: &str| format!("the query parameter `{name}` of `GET /invoices` {what}");
    let cases = [
        ("customer_id => customerId", "Breaks", of("customer_id", "is now `customerId`")),
        ("customer_id => client", "Breaks?", of("customer_id", "is now `client`")),
        ("customer_id, => customer_id, required: true,", "Breaks", of("customer_id", "is now required")),
        (
            "customer_id, in: query => customer_id, in: header",
            "Breaks",
            of("customer_id", "is now a header parameter"),
        ),
        ("default: 100 => default: 10", "MayBreak", of("limit", "changed its default from 100 to 10")),
        (
            "ids, => ids, explode: false,",
            "Breaks",
            of("ids", "changed its style from `form, exploded` to `form`"),
        ),
        ("integer, default => string, default", "Harmless", of("limit", "changed from integer to string")),
        ("\n      - {name: ids, in: query, schema: {type: array}} => ", "Breaks", of("ids", "was removed")),
    ];
    for (edit, impact, words) in cases {
        check(&[edit], &[&format!("{impact}: {words}")]);
    }
}

#[test]
fn routes_and_names_in_generated_clients() {
    check(
        &["/invoices/{id} => /billing/invoices/{id}"],
        &["Breaks: `GET /invoices/{id}` is now `GET /billing/invoices/{id}`"],
    );
    check(&["/events => /activity"], &["Breaks?: `GET /events` is now `GET /activity`"]);
    check(
        &["    post:\n      requestBody =>     put:\n      requestBody"],
        &["Breaks?: `POST /invoices` is now `PUT /invoices`"],
    );
    check(
        &["/events => /health", "seen_at => is_up"],
        &["Breaks: `GET /events` was removed", "Harmless: `GET /health` was added"],
    );
    check(&["example/v1 => example/v2"], &["Breaks: the API moved from `/v1/` to `/v2/`"]);
    check(&["getInvoice => readInvoice"], &["Generated: `GET /invoices/{id}` now has the id `readInvoice`"]);
    check(&["NewInvoice => InvoiceDraft"], &["Generated: `NewInvoice` is now `InvoiceDraft`"]);
}

#[test]
fn a_field_is_followed_when_its_schema_and_its_route_are_renamed_with_it() {
    let found = changes(&["NewInvoice => NewBill", "/invoices => /bills", "memo => Memo"]);
    assert!(found.iter().any(|it| it.to_string() == "`NewInvoice.memo` is now `Memo`"), "{found:?}");
}

#[test]
fn nesting() {
    let list = format!("{{type: array, items: {INVOICE}}}");
    check(
        &[&format!("{list} => {{properties: {{items: {list}, next: {{type: string}}}}}}")],
        &["Breaks: the 200 reply of `GET /invoices` is now an object with the list in `items`"],
    );
    check(
        &[&format!(
            "json: {{schema: {INVOICE}}}\n => json: {{schema: {{properties: {{data: {INVOICE}}}}}}}\n"
        )],
        &["Breaks: the 200 reply of `GET /invoices/{id}` is now wrapped in `data`"],
    );
    check(
        &["city: {type: string} => address: {properties: {city: {type: string}}}"],
        &["Harmless: `Invoice.address` was added", "Breaks: `Invoice.city` is now `address.city`"],
    );
    check(
        &["meta: {properties: {revision: {type: integer}}} => revision: {type: integer}"],
        &["Breaks: `Invoice.meta.revision` is now `revision`"],
    );
}

#[test]
fn a_common_name_in_a_schema_that_was_there_before_is_no_move() {
    let spec = |order: Value| {
        let user = json!({"properties": {"name": {"type": "string"}}});
        load(&json!({"swagger": "2.0", "definitions": {"User": user, "Order": {"properties": order}}}))
    };
    let (old, new) = (
        json!({"n": {}, "name": {"type": "string"}}),
        json!({"n": {}, "buyer": {"$ref": "#/definitions/User"}}),
    );
    assert_eq!(compare(&spec(old), &spec(new)).changes[0].to_string(), "`Order.name` was removed");
}

#[test]
fn types_formats_and_units() {
    check(
        &["format: date => format: date-time"],
        &["MayBreak: `Invoice.due_on` changed its format from `date` to `date-time`"],
    );
    check(
        &["string, format: date => [string, 'null'], format: date"],
        &["MayBreak: `Invoice.due_on` may now be null"],
    );
    check(&["[id, amount_due] => [id]"], &["MayBreak: `Invoice.amount_due` is now optional"]);
    check(
        &["format: date => format: date, writeOnly: true"],
        &["Breaks: `Invoice.due_on` is now write-only"],
    );
    check(
        &["Properties: {type: number => Properties: {type: string"],
        &["Breaks: `Invoice.taxes` changed from map of number to map of string"],
    );
    check(
        &["type: number, desc => oneOf: [type: number, type: string], desc"],
        &["MayBreak: `Invoice.amount_due` changed from number to string or number"],
    );
    check(
        &["number, description: In dollars => integer, description: In cents"],
        &[
            "Harmless: `Invoice.amount_due` changed from number to integer",
            "Breaks: `Invoice.amount_due` changed its unit from `dollars` to `cents`",
        ],
    );
}

#[test]
fn requests() {
    check(
        &["maxLength: 500 => maxLength: 40"],
        &["MayBreak: `NewInvoice.memo` changed its `maxLength` from 500 to 40"],
    );
    check(
        &["maxLength: 500 => maxLength: 900"],
        &["Harmless: `NewInvoice.memo` changed its `maxLength` from 500 to 900"],
    );
    check(
        &["[customer] => [customer, currency]", "memo: => currency: {type: string}\n        memo:"],
        &["Breaks: `NewInvoice.currency` is new, and required"],
    );
    check(
        &["      requestBody: { =>       requestBody: {required: true, "],
        &["Breaks: the request body of `POST /invoices` is now required"],
    );
    check(
        &["operationId: getInvoice => security: [key: []]"],
        &["Breaks: `GET /invoices/{id}` now needs the credentials header x-key"],
    );
}

#[test]
fn replies() {
    let created = format!("201: {{content: {{application/json: {{schema: {INVOICE}}}}}}}");
    let with = |schema: &str| format!("{created} => {}", created.replace(INVOICE, schema));
    let reply = "the 201 reply of `POST /invoices`";
    check(
        &[&format!("{created} => 204: {{}}")],
        &[
            &format!("MayBreak: {reply} is no longer given"),
            &format!("Breaks: {reply} was removed"),
            "Harmless: the 204 reply of `POST /invoices` is new",
        ],
    );
    check(
        &[&format!("{created} => 201: {{content: {{application/pdf: {{}}}}}}")],
        &[
            &format!("Breaks: {reply} can no longer be `application/json`"),
            &format!("Harmless: {reply} can now be `application/pdf`"),
        ],
    );
    check(
        &[&with(&format!("{{oneOf: [{INVOICE}, type: 'null']}}"))],
        &[&format!("MayBreak: {reply} may now be null")],
    );
    check(
        &[&with(&format!("{{oneOf: [{INVOICE}, $ref: '#/components/schemas/Card']}}"))],
        &[&format!("MayBreak: {reply} can now be `Card`")],
    );
    check(
        &["X-Total-Count: {schema: {type: integer}} => "],
        &["Breaks: the header `X-Total-Count` in the 200 reply of `GET /invoices` was removed"],
    );
}

#[test]
fn second_media_types_streams_and_webhooks_are_read() {
    for (old, new) in [("open_balance", "openBalance"), ("seen_at", "seenAt"), ("paid_amount", "paidAmount")]
    {
        let found = changes(&[&format!("{old} => {new}")]);
        assert_eq!(Vec::from_iter(found.iter().map(Change::new_name)), [Some(new)]);
        assert!(found[0].goes(Direction::Reply) && !found[0].goes(Direction::Request));
    }
}

#[test]
fn deprecation() {
    let successor =
        "city: {type: string, deprecated: true, x-sunset: 2030-01-31, description: 'Use `town` instead.'}";
    check(
        &[&format!("city: {{type: string}} => {successor}\n        town: {{type: string}}")],
        &[
            "Later: `Invoice.city` is deprecated in favour of `town`, and goes on 2030-01-31",
            "Harmless: `Invoice.town` was added",
        ],
    );
    check(
        &[&format!("city: {{type: string}} => {successor}\n        town: {{type: integer}}")],
        &[
            "Later?: `Invoice.city` is deprecated in favour of `town`, and goes on 2030-01-31",
            "Harmless: `Invoice.town` was added",
        ],
    );
    check(
        &[
            "operationId: getInvoice => description: 'Deprecated: use listInvoices. It will be removed on 2030-06-01.'",
        ],
        &["Later?: `GET /invoices/{id}` is deprecated in favour of `GET /invoices`, and goes on 2030-06-01"],
    );
}

fn between(old: Value, new: Value) -> Vec<String> {
    let spec = |operation| load(&json!({"openapi": "3.1.0", "paths": {"/a": {"post": operation}}}));
    let changes = compare(&spec(old), &spec(new)).changes;
    changes.iter().filter(|it| it.breaks()).map(|it| it.kind.to_string()).collect()
}

#[test]
fn less_notice_may_break() {
    let going = |sunset: Value| json!({"deprecated": true, "x-sunset": sunset});
    let from_june = |new| between(going("2030-06-01".into()), going(new));
    let cut = |new: &str| [format!(r#"may go sooner: its sunset changed from "2030-06-01" to {new}"#)];
    assert_eq!(from_june("2030-01-01".into()), cut(r#""2030-01-01""#));
    assert_eq!(from_june(Value::Null), cut("none"));
    assert_eq!(from_june("soon".into()), cut(r#""soon""#));
    assert!(from_june("Tue, 31 Dec 2030 23:59:59 GMT".into()).is_empty());
    assert!(between(going("2030-06-01".into()), json!({})).is_empty());
    let level = |level: &str| json!({"x-stability-level": level});
    assert_eq!(between(level("beta"), level("alpha")).len(), 1);
    assert!(between(level("beta"), level("GA")).is_empty());
}

#[test]
fn a_request_that_passed_may_be_refused() {
    let taking = |media: &str, schema| json!({"requestBody": {"content": {media: {"schema": schema}}}});
    let of_json = |old, new| between(taking("application/json", old), taking("application/json", new));
    let with = |required: &[&str], a: Value| json!({"required": required, "properties": {"a": a, "b": {}}});
    assert_eq!(
        of_json(with(&["a"], json!({"readOnly": true})), with(&["a"], json!({}))),
        ["is now required"]
    );

    let (both, either) = (with(&["a", "b"], json!({})), [with(&["a"], json!({})), with(&["b"], json!({}))]);
    assert_eq!(of_json(both.clone(), json!({"oneOf": either})).len(), 1);
    assert!(of_json(both.clone(), json!({"anyOf": either})).is_empty());

    let (document, text) = (taking("text/xml", both), taking("text/xml", json!({"type": "string"})));
    assert!(between(document.clone(), text.clone()).is_empty());
    assert_eq!(between(text, document), ["changed from string to object"]);
}

#[test]
fn a_successor_that_was_there_before_or_holds_other_fields_is_a_suggestion() {
    let older =
        changes(&["city: {type: string => city: {type: string, description: 'Deprecated: use `id`.'"]);
    let other = changes(&[
        "meta: { => history: {properties: {edits: {}}}\n        meta: {description: 'Deprecated: use `history`.', ",
    ]);
    for found in [older, other] {
        assert!(found[0].pairing().is_some() && !found[0].is_sure(), "{found:?}");
    }
}

#[test]
fn a_change_reaches_only_the_operations_that_carry_it() {
    let reach = |edit| {
        let found = changes(&[edit]);
        Vec::from_iter(found[0].reach.iter().map(|it| format!("{} {:?}", it.endpoint, it.direction)))
    };
    assert_eq!(reach("memo => Memo"), ["POST /invoices Request"]);
    assert_eq!(
        reach("iban => IBAN"),
        ["GET /invoices Reply", "POST /invoices Reply", "GET /invoices/{id} Reply"]
    );
}

#[test]
fn a_renamed_field_whose_values_changed_is_no_plain_rename() {
    let found = changes(&["status: => state:", "[open, past_due, paid] => [OPEN, PAST_DUE, PAID]"]);
    let rename = found.iter().find(|it| it.new_name() == Some("state")).unwrap();
    assert!(!rename.is_sure() && !rename.pairing().unwrap().is_plain());
    assert_eq!(
        found.iter().filter(|it| matches!(it.kind, Kind::ValueRenamed { .. }) && it.is_sure()).count(),
        3
    );
}

#[test]
fn thousands_of_routes_fields_and_values_can_change_at_once() {
    let spec = |version: &str, name: fn(usize) -> String| {
        let mut text = "swagger: '2.0'\npaths:\n".to_owned();
        for n in 0..2_000 {
            let schema = format!("{{properties: {{{}: {{enum: [{}]}}}}}}", name(n), name(n + 1));
            writeln!(text, "  /{version}/things{n}: {{get: {{responses: {{200: {{schema: {schema}}}}}}}}}")
                .unwrap();
        }
        load(&parse(&text).unwrap())
    };
    let found = compare(&spec("v1", |n| format!("a_b{n}")), &spec("v2", |n| format!("aB{n}"))).changes;
    assert_eq!((found.len(), found.iter().all(|it| it.pairing().is_some())), (6_000, true));
}
