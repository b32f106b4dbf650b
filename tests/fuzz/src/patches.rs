//! Edits, searches and diffs.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use thymus_git::{Error, Fit, Mirror};
use thymus_model::{Edit, Finding, Limits, Location, Recovery, Zones, check_path};
use thymus_repo::{Budget, Tree};

use crate::fuzz;

const TEXT: &str = "\u{feff}let colour = 'é';\r\n\tlog(colour, \"🦀\");\n\nend(colour)";

#[test]
fn an_edit_at_a_search_hit_changes_that_text_and_no_other_byte() {
    fuzz(300, |mutator| {
        let bytes = mutator.bytes(TEXT);
        let tree = Tree::in_memory([("a.js".to_owned(), bytes.clone())]);
        let hits = tree.search("colour", "a.js", &Budget::new(64 << 20)).unwrap();
        let edits = hits.into_iter().map(|hit| Edit { at: hit.at, old: hit.text, new: "color".into() });
        let Some(change) = tree.patch_for(&Vec::from_iter(edits)).unwrap().changes.pop() else {
            return false;
        };
        let latin1 = |bytes: &[u8]| String::from_iter(bytes.iter().copied().map(char::from));
        assert_eq!(latin1(&change.after.unwrap().bytes), latin1(&bytes).replace("colour", "color"));
        true
    });
}

#[test]
fn a_search_by_any_regex_or_rule_ends() {
    fuzz(100, |mutator| {
        let (tree, budget) =
            (Tree::in_memory([("a.js".to_owned(), mutator.bytes(TEXT))]), Budget::new(1 << 20));
        let rules = ["log($A, $$$B)", "rule: {kind: identifier, inside: {pattern: 'end($A)', stopBy: end}}"];
        let hits = match mutator.random.bool() {
            true => {
                tree.search(&mutator.like(&[r"(?<a>c\w+)|^(?<b>.{0,3})$", r"(?i)\b[^é]?"]), "**", &budget)
            }
            false => tree.search_syntax(&mutator.like(&rules), "**", &budget),
        };
        hits.inspect_err(|error| assert_ne!(error.to_string(), "the search broke down")).is_ok()
    });
}

#[test]
fn a_finding_is_refused_or_makes_a_patch_that_can_be_judged() {
    let tree = Tree::in_memory(["a.js", "b/c.js"].map(|path| (path.to_owned(), TEXT.into())));
    let zones = Zones::new(&[], &[], &[]).unwrap();
    let at = |path: &str, line, column| Location { path: path.into(), line, column };
    let edits = [at("a.js", 1, 5), at("a.js", 4, 5), at("b/c.js", 2, 6)];
    let edits = edits.map(|at| Edit { at, old: "colour".into(), new: "color".into() }).into();
    let repair = Some(thymus_model::Repair { edits, paths: vec!["**/*.js".into()], ..Default::default() });
    let [key, subject, title] = ["key", "app", "title"].map(String::from);
    let sound = serde_json::json!(Finding { key, subject, title, repair, ..Finding::default() });
    fuzz(500, |mutator| {
        let mut json = sound.clone();
        json["repair"] = mutator.json(&sound["repair"]);
        let Ok(Ok(sighting)) = serde_json::from_value(json).map(|finding| tree.sighting(finding)) else {
            return false;
        };
        let (finding, patch) = (&sighting.finding, tree.patch_for(sighting.finding.edits()).unwrap());
        let size = |patch: &Tree| {
            ["a.js", "b/c.js"].map(|path| patch.read(path).unwrap().len()).iter().sum::<usize>()
        };
        let grown = finding.edits().iter().map(|edit| edit.new.len() as isize - edit.old.len() as isize);
        assert_eq!(size(&tree.patched(&patch)) as isize - size(&tree) as isize, grown.sum::<isize>());
        let breaches = Limits::of(finding, &zones, &Recovery::default()).breaches(&patch, &zones);
        assert!(patch.is_empty() || patch.unified().contains("diff --git"), "{breaches:?}");
        true
    });
}

fn git(folder: &Path, args: &[&str]) -> Vec<u8> {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    let output =
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Commits some files, and gives a diff of each kind against them.
fn diffs(repo: &Path) -> Vec<Vec<u8>> {
    let write = |path: &str, bytes: &[u8]| fs::write(repo.join(path), bytes).unwrap();
    fs::create_dir_all(repo.join("src")).unwrap();
    ["a.js", "src/é b.js"].iter().for_each(|path| write(path, TEXT.as_bytes()));
    symlink("src", repo.join("link")).unwrap();
    [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]]
        .iter()
        .for_each(|args| drop(git(repo, args)));
    let changes: [&dyn Fn(); 5] = [
        &|| write("a.js", TEXT.replace("end", "fin").as_bytes()),
        &|| write("src/new.bin", b"\0\x01\x02"),
        &|| fs::rename(repo.join("src/é b.js"), repo.join("src/c.js")).unwrap(),
        &|| symlink("../a.js", repo.join("src/up")).unwrap(),
        &|| fs::remove_file(repo.join("link")).map(|()| write("link", b"x\n")).unwrap(),
    ];
    let diff = |change: &dyn Fn()| {
        change();
        git(repo, &["add", "--all"]);
        let diff = git(repo, &["diff", "--cached", "--binary"]);
        git(repo, &["reset", "-q", "--hard"]);
        diff
    };
    changes.map(diff).into()
}

#[test]
fn a_submitted_diff_is_refused_for_good_or_is_read_back_from_its_checkout() {
    let (scratch, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let [repo, mirror, work] = ["repo", "mirror", "work"].map(|name| scratch.path().join(name));
    let diffs = diffs(&repo);
    let mirror = runtime.block_on(Mirror::open(mirror, repo.to_str().unwrap(), None)).unwrap();
    let base = runtime.block_on(mirror.head()).unwrap();
    fuzz(40, |mutator| {
        let diff = mutator.random.choice(&diffs).unwrap();
        let diff = match mutator.random.bool() {
            true => mutator.bytes(diff),
            // A path is named several times, and git wants them to agree.
            false => String::from_utf8_lossy(diff)
                .replace("src/", &mutator.like(&["src/", "link/", "a.js/", "../"]))
                .into(),
        };
        runtime.block_on(async {
            let patch = match mirror.parse(&base, &diff).await {
                Ok(patch) if !patch.is_empty() => patch,
                Ok(_) | Err(Error::BadPatch(_)) => return false,
                Err(error) => panic!("a bad diff is no reason to try again, nor to call a person: {error}"),
            };
            patch.paths().for_each(|path| check_path(path).unwrap());
            assert_eq!(mirror.applies(&base, &patch).await, Ok(Fit::Before));
            let _ = fs::remove_dir_all(&work);
            mirror.checkout(&base, &work, Some(&patch)).await.unwrap();
            assert_eq!(mirror.diff(&base, &work).await.unwrap().unified(), patch.unified());
            assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 3, "it wrote outside the checkout");
            true
        })
    });
}
