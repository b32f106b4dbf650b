//! `thymus file`, with files as people save them.

use thymus_harness::{Host, Output, Project, json};

use crate::rig::*;

const A: &str = r#"{"key": "a", "title": "Le café est cassé"}"#;
const B: &str = r#"{"key": 1042, "title": "The build failed", "severity": "HIGH", "group": null}"#;

fn file_saved(project: &Project, host: &Host, contents: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    project.write("../findings.jsonl", contents);
    host.run(&[&["file", "--source", "ci", "../findings.jsonl"], flags].concat())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let project = project("");
    let host = project.serve();
    file_saved(&project, &host, format!("{A}\n{B}\n"), &[]).ok().says("2 new, 0 already known");
    let first = host.cases();
    let told =
        Vec::from_iter(first.iter().map(|case| json!([case["subject"], case["title"], case["severity"]])));
    assert_eq!(
        told,
        [json!(["ci", "Le café est cassé", "medium"]), json!(["ci", "The build failed", "high"])]
    );

    let plain = format!("\u{feff}{A}\r\n{B}\r\n");
    for saved in [
        plain.clone().into_bytes(),
        plain.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        plain.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\n\n  {A}  \n\t\n{B}").into(),
        format!("{A}\r{B}\r").into(),
        format!("\u{feff}{A}\n\u{feff}{B}\n").into(),
        format!("{A}\n{B}\n").replace("title", "Title").into(),
        format!("[\n{A},\n{B}\n]").into(),
        format!("{}\n{}\n", A.replace(", ", ",\n  "), B.replace("1042", "\"1042\"")).into(),
    ] {
        file_saved(&project, &host, saved, &[]).ok().says("0 new, 2 already known");
        assert_eq!(
            Vec::from_iter(host.cases().iter().map(|case| &case["title"])),
            [&first[0]["title"], &first[1]["title"]]
        );
    }
    file_saved(&project, &host, A.replace('}', r#", "url": "ci/7", "time": 3}"#), &[]).ok();
    assert_eq!(host.json(&["show", "1"])["finding"]["extensions"], json!({ "url": "ci/7", "time": 3 }));
    file_saved(&project, &host, "\n", &[]).ok().says("Filed 0 findings");
    file_saved(&project, &host, r#"{"key": "a"}"#, &["--withdraw"]).ok().says("resolved 1 case");
}

#[test]
fn a_bad_line_is_named_and_nothing_is_filed() {
    let project = project("");
    let host = project.serve();
    for (line, says) in [
        (r#"{"key": "b", "title": "Cut"#, "not JSON"),
        (r#"{"key": "b"}"#, "no `title`"),
        (r#"{"title": "No key"}"#, "no `key`"),
        (r#"{"key": "b", "title": " "}"#, "`title` is empty"),
        (r#"{"key": "b", "titel": "Typo"}"#, "did you mean `title`"),
        (r#"{"key": "b", "title": "T", "severity": "dire"}"#, "`critical`"),
        (r#"{"key": "b", "title": "T", "confidence": 90}"#, "from 0 to 1"),
        (
            r#"{"key": "b", "title": "T", "locations": [{"path": "gone.js"}]}"#,
            "gone.js does not exist on the tracked branch",
        ),
        (
            r#"{"key": "b", "title": "T", "locations": [{"path": "../main.txt"}]}"#,
            "not a path inside the repo",
        ),
        ("\"The build failed\"", "a finding is an object"),
    ] {
        let output = file_saved(&project, &host, format!("{A}\n\n{line}\n"), &[]);
        output.exits(2).says("nothing was filed: line 3").says(says);
    }
    let latin = Vec::from_iter(format!("{B}\n{A}\n").chars().map(|c| c as u8));
    file_saved(&project, &host, latin, &[]).exits(2).says("line 2").says("UTF-8");
    assert!(host.cases().is_empty());
}

#[test]
fn the_flood_cap_applies_to_each_call() {
    let project = project("");
    let host = project.serve();
    let lines = |keys: std::ops::Range<u32>| {
        String::from_iter(keys.map(|key| B.replace("1042", &key.to_string()) + "\n"))
    };
    file_saved(&project, &host, lines(0..10), &[]).ok().never_says("held");
    file_saved(&project, &host, lines(0..21), &[]).ok().says("11 held");
    let flood = host.wait_for_case("the flood", |case| case["flood"] == true);
    host.run(&["release", &text(&flood["id"])]).ok().says("Released 11 cases");
}
