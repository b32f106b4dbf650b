//! Whole detectors, on a fake host. They may fail or skip. They may not panic, nor give edits that do not fit.

use thymus_sdk::{ErrorEvent, FakeHost, Report, Result, json};

use crate::{
    fuzz,
    mutator::Mutator,
    sources,
    specs::{INVOICES, SPEC, document},
};

fn host_with_spec(mutator: &mut Mutator) -> FakeHost {
    let host = FakeHost::new();
    host.file("other.yaml", SPEC);
    host.file("spec.yaml", if mutator.one_in(3) { document(mutator, SPEC) } else { SPEC.to_owned() });
    host
}

/// Whether there is a finding. The first that has edits is applied.
fn found(host: &FakeHost, report: Result<Report>) -> bool {
    let findings = report.map(|report| report.findings).unwrap_or_default();
    findings
        .iter()
        .find(|finding| !finding.edits().is_empty())
        .inspect(|finding| host.apply(finding).unwrap());
    !findings.is_empty()
}

#[test]
fn api_drift() {
    let sources = sources::seeds();
    fuzz(40, |mutator| {
        let (host, (path, text)) = (host_with_spec(mutator), mutator.random.choice(&sources).unwrap());
        host.settings(json!({"spec": "spec.yaml", "live": "https://api.test/v1"}))
            .file(path, mutator.text(text));
        // The first run shows what it asks for.
        let _ = host.run(api_drift::detect);
        host.requests().iter().for_each(|asked| _ = host.reply(&asked.url, document(mutator, INVOICES)));
        found(&host, host.run(api_drift::detect)) | found(&host, host.run(api_drift::detect))
    });
}

#[test]
fn fixture_drift() {
    let old = INVOICES.replace("dueOn", "dueOn_");
    let lines = "{\"id\": \"1\", \"dueOn\": \"2026-01-31\"}\r\n{\"id\": \"2\", \"dueOn\": \"2026-01-31\"}\n";
    let yaml = "# dueOn\n- &a {id: '1', \"dueOn\": 2026-01-31}\n- id: é\n  dueOn: |\n    x\n  parent: *a\n";
    fuzz(100, |mutator| {
        let (path, text) =
            mutator.pick(&[("invoices.json", &*old), ("invoices.jsonl", lines), ("invoices.yaml", yaml)]);
        let host = host_with_spec(mutator);
        host.settings(json!({"spec": "spec.yaml", "fixtures": path})).file(path, mutator.text(text));
        found(&host, host.run(fixture_drift::detect))
    });
}

#[test]
fn stale_description() {
    let readme = "Portal\n===\n[![ci](a.svg)](b) A **read-only** list of [invoices](x), e.g. `GET /invoices/{id}`.\n\n\
        ## Features\n- It does not call `POST /refunds`.\n```sh\nnpm start\n```\n<!-- a -->\n| a | b |\n";
    let code = "// get('/a')\nawait fetch(`${base}/invoices/${id}?a=1`, { method: \"DELETE\" });\napi.post('/invoices/' + id); client.listInvoices();";
    let files =
        [("README.md", readme), ("app.js", code), ("package.json", r#"{"description": "Shows invoices"}"#)];
    fuzz(40, |mutator| {
        let host = host_with_spec(mutator);
        host.settings(json!({"spec": "spec.yaml"}));
        files.iter().for_each(|(path, text)| _ = host.file(*path, mutator.like(&[text])));
        found(&host, host.run(stale_description::detect))
    });
}

#[test]
fn error_watch() {
    let stacks = [
        "Traceback (most recent call last):\n  File \"/srv/shop/cart.py\", line 2, in total\n    rows[id]\n    ~~~~^^^^\nKeyError: 1",
        "TypeError: a\n    at async Cart.total [as sum] (file:///srv/shop/cart.js:2:3)\n    at node:internal/main:1:1 {",
        "total@https://shop.example:8443/shop/cart.js?v=1:2:3\n@debugger eval code:1:1",
        "Caused by: java.lang.Error\n\tat app//shop.Cart.lambda$total$1(Cart.java:2) ~[a.jar:1]\n\t... 4 more",
        "   at Shop.Cart.total(Int32 id) in C:\\Shop\\Cart.cs:line 2",
        "goroutine 1 [running]:\nshop.(*Cart).total(0xc0, {0x1})\n\t/srv/shop/cart.go:2 +0x1d",
        "/srv/shop/cart.rb:2:in 'Cart#total'\n#0 /srv/shop/Cart.php(2): Cart->total(1)",
        "  1: shop::total::h0123456789abcdef\n             at ./shop/cart.rs:2:5",
    ];
    let messages =
        ["no cus_9XkQ for a@b.example at 2026-01-02T03:04:05Z", "ids [1, 2] in 'é' from 10.0.0.1:80 (0x1f)"];
    fuzz(100, |mutator| {
        let (host, code) = (FakeHost::new(), mutator.like(&["function total() {\n    rows[id]\n}\n"]));
        ["cart.py", "cart.js", "Cart.java", "cart.go"]
            .iter()
            .for_each(|name| _ = host.file(format!("shop/{name}"), &*code));
        for _ in 0..10 {
            let (kind, message, stack) =
                (mutator.like(&["a.Error"]), mutator.like(&messages), mutator.like(&stacks));
            host.error(ErrorEvent { service: "shop".into(), kind, message, stack, ..ErrorEvent::default() });
        }
        let report = host.services(&["shop"]).run(error_watch::detect).unwrap();
        for place in report.findings.iter().flat_map(|finding| &finding.locations) {
            assert!(host.text(&place.path).is_ok() && place.line > 0 && place.column > 0, "{place}");
        }
        found(&host, host.run(error_watch::detect))
    });
}
