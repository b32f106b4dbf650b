//! No grant lets a command change the code that the host runs, or its config.

use std::{fs, os::unix::fs::symlink};

use thymus_harness::{Output, binary, json, scripted, wait_for};

use crate::shop::{APP, FIX, Shop};

/// Shell that notes which of these it can do.
fn tries(actions: &[&str]) -> String {
    let each = actions.iter().map(|action| format!("({action}) 2>/dev/null >&2 && echo '{action}'\n"));
    format!("{{\n{}echo tried\n}} > $NOTES/could", String::from_iter(each))
}

#[test]
fn a_wide_grant_reaches_neither_the_cache_nor_the_config_nor_the_binary() {
    let shop = Shop::new();
    let home = shop.outside("home");
    shop.write("../home/.cache/pip/old", "").write("../home/bin/other", "").write("../home/ops/notes", "");
    fs::copy(binary(), home.join("bin/thymus")).unwrap();
    fs::copy(scripted(), home.join("ops/own.wasm")).unwrap();
    symlink("ops/real.toml", home.join("linked.toml")).unwrap();
    let allowed = ["echo > .cache/pip/new", "echo > bin/other", "echo > ops/notes", "bin/thymus --version"];
    let denied = [
        "mkdir -p .cache/thymus/detectors && echo > .cache/thymus/detectors/planted",
        "mkdir -p .cache/thymus/tools && echo > .cache/thymus/tools/planted",
        "mv .cache/thymus .cache/pip",
        "cat ops/real.toml",
        "echo >> ops/real.toml",
        "ln -sf ops/notes linked.toml",
        "echo >> ops/own.wasm",
        "mv bin/other bin/thymus",
        "mv bin elsewhere",
    ];
    let actions = [&allowed[..], &denied].concat();
    let agent = shop.program("simple", &format!("cd {}\n{}", home.display(), tries(&actions)));
    let config = format!(
        "[repos.shop]\nurl = {:?}\n[checks.own]\ndetector = 'ops/own.wasm'\n\
         [rungs.simple]\ncommand = [{agent:?}]\nwrite = ['~/', '../notes']",
        shop.root()
    );
    shop.write("../home/ops/real.toml", config).commit("Start");
    let mut serve = shop.command(home.join("bin/thymus"));
    serve.args(["serve", "--listen", "127.0.0.1:0", "--config"]).arg(home.join("linked.toml"));
    let mut host = shop.spawn(&mut serve);
    host.wait_for_output("listening on ");
    let finding =
        json!({ "key": "k", "title": "It fails", "repair": { "instructions": "Mend it", "paths": ["**"] } });
    Output::of(&mut shop.thymus(&["file", "--source", "ci"]), finding.to_string()).ok();
    let could = wait_for("the agent", || Some(shop.note("could")).filter(|it| it.ends_with("tried\n")));
    assert_eq!(could, allowed.join("\n") + "\ntried\n");
}

#[test]
fn a_wrapper_is_told_to_share_none_of_them() {
    let shop = Shop::new();
    shop.write("../home/.cache/pip/old", "").write("../home/.cache/thymus/detectors/entry", "");
    let wrapper = shop.program("wrapper", r#"echo "$THYMUS_WRITE" >> $NOTES/shared; exec "$@""#);
    let agent = shop.program("simple", FIX);
    let tables =
        format!("[confine]\nwrapper = [{wrapper:?}]\n[rungs.simple]\ncommand = [{agent:?}]\nwrite = ['..']");
    let shop = shop.tables(&tables);
    shop.open().wait_for_state(APP, "awaiting-approval");
    let shared = shop.note("shared");
    let reaches = |path: &str| shared.lines().any(|folder| shop.outside(path).starts_with(folder));
    assert!(reaches("home/.cache/pip") && reaches("notes"), "{shared}");
    for path in ["home/.cache/thymus/detectors", "repo/thymus.toml", "repo/.thymus", "wrapper.sh"] {
        assert!(!reaches(path), "{path} is under one of {shared}");
    }
}
