use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    process::Command,
    sync::Arc,
};

use thymus_model::{Change, Content, Edit, Location, Mode, Patch, globs};
use thymus_repo::{Budget, Error, Hit, Tree};

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn git(root: &Path, args: &[&str]) {
    assert!(Command::new("git").args(args).current_dir(root).output().unwrap().status.success());
}

fn tree(files: &[(&str, &str)]) -> Tree {
    Tree::in_memory(files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())))
}

fn edit(line: u32, column: u32, old: &str, new: &str) -> Edit {
    Edit { at: Location { path: "a".into(), line, column }, old: old.into(), new: new.into() }
}

fn budget() -> Budget {
    Budget::new(1 << 20)
}

fn shown(hits: &[Hit]) -> Vec<String> {
    let show = |hit: &Hit| {
        let parts =
            hit.captures.iter().map(|part| format!(" {}@{}={}", part.name, part.at.column, part.text));
        format!("{}:{}:{} {}{}", hit.at.path, hit.at.line, hit.at.column, hit.text, parts.collect::<String>())
    };
    hits.iter().map(show).collect()
}

#[test]
fn a_working_tree_has_what_git_would_track_and_no_secret() {
    let outer = tempfile::tempdir().unwrap();
    let root = &outer.path().join("repo");
    write(outer.path(), &[("outside", "x"), (".gitignore", "*.js")]);
    let files =
        ["a.js", ".dot", "out/kept", "out/built", "data/db", ".env", "app/.ENV.local", ".thymus/token"];
    write(root, &files.map(|path| (path, "x")));
    write(root, &[(".gitignore", "out/")]);
    let links = [("in", "a.js"), ("up", "../outside"), ("env", ".env"), ("db", "data/db"), ("dir", "..")];
    links.iter().for_each(|(link, target)| symlink(target, root.join(link)).unwrap());
    let open = || Tree::open(root, &[root.join("data")]).unwrap();
    assert_eq!(open().files("**").unwrap(), [".dot", ".gitignore", "a.js"]);

    git(root, &["init"]);
    git(root, &["add", "-f", "out/kept", ".env"]);
    let tree = open();
    assert_eq!(tree.files("**").unwrap(), [".dot", ".gitignore", "a.js", "out/kept"]);
    for path in ["a.js", "./a.js", "out/../a.js", "in", "out/kept"] {
        assert_eq!(tree.read(path).unwrap(), b"x", "{path}");
    }
    let absolute = outer.path().join("outside");
    let forbidden = ["up", "env", "db", "dir/outside", "../outside", ".git/HEAD", absolute.to_str().unwrap()];
    for path in forbidden.iter().chain(&files[3..]) {
        assert!(matches!(tree.read(path), Err(Error::Forbidden { .. })), "{path}");
    }
    assert_eq!(tree.read("none"), Err(Error::NotFound("none".into())));

    let names = links.iter().map(|(link, _)| link).chain(&["a.js", ".env"]).map(|name| name.to_string());
    let snapshot = Tree::listed(root, names).unwrap();
    assert_eq!(snapshot.files("**").unwrap(), ["a.js"]);
    assert!(matches!(snapshot.read("up"), Err(Error::Forbidden { .. })));

    let narrowed = tree.narrowed(Arc::new(globs(["in", ".dot"]).unwrap()));
    assert_eq!(narrowed.files("**").unwrap(), [".dot"]);
    assert_eq!(narrowed.read("in"), Err(Error::NotGranted("a.js".into())));
    assert_eq!(narrowed.files("out/*"), Err(Error::NotGranted("out/*".into())));
}

#[test]
fn a_path_in_a_submodule_is_missing_for_that_reason() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("spec")).unwrap();
    let snapshot = Tree::listed(root.path(), ["spec"]).unwrap();
    let (path, submodule) = ("spec/v1/openapi.json".into(), "spec".into());
    assert_eq!(snapshot.read("spec/v1/openapi.json"), Err(Error::InSubmodule { path, submodule }));
    assert_eq!(snapshot.read("spec.json"), Err(Error::NotCommitted("spec.json".into())));
}

#[test]
fn a_patch_overlays_the_folder_and_a_fix_writes_it() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("a", "\u{feff}é old\r\nold\r\n"), ("gone", "x")]);
    fs::set_permissions(root.path().join("a"), fs::Permissions::from_mode(0o750)).unwrap();
    let tree = Tree::open(root.path(), &[]).unwrap();
    let fix = tree.patch_for(&[edit(2, 1, "old", "ü"), edit(1, 3, "old", "new")]).unwrap();
    let fixed = "\u{feff}é new\r\nü\r\n".as_bytes();
    assert_eq!(fix.changes[0].after, Some(Content { mode: Mode::Executable, bytes: fixed.to_vec() }));

    let add = |path: &str, mode| Change {
        path: path.into(),
        before: None,
        after: Some(Content { mode, bytes: vec![] }),
    };
    let gone = Change { path: "gone".into(), before: None, after: None };
    let changes = vec![add(".env", Mode::File), add("b", Mode::File), gone, add("link", Mode::Symlink)];
    let patched = tree.patched(&fix).patched(&Patch { changes });
    assert_eq!(patched.files("*").unwrap(), ["a", "b"]);
    assert_eq!(patched.read("a").unwrap(), fixed);
    assert_eq!(patched.read("gone"), Err(Error::NotFound("gone".into())));
    assert_ne!(patched.digest(["a"]), tree.digest(["a"]));

    tree.write(&fix).unwrap();
    assert_eq!(patched.digest(["a"]), tree.digest(["a"]));
    assert_eq!(root.path().join("a").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(tree.write(&fix).unwrap_err().to_string().contains("has changed"));
}

#[test]
fn edits_that_do_not_fit_are_refused() {
    let tree = tree(&[("a", "one two\n")]);
    for (edits, why) in [
        (vec![edit(1, 2, "one", "")], "expects `one`"),
        (vec![edit(1, 1, "one t", ""), edit(1, 5, "two", "")], "overlaps"),
        (vec![edit(1, 1, "one", ""), edit(1, 1, "one", "")], "overlaps"),
        (vec![edit(1, 9, "", "x")], "past the end"),
        (vec![edit(3, 1, "", "x")], "past the end"),
    ] {
        assert!(tree.patch_for(&edits).unwrap_err().to_string().contains(why), "{edits:?}");
    }
    let patch =
        tree.patch_for(&[edit(1, 1, "one", "1"), edit(1, 1, "", ">"), edit(2, 1, "", "end")]).unwrap();
    assert_eq!(tree.patched(&patch).read("a").unwrap(), b">1 two\nend");
}

#[test]
fn editing_every_hit_is_replacing_every_match() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces: [&[u8]; 9] = [
        b"old",
        b" ",
        b"\n",
        b"\r\n",
        b"\r",
        "é".as_bytes(),
        "🙂".as_bytes(),
        "\u{feff}".as_bytes(),
        b"\xe9",
    ];
    for _ in 0..300 {
        let parts: Vec<_> = (0..random.usize(..30)).map(|_| random.choice(pieces).unwrap()).collect();
        let tree = Tree::in_memory([("a".to_owned(), parts.concat())]);
        let hits = tree.search("old", "a", &budget()).unwrap();
        let mut edits: Vec<_> =
            hits.into_iter().map(|hit| Edit { at: hit.at, old: hit.text, new: "ñ".into() }).collect();
        random.shuffle(&mut edits);
        let expected: Vec<_> =
            parts.iter().map(|part| if *part == b"old" { "ñ".as_bytes() } else { part }).collect();
        assert_eq!(tree.patched(&tree.patch_for(&edits).unwrap()).read("a").unwrap(), expected.concat());
    }
}

#[test]
fn search_finds_text_within_its_budget() {
    let big = "a".repeat(1 << 20);
    let tree = tree(&[("x/a", "é k=1\r\nk=22\r\n"), ("x/b", "k=3\0"), ("xy/a", "k=4"), ("big", &big)]);
    let hits = tree.search(r"k=(?<v>\d+)$", "x/**", &budget()).unwrap();
    assert_eq!(shown(&hits), ["x/a:1:3 k=1 v@5=1", "x/a:2:1 k=22 v@3=22"]);
    assert!(matches!(tree.search("(", "**", &budget()), Err(Error::Invalid(_))));
    assert!(matches!(tree.search("a", "big", &budget()), Err(Error::OverLimit(_))));
    assert!(matches!(tree.search("[ab]{5000}c", "big", &budget()), Err(Error::OverLimit(_))));
    let stopped = budget();
    stopped.stop();
    assert!(tree.search("k", "**", &stopped).is_err());
}

#[test]
fn syntax_search_takes_a_pattern_or_a_rule() {
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    let js = "// f(no)\nlet é = f(a.b, 2); g(f(1))";
    let tree =
        tree(&[("a.js", js), ("b.py", "f(c)"), ("c.md", "f(d)"), ("d.lua", "f(e)"), ("e.json", &deep)]);
    let search = |rule, glob| tree.search_syntax(rule, glob, &budget());
    let hits = search("f($$$ARGS)", "{a,b,c}.*").unwrap();
    assert_eq!(
        shown(&hits),
        ["a.js:2:9 f(a.b, 2) ARGS@11=a.b, 2", "a.js:2:22 f(1) ARGS@24=1", "b.py:1:1 f(c) ARGS@3=c"]
    );
    let hits = search("rule:\n  pattern: f($X)\n  inside: {kind: arguments}", "*.js").unwrap();
    assert_eq!(shown(&hits), ["a.js:2:22 f(1) X@24=1"]);
    for (rule, glob, why) in [
        ("f($X)", "*.lua", "no grammar for Lua"),
        ("rule: {kind: nonsense}", "*.js", "not valid JavaScript"),
        ("rule: {kind", "*.js", "not valid"),
        ("rule: {matches: a}\nutils: {a: {kind: number}}", "*.js", "`utils`"),
        ("rule: {kind: array}", "*.json", "nests deeper"),
    ] {
        let error = search(rule, glob).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    for extension in "c css go html java js json kt py rs swift tsx ts yaml".split(' ') {
        let tree = self::tree(&[(&format!("a.{extension}"), "x")]);
        assert!(tree.search_syntax("rule: {kind: ERROR}", "*", &budget()).is_ok(), "{extension}");
    }
}

#[test]
fn a_regex_may_match_bytes_as_the_fake_hosts_does() {
    let tree = tree(&[("a.js", "é(load)"), ("b.js", "it.load")]);
    let found = tree.search_files(r"(?-u)[^.\w]load", "**", &Budget::new(usize::MAX)).unwrap();
    assert_eq!(found.files, ["a.js"]);
}
