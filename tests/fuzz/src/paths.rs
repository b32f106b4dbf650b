//! Paths, globs and zones.

use std::{fs, os::unix::fs::symlink, path::Path, sync::Arc};

use thymus_model::{Zone, Zones, check_path, globs, literal_glob};
use thymus_repo::{Budget, Tree};

use crate::fuzz;

#[test]
fn no_path_or_glob_reads_what_is_not_granted() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("repo");
    let (open, shut) = (["src/a.js", "src/é [1].js"], ["docs/b.md", "src/.env", ".git/config", "../outside"]);
    for (paths, text) in [(&open[..], "open"), (&shut, "shut")] {
        for path in paths.iter().map(|path| root.join(path)) {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
    }
    let links = [("src/up", ".."), ("src/out", "../../outside"), ("src/env", ".env"), ("src/same", "a.js")];
    links.iter().for_each(|(link, target)| symlink(target, root.join(link)).unwrap());
    let listed = open.iter().chain(&shut[..3]).chain(links.iter().map(|(link, _)| link));
    let tree = Tree::listed(&root, listed).unwrap();
    let tree = tree.narrowed(Arc::new(globs(["src/**"]).unwrap()));

    let folders = ["src/", "../", "./", "up/", "**/"];
    let names = ["out", "outside", "env", "same", "a.js", "docs/b.md", ".env", ".git/config", "*"];
    fuzz(1000, |mutator| {
        let folders = String::from_iter((0..mutator.random.u8(..4)).map(|_| mutator.pick(&folders)));
        let name = mutator.pick(&names);
        let path = mutator.like(&[&format!("src/{folders}{name}")]);
        assert!(tree.files(&path).unwrap_or_default().iter().all(|file| open.contains(file)), "{path}");
        assert_eq!(tree.search("shut", &path, &Budget::new(1 << 20)).unwrap_or_default(), []);
        tree.read(&path).inspect(|bytes| assert_eq!(bytes, b"open", "{path}")).is_ok()
    });
}

#[test]
fn a_path_that_is_accepted_has_one_spelling_and_stays_in_its_zone() {
    let zones = Zones::new(&["deploy/**".into()], &[], &["**".into()]).unwrap();
    fuzz(500, |mutator| {
        let path = mutator.like(&["a/b.js", "é/{x}/[y]*?.js", "a\\b/.gitx/c", "!a/-b"]);
        if check_path(&path).is_err() || path.len() > 4096 {
            return false;
        }
        let plain = Path::new(&path).components().map(|part| part.as_os_str().to_str().unwrap());
        assert!(Path::new(&path).is_relative() && Vec::from_iter(plain).join("/") == path);
        let itself = globs([literal_glob(&path)]).unwrap();
        assert!(
            itself.is_match(&path)
                && !itself.is_match(format!("{path}x"))
                && !itself.is_match(format!("x{path}"))
        );
        for core in [format!("{path}/thymus.toml"), format!(".github/{path}"), format!("Deploy/{path}")] {
            assert!(zones.of(&core) == Zone::Core && !zones.auto_approves(&core), "{core:?}");
        }
        assert_ne!(zones.of(&format!("tests/{path}")), Zone::Product);
        true
    });
}
