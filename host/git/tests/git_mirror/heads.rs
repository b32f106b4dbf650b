use std::{fs, io::Read, net::TcpListener, sync::Arc};

use futures::future::join_all;
use thymus_git::{Error, Mirror, redact};
use thymus_harness::{Mock, Project, Reply};

use crate::{Fixture, TEXT, deliverer, open};

#[tokio::test]
async fn the_head_is_the_committed_tip_of_the_branch_first_seen() {
    let Fixture { repo, mirror, base } = Fixture::new().await;
    repo.write("a.txt", "uncommitted");
    assert_eq!(mirror.head().await.unwrap(), base);
    let moved = repo.commit("Move");
    repo.git(&["checkout", "-qb", "feature"]);
    repo.commit("Elsewhere");
    assert_eq!(mirror.head().await.unwrap().as_str(), moved);
    assert_eq!(open(&repo, "").await.head().await.unwrap().as_str(), moved);
    repo.git(&["branch", "-f", "main", base.as_str()]);
    repo.git(&["pack-refs", "--all"]);
    assert_eq!(mirror.head().await.unwrap(), base);
}

#[tokio::test]
async fn concurrent_callers_share_a_look_at_the_remote() {
    let (repo, server) = (Project::new(), Mock::start());
    server.outage(Some(Reply::new(503, "")));
    let mirror =
        Mirror::open(repo.outside("mirror"), &format!("{}/r.git", server.url()), None).await.unwrap();
    let answers = join_all((0..50).map(|_| mirror.head())).await;
    assert!(answers.iter().all(|answer| matches!(answer, Err(Error::Later(_)))), "{answers:?}");
    // The first caller's look began before the others called, so it is too old for them.
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn a_login_in_the_url_is_sent_and_never_shown() {
    let (repo, server) = (Project::new(), Mock::start());
    server.outage(Some(Reply::new(401, "").header("www-authenticate", "Basic realm=\"git\"")));
    let url = server.url().replace("://", "://bot:s%40cret@") + "/r.git";
    let mirror = Mirror::open(repo.outside("mirror"), &url, None).await.unwrap();
    let Err(Error::NeedsPerson(why)) = mirror.head().await else { panic!() };
    assert!(why.contains("Authentication failed") && !why.contains("cret"), "{why}");
    assert!(
        server
            .requests()
            .iter()
            .any(|request| request.header("authorization") == Some("Basic Ym90OnNAY3JldA=="))
    );
    assert_eq!(
        redact("at 'https://a:b/c://@d@git.test/r' and ssh://git.test"),
        "at 'https://git.test/r' and ssh://git.test"
    );
}

#[tokio::test]
async fn dropping_a_call_ends_git_and_its_helpers() {
    let (repo, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/r.git", listener.local_addr().unwrap());
    let mirror = Mirror::open(repo.outside("mirror"), &url, None).await.unwrap();
    let accepted = tokio::task::spawn_blocking(move || listener.accept().unwrap().0);
    let mut stream =
        tokio::select! { head = mirror.head() => panic!("{head:?}"), stream = accepted => stream.unwrap() };
    stream.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
}

#[tokio::test]
async fn a_repo_that_cannot_be_followed_says_what_to_do() {
    let repo = Project::new();
    let why = |error: Option<Error>| match error {
        Some(Error::NeedsPerson(why)) => why,
        other => panic!("{other:?}"),
    };
    let at = async |path: &str, branch: Option<&str>| {
        Mirror::open(repo.outside("mirror"), repo.path(path).to_str().unwrap(), branch.map(String::from))
            .await
    };
    assert!(why(at("absent", None).await.err()).contains("git init"));
    assert!(why(at("", None).await.unwrap().head().await.err()).contains("commit to it"));
    repo.commit("Start");
    assert!(why(at("", Some("trunk")).await.unwrap().head().await.err()).contains("no branch trunk"));
    let mirror = repo.write("new/a", "").path("new");
    let mirror = at(mirror.to_str().unwrap(), None).await.unwrap();
    assert!(why(mirror.snapshot(&mirror.head().await.unwrap()).await.err()).contains("nothing under new/"));
}

#[tokio::test]
async fn a_mirror_opens_after_a_crash_at_any_point() {
    let fixture = Fixture::new().await;
    for damage in
        ["touch refs/heads/main.lock packed-refs.lock tmp/half", ": >config; : >HEAD", "rm -r refs objects"]
    {
        fixture.sh(&format!("cd ../data*; {damage}"));
        let head = fixture.repo.commit(damage);
        let mirror = open(&fixture.repo, "").await;
        assert_eq!(mirror.head().await.unwrap().as_str(), head);
        assert_eq!(mirror.snapshot(&fixture.base).await.unwrap().files().len(), 3);
    }
}

#[tokio::test]
async fn shallow_bare_linked_and_sha256_repos_are_followed() {
    let fixture = Fixture::new().await;
    fixture.repo.commit("Second");
    fixture.sh("git clone -q --depth 1 file://$PWD ../shallow; git clone -q --bare . ../bare; git worktree add -q ../linked
        git init -q --object-format=sha256 ../long; cp a.txt ../long; cd ../long; git add .; git commit -qm Start");
    for name in ["shallow", "bare", "linked", "long"] {
        let [dir, url, work] =
            ["-mirror", "", "-work"].map(|end| fixture.repo.outside(&format!("{name}{end}")));
        let mirror = Mirror::open(dir, url.to_str().unwrap(), None).await.unwrap();
        let (head, patch) = (mirror.head().await.unwrap(), crate::edit("2", name));
        mirror.checkout(&head, &work, Some(&patch)).await.unwrap();
        assert_eq!(mirror.diff(&head, &work).await.unwrap(), patch);
        deliverer(&mirror).await.deliver_push(&head, &patch, "Fix").await.unwrap();
        assert!(fixture.sh(&format!("git -C ../{name} show HEAD:a.txt")).contains(name));
        assert!(name == "bare" || fixture.repo.read(&format!("../{name}/a.txt")).contains(name));
    }
}

#[tokio::test]
async fn snapshots_are_shared_stay_still_while_held_and_are_then_reused() {
    let fixture = Fixture::new().await;
    let Fixture { repo, mirror, base } = &fixture;
    let first = mirror.snapshot(base).await.unwrap();
    assert!(Arc::ptr_eq(&first, &mirror.snapshot(base).await.unwrap()));
    assert!(first.root().join("a.txt").metadata().unwrap().permissions().readonly());

    fixture.sh(
        "rm -r src a.txt; echo '* eol=crlf' >.gitattributes; ln -s .. src; mkdir a.txt; echo in >a.txt/c",
    );
    let second = mirror.snapshot(&repo.commit("Swap").parse().unwrap()).await.unwrap();
    assert_eq!(second.files(), [".gitattributes", ".gitignore", "a.txt/c", "src"]);
    assert_eq!(fs::read_to_string(second.root().join("a.txt/c")).unwrap(), "in\n");
    assert_eq!(fs::read_to_string(first.root().join("a.txt")).unwrap(), TEXT);

    let reused = second.root().to_owned();
    drop(second);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    let third = mirror.snapshot(&mirror.head().await.unwrap()).await.unwrap();
    assert_eq!(third.root(), reused);
    fixture.sh(&format!("diff -r '{}' '{}'", first.root().display(), third.root().display()));
}
