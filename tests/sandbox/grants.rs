use std::os::unix::fs::symlink;

use thymus_harness::{Mock, Output, Reply};

use crate::{configure, has_status, project, scan};

/// Both ways out must meet the same gate.
const FETCHES: [&str; 2] = ["fetch", "wasi-fetch"];

fn hello() -> Mock {
    let mock = Mock::start();
    mock.handle(|_| Reply::new(200, "hello"));
    mock
}

#[test]
fn a_read_outside_the_repo_or_of_a_secret_is_refused_and_red() {
    let project = project("");
    let secrets =
        ["../outside", ".env", "app/.env.local", ".thymus/operator.token", "ignored", ".git/secret", "key"];
    for path in secrets {
        project.write(path, "private text");
    }
    project.write(".gitignore", "ignored").write("public", "public text");
    symlink("../outside", project.path("link-out")).unwrap();
    symlink(".env", project.path("link-env")).unwrap();
    let (mock, key) = (hello(), "name = 'Key', file = 'key'");
    let header = format!("allow.http = ['{0}']\nallow.headers = [{{ origin = '{0}', {key} }}]", mock.url());
    let absolute = project.outside("outside");
    for path in secrets.into_iter().chain(["link-out", "link-env", absolute.to_str().unwrap()]) {
        configure(&project, &format!("{header}\nsettings.read = ['public', '{path}']"));
        scan(&project, "partial").says("public text").says("may not be read").never_says("private text");
    }
    configure(&project, &format!("{header}\nsettings = {{ search = 'private [t]ext', read = ['absent'] }}"));
    scan(&project, "clean").says("0 hits").says("absent does not exist");
}

#[test]
fn a_read_outside_the_grant_names_the_line_that_would_allow_it() {
    let project =
        project("allow.read = ['src/**']\nsettings = { read = ['src/a', 'docs/b'], search = 'text' }");
    project.write("src/a", "public text").write("docs/b", "private text");
    let output = scan(&project, "partial").says("public text").says("1 hits").never_says("private text");
    output.says(r#"add \"docs/b\" to `allow.read` under [checks.test]"#);
}

#[test]
fn wasi_offers_nothing_of_the_machine() {
    scan(&project("settings.misbehave = 'snoop'"), "clean")
        .says("0 variables, 0 arguments, 0 folders, 0 sockets");
}

#[test]
fn scheme_port_path_and_method_must_all_be_granted() {
    let (mock, other) = (hello(), hello());
    let url = mock.url();
    for fetch in FETCHES {
        for (grant, method, path) in [
            (String::new(), "GET", "/v1"),
            (format!("'{}'", other.url()), "GET", "/v1"),
            (format!("'{}'", url.replace("http:", "https:")), "GET", "/v1"),
            (format!("'{url}/v1'"), "GET", "/v10"),
            (format!("'{url}/v1'"), "GET", "/v1/../admin"),
            (format!("'{url}/v1'"), "GET", "/v1/..%2fadmin"),
            (format!("'{url}'"), "POST", "/v1"),
        ] {
            let settings = format!("settings = {{ {fetch} = ['{url}{path}'], method = '{method}' }}");
            let output = scan(&project(&format!("allow.http = [{grant}]\n{settings}")), "partial");
            output.says("is not allowed: add `allow.http = [").says("under [checks.test]");
        }
    }
    assert!(mock.requests().is_empty());
    for fetch in FETCHES {
        let grant = format!("allow.http = [{{ url = '{url}/v1', methods = ['POST'] }}]");
        let project =
            project(&format!("{grant}\nsettings = {{ {fetch} = ['{url}/v1/x'], method = 'POST' }}"));
        scan(&project, "clean").says("200 hello");
    }
}

#[test]
fn a_wildcard_grants_neither_its_own_host_nor_a_look_alike() {
    let mock = hello();
    let url = |host: &str| mock.url().replace("127.0.0.1", host);
    for host in ["a.localhost", "xa.localhost"] {
        let lines = format!("allow.http = ['{}']\nsettings.fetch = ['{}']", url("*.a.localhost"), url(host));
        scan(&project(&lines), "partial").says("is not allowed");
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn a_redirect_is_checked_again() {
    let (granted, other) = (hello(), hello());
    granted.reply("/out", Reply::redirect(&other.url())).reply("/in", Reply::redirect("/there"));
    granted.reply("/loop", Reply::redirect("/loop"));
    for fetch in FETCHES {
        let get =
            |path| project(&format!("allow.http = ['{0}']\nsettings.{fetch} = ['{0}{path}']", granted.url()));
        scan(&get("/in"), "clean").says("200 hello");
        scan(&get("/out"), "partial")
            .says(&format!("was redirected, and GET {}/ is not allowed", other.url()));
        scan(&get("/loop"), "partial").says("redirects over 10 times");
    }
    assert!(other.requests().is_empty());
}

#[test]
fn a_request_with_no_reply_is_red_whatever_the_detector_says() {
    let mock = Mock::start();
    let project = project(&format!("allow.http = ['{0}']\nsettings.fetch = ['{0}']", mock.url()));
    scan(&project, "clean").says("404");
    mock.outage(Some(Reply::HangUp));
    scan(&project, "partial").says("got no reply");
}

#[test]
fn a_secret_goes_to_its_origin_only_and_never_to_the_guest() {
    let (api, other, proxy) = (Mock::start(), hello(), hello());
    api.reply("/away", Reply::redirect(&other.url())).handle(|request| {
        let sent = request.header("authorization").unwrap_or_default();
        Reply::new(401, format!("bad token {}", &sent["Bearer ".len()..])).header("x-sent", sent)
    });
    let project = project(&format!(
        "allow.http = ['{0}', '{1}']
         allow.headers = [{{ origin = '{0}', name = 'Authorization', env = 'API_AUTH' }}]
         settings.fetch = ['{0}/echo', '{0}/away']
         settings.headers = {{ Authorization = 'mine', Host = 'elsewhere', X-HTTP-Method-Override = 'DELETE' }}",
        api.url(),
        other.url()
    ));
    scan(&project, "partial").says("API_AUTH is not set");
    assert!(api.requests().is_empty());

    let mut command = project.thymus(&["scan", "--format", "json"]);
    command.env("API_AUTH", "Bearer t0ps3cret").env("THYMUS_LOG", "trace").env("http_proxy", proxy.url());
    let output = has_status(Output::of(&mut command, ""), "clean");
    output.says("401 bad token [secret]").says("200 hello").never_says("t0ps3cret");
    let sent = &api.requests()[0];
    assert_eq!(sent.header("authorization"), Some("Bearer t0ps3cret"));
    assert_eq!(sent.header("host"), api.url().strip_prefix("http://"));
    assert_eq!(sent.header("x-http-method-override"), None);
    assert_eq!(other.requests()[0].header("authorization"), None);
    assert!(proxy.requests().is_empty());
}
