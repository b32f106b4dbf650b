//! Deliveries from a clone that somebody works in: where the branch goes, and what its commit says.

use thymus_harness::{GitHub, Host, Output, json, wait_for};

use crate::shop::{AFTER, APP, FILE, Shop, assert_reason, branches, deliver, proposal, run};

/// A clone whose `origin` is on GitHub. The commit that configures it is not pushed.
fn clone_of_github(keys: &str) -> (Shop, GitHub) {
    let shop = Shop::new().tables("[recovery]\nretry-after = '10ms'");
    shop.commit("Start");
    shop.git(&["clone", "-q", "--bare", ".", "../forge.git"]);
    shop.git(&["remote", "add", "origin", "../forge.git"]);
    let github = GitHub::start(&shop.outside("forge.git"));
    let shop = shop.repo(&github.config()).repo(keys);
    shop.configure();
    (shop, github)
}

fn serve(shop: &Shop) -> Host<'_> {
    shop.serve_with(&[], &[("GITHUB_TOKEN", GitHub::TOKEN)])
}

/// Runs the check, and waits until the pull request has been asked about since.
fn follow(host: &Host, github: &GitHub) {
    let asked = github.statuses().len();
    wait_for("a look at the pull request", || {
        run(host);
        (github.statuses().len() > asked).then_some(())
    });
}

#[test]
fn a_pull_request_goes_to_the_clones_remote_without_its_unpushed_commits() {
    let (shop, github) = clone_of_github("branch-prefix = 'bot/fix-'");
    let host = serve(&shop);
    deliver(&host, APP);
    let on_forge = |args: &[&str]| shop.git(&[&["--git-dir", "../forge.git"], args].concat());
    assert_eq!(github.pulls()[0].head, "bot/fix-1");
    assert_eq!(on_forge(&["diff", "--name-only", "main", "bot/fix-1"]), FILE);
    assert_eq!(on_forge(&["rev-list", "--count", "main..bot/fix-1"]), "1");
    assert_eq!(shop.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");

    // Until the merge is pulled, the check is right to report the problem, and nobody need be asked.
    github.merge(1);
    follow(&host, &github);
    follow(&host, &github);
    assert_eq!(host.case("1")["state"], "delivered");
    shop.git(&["pull", "-q", "--rebase", "origin", "main"]);
    run(&host);
    assert_eq!(host.case("1")["state"], "resolved");
}

#[test]
fn a_fix_that_rests_on_unpushed_commits_waits_for_them() {
    let (shop, github) = clone_of_github("");
    shop.edit("a private colour\n");
    let host = serve(&shop);
    host.run(&["approve", proposal(&host.wait_for_state(APP, "awaiting-approval")), "--wait", "0s"]).ok();
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "push main to");
    assert!(github.pulls().is_empty());
    assert_eq!(shop.git(&["ls-remote", "origin", "thymus/*"]), "");
}

#[test]
fn a_stray_401_is_retried_and_a_lasting_one_goes_to_the_operator() {
    let (shop, github) = clone_of_github("");
    let host = serve(&shop);
    deliver(&host, APP);
    github.refuse_token(1);
    follow(&host, &github);
    follow(&host, &github);
    assert!(github.statuses().contains(&401));
    assert_eq!(host.case("1")["state"], "delivered");

    github.refuse_token(usize::MAX);
    let asked = wait_for("the operator", || {
        run(&host);
        Some(host.case("1")).filter(|case| case["state"] == "needs-operator")
    });
    assert_reason(&asked, "has expired");
}

#[test]
fn a_commit_has_the_configured_author_the_users_signature_and_a_searchable_approver() {
    let shop = Shop::new().repo("author = 'Repair Bot <bot@example.com>'");
    let key = shop.outside("key").display().to_string();
    Output::of(shop.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]), "").ok();
    shop.write("../signers", format!("ada@example.com {}", shop.read("../key.pub")));
    let host = shop.open();
    let signers = shop.outside("signers").display().to_string();
    for (name, value) in [
        ("user.name", "Ada"),
        ("user.email", "ada@example.com"),
        ("commit.gpgSign", "true"),
        ("gpg.format", "ssh"),
        ("gpg.ssh.allowedSignersFile", &signers),
        ("user.signingKey", "/no/such/key"),
    ] {
        shop.git(&["config", name, value]);
    }
    let bot = host.token("bot", &["--role", "approver", "--acts-for-people"]);
    let approve = |id: &str| host.run_as(&bot, &["approve", id, "--as", "zoe@example.com", "--wait", "0s"]);
    approve(proposal(&host.wait_for_state(APP, "awaiting-approval"))).ok();
    assert_reason(&host.wait_for_state(APP, "needs-operator"), "could not be signed");
    assert!(branches(&shop).is_empty());

    shop.git(&["config", "user.signingKey", &key]);
    host.run(&["retry", "1", "--rung", "simple"]).ok();
    approve(proposal(&host.wait_for_state(APP, "awaiting-approval"))).ok();
    host.wait_for_state(APP, "delivered");
    let found = shop.git(&["log", "thymus/1", "--grep=zoe@example.com", "--format=%an <%ae>, %cn, %G?"]);
    assert_eq!(found, "Repair Bot <bot@example.com>, Ada, G");
}

#[test]
fn a_host_started_on_a_feature_branch_tracks_the_default_of_the_clones_remote() {
    let shop = Shop::new();
    shop.configure();
    shop.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main"]);
    shop.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    shop.git(&["checkout", "-qb", "feature"]);
    shop.edit(AFTER);
    let host = shop.serve();
    assert_eq!(run(&host), "found");
    assert_eq!(
        host.json(&["status"])["repos"],
        json!([{ "name": "shop", "branch": "main", "follows_default": true }])
    );

    shop.git(&["update-ref", "refs/remotes/origin/feature", "feature"]);
    shop.git(&["remote", "add", "origin", "."]);
    shop.git(&["remote", "set-head", "origin", "feature"]);
    assert_eq!(run(&host), "clean");
}
