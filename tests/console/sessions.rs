//! Signing in, and requests that only look as if they came from the console.

use reqwest::Method;

use crate::{
    browser::{Browser, Page},
    file, plain, project,
};

#[test]
fn a_link_leads_through_signing_in_to_its_page_and_never_to_another_site() {
    let project = project("");
    let host = project.serve();
    let (browser, token) = (Browser::new(&host), host.operator_token());
    let form = browser.get(browser.get("/cases/7?a=b").is(303).header("location"));
    form.says(r#"name="next" value="/cases/7?a=b""#);
    let sign_in =
        |next| browser.post("/sign-in", &[("token", &format!(" {token}\n")), ("next", next)]).is(303);
    assert_eq!(sign_in("/cases/7?a=b").header("location"), "/cases/7?a=b");
    for next in ["//a.example", "/\\a.example", "https://a.example", "/\t/a.example", "/é", ""] {
        assert_eq!(sign_in(next).header("location"), "/", "{next:?}");
    }
}

#[test]
fn the_cookie_is_guarded_and_is_not_the_token() {
    let project = project("");
    let host = project.serve();
    let token = host.operator_token();
    let sign_in = |origin: &str, site| {
        let request = Browser::new(&host).request(Method::POST, "/sign-in").form(&[("token", &token)]);
        Page::of(request.header("origin", origin).header("sec-fetch-site", site))
    };
    let cookie = sign_in(&host.url, "same-origin").header("set-cookie").to_owned();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax") && !cookie.contains("Secure"));
    assert!(!cookie.contains(&token["thymus_".len()..]));
    let cookie = sign_in("https://proxy.example", "same-origin").header("set-cookie").to_owned();
    assert!(cookie.starts_with("__Host-") && cookie.contains("Secure"), "{cookie}");
    assert_eq!(sign_in("https://a.example", "cross-site").is(403).header("set-cookie"), "");

    let browser = Browser::operator(&host);
    let secret = browser.cookie.split_once('=').unwrap().1;
    browser.get(&format!("/sign-in/{secret}")).is(401);
    assert_ne!(host.run_as(secret, &["status"]).code, Some(0));
    let policy = browser.get("/").header("content-security-policy").to_owned();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    assert!(!policy.contains("unsafe"));
}

#[test]
fn a_session_outlasts_a_restart_but_not_signing_out_or_its_token() {
    let project = project("");
    let mut host = project.serve();
    let token = host.token("ana", &["--role", "viewer"]);
    let (laptop, phone) = (Browser::signed_in(&host, &token), Browser::signed_in(&host, &token));
    laptop.submit(&laptop.get("/"), "sign-out", "/sign-out", &[]).is(303);
    laptop.get("/").is(303);
    host.restart();
    laptop.get("/").is(303);
    phone.get("/").is(200).says("ana");
    host.run(&["token", "revoke", "ana"]).ok();
    host.token("ana", &["--role", "viewer"]);
    phone.get("/").is(303);
}

#[test]
fn a_forged_form_changes_nothing() {
    let project = project("");
    let host = project.serve();
    file(&project, "shop", &[plain("a")]);
    let browser = Browser::operator(&host);
    let dismiss = |csrf: &str, (name, value): (&str, &str)| {
        let request = browser.request(Method::POST, "/dismiss").header(name, value);
        Page::of(request.form(&[("csrf", csrf), ("case", "1"), ("lasts", "for-good")]))
    };
    let (own, csrf) = (("origin", host.url.as_str()), browser.csrf());
    dismiss("", own).is(403);
    dismiss(&Browser::operator(&host).csrf(), own).is(403);
    dismiss(&csrf, ("origin", "http://127.0.0.1:1")).is(403);
    dismiss(&csrf, ("origin", "null")).is(403);
    dismiss(&csrf, ("sec-fetch-site", "same-site")).is(403);
    browser.get(&format!("/dismiss?csrf={csrf}&case=1&lasts=for-good")).is(405);
    assert_eq!(host.case("1")["state"], "needs-operator");
    dismiss(&csrf, own).is(303);
    assert_eq!(host.case("1")["state"], "dismissed");
}
