use std::{fs, os::unix::fs::PermissionsExt, thread};

use sha2::{Digest, Sha256};
use thymus_harness::{Mock, Output, Project, Reply, scripted};

use crate::{MINIMAL, has_status, minimal, project, project_of, scan};

fn scan_with_own_cache(project: &Project, status: &str) -> Output {
    let mut command = project.thymus(&["scan", "--format", "json"]);
    command.env("THYMUS_CACHE_DIR", project.outside("cache")).env("THYMUS_LOG", "info");
    has_status(Output::of(&mut command, ""), status)
}

#[test]
fn what_is_no_detector_gets_a_message_that_names_the_mend() {
    let wat = |text| wat::parse_str(text).unwrap();
    let import = r#"(component (import "acme:shell/exec" (instance (export "run" (func))))"#;
    for (component, cause, mend) in [
        (b"#!/bin/sh".to_vec(), "not WebAssembly", "thymus detector build"),
        (wat("(module)"), "a core module, not a component", "wasm32-wasip2"),
        (wat(MINIMAL)[..200].to_vec(), "not a valid component", "thymus detector build"),
        (wat("(component)"), "for another world", "the world `detector`"),
        (minimal("@0.1.0", "@0.2.0"), "built for thymus:detector@0.2.0", "this host speaks 0.1"),
        (minimal("@0.1.0", "@0.10.0"), "built for thymus:detector@0.10.0", "this host speaks 0.1"),
        (minimal("(component", import), "acme:shell/exec", "import only WASI 0.2"),
        (minimal("\"summary\"", "\"blurb\""), "differ from the contract", "thymus detector build"),
    ] {
        scan(&project_of(component, ""), "failed").says(cause).says(mend);
    }
    scan(&project_of(minimal("@0.1.0", "@0.1.7"), ""), "clean");
    let project = Project::new();
    scan(project.write("thymus.toml", "[checks.a]\ndetector = 'nothing'"), "failed")
        .says("none of that name is bundled");
    scan(project.write("thymus.toml", "[checks.a]\ndetector = 'a.wasm'"), "failed")
        .says("thymus detector build");
}

#[test]
fn settings_that_break_the_schema_are_named() {
    for (settings, words) in [
        ("subject = 'apps/*'", "unknown setting `subject` (did you mean `subjects`?): the valid keys are"),
        ("findings = 'many'", r#"`findings`: \"many\" is not of type \"integer\""#),
        ("old = 3", r#"`old`: 3 is not of type \"string\""#),
        ("read = ['a', 2]", "`read.1`: 2 is not of type"),
        ("misbehave = 'dance'", r#"`misbehave`: \"dance\" is not one of \"spin\""#),
    ] {
        scan(&project(&format!("settings.{settings}")), "failed").says("[checks.test.settings]").says(words);
    }
}

/// The scripted detector, with a canary in which it finds nothing.
pub fn blind() -> Vec<u8> {
    let mut component = fs::read(scripted()).unwrap();
    let sick = memchr::memmem::find(&component, b"canary is sick").unwrap();
    component[sick..][..14].copy_from_slice(b"canary is well");
    component
}

#[test]
fn a_detector_that_misses_its_canary_is_blind() {
    let output = scan(&project_of(blind(), "settings.findings = 1"), "partial");
    output
        .says("scripted is blind, and resolves nothing")
        .says("found nothing in a known-bad sample")
        .says("Finding 0");
}

#[test]
fn a_detector_by_url_is_pinned_by_its_digest_and_downloaded_once() {
    let (mock, project, component) = (Mock::start(), Project::new(), wat::parse_str(MINIMAL).unwrap());
    let (url, sha256) = (mock.url(), hex::encode(Sha256::digest(&component)));
    project.write(
        "thymus.toml",
        format!("[checks.a]\ndetector = {{ url = '{url}/d.wasm', sha256 = '{sha256}' }}"),
    );
    scan_with_own_cache(&project, "failed").says("404");
    mock.reply("/d.wasm", Reply::new(200, minimal("@0.1.0", "@0.1.1")));
    scan_with_own_cache(&project, "failed").says(&format!("not {sha256}"));
    mock.reply("/d.wasm", Reply::redirect("/release")).reply("/release", Reply::new(200, component));
    scan_with_own_cache(&project, "clean");
    mock.outage(Some(Reply::HangUp));
    scan_with_own_cache(&project, "clean");
}

#[test]
fn the_cache_compiles_once_and_trusts_nothing_damaged_or_shared() {
    let project = project_of(wat::parse_str(MINIMAL).unwrap(), "");
    let compiles = || scan_with_own_cache(&project, "clean").stderr.contains("compiling a detector");
    let at_once =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(compiles)).map(|scan| scan.join().unwrap()));
    assert_eq!(at_once.iter().filter(|compiled| **compiled).count(), 1);

    let folder = project.outside("cache/detectors");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        for entry in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
            let mut bytes = fs::read(&entry).unwrap();
            let at = random.usize(..=bytes.len());
            match bytes.get_mut(at) {
                Some(byte) if round % 3 > 0 => *byte ^= 1,
                _ => bytes.truncate(at.saturating_sub(1) * round / 12),
            }
            fs::write(&entry, bytes).unwrap();
        }
        assert_eq!([compiles(), compiles()], [true, false]);
    }

    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    scan_with_own_cache(&project, "clean").says("another user can write to it");
}
