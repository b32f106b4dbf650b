//! Repos given by URL: their default branch, the host's copy of them, and remotes that hang.

use std::fs;

use thymus_harness::{Host, Mock, Project, Reply, Running, Value, binary, json, scripted, wait_for};

use crate::shop::{AFTER, APP, BEFORE, FILE, assert_reason, proposal, run, text};

fn upstream(contents: &str) -> Project {
    let upstream = Project::new();
    upstream.write(FILE, contents).commit("Start");
    upstream
}

fn repo(name: &str, upstream: &Project) -> String {
    format!("[repos.{name}]\nurl = 'file://{}'\n", upstream.root().display())
}

fn check(name: &str, keys: &str) -> String {
    let settings = "{ subjects = 'apps/*', old = 'colour', new = 'color' }";
    format!("[checks.{name}]\ndetector = {:?}\nsettings = {settings}\n{keys}\n", scripted())
}

fn site(config: &str) -> Project {
    let site = Project::new();
    site.write("thymus.toml", config);
    site
}

/// Serves a repo by git's dumb protocol, which is its files over HTTP.
fn serve_over_http(upstream: &Project) -> Mock {
    upstream.git(&["update-server-info"]);
    let (server, git_dir) = (Mock::start(), upstream.path(".git"));
    server.handle(move |request| match fs::read(git_dir.join(&request.path[1..])) {
        Ok(bytes) => Reply::new(200, bytes),
        Err(_) => Reply::new(404, ""),
    });
    server
}

/// Waits until checks have run in this many repos. The deadline is for each, so a slow machine has time.
fn wait_for_repos(host: &Running, count: usize) {
    let mut ran = 0;
    while ran < count {
        ran =
            wait_for("another run", || Some(host.output().matches(" ran ").count()).filter(|now| *now > ran));
    }
}

fn tracked_branch(host: &Host) -> Value {
    host.json(&["status"])["repos"][0]["branch"].take()
}

#[test]
fn the_host_follows_a_switch_of_the_default_branch_and_says_which_it_tracks() {
    let upstream = upstream(AFTER);
    let site = site(&(repo("shop", &upstream) + &check("spelling", "")));
    let mut host = site.serve();
    assert_eq!((run(&host), tracked_branch(&host)), ("clean".into(), "main".into()));

    upstream.git(&["checkout", "-qb", "trunk"]);
    upstream.write(FILE, BEFORE).commit("Break");
    assert_eq!((run(&host), tracked_branch(&host)), ("found".into(), "trunk".into()));
    host.restart();
    host.run(&["status"]).says("trunk");
    assert_eq!(run(&host), "found");

    site.write("thymus.toml", repo("shop", &upstream) + "branch = 'main'\n" + &check("spelling", ""));
    host.run(&["reload"]).ok();
    assert_eq!((run(&host), tracked_branch(&host)), ("clean".into(), "main".into()));
}

#[test]
fn a_deleted_mirror_is_made_again_for_a_run_and_for_a_delivery() {
    let upstream = upstream(BEFORE);
    let site = site(&(repo("shop", &upstream) + &check("spelling", "")));
    let host = site.serve();
    let case = host.wait_for_state(APP, "awaiting-approval");
    fs::remove_dir_all(host.data().join("repos")).unwrap();
    assert_eq!(run(&host), "found");
    fs::remove_dir_all(host.data().join("repos")).unwrap();
    host.run(&["approve", proposal(&case)]).ok();
    assert_eq!(upstream.git(&["show", &format!("thymus/1:{FILE}")]), AFTER.trim_end());
}

#[test]
fn a_config_in_a_clone_of_the_watched_repo_is_core_there() {
    let clone = upstream(AFTER);
    let config = repo("shop", &clone) + "[rungs.simple]\ncommand = ['sh', 'agent.sh']";
    clone.write("ops/prod.toml", config).write("ops/agent.sh", "echo >> ops/prod.toml; echo >> ops/agent.sh");
    clone.commit("Configure");
    let host = clone.serve_with(&["--config", "ops/prod.toml"], &[]);
    let repair = json!({ "instructions": "Mend it", "paths": ["**"] });
    let filed = host.file("ci", &[json!({ "key": "k", "title": "It fails", "repair": repair })]);
    let case = host.wait_for_state(&filed[0], "needs-operator");
    for part in ["core", "ops/prod.toml", "ops/agent.sh"] {
        assert_reason(&case, part);
    }
}

#[test]
fn a_git_that_is_too_old_is_named_as_the_cause() {
    let site = site(&check("spelling", ""));
    site.script("../old/git", "echo git version 2.25.1");
    let host = site.serve_with(&[], &[("PATH", site.outside("old").to_str().unwrap())]);
    host.run(&["run", "spelling"]).says("git 2.25.1 is too old: Thymus needs git 2.31 or later");
}

#[test]
fn one_hung_remote_among_200_repos_of_one_check_delays_no_other_repos_repair() {
    let (slow, good, quiet) = (upstream(BEFORE), upstream(AFTER), upstream(AFTER));
    (0..20).fold(&slow, |slow, app| slow.write(&format!("apps/{app}/main.txt"), BEFORE)).commit("Spread");
    let server = serve_over_http(&slow);
    let others = String::from_iter((0..198).map(|number| repo(&format!("quiet-{number}"), &quiet)));
    let hanging = format!("[repos.slow]\nurl = '{}/'\n", server.url());
    let site = site(&(hanging + &repo("good", &good) + &others + &check("spelling", "")));
    let host = site.serve();
    wait_for_repos(&host.process, 200);
    let flood = host.wait_for_case("the flood", |case| case["state"] == "needs-operator");

    server.outage(Some(Reply::Stall));
    host.run(&["release", text(&flood, "/id")]).ok();
    good.write(FILE, BEFORE).commit("Break");
    assert_eq!(run(&host), "partial");
    host.wait_for_case("the proposal", |case| case["repo"] == "good" && case["state"] == "awaiting-approval");
    // Nothing waited for git's own deadline: the run says so, and no step of the hung repo has given up yet.
    host.run(&["runs"]).says("has not answered");
    host.run(&["log"]).never_says("gave no answer");
}

#[test]
fn a_check_runs_again_when_a_remote_that_it_left_behind_answers() {
    let (slow, good) = (upstream(BEFORE), upstream(AFTER));
    let config = format!("[repos.slow]\nurl = 'gate:{}'\n", slow.root().display());
    let site = site(&(config + &repo("good", &good) + &check("spelling", "")));
    let gate = site.outside("gate");
    site.script("../ssh", &format!("until [ -e {} ]; do sleep 0.05; done; sh -c \"$2\"", gate.display()));
    let ssh = site.outside("ssh").display().to_string();
    let host = site.serve_with(&[], &[("GIT_SSH", &ssh), ("GIT_SSH_VARIANT", "simple")]);
    wait_for("a run without it", || host.runs().into_iter().find(|run| run["status"] == "partial"));
    fs::write(gate, "").unwrap();
    host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(host.runs()[0]["status"], "found");
}

#[test]
fn a_thousand_checks_of_as_many_repos_start_together_within_1024_descriptors() {
    let upstream = upstream(AFTER);
    let tables =
        |n| repo(&format!("r{n}"), &upstream) + &check(&format!("c{n}"), &format!("repos = ['r{n}']"));
    let site = site(&String::from_iter((0..1000).map(tables)));
    let mut limited = site.command("sh");
    limited.args(["-c", r#"ulimit -n 1024 && exec "$0" serve --listen 127.0.0.1:0"#]).arg(binary());
    let mut host = site.spawn(&mut limited);
    host.wait_for_output("listening on ");
    wait_for_repos(&host, 1000);
    let runs = wait_for("the last to be stored", || {
        let runs = site.run(&["runs", "-n", "1000", "--format", "json"]).ok().json()["runs"].take();
        runs.as_array().filter(|runs| runs.len() == 1000).cloned()
    });
    assert_eq!(runs.iter().find(|run| run["status"] != "clean"), None);
}
