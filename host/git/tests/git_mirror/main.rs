mod checkouts;
mod deliveries;
mod heads;
mod repairs;
mod submissions;

use std::{fs, path::PathBuf};

use thymus_git::{Commit, Deliverer, Identity, Mirror};
use thymus_harness::Project;
use thymus_model::{Change, Content, Mode, Patch};

const TEXT: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

struct Fixture {
    repo: Project,
    mirror: Mirror,
    base: Commit,
}

impl Fixture {
    async fn new() -> Fixture {
        let repo = Project::new();
        repo.write("a.txt", TEXT).write("src/b.txt", "b\n").write(".gitignore", "build/\n*.log\n");
        Fixture::of(repo, "").await
    }

    /// Commits what is in the repo, and mirrors one of its folders.
    async fn of(repo: Project, folder: &str) -> Fixture {
        repo.commit("Start");
        let mirror = open(&repo, folder).await;
        Fixture { base: mirror.head().await.unwrap(), repo, mirror }
    }

    /// Checks the base out at `../work`.
    async fn checkout(&self) -> PathBuf {
        let work = self.repo.outside("work");
        let _ = fs::remove_dir_all(&work);
        self.mirror.checkout(&self.base, &work, None).await.unwrap();
        work
    }

    /// The patch that a script makes in a fresh checkout.
    async fn work(&self, script: &str) -> thymus_git::Result<Patch> {
        let work = self.checkout().await;
        self.sh(&format!("cd ../work\n{script}"));
        self.mirror.diff(&self.base, &work).await
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut shell = self.repo.command("sh");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = shell.args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }
}

async fn open(repo: &Project, folder: &str) -> Mirror {
    Mirror::open(repo.outside("data: \"mirror\""), repo.path(folder).to_str().unwrap(), None).await.unwrap()
}

async fn deliverer(mirror: &Mirror) -> Deliverer<'_> {
    mirror.deliverer(Identity::THYMUS, None).await.unwrap()
}

fn file(text: &str) -> Option<Content> {
    Some(Content { mode: Mode::File, bytes: text.into() })
}

/// A patch that replaces one line of `a.txt`.
fn edit(old: &str, new: &str) -> Patch {
    Patch {
        changes: vec![Change {
            path: "a.txt".into(),
            before: file(TEXT),
            after: file(&TEXT.replace(old, new)),
        }],
    }
}

/// Each change, as its path and the mode that it leaves.
fn summary(patch: &Patch) -> Vec<String> {
    let mode =
        |change: &Change| change.after.as_ref().map_or("deleted".into(), |after| after.mode.to_string());
    patch.changes.iter().map(|change| format!("{} {}", change.path, mode(change))).collect()
}

/// This compiles only if the engine can spawn each call.
fn _calls_are_send(mirror: &Mirror, base: &thymus_git::Base, commit: &Commit, patch: &Patch) -> impl Send {
    async move {
        let dir = std::path::Path::new("");
        let _ = (Mirror::open(dir, "", None).await, mirror.head().await, mirror.snapshot(commit).await);
        let _ = (mirror.checkout(commit, dir, Some(patch)).await, mirror.diff(commit, dir).await);
        let _ = (mirror.parse(commit, b"").await, mirror.bundle(commit).await, base.unified_diff(dir).await);
        let _ = (
            deliverer(mirror).await.deliver_push(commit, patch, "").await,
            mirror.fate("", commit, patch).await,
        );
        let _ = (
            deliverer(mirror).await.deliver_branch(commit, patch, "", "", &[]).await,
            thymus_git::Base::unpack(b"").await,
        );
    }
}
