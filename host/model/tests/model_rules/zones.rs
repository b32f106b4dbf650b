//! Zones, and the limits on a patch.

use crate::rig::*;

#[test]
fn every_path_has_a_zone() {
    let core = "thymus.toml apps/a/thymus.toml detectors/x.wasm .github/workflows/ci.yml .gitlab-ci.yml Jenkinsfile \
                CODEOWNERS docs/CODEOWNERS AGENTS.md apps/a/claude.md .cursor/rules/a .gitattributes deploy/run.sh";
    let evidence = "openapi.yaml api/Swagger.json test/a.js src/a.test.ts src/__snapshots__/a.snap fixtures/a.json \
                    pkg/a_test.go test_a.py conftest.py Makefile apps/a/package.json jest.config.js Cargo.toml";
    let product =
        "src/a.js src/contest.js src/latest.ts src/specials/a.js github/a.js README.md deployment.js";
    let zones = zones(true);
    for (zone, paths) in [(Zone::Core, core), (Zone::Evidence, evidence), (Zone::Product, product)] {
        paths.split_whitespace().for_each(|path| assert_eq!(zones.of(path), zone, "{path}"));
    }
}

fn change(path: &str, before: Option<(Mode, &str)>, after: Option<(Mode, &str)>) -> Change {
    let [before, after] =
        [before, after].map(|side| side.map(|(mode, text)| Content { mode, bytes: text.into() }));
    Change { path: path.into(), before, after }
}

#[test]
fn a_patch_keeps_to_the_findings_limits() {
    let text = |text| Some((Mode::File, text));
    let edit = |path| change(path, text("a\n"), text("b\n"));
    let rename = |from, to| vec![change(from, text("a\n"), None), change(to, None, text("a\n"))];
    let mut finding = edits("x").finding;
    let repair = finding.repair.as_mut().unwrap();
    let named = Location { path: "src/named.test.js".into(), line: 1, column: 1 };
    repair.edits.push(Edit { at: named, ..repair.edits[0].clone() });
    (repair.paths, repair.max_files, repair.max_lines) =
        (vec!["src/**".into(), "*".into()], Some(2), Some(1000));
    let zones = zones(false);
    let limits = Limits::of(&finding, &zones, &Recovery { max_lines: 4, ..Recovery::default() });

    for (changes, breach) in [
        (vec![edit("src/a.js"), edit("src/named.test.js")], ""),
        (rename("src/a.js", "src/b.js"), ""),
        (vec![edit("lib/a.js")], "lib/a.js is outside the finding's paths"),
        (vec![edit("src/other.test.js")], "src/other.test.js is in the evidence zone"),
        (vec![edit("Makefile")], "Makefile is in the evidence zone"),
        (vec![edit("openapi.yaml")], "openapi.yaml is in the evidence zone"),
        (vec![edit("thymus.toml")], "thymus.toml is in the core zone"),
        (rename("src/other.test.js", "src/b.js"), "src/other.test.js is in the evidence zone"),
        (rename("src/a.js", "src/AGENTS.md"), "src/AGENTS.md is in the core zone"),
        (
            vec![change("src/fixtures/a.json", text("a\n"), None)],
            "src/fixtures/a.json is in the evidence zone",
        ),
        (vec![change("src/a.js", text("a\n"), Some((Mode::Symlink, "b")))], "src/a.js is a symlink"),
        (vec![change("src/lib", None, Some((Mode::Submodule, "c1")))], "src/lib is a submodule"),
        (vec![change("src/a.js", text("a\n"), text("\0"))], "src/a.js is a binary file"),
        (
            ["src/a", "src/b", "src/c"]
                .map(|path| change(path, text(""), Some((Mode::Executable, ""))))
                .into(),
            "it changes 3 files",
        ),
        (
            vec![change("src/a.js", text("a\nb\n"), text("c\nd\ne\n"))],
            "it changes 5 lines, and the limit is 4",
        ),
    ] {
        let breaches =
            Vec::from_iter(limits.breaches(&Patch { changes }, &zones).iter().map(Breach::to_string));
        assert!(
            breaches.len() == breach.len().min(1) && breaches.concat().starts_with(breach),
            "{breaches:?} for {breach}"
        );
    }
}

#[test]
fn with_no_paths_only_the_cited_files_may_change_and_they_are_no_globs() {
    let mut finding = sighting("portal", "x", Remedy::Judgment, 0).finding;
    finding.locations[0].path = "src/[id].js".into();
    let zones = zones(false);
    let limits = Limits::of(&finding, &zones, &Recovery::default());
    for (path, breaches) in [("src/[id].js", 0), ("src/i.js", 1)] {
        let patch = Patch { changes: vec![change(path, None, Some((Mode::File, "a")))] };
        assert_eq!(limits.breaches(&patch, &zones).len(), breaches, "{path}");
    }
}

#[test]
fn a_verdict_is_judged_by_the_zones_as_they_are_when_it_comes() {
    let reloads: [(fn(&mut Policy), _); 2] = [
        (|policy| _ = policy.repos.insert("app".into(), zones(true)), "queued architect confirm"),
        (|policy| _ = policy.repos.remove("app"), "needs-operator"),
    ];
    for (reload, place) in reloads {
        let mut host = host();
        host.call(file("app", [edits("x")]));
        host.attempt(ONE, Outcome::Patched, Some(1));
        host.reload(reload);
        host.done(ONE, verified(Verdict::Unproved, "deploy/run.sh", false));
        assert_eq!(host.place(ONE), place);
    }
}
