//! A detector learns of all the code that it cannot read, and gets the host's parsers.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use serde_json::json;
use thymus_harness::Project;

use crate::{configure, project, scan};

const SEARCH: &str = "settings.search-files = ['due_on', 'app/**']";

fn add_submodule(project: &Project, path: &str) {
    fs::create_dir_all(project.path(path)).unwrap();
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},{path}", "1".repeat(40))]);
}

#[test]
fn scan_and_a_host_name_the_same_paths_that_they_cannot_search() {
    let project = project(SEARCH);
    let wide: Vec<_> = "\u{feff}due_on".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("app/a.js", "due_on").write("app/b.js", "other").write("app/latin.js", b"\xe9 due_on");
    project.write("app/nul.js", "\0due_on").write("app/wide.js", wide);
    project.write("app/lfs.js", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    symlink("../../elsewhere", project.path("app/out")).unwrap();
    symlink("../app/a.js", project.path("app/within.js")).unwrap();
    let mut expected = vec![
        "app/a.js matches",
        "app/latin.js matches",
        "app/lfs.js is a Git LFS pointer",
        "app/nul.js holds NUL bytes",
        "app/out is a symlink that leads outside the repo",
        "app/sdk is a submodule whose files are not here",
        "app/wide.js is UTF-16 or UTF-32, not UTF-8",
    ];
    // Not every file system takes such a name.
    if fs::write(project.path("app").join(OsStr::from_bytes(b"\xe9.js")), "due_on").is_ok() {
        expected.push("app/\u{fffd}.js has a name that is not UTF-8");
    }
    add_submodule(&project, "app/sdk");
    add_submodule(&project, "apple");
    project.commit("Start");
    assert_eq!(scan(&project, "clean").json()["runs"][0]["notes"], json!(expected));

    let _host = project.serve();
    let output = project.run(&["run", "test", "--output"]).ok().never_says("apple").never_says("within");
    expected.iter().fold(output, |output, line| output.says(line));
}

#[test]
fn a_submodule_that_is_checked_out_is_searched_and_one_round_the_glob_is_named() {
    let project = project(SEARCH);
    project.write("app/sdk/a.js", "due_on");
    project.git(&["-C", "app/sdk", "init"]);
    project.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},app/sdk", "1".repeat(40))]);
    add_submodule(&project, "absent");
    assert_eq!(scan(&project, "clean").json()["runs"][0]["notes"], json!(["app/sdk/a.js matches"]));
    configure(&project, "settings.search-files = ['due_on', 'absent/src/*.js']");
    scan(&project, "clean").says("absent is a submodule");
}

#[test]
fn a_file_that_is_too_large_fails_no_search_for_files() {
    let project = project(SEARCH);
    project.write("app/a.js", "due_on");
    let mut large = File::create(project.path("app/large.sql")).unwrap();
    large.write_all(&[b'a'; 10_000]).unwrap();
    large.set_len(65 << 20).unwrap();
    let notes = &scan(&project, "clean").json()["runs"][0]["notes"];
    assert_eq!(*notes, json!(["app/a.js matches", "app/large.sql is too large to search"]));
}

#[test]
fn a_text_with_no_tree_is_an_answer_and_not_a_fault() {
    let project = project(
        "settings.parse = [['ruby', 'a'], ['python', 'bad'], ['cobol', 'a'], ['lua', 'a'], ['go', 'large']]",
    );
    project.write("a", "a.b").write("bad", "?").write("large", " ".repeat(5 << 20));
    let json = scan(&project, "clean").json();
    let notes: Vec<_> =
        json["runs"][0]["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap()).collect();
    assert_eq!(notes[0], "program call identifier identifier");
    assert!(notes[1].contains("ERROR"), "{notes:?}");
    assert!(
        notes[2].contains("no grammar for `cobol`") && notes[3].contains("no grammar for `lua`"),
        "{notes:?}"
    );
    assert_eq!(notes[4], "error: it is larger than 4 MiB");
}

#[test]
fn the_trees_of_one_call_are_bounded_by_the_runs_memory() {
    let project = project("limits.memory = '8MiB'\nsettings.parse = [['json', 'list']]");
    project.write("list", format!("[{}1]", "1,".repeat(150_000)));
    scan(&project, "failed").says("raise the check's `limits.memory`");
}

#[test]
fn a_text_that_its_grammar_cannot_get_through_costs_only_its_own_tree() {
    let project = project("settings.parse = [['ruby', 'nonsense'], ['ruby', 'a']]");
    project.write("nonsense", "def a\n".to_owned() + &"<!--".repeat(500_000)).write("a", "a");
    let notes = &scan(&project, "clean").json()["runs"][0]["notes"];
    assert_eq!(*notes, json!(["error: parsing it took over 15 s", "program identifier"]));
}
