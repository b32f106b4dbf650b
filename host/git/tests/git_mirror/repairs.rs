//! Mirrors that are damaged, and repos of the less usual kinds.

use std::fs;

use thymus_git::{Error, Mirror};

use crate::{Fixture, TEXT, deliverer, edit, open};

#[tokio::test]
async fn a_mirror_that_is_deleted_or_damaged_is_made_again() {
    let empty_each = r#"for file in objects/??/*; do rm -f "$file"; : >"$file"; done"#;
    let cut_one = "id=$(git -C ../repo rev-parse HEAD:a.txt); file=objects/$(echo $id | sed 's|..|&/|')
        head -c 20 $file >cut; mv -f cut $file";
    for damage in [
        "rm -r \"$PWD\"",
        "rm -r tmp",
        "rm -r objects",
        "rm -r objects/??",
        "rm -r refs",
        empty_each,
        cut_one,
    ] {
        for (reopened, moved) in [(false, false), (false, true), (true, false), (true, true)] {
            let mut fixture = Fixture::new().await;
            fixture.sh(&format!("cd ../data*; {damage}"));
            if reopened {
                fixture.mirror = open(&fixture.repo, "").await;
            }
            if moved {
                fixture.repo.write("new.txt", "").commit("Move");
            }
            let read = async {
                let snapshot = fixture.mirror.snapshot(&fixture.mirror.head().await?).await?;
                Ok::<_, Error>(fs::read_to_string(snapshot.root().join("a.txt"))?)
            };
            assert_eq!(read.await.as_deref(), Ok(TEXT), "{damage}; reopened: {reopened}; moved: {moved}");
        }
    }
}

#[tokio::test]
async fn a_sha256_repo_is_followed_by_url_and_after_a_restart() {
    let fixture = Fixture::new().await;
    fixture.sh("git init -q -b main --object-format=sha256 ../long; cp a.txt ../long; cd ../long; git add .; git commit -qm Start");
    let url = format!("file://{}", fixture.repo.outside("long").display());
    let open = async || Mirror::open(fixture.repo.outside("long-mirror"), &url, None).await.unwrap();
    let head = open().await.head().await.unwrap();
    let mirror = open().await;
    deliverer(&mirror).await.deliver_branch(&head, &edit("2", "x"), "fix", "Fix", &[]).await.unwrap();
    assert!(fixture.sh("git -C ../long show fix:a.txt").contains('x'));
}

#[tokio::test]
async fn a_partial_clone_is_read_or_refused_as_one() {
    let fixture = Fixture::new().await;
    fixture.repo.write("src/b.txt", "later\n").commit("Second");
    fixture
        .sh("git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD ../partial");
    let [dir, url] = ["partial-mirror", "partial"].map(|name| fixture.repo.outside(name));
    let mirror = Mirror::open(dir, url.to_str().unwrap(), None).await.unwrap();
    // Before 2.45, git fetches what the clone lacks.
    match mirror.head().await {
        Ok(head) => assert_eq!(mirror.snapshot(&head).await.unwrap().files().len(), 3),
        Err(error) => assert!(
            matches!(&error, Error::NeedsPerson(why) if why.contains("is a partial clone")),
            "{error}"
        ),
    }
}

#[tokio::test]
async fn contents_never_take_the_place_of_an_lfs_pointer() {
    let repo = thymus_harness::Project::new();
    repo.write("spec.json", "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n");
    let fixture = Fixture::of(repo, "").await;
    let worked = fixture.work("echo {} >spec.json; git diff >../diff").await;
    let submitted = fixture.mirror.parse(&fixture.base, fixture.repo.read("../diff").as_bytes()).await;
    for patch in [worked, submitted] {
        assert!(matches!(&patch, Err(Error::BadPatch(why)) if why.contains("Git LFS")), "{patch:?}");
    }
}

#[tokio::test]
async fn a_branch_conflicts_when_git_could_not_merge_it_and_it_is_still_ours() {
    let change = |script: &str| format!("sed '{script}' a.txt >../t; cp ../t a.txt; git commit -qam Change");
    let add_to_branch = "git checkout -q fix; git commit -q --allow-empty -m Mine; git checkout -q main";
    for (since, is_ours) in [
        ("echo >other; git add .; git commit -qm Other".to_owned(), true),
        (change("s/9/nine/"), true),
        (change("s/2/x/;s/9/nine/"), true),
        (change("s/2/two/"), true),
        (change("s/3/three/"), true),
        ("git rm -q a.txt; git commit -qm Delete".to_owned(), true),
        (format!("{add_to_branch}; {}", change("s/2/two/")), false),
    ] {
        let (fixture, patch) = (Fixture::new().await, edit("2", "x"));
        let deliverer = deliverer(&fixture.mirror).await;
        let commit = deliverer.deliver_branch(&fixture.base, &patch, "fix", "Fix", &[]).await.unwrap();
        fixture.sh(&since);
        let conflicts = deliverer.conflicts("fix", &commit, &patch).await.unwrap();
        let git_fails = fixture.sh("git merge -q --no-edit fix >&2 || echo failed") == "failed";
        assert_eq!(conflicts, git_fails && is_ours, "{since}");
    }
}
