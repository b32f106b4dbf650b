//! What stale-description carries from one run to the next.

use stale_description::detect;
use thymus_sdk::{FakeHost, Response, json};

const LISTS: &str = "await api.get('/invoices');\n";

fn start() -> FakeHost {
    let host = FakeHost::new();
    host.file("README.md", "Shows overdue invoices.\n").file("app.js", LISTS);
    host
}

fn details(host: &FakeHost) -> String {
    host.run(detect).unwrap().findings.iter().map(|finding| finding.detail.clone()).collect()
}

#[test]
fn code_that_moves_while_the_text_stands_still_is_reported_until_the_text_moves() {
    let host = start();
    assert_eq!(details(&host), "");
    host.file("app.js", format!("{LISTS}await api.get(`/invoices/${{id}}`);"));
    assert_eq!(details(&host), "", "one more read of what it names is no news");

    host.file("app.js", "await api.get('/refunds');");
    let expected = "- the code now calls `GET /refunds`, and the text has not changed\n\
        - the code no longer uses `invoices`, and the text has not changed";
    assert_eq!(details(&host), expected);
    host.file("README.md", "Shows overdue\r\ninvoices.\r\n");
    assert_eq!(details(&host), expected, "wrapping a line is no change");
    host.file("README.md", "Shows refunds.\n");
    assert_eq!(details(&host), "");
}

#[test]
fn a_new_write_is_news_unless_the_text_claims_it() {
    for (readme, stale) in [("Shows invoices.", true), ("Shows and removes invoices.", false)] {
        let host = start();
        host.file("README.md", readme).run(detect).unwrap();
        host.file("app.js", format!("{LISTS}await api.delete('/invoices/' + id);"));
        assert_eq!(details(&host).contains("`DELETE /invoices/{…}`"), stale, "{readme}");
    }
}

#[test]
fn a_model_is_asked_again_only_when_the_app_changes() {
    let host = start();
    let reply = json!({"choices": [{"message": {"content": r#"{"claims": []}"#}}]}).to_string();
    host.settings(json!({"model": {"url": "https://m.example/v1", "name": "m"}}));
    host.reply_to("POST", "https://m.example/v1/chat/completions", Ok(Response::new(200, reply)));
    details(&host);
    details(&host);
    assert_eq!(host.requests().len(), 1);
    details(host.file("more.js", "export {};"));
    assert_eq!(host.requests().len(), 2);
}
