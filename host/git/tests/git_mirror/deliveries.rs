use thymus_git::{Commit, Error, Fate, Result};
use thymus_model::Patch;

use crate::{Fixture, deliverer, edit, open};

const BRANCH: &str = "thymus/1";

impl Fixture {
    /// Delivers on the newest head. Each message differs, so that only adoption gives the same commit twice.
    async fn deliver(&self, patch: &Patch, own: &[Commit]) -> Result<Commit> {
        let message = format!("Fix {}", fastrand::u64(..));
        deliverer(&self.mirror)
            .await
            .deliver_branch(&self.mirror.head().await?, patch, BRANCH, &message, own)
            .await
    }

    fn tip(&self) -> Commit {
        self.repo.git(&["rev-parse", BRANCH]).parse().unwrap()
    }
}

#[tokio::test]
async fn a_repeated_delivery_adopts_its_commit_whatever_has_happened_since() {
    let (mut fixture, patch) = (Fixture::new().await, edit("2", "x"));
    let commit = fixture.deliver(&patch, &[]).await.unwrap();
    assert_eq!(fixture.sh("git log --format='%an %P' main..thymus/1"), format!("Thymus {}", fixture.base));
    for since in [
        "git commit -q --allow-empty -m Move",
        "rm -r ../data*",
        "git checkout -q thymus/1; echo >more; git add .; git commit -qm Mine; git checkout -q main",
    ] {
        fixture.sh(since);
        fixture.mirror = open(&fixture.repo, "").await;
        assert_eq!(fixture.deliver(&patch, &[]).await, Ok(commit.clone()), "{since}");
    }
    fixture.sh("git branch -f thymus/1 thymus/1^; git merge -q --no-edit thymus/1");
    assert_eq!(fixture.deliver(&patch, &[]).await, Ok(commit));
}

#[tokio::test]
async fn only_our_own_or_merged_commits_are_replaced() {
    let fixture = Fixture::new().await;
    let taken = Err(Error::BranchTaken(BRANCH.into()));
    let first = fixture.deliver(&edit("2", "x"), &[]).await.unwrap();
    assert_eq!(fixture.deliver(&edit("2", "y"), &[]).await, taken);
    let second = fixture.deliver(&edit("2", "y"), &[first]).await.unwrap();
    assert_eq!(fixture.tip(), second);

    fixture.sh("git checkout -q thymus/1; echo >more; git add .; git commit -qm Mine; git checkout -q main");
    let theirs = fixture.tip();
    assert_eq!(fixture.deliver(&edit("2", "z"), &[second]).await, taken);
    assert_eq!(fixture.tip(), theirs);

    // Merged and then undone, the same patch needs a new commit.
    for merge in ["git merge -q thymus/1", "git merge -q --squash thymus/1; git commit -qm Squash"] {
        let spent = fixture.tip();
        fixture.sh(&format!("{merge}; git checkout -q {} a.txt; git commit -qm Undo", fixture.base));
        let commit = fixture.deliver(&edit("2", "y"), &[]).await.unwrap();
        assert_ne!(commit, spent);
        assert_eq!(fixture.mirror.fate(BRANCH, &commit, &edit("2", "y")).await, Ok(Fate::Open));
    }
}

#[tokio::test]
async fn a_push_lands_once_and_spares_work_in_progress() {
    let (Fixture { repo, mirror, base }, patch) = (Fixture::new().await, edit("2", "x"));
    repo.write("a.txt", "mine");
    let Err(Error::Later(why)) = deliverer(&mirror).await.deliver_push(&base, &patch, "Fix").await else {
        panic!()
    };
    assert!(why.contains("commit or stash") && repo.read("a.txt") == "mine", "{why}");
    repo.git(&["stash", "-q"]);

    let moved: Commit = repo.commit("Move").parse().unwrap();
    assert_eq!(deliverer(&mirror).await.deliver_push(&base, &patch, "Fix").await, Err(Error::BaseMoved));
    let commit = deliverer(&mirror).await.deliver_push(&moved, &patch, "Fix").await.unwrap();
    assert!(repo.read("a.txt").contains('x') && repo.git(&["status", "-s"]).is_empty());

    let later: Commit = repo.commit("Later").parse().unwrap();
    for base in [&moved, &later] {
        assert_eq!(deliverer(&mirror).await.deliver_push(base, &patch, "Again").await, Ok(commit.clone()));
    }
    assert_eq!(
        deliverer(&mirror).await.deliver_push(&later, &edit("2", "y"), "Other").await,
        Err(Error::Conflict)
    );
    assert_eq!(mirror.head().await, Ok(later));
}

#[tokio::test]
async fn a_push_that_the_remote_refuses_needs_a_person() {
    let fixture = Fixture::new().await;
    fixture.repo.script(".git/hooks/pre-receive", "echo 'protected: package.lock' >&2; exit 1");
    let Err(Error::NeedsPerson(why)) = fixture.deliver(&edit("2", "x"), &[]).await else { panic!() };
    assert!(why.contains("protected"), "{why}");
}

#[tokio::test]
async fn every_way_of_merging_is_seen() {
    let nearby = "sed 's/^9/nine/' a.txt >../t; cp ../t a.txt; git commit -qam Nearby";
    let squash = "git merge -q --squash thymus/1; git commit -qm Squash";
    let delete = "git branch -qD thymus/1";
    for (steps, fate) in [
        (vec![nearby], Fate::Open),
        (vec![nearby, delete], Fate::Vanished),
        (vec!["git merge -q thymus/1", "git revert --no-edit HEAD"], Fate::Merged),
        (vec![nearby, "git merge -q --no-edit thymus/1", delete], Fate::Merged),
        (vec![squash], Fate::Merged),
        (vec![nearby, squash], Fate::Merged),
        (vec![squash, "git revert --no-edit HEAD", delete], Fate::Merged),
        (
            vec![nearby, "git cherry-pick thymus/1", delete, "echo >a.txt; git commit -qam Rewrite"],
            Fate::Merged,
        ),
    ] {
        let (fixture, patch) = (Fixture::new().await, edit("2", "x"));
        let commit = fixture.deliver(&patch, &[]).await.unwrap();
        assert_eq!(fixture.mirror.fate(BRANCH, &commit, &patch).await, Ok(Fate::Open));
        fixture.sh(&steps.join("\n"));
        assert_eq!(fixture.mirror.fate(BRANCH, &commit, &patch).await, Ok(fate), "{steps:?}");
    }
}

#[tokio::test]
async fn a_new_mirror_tells_the_fates_of_earlier_deliveries() {
    let fixture = Fixture::new().await;
    let mut made = Vec::new();
    for line in ["1", "5", "9"] {
        let (branch, patch) = (format!("thymus/{line}"), edit(line, "x"));
        made.push((
            deliverer(&fixture.mirror)
                .await
                .deliver_branch(&fixture.base, &patch, &branch, "Fix", &[])
                .await
                .unwrap(),
            branch,
            patch,
        ));
    }
    fixture.sh("rm -r ../data*; git cherry-pick -x thymus/1; git branch -qD thymus/9; echo 10 >>a.txt; git commit -qam More");
    let mirror = open(&fixture.repo, "").await;
    for ((commit, branch, patch), fate) in made.iter().zip([Fate::Merged, Fate::Open, Fate::Vanished]) {
        assert_eq!(mirror.fate(branch, commit, patch).await, Ok(fate), "{branch}");
    }
}
