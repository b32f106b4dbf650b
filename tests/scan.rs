//! `thymus scan`, through the real binary and the `scripted` detector.

use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicUsize, Ordering},
};

use thymus_harness::{Mock, Output, Project, Reply, Value, json, scripted, wait_for};

const RENAME: &str = r#"subjects = "apps/*", old = "colour", new = "color""#;

fn check(name: &str, keys: &str, settings: &str) -> String {
    format!("[checks.{name}]\ndetector = {:?}\n{keys}\nsettings = {{ {settings} }}\n", scripted())
}

/// Two apps that have the old word, and one that has not. Nothing is committed.
fn project(config: &str) -> Project {
    let project = Project::new();
    project.write("thymus.toml", config);
    project.write("apps/a/main.js", "// é\nconst é = item.colour + other.colour;\n");
    project.write("apps/b/main.js", "\u{feff}show(item.colour);\r\nshow(item.size);\r\n");
    project.write("apps/c/main.js", "show(item.name);\n");
    project
}

fn scan(project: &Project, more: &[&str]) -> Output {
    project.run(&[&["scan"], more].concat())
}

fn runs(project: &Project, code: i32) -> Value {
    scan(project, &["--format", "json"]).exits(code).json()["runs"].clone()
}

fn each(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn text_shows_the_line_and_its_replacement_and_nothing_is_written() {
    let project = project(&check("words", "", RENAME));
    let before = project.git(&["status", "--porcelain", "--ignored", "--untracked-files=all"]);
    scan(&project, &[])
        .exits(1)
        .says("warning[words]: apps/a uses colour")
        .says("--> apps/a/main.js:2:16")
        .says("2 | const é = item.colour + other.colour;")
        .says("^^^^^^ replace with `color`")
        .says("--> apps/b/main.js:1:11")
        .says("words  found    2 findings, 3 subjects examined")
        .says("`thymus scan --fix` applies the edits of 2 findings")
        .never_says("\x1b");
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", "--untracked-files=all"]), before);
}

#[test]
fn from_a_folder_below_it_finds_the_config_and_names_files_from_there() {
    let project = project(&check("words", "", RENAME));
    let output = Output::of(project.thymus(&["scan"]).current_dir(project.path("apps/a")), "");
    output.exits(1).says("--> main.js:2:16").says("--> ../b/main.js:1:11");
}

#[test]
fn json_has_the_fixed_fields() {
    let run = &runs(&project(&check("words", "", RENAME)), 1)[0];
    assert_eq!((&run["check"], &run["status"]), (&json!("words"), &json!("found")));
    assert_eq!(run["examined"], json!(["apps/a", "apps/b", "apps/c"]));
    let finding = &run["findings"][1];
    assert_eq!((&finding["subject"], &finding["title"]), (&json!("apps/b"), &json!("apps/b uses colour")));
    assert_eq!(finding["locations"], json!([{ "path": "apps/b/main.js", "line": 1, "column": 11 }]));
    let edit = json!({ "path": "apps/b/main.js", "line": 1, "column": 11, "old": "colour", "new": "color" });
    assert_eq!(finding["repair"]["edits"], json!([edit]));
    assert_eq!(finding["extensions"], json!({}));
    assert!(finding["confidence"].is_f64() && finding["fingerprint"].is_string());
}

#[test]
fn fingerprints_survive_another_folder_moved_lines_and_the_repos_case() {
    let fingerprints = |project: &Project| each(&runs(project, 1)[0]["findings"], "fingerprint");
    let config = check("words", "", RENAME);
    let (first, second) = (project(&config), project(&format!("[repos.DEFAULT]\nurl = '.'\n{config}")));
    second.replace("apps/a/main.js", "// é\n", "\n\n\n");
    let expected = fingerprints(&first);
    assert_ne!(expected[0], expected[1]);
    assert_eq!(fingerprints(&second), expected);
}

#[test]
fn not_looking_is_never_a_pass() {
    let red = [
        (check("x", "", &format!("{RENAME}, unparsable = 'item.name'")), "partial", "skipped apps/c"),
        (check("x", "", "read = ['../outside']"), "partial", "outside the repo"),
        (check("x", "", "subjects = 'nowhere/*'"), "failed", "examined nothing"),
        (check("x", "", "colour = 1"), "failed", "colour"),
        ("[checks.x]\ndetector = 'no-such'\n".to_owned(), "failed", "no-such"),
        (
            format!("[repos.gone]\nurl = 'gone'\n{}", check("x", "", "")),
            "failed",
            "cannot read the repo `gone`",
        ),
    ];
    for (config, status, why) in red {
        let project = project(&config);
        scan(&project, &[]).exits(2).says(why).says(status);
        assert_eq!(runs(&project, 2)[0]["status"], status);
    }
    scan(&project(&check("x", "", "")), &[]).ok().says("x  clean    0 findings, 1 subject examined");
    scan(&project(""), &[]).exits(2).says("has no checks");
    scan(&Project::new(), &[]).exits(2).says("thymus init");
}

#[test]
fn checks_are_chosen_by_name() {
    let live = check("live", "allow.events = ['web']", "");
    let project = project(&[check("calm", "", ""), check("words", "", RENAME), live].concat());
    scan(&project, &["calm"]).ok().never_says("words");
    scan(&project, &[]).exits(1).says("left out `live`");
    scan(&project, &["wrods"]).exits(2).says("the checks are calm, live, words");
}

#[test]
fn checks_run_side_by_side() {
    let (api, arrived) = (Mock::start(), AtomicUsize::new(0));
    api.handle(move |_| {
        arrived.fetch_add(1, Ordering::SeqCst);
        wait_for("the other check", || (arrived.load(Ordering::SeqCst) == 2).then(|| Reply::new(200, "")))
    });
    let waits =
        |name| check(name, &format!("allow.http = [{:?}]", api.url()), &format!("url = {:?}", api.url()));
    assert_eq!(each(&runs(&project(&(waits("a") + &waits("b"))), 0), "status"), ["clean", "clean"]);
}

#[test]
fn a_headers_file_is_hidden_from_detectors() {
    let header = "allow.headers = [{ origin = 'https://api.test', name = 'Authorization', file = 'token' }]";
    let project = project(&(check("a", header, "") + &check("b", "", "read = ['token']")));
    project.write("token", "hunter2");
    scan(&project, &["b", "--format", "json"]).exits(2).says("may not be read").never_says("hunter2");
}

#[test]
fn text_from_findings_and_files_stays_text() {
    let project = project(&check("x", "", r#"old = "\u001b[2J\u009b\u202e", new = "\u0007\r""#));
    project.write("odd\x1b[31m.txt", "a \x1b[2J\u{9b}\u{202e} \x1b]0;title\x07\n");
    project.write("long.js", "x".repeat(5000) + "\x1b[2J\u{9b}\u{202e}");
    for format in ["text", "json", "sarif"] {
        let mut command = project.thymus(&["scan", "--format", format]);
        let output = Output::of(command.env("CLICOLOR_FORCE", "1"), "").exits(1).never_says("xxxxxxxx");
        ["\x1b[2J", "\x1b]", "\x1b[31m.txt", "\u{9b}", "\u{202e}", "\x07", "\r"]
            .into_iter()
            .fold(output, Output::never_says);
    }
    assert_eq!(runs(&project, 1)[0]["findings"][0]["repair"]["edits"][0]["old"], "\x1b[2J\u{9b}\u{202e}");
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let project = project(&check("words", "", RENAME));
    let output = project.thymus(&["scan"]).env("THYMUS_LOG", "warn").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn fix_applies_every_findings_edits_once_and_changes_no_other_byte() {
    let sizes = check("sizes", "", r#"old = "size", new = "width""#);
    let project = project(&[check("words", "", RENAME), check("again", "", RENAME), sizes].concat());
    fs::set_permissions(project.path("apps/b/main.js"), fs::Permissions::from_mode(0o750)).unwrap();
    scan(&project, &["--fix"]).ok().says("applied[sizes]").says("Changed 2 files; 0 findings left.");
    assert_eq!(project.read("apps/a/main.js"), "// é\nconst é = item.color + other.color;\n");
    assert_eq!(project.read("apps/b/main.js"), "\u{feff}show(item.color);\r\nshow(item.width);\r\n");
    assert_eq!(fs::metadata(project.path("apps/b/main.js")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn fix_does_not_chase_its_own_edits() {
    let project = project(&check("grow", "", r#"old = "name", new = "full_name""#));
    let json = scan(&project, &["--fix", "--format", "json"]).exits(1).json();
    assert_eq!(project.read("apps/c/main.js"), "show(item.full_name);\n");
    assert_eq!(json["applied"][0]["edits"][0]["column"], 11);
    assert_eq!(json["runs"][0]["findings"][0]["locations"][0]["column"], 16);
}

#[test]
fn fix_leaves_a_finding_whole_when_it_overlaps_another() {
    for overlapping in ["item.col", "our", "colour"] {
        let second = check("b", "", &format!("old = '{overlapping}', new = '!'"));
        let project = project(&(check("a", "", RENAME) + &second));
        project.write("notes.txt", overlapping);
        scan(&project, &["--fix"]).exits(1).says("not fixed: its edits overlap");
        assert_eq!(project.read("apps/a/main.js"), "// é\nconst é = item.color + other.color;\n");
        assert_eq!(project.read("notes.txt"), overlapping);
    }
}

#[test]
fn fix_withholds_what_nothing_automatic_should_do() {
    let withheld = [
        (check("x", "mode = 'observe'", RENAME), "observe"),
        (check("x", "", &format!("{RENAME}, confidence = 0.2")), "confidence"),
        (check("x", "", RENAME) + "[zones]\ncore = ['apps']\n", "core zone"),
        (check("x", "", &format!("{RENAME}, unparsable = 'color'")), "no longer examine"),
        (check("x", "", &format!("{RENAME}, also = 'color'")), "it reports a new finding"),
    ];
    for (config, why) in withheld {
        let project = project(&config);
        project.commit("Start");
        scan(&project, &["--fix"])
            .exits(1)
            .says("not fixed")
            .says(why)
            .says("Changed 0 files; 2 findings left.");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn fix_asks_the_api_once() {
    let api = Mock::start();
    api.reply("/", Reply::new(200, ""));
    let grant = format!("allow.http = [{:?}]", api.url());
    scan(&project(&check("x", &grant, &format!("{RENAME}, url = {:?}", api.url()))), &["--fix"]).ok();
    assert_eq!(api.requests().len(), 1);
}

#[test]
fn a_repo_with_no_working_tree_is_scanned_at_its_branch_and_never_fixed() {
    let remote = project("");
    remote.commit("Start");
    remote.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    remote.write("apps/c/uncommitted.js", "colour");
    let (url, bare) = (format!("file://{}", remote.root().display()), remote.outside("bare.git"));
    let project = Project::new();
    let repos = format!("[repos.far]\nurl = {url:?}\n[repos.bare]\nurl = {bare:?}\n");
    project.write("thymus.toml", repos + &check("words", "", RENAME));
    assert_eq!(each(&runs(&project, 1)[0]["findings"], "repo"), ["bare", "bare", "far", "far"]);
    let output = scan(&project, &["--fix", "--repo", "FAR"]).exits(1);
    output.says("far:apps/a/main.js:2:16").says("no working tree here").never_says("bare:");
}

fn sarif(project: &Project, more: &[&str], code: i32) -> Value {
    let schema = serde_json::from_str(include_str!("data/sarif-schema-2.1.0.json")).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let sarif = scan(project, &[&["--format", "sarif"], more].concat()).exits(code).json();
    let errors: Vec<_> = validator.iter_errors(&sarif).map(|error| error.to_string()).collect();
    assert_eq!(errors, [""; 0]);
    sarif["runs"][0].clone()
}

#[test]
fn sarif_passes_the_official_schema_and_has_what_github_needs() {
    let project = Project::new();
    let words = check("words", "", "old = 'c[{0}]', new = 'color'");
    project.write("web/thymus.toml", check("plain", "", "findings = 1") + &words);
    project.write("web/apps/[id] é/a#b%20.js", "é.c[{0}]\nc[{0}]\n");
    let run = sarif(&project, &["--config", "web/thymus.toml"], 1);
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(each(&run["tool"]["driver"]["rules"], "id"), each(&run["results"], "ruleId"));
    let place = |result: usize| &run["results"][result]["locations"][0]["physicalLocation"];
    assert_eq!(place(0)["artifactLocation"]["uri"], "web/thymus.toml");
    assert_eq!(place(1)["artifactLocation"]["uri"], "web/apps/%5Bid%5D%20%C3%A9/a%23b%2520.js");
    assert_eq!(place(1)["region"], json!({ "startLine": 1, "startColumn": 3, "endLine": 1, "endColumn": 9 }));
    let result = &run["results"][1];
    assert_eq!(result["message"]["text"], r". uses c\[{{0}}\]");
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"][1]["insertedContent"]["text"],
        "color"
    );
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
}

#[test]
fn sarif_never_passes_a_partial_scan_off_as_whole() {
    let partial = check("words", "", &format!("{RENAME}, unparsable = 'item.name'"));
    let project = project(&(check("calm", "", "") + &partial));
    let (all, chosen) = (sarif(&project, &[], 2), sarif(&project, &["calm"], 0));
    assert_eq!(all["invocations"][0]["executionSuccessful"], false);
    assert!(all["invocations"][0]["toolExecutionNotifications"].to_string().contains("skipped apps/c"));
    let categories =
        BTreeSet::from([&all, &chosen].map(|run| run["automationDetails"]["id"].as_str().unwrap()));
    assert_eq!(categories, BTreeSet::from(["thymus/default/", "thymus/default/calm/"]));
}
