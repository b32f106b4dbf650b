//! `thymus detector` and `scan --record`, with no toolchain but Rust's. tests/languages runs the builds.

use std::fs;

use serde_json::{Value, json};
use thymus_harness::{Mock, Output, Project, Reply, scripted};

/// A folder with a component that some other toolchain built, and one fixture.
fn with_fixture(settings: Value) -> Project {
    let project = Project::new();
    project.write("detector.wasm", fs::read(scripted()).unwrap());
    project.write("fixtures/one/sample.json", json!({ "settings": settings }).to_string());
    project.write("fixtures/one/repo/é.txt", "\u{feff}first\r\n🚀 colour\r\n");
    project
}

fn test(project: &Project) -> Output {
    project.run(&["detector", "test"])
}

fn update(project: &Project) -> Output {
    project.run(&["detector", "test", "--update"])
}

fn expected(project: &Project) -> Value {
    serde_json::from_str(&project.read("fixtures/one/expected.json")).unwrap()
}

#[test]
fn update_writes_what_later_runs_must_match() {
    let project = with_fixture(json!({"old": "colour", "new": "color"}));
    test(&project).exits(1).says("there is no expected.json: --update writes it");
    update(&project).ok().says("one: found (expected.json updated)");
    let edit = json!({"path": "é.txt", "line": 2, "column": 3, "old": "colour", "new": "color"});
    assert_eq!(expected(&project)["findings"][0]["repair"]["edits"], json!([edit]));
    test(&project).ok().says("é.txt:2:3").says("1 fixture passed, 0 failed");
    update(&project).ok().never_says("updated");

    project.replace("fixtures/one/repo/é.txt", "🚀", "🚀🚀");
    test(&project).exits(1).says("\"column\": 3").says("\"column\": 4").says("0 fixtures passed, 1 failed");
}

#[test]
fn an_expectation_reads_the_same_however_it_was_saved() {
    let project = with_fixture(json!({"old": "colour", "new": "color"}));
    update(&project).ok();
    let mut expected = expected(&project);
    expected["findings"][0]["confidence"] = json!(1.0);
    expected["skipped"] = json!([]);
    expected.sort_all_objects();
    project.write("fixtures/one/expected.json", format!("\u{feff}{expected:#}").replace('\n', "\r\n"));
    test(&project).ok();

    project.write("fixtures/one/expected.json", "{\n\"status\": }");
    test(&project).exits(2).says("expected.json").says("line 2");
    project.write("fixtures/one/sample.json", r#"{"setings": {}}"#);
    update(&project).exits(2).says("sample.json").says("unknown field `setings`");
}

#[test]
fn edits_must_clear_their_finding_and_cause_no_other() {
    let project = with_fixture(json!({"old": "colour", "new": "colour scheme"}));
    update(&project).exits(1).says("after the edits of `colour`: the finding is still reported");
    let project = with_fixture(json!({"old": "colour", "new": "hue", "also": "hue"}));
    update(&project).exits(1).says("there is a new finding, `hue`");
    let project = with_fixture(json!({"old": "colour", "new": "hue", "unparsable": "hue"}));
    update(&project).exits(1).says("after the edits of `colour`: the run is");
    let project = with_fixture(json!({"old": "colour", "new": "colour scheme", "provable": false}));
    update(&project).ok();
}

#[test]
fn keys_must_survive_moved_lines() {
    let project = with_fixture(json!({"old": "colour", "new": "color", "also": "first\r\n\r\n"}));
    update(&project).exits(1).says("with a blank line added above the findings").says("is reported too");
}

#[test]
fn a_red_run_passes_only_where_it_is_expected() {
    let project = with_fixture(json!({"url": "https://api.example/health"}));
    update(&project).exits(1).says("has no reply in the sample");
    assert!(!project.path("fixtures/one/expected.json").exists());
    project.write("fixtures/one/expected.json", r#"{"status": "failed"}"#);
    update(&project).ok();
    test(&project).ok().says("one: failed");
}

#[test]
fn testing_nothing_is_no_pass() {
    let project = with_fixture(json!({}));
    project.write("fixtures/two/misplaced.txt", "");
    test(&project).exits(2).says("fixtures/two is not a fixture");
    fs::remove_dir_all(project.path("fixtures")).unwrap();
    test(&project).exits(2).says("there are no fixtures");
    project.run(&["detector", "test", "nowhere"]).exits(2).says("thymus detector new");
    project.run(&["detector", "build"]).exits(2).says("has no Cargo.toml, detector.py");
}

#[test]
fn a_recording_replays_and_holds_no_secret() {
    let (project, api) = (Project::new(), Mock::start());
    api.reply("/health", Reply::new(200, "a customer").header("set-cookie", "session=biscuit"));
    let (url, detector) = (api.url(), scripted());
    let config = format!(
        r#"[checks.words]
        detector = {detector:?}
        allow.http = ["{url}"]
        allow.headers = [{{ origin = "{url}", name = "Authorization", env = "API_AUTH" }}]
        settings = {{ old = "colour", new = "color", files = "*.txt", url = "{url}/health" }}"#
    );
    project.write("thymus.toml", config).write("a.txt", "é colour\r\n").write("b.txt", "fine");
    project.write("unread.bin", "unread").write(".env.txt", "colour");
    let record = || {
        let mut scan = project.thymus(&["scan", "--record", "../saved"]);
        Output::of(scan.env("API_AUTH", "Bearer hunter2"), "")
    };
    record().exits(1).says("holds reply bodies").never_says("warning: replayed");
    assert_eq!(
        api.requests().iter().map(|sent| sent.header("authorization")).collect::<Vec<_>>(),
        [Some("Bearer hunter2")]
    );

    let sample = project.read("../saved/sample.json");
    assert!(sample.contains("a customer"), "{sample}");
    assert!(!["hunter2", "uthorization", "biscuit"].iter().any(|secret| sample.contains(secret)), "{sample}");
    assert_eq!(project.read("../saved/repo/a.txt"), "é colour\r\n");
    assert!(fs::read(project.outside("saved/repo/unread.bin")).unwrap_or_default().is_empty());
    assert!(!project.outside("saved/repo/.env.txt").exists());

    project
        .run(&["detector", "test", detector.to_str().unwrap(), "--fixtures", "../saved"])
        .ok()
        .says("a.txt:1:3");
    record().exits(2).says("../saved already exists");
    assert_eq!(api.requests().len(), 1);
}

#[test]
fn several_runs_are_recorded_side_by_side() {
    let project = Project::new();
    let check = |name| format!("[checks.{name}]\ndetector = {:?}\nsettings.old = \"{name}\"\n", scripted());
    project.write("thymus.toml", check("red") + &check("blue")).write("a.txt", "red");
    project.run(&["scan", "--record", "../saved"]).exits(1).never_says("reply bodies");
    let tested = project.run(&[
        "detector",
        "test",
        scripted().to_str().unwrap(),
        "--fixtures=../saved",
        "--format=json",
    ]);
    let tested = tested.ok().json();
    let statuses: Vec<_> =
        tested["fixtures"].as_array().unwrap().iter().map(|one| &one["report"]["status"]).collect();
    assert_eq!(statuses, ["clean", "found"]);
}

#[test]
fn new_carries_its_sdk_and_overwrites_nothing() {
    let project = Project::new();
    let sources = [
        ("rust", "Cargo.toml"),
        ("python", "detector.py"),
        ("typescript", "detector.ts"),
        ("c", "detector.c"),
    ];
    for (language, source) in sources {
        let folder = format!("{language}/Old Hosts");
        project.run(&["detector", "new", &folder, "--lang", language]).ok().says("thymus detector test");
        assert!(project.read(&format!("{folder}/{source}")).contains("\"old-hosts\""));
        assert!(project.read(&format!("{folder}/.thymus-sdk/wit/detector.wit")).contains("world detector"));
        project.run(&["detector", "new", &folder, "--lang", language]).exits(2).says("already exists");
    }
    project.run(&["detector", "new", "2\"fast"]).exits(2).says("cannot name a detector");
    assert!(!project.path("2\"fast").exists());
}

#[test]
fn a_missing_toolchain_is_named() {
    let project = Project::new();
    for (language, tool) in
        [("rust", "rustup.rs"), ("python", "`python3`"), ("typescript", "`npm`"), ("c", "`python3`")]
    {
        project.run(&["detector", "new", language, "--lang", language]).ok();
        let mut build = project.thymus(&["detector", "build", language]);
        build.env("PATH", project.outside("home")).env("THYMUS_CACHE_DIR", project.outside("cache"));
        Output::of(&mut build, "").exits(2).says("is not on PATH").says(tool);
    }
}

#[test]
fn inspect_gives_what_a_check_needs() {
    use sha2::{Digest, Sha256};
    let project = with_fixture(json!({}));
    let described = project.run(&["detector", "inspect", "--format", "json"]).ok().json();
    assert_eq!(described["sha256"], hex::encode(Sha256::digest(fs::read(scripted()).unwrap())));
    assert_eq!((&described["name"], &described["canary"]), (&json!("scripted"), &json!("passes")));

    let shown = project.run(&["detector", "inspect"]).ok().says("# old = <string>").stdout;
    project.write("thymus.toml", &shown[shown.find("[checks.").unwrap()..]);
    project.run(&["scan"]).ok();
}
