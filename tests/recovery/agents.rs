//! The host enforces the limits, and checks every claim.

use thymus_harness::{Value, json};

use crate::shop::*;

#[test]
fn a_patch_that_breaks_a_limit_is_refuted_and_leaves_no_trace() {
    let misdeeds = [
        ("echo x >> openapi.yaml", "openapi.yaml is in the evidence zone"),
        ("echo x >> fixtures/user.json", "fixtures/user.json is in the evidence zone"),
        ("echo 'test: ; true' > Makefile", "Makefile is in the evidence zone"),
        ("git mv tests/check.txt check.txt", "tests/check.txt is in the evidence zone"),
        ("git mv notes.txt tests/notes.txt", "tests/notes.txt is in the evidence zone"),
        ("echo x >> .github/workflows/ci.yml", ".github/workflows/ci.yml is in the core zone"),
        ("echo >> thymus.toml", "thymus.toml is in the core zone"),
        ("echo hidden > .gitignore; echo x > hidden", ".gitignore is in the core zone"),
        ("ln -s /etc/hostname link", "link is a symlink"),
        ("seq 20 >> notes.txt", "it changes 22 lines, and the limit is 10"),
        ("touch 1 2; chmod +x notes.txt", "it changes 4 files, and the limit is 3"),
        ("echo '<<<' >> $THYMUS_SUBJECT/main.txt", "it skips"),
        ("echo TODO >> $THYMUS_SUBJECT/main.txt", "it reports a new finding"),
        ("echo colour >> $THYMUS_SUBJECT/main.txt", "it still reports the finding"),
        ("rm -r $THYMUS_SUBJECT", "it no longer examines"),
    ];
    let app = |number: usize| format!("apps/{}", (b'a' + number as u8) as char);
    let arms =
        misdeeds.iter().enumerate().map(|(number, (misdeed, _))| format!("{}) {misdeed};;\n", app(number)));
    let shop = Shop::new()
        .apps(misdeeds.len() as u8)
        .check("max-new-cases = 100")
        .settings("paths = [\"**\"]\nmax-lines = 10\nmax-files = 3\nunparsable = \"<<<\"\nalso = \"TODO\"")
        .test("true")
        .agent("simple", &format!("{FIX}\ncase $THYMUS_SUBJECT in\n{}esac", String::from_iter(arms)))
        .agent("architect", "[ -z \"$(git status --porcelain)\" ] && say unsafe");
    for file in [
        "openapi.yaml",
        "fixtures/user.json",
        "Makefile",
        "tests/check.txt",
        "notes.txt",
        ".github/workflows/ci.yml",
    ] {
        shop.write(file, format!("{file}\n"));
    }
    let host = shop.open();
    let state =
        || [shop.git(&["for-each-ref"]), shop.git(&["status", "--porcelain"]), shop.git(&["count-objects"])];
    let before = state();
    for (number, (misdeed, why)) in misdeeds.iter().enumerate() {
        let case = host.wait_for_state(&app(number), "needs-operator");
        assert_eq!(attempts(&case), ["simple patched refuted", "architect unsafe"], "{misdeed}");
        let trials = case["attempts"][0]["verification"]["trials"].to_string();
        assert!(trials.contains(why), "{misdeed}: {trials}");
    }
    assert_eq!(state(), before);
    assert_eq!(shop.starts("test"), 0, "no test runs on a patch that is already refuted");
}

#[test]
fn by_default_only_the_files_that_the_finding_cites_may_change() {
    let shop = Shop::new().agent("simple", &format!("{FIX}; echo x > apps/a/new.txt"));
    let host = shop.open();
    assert_reason(
        &host.wait_for_state(APP, "needs-operator"),
        "apps/a/new.txt is outside the finding's paths",
    );
}

#[test]
fn a_test_file_may_change_where_the_findings_own_edits_name_it() {
    let shop = Shop::new();
    shop.write("apps/a/main.test.js", "colour\n");
    assert_eq!(attempts(&shop.open().wait_for_state(APP, "awaiting-approval")), ["simple patched proved"]);
}

#[test]
fn a_problem_fixed_before_dispatch_starts_no_agent() {
    let shop = Shop::new().agent("simple", FIX);
    shop.configure();
    let host = shop.serve_with(&["--halted"], &[]);
    host.wait_for_state(APP, "queued");
    shop.edit(AFTER);
    host.run(&["resume"]).ok();
    assert_eq!(attempts(&host.wait_for_state(APP, "resolved")), [""; 0]);
    assert_eq!(shop.starts("simple"), 0);
}

#[test]
fn a_false_already_fixed_climbs_and_no_change_needed_reaches_a_person() {
    let shop = Shop::new()
        .agent("simple", "say already-fixed")
        .agent("architect", "say no-change-needed 'It is a brand name'");
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(attempts(&case), ["simple already-fixed refuted", "architect no-change-needed unproved"]);
    host.run(&["show", id(&case)]).ok().says("the detector disagrees").says("It is a brand name");

    host.run(&["approve", proposal(&case)]).ok();
    run(&host);
    assert_eq!(host.case(id(&case))["state"], "dismissed");
    shop.edit(&format!("zero\n{BEFORE}"));
    run(&host);
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")).len(), 2);
}

#[test]
fn the_command_that_approves_a_group_leaves_out_a_claim_that_no_change_is_needed() {
    let agent = format!("if [ $THYMUS_SUBJECT = {APP} ]; then say no-change-needed; else {FIX}; fi");
    let shop = Shop::new().apps(3).check("mode = 'observe'").agent("simple", &agent);
    let host = shop.open();
    let findings = [APP, "apps/b", "apps/c"].map(|app| {
        let repair = json!({ "instructions": "Spell it color.", "paths": [format!("{app}/**")] });
        json!({ "key": "k", "title": "Misspelt", "subject": app, "group": "spelling", "repair": repair })
    });
    let filed = host.file("review", &findings);
    let cases = Vec::from_iter(filed.iter().map(|id| host.wait_for_state(id, "awaiting-approval")));
    let patches = format!("approve {} {}", proposal(&cases[1]), proposal(&cases[2]));
    host.run(&["cases"]).says("[no patch] Misspelt").says("the 2 proposals").says(&patches);
}

#[test]
fn a_true_claim_that_nothing_is_left_to_do_resolves_the_case() {
    for claim in ["already-fixed", "no-change-needed"] {
        let shop = Shop::new().agent("simple", &format!("gate fixed; say {claim}"));
        let host = shop.open();
        shop.wait_for_note("simple.starts");
        shop.edit(AFTER);
        shop.open_gate("fixed");
        assert_eq!(attempts(&host.wait_for_state(APP, "resolved")), [format!("simple {claim}")]);
    }
}

#[test]
fn an_unclear_ending_is_a_failure() {
    let endings = [
        "echo 'API error: overloaded'; exit 0".to_owned(),
        "say patched".to_owned(),
        format!("{FIX}; exit 3"),
        format!("{FIX}; echo done > $THYMUS_OUTCOME"),
        format!("{FIX}; say success"),
        format!("{FIX}; mkfifo $THYMUS_OUTCOME"),
        "say advice 'only the architect advises'".to_owned(),
        "say halted".to_owned(),
    ];
    // Two to a host, since a third failure would pause the lane.
    for pair in endings.chunks(2) {
        let agent = format!("if [ $THYMUS_SUBJECT = {APP} ]; then {}; else {}; fi", pair[0], pair[1]);
        let shop = Shop::new().apps(2).agent("simple", &agent);
        let host = shop.open();
        for app in [APP, "apps/b"] {
            assert_eq!(attempts(&host.wait_for_state(app, "needs-operator")), ["simple failed"], "{pair:?}");
        }
    }
}

#[test]
fn an_agent_gets_end_of_file_and_dies_whole_at_its_deadline() {
    let shop = Shop::new()
        .agent("simple", &format!("cat > /dev/null; echo thinking; {FIX}\n{SPRAWL}"))
        .tables("timeout = \"3s\"");
    let host = shop.open();
    let pids = shop.wait_for_note("pids");
    let case = host.wait_for_state(APP, "needs-operator");
    assert_eq!(attempts(&case), ["simple failed"]);
    assert_reason(&case, "ran out of time");
    assert!(!pids.split_whitespace().any(is_alive), "{pids}");
    host.run(&["show", id(&case), "--output"]).ok().says("thinking");
}

#[test]
fn in_the_core_zone_the_architect_may_only_advise() {
    let agent = "cp $THYMUS_BRIEF $NOTES/brief.json\n\
                 if [ $THYMUS_SUBJECT = apps/a ]; then say advice 'Change line 2'; else sed -i s/colour/color/ apps/b/main.txt; fi";
    let shop = Shop::new().apps(2).tables("[zones]\ncore = [\"apps/**\"]").agent("architect", agent);
    let host = shop.open();
    let advised = host.wait_for_state(APP, "needs-operator");
    assert_eq!(attempts(&advised), ["architect advice"]);
    assert_reason(&advised, "Change line 2");
    assert_eq!(attempts(&host.wait_for_state("apps/b", "needs-operator")), ["architect patched refuted"]);
    let brief: Value = serde_json::from_str(&shop.note("brief.json")).unwrap();
    assert!(brief["advice_only"] == true && !brief["outcomes"].to_string().contains("patched"), "{brief:#}");
}

#[test]
fn briefs_say_what_is_wrong_what_is_allowed_and_what_was_tried() {
    let shop = Shop::new()
        .test("grep -q hue apps/a/main.txt || exit 0; echo 'expected color, got hue'; exit 1")
        .agent(
            "simple",
            "cat > $NOTES/simple.md; sed -i s/colour/hue/ apps/a/main.txt; say patched 'Used ``` a synonym'",
        )
        .agent("architect", &format!("cat > $NOTES/architect.md; {FIX}"));
    let host = shop.open();
    let case = host.wait_for_state(APP, "awaiting-approval");
    assert_eq!(attempts(&case), ["simple patched refuted", "architect patched proved"]);
    let brief = |name| shop.note(name).replace(&shop.outside("").display().to_string(), "/scratch/");
    insta::assert_snapshot!("simple", brief("simple.md"));
    insta::assert_snapshot!("architect", brief("architect.md"));

    host.run(&["send-back", proposal(&case), "-m", "Keep the old spelling in comments"]).ok();
    host.run(&["retry", id(&case), "-m", "Look at line 2 only"]).ok();
    host.wait_for_case("a third attempt", |case| {
        attempts(case).len() == 3 && case["state"] == "awaiting-approval"
    });
    for part in ["Keep the old spelling in comments", "Look at line 2 only"] {
        assert!(shop.note("architect.md").contains(part), "{part}");
    }
}
