//! Code that a detector no longer sees is not fixed.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use thymus_harness::Project;

use crate::shop::*;

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[test]
fn code_that_goes_where_it_cannot_be_read_is_skipped_by_name() {
    let shop = Shop::new();
    let apps = ["apps/a", "apps/lfs", "apps/linked", "apps/module", "apps/name", "apps/wide"];
    for app in apps {
        shop.write(&format!("{app}/src/main.txt"), BEFORE).write(&format!("{app}/main.txt"), "");
    }
    let host = shop.open();
    let cases = apps.map(|app| host.wait_for_state(app, "awaiting-approval"));

    // The first app is truly rid of it, though it has a picture that no search reads.
    shop.git(&["rm", "-r", "--quiet", "apps/a/src", "apps/linked/src", "apps/module/src", "apps/name/src"]);
    shop.write("apps/a/logo.png", b"\x89PNG\0");
    shop.write(
        "apps/lfs/src/main.txt",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 21\n",
    );
    shop.write("apps/wide/src/main.txt", utf16(BEFORE));
    std::os::unix::fs::symlink("../../../elsewhere", shop.path("apps/linked/src")).unwrap();
    fs::write(shop.path("apps/name").join(OsStr::from_bytes(b"\xe9t\xe9.txt")), BEFORE).unwrap();
    let module = format!("160000,{},apps/module/src", shop.git(&["rev-parse", "HEAD"]).trim());
    fs::create_dir(shop.path("apps/module/src")).unwrap();
    shop.git(&["update-index", "--add", "--cacheinfo", &module]);
    shop.commit("Keep the same code in other ways");

    assert_eq!(run(&host), "partial");
    let problems = host.runs()[0]["problems"].to_string();
    for cause in ["LFS pointer", "is a symlink", "src is a submodule", "not UTF-8", "main.txt is in UTF-16"] {
        assert!(problems.contains(cause), "{cause} is not in {problems}");
    }
    let resolved = cases.iter().filter(|case| host.case(id(case))["state"] == "resolved");
    assert_eq!(Vec::from_iter(resolved.map(|case| text(case, "/subject"))), [APP]);

    // Nor does the look before a delivery take it for fixed.
    host.run(&["approve", proposal(&cases[5])]).ok();
    host.wait_for_case("a stall", |_| host.run(&["log"]).stdout.contains("could not examine apps/wide"));
}

#[test]
fn an_app_with_a_backslash_in_its_name_gets_a_proposal() {
    let spec = |field: &str| {
        let invoice =
            thymus_harness::json!({ "required": [field], "properties": { field: { "type": "string" } } });
        let reply = thymus_harness::json!({ "200": { "schema": { "$ref": "#/definitions/Invoice" } } });
        let paths = thymus_harness::json!({ "/invoice": { "get": { "responses": reply } } });
        thymus_harness::json!({ "swagger": "2.0", "paths": paths, "definitions": { "Invoice": invoice } })
            .to_string()
    };
    let project = Project::new();
    project.write("openapi.json", spec("due_on")).write("openapi.new.json", spec("dueOn"));
    project.write("apps/web/index.js", "export const a = 1;\n");
    project.write("apps/old\\portal/due.js", "export const due = (invoice) => invoice.due_on;\n");
    let settings = r#"{ spec = "openapi.json", current = "openapi.new.json", apps = "apps/*" }"#;
    project.write("thymus.toml", format!("[checks.api]\ndetector = \"api-drift\"\nsettings = {settings}\n"));
    project.commit("Start");
    project.serve().wait_for_state("apps/old\\portal", "awaiting-approval");
}
