//! Small apps in `cases/`, with their uses marked: `«name»` gets an edit, and `‹name›` a location only.
//!
//! `=== title` starts an app, and `--- path` one of its files.

mod forum;

use thymus_uses::{Traced, Use};

type Files = Vec<(String, String)>;

fn apps(cases: &str) -> Vec<(&str, Files)> {
    let file =
        |file: &str| file.split_once('\n').map(|(path, text)| (path.into(), format!("{text}\n"))).unwrap();
    let apps =
        cases.strip_prefix("=== ").unwrap().split("\n=== ").map(|app| app.split_once("\n--- ").unwrap());
    apps.map(|(title, files)| (title, files.split("\n--- ").map(file).collect())).collect()
}

fn rewritten(files: &Files, traced: &Traced, replace: impl Fn(&str, &Use) -> String) -> Files {
    let mut files = files.clone();
    for found in traced.uses.iter().rev() {
        let text = &mut files[found.file].1;
        let name = text[found.offset..].split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        let (end, new) = (found.offset + name.len(), replace(name, found));
        text.replace_range(found.offset..end, &new);
    }
    files
}

fn faults(marked: &Files) -> Vec<String> {
    let files: Files =
        marked.iter().map(|(path, text)| (path.clone(), text.replace(['«', '»', '‹', '›'], ""))).collect();
    let traced = forum::trace(&files);
    let mark = |name: &str, found: &Use| {
        if found.edit.is_some() { format!("«{name}»") } else { format!("‹{name}›") }
    };
    let mut faults = Vec::new();
    for ((path, wanted), (_, got)) in marked.iter().zip(rewritten(&files, &traced, mark)) {
        let differing = wanted.lines().zip(got.lines()).filter(|(wanted, got)| wanted != got);
        faults.extend(differing.map(|(_, got)| format!("{path} has {}", got.trim())));
    }
    if !faults.is_empty() {
        faults.extend(traced.uses.iter().filter(|it| !it.sure).map(|it| it.evidence.clone()));
    }
    let repair = |name: &str, found: &Use| found.edit.as_ref().map_or(name, |edit| &edit.new).to_owned();
    let again = forum::trace(&rewritten(&files, &traced, repair));
    let left: Vec<_> =
        traced.uses.iter().filter(|it| it.edit.is_none()).map(|it| (it.file, it.sure)).collect();
    if again.uses.iter().map(|it| (it.file, it.sure)).collect::<Vec<_>>() != left {
        faults.push(format!("after the edits: {:?}", again.uses));
    }
    faults.extend(traced.unparsed.iter().chain(&again.unparsed).map(|it| format!("{it:?}")));
    faults
}

fn check(cases: &str) {
    let mut report = String::new();
    for (title, files) in apps(cases) {
        report.extend(faults(&files).iter().map(|fault| format!("{title}: {fault}\n")));
        let crlf = files
            .iter()
            .map(|(path, text)| (path.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        if faults(&crlf.collect()).len() > faults(&files).len() {
            report.push_str(&format!("{title}: differs with a BOM and CRLF\n"));
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn scripts() {
    check(include_str!("cases/scripts.txt"));
}

#[test]
fn types_and_schemas() {
    check(include_str!("cases/types.txt"));
}

#[test]
fn jsx_and_stores() {
    check(include_str!("cases/jsx.txt"));
}

#[test]
fn templates() {
    check(include_str!("cases/templates.txt"));
}

#[test]
fn other_languages() {
    check(include_str!("cases/languages.txt"));
}

#[test]
fn stores() {
    check(include_str!("cases/stores.txt"));
}

#[test]
fn forms() {
    check(include_str!("cases/forms.txt"));
}

#[test]
fn components() {
    check(include_str!("cases/components.txt"));
}

#[test]
fn lookalikes() {
    check(include_str!("cases/lookalikes.txt"));
}
