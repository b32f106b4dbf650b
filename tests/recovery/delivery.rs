//! Branches, pushes and pull requests, and what becomes of them.

use thymus_harness::{Create, GitHub, Host, Limit, json, wait_for};

use crate::shop::*;

fn on_github() -> (Shop, GitHub) {
    let shop = Shop::new();
    let github = GitHub::start(shop.root());
    (shop.repo(&github.config()).tables("[recovery]\nretry-after = \"50ms\""), github)
}

fn open(shop: &Shop) -> Host<'_> {
    shop.configure();
    shop.serve_with(&[], &[("GITHUB_TOKEN", GitHub::TOKEN)])
}

#[test]
fn a_problem_has_one_pull_request_even_if_the_host_dies_between_push_and_record() {
    for fault in [Create::HoldBefore, Create::HoldAfter] {
        let (shop, github) = on_github();
        let mut host = open(&shop);
        github.next_create(fault);
        host.run(&["approve", proposal(&host.wait_for_state(APP, "awaiting-approval")), "--wait", "0s"]).ok();
        wait_for("the request", || {
            github.server().requests().into_iter().find(|request| request.method == "POST")
        });
        wait_for("its effect", || (fault == Create::HoldBefore || !github.pulls().is_empty()).then_some(()));
        let tip = shop.git(&["rev-parse", "thymus/1"]);
        host.kill();
        shop.write("README.md", "the base moves on").commit("Move on");
        host.restart();
        host.wait_for_state(APP, "delivered");

        for _ in 0..5 {
            assert_eq!(run(&host), "found");
        }
        assert_eq!((github.pulls().len(), host.cases().len()), (1, 1), "{fault:?}");
        assert_eq!(shop.git(&["rev-parse", "thymus/1"]), tip);
        github.merge(1);
        run(&host);
        assert_eq!(host.case("1")["state"], "resolved");
    }
}

#[test]
fn a_rate_limit_is_waited_out_and_a_closed_pull_request_goes_to_the_operator() {
    let (shop, github) = on_github();
    let host = open(&shop);
    github.limit(Limit::RetryAfter(1));
    github.next_create(Create::Fail(502));
    assert!(text(&deliver(&host, APP), "/delivery/pull_request_url").ends_with("/1"));
    assert_eq!(github.statuses().iter().filter(|status| **status >= 400).count(), 2);
    github.close(1);
    run(&host);
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "closed");
    run(&host);
    assert_eq!(github.pulls().len(), 1);
}

#[test]
fn text_from_findings_and_agents_stays_text_in_a_pull_request_and_its_commit() {
    let (shop, github) = on_github();
    let noisy = r"@everyone fixes #1 <img src=x> ``` \u001b[31m <!channel> [skip ci]";
    let shop = shop.agent("simple", &format!("echo 1 > {FILE}; say patched '{noisy}'"));
    shop.write(FILE, AFTER);
    let host = open(&shop);
    let title = noisy.replace(r"\u001b", "\u{1b}");
    let at = json!([{ "path": FILE, "line": 1, "column": 1 }]);
    let evidence = json!([{ "claim": title, "source": title }]);
    let finding = json!({ "key": "k", "title": title, "evidence": evidence, "locations": at, "repair": { "instructions": "Do" } });
    deliver(&host, &host.file("support", &[finding])[0]);
    let pull = github.pulls().remove(0);
    for text in [&pull.title, &pull.body, &shop.git(&["log", "-1", "--format=%B", "thymus/1"])] {
        assert!(text.contains("everyone"), "{text}");
        for live in ["@everyone", "#1", "\u{1b}", "[skip ci]"] {
            assert!(!text.contains(live), "{live:?} in {text}");
        }
    }
    let prose = String::from_iter(pull.body.split("````").step_by(2));
    assert!(prose.contains("\\<img") && !prose.replace("\\<", "").contains('<'), "{prose}");
}

#[test]
fn pushes_land_one_after_another_and_resolve() {
    let shop = Shop::new().apps(3).repo("deliver = \"push\"");
    let host = shop.open();
    let cases = [APP, "apps/b", "apps/c"].map(|app| host.wait_for_state(app, "awaiting-approval"));
    host.run(&[&["approve"], &cases.each_ref().map(proposal)[..]].concat()).ok();
    for case in &cases {
        host.wait_for_state(id(case), "resolved");
    }
    assert_eq!((shop.read(FILE), shop.git(&["rev-list", "--count", "main"])), (AFTER.into(), "4".into()));
}

#[test]
fn a_persons_commits_are_never_overwritten() {
    let shop = Shop::new();
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    shop.git(&["switch", "--quiet", "--create", "thymus/1"]);
    let theirs = shop.write("mine.txt", "mine").commit("My own work");
    shop.git(&["switch", "--quiet", "main"]);
    host.run(&["approve", proposal(&case)]);
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "commits that Thymus did not make");
    assert_eq!(shop.git(&["rev-parse", "thymus/1"]), theirs);
}

#[test]
fn a_fix_that_vanishes_or_does_not_work_goes_to_the_operator() {
    let shop = Shop::new().apps(2);
    let host = shop.open();
    let [a, b] = [APP, "apps/b"].map(|app| format!("thymus/{}", id(&deliver(&host, app))));
    shop.git(&["merge", "--quiet", &a]);
    shop.write("apps/a/more.txt", "colour").commit("Use it again");
    shop.git(&["branch", "--quiet", "-D", &b]);
    run(&host);
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "merged, and the check still reports it");
    assert_reason(&host.wait_for_state("apps/b", "needs-operator"), "is gone");
}

#[test]
fn a_fix_that_nobody_merges_goes_to_the_operator_in_time() {
    let shop = Shop::new().tables("[recovery]\nfollow-every = \"100ms\"\nmax-delivery-age = \"1s\"");
    let host = shop.open();
    host.run(&["approve", proposal(&host.wait_for_state(APP, "awaiting-approval"))]);
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "delivered over 1s ago");
}

#[test]
fn one_check_covers_many_repos_by_path_and_by_url() {
    let other = Shop::new();
    other.commit("Start");
    other.git(&["clone", "--quiet", "--bare", ".", "../bare.git"]);
    let repos = format!(
        "[repos.other]\nurl = \"file://{}\"\n[repos.lost]\nurl = \"../lost\"",
        other.outside("bare.git").display()
    );
    let shop = Shop::new().tables(&repos);
    std::fs::create_dir(shop.outside("lost")).unwrap();
    let host = shop.open();
    for repo in ["shop", "other"] {
        let case =
            host.wait_for_case(repo, |case| case["repo"] == repo && case["state"] == "awaiting-approval");
        deliver(&host, id(&case));
    }
    assert_eq!(run(&host), "partial", "one repo cannot be read");
    assert_eq!(branches(&shop).len(), 1);
    assert!(other.git(&["ls-remote", "../bare.git"]).contains("refs/heads/thymus/"));
}
