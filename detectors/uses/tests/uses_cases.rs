//! Small apps in `cases/`, with their uses marked: `«name»` gets an edit, and `‹name›` a location only.
//! An app may spell out its edits: `«name→new»`.
//!
//! `=== title` starts an app, and `--- path` one of its files.

mod forum;

use std::fs;
use std::mem::discriminant;

use thymus_syntax::testing::try_tree;
use thymus_uses::{App, Doubt, Parser, Place, Source, Traced, Tracer, Verdict};

type Files = Vec<(String, String)>;

fn apps() -> Vec<(String, Files)> {
    let file =
        |file: &str| file.split_once('\n').map(|(path, text)| (path.into(), format!("{text}\n"))).unwrap();
    let mut paths: Vec<_> = fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let cases: String = paths.iter().map(|path| format!("\n{}", fs::read_to_string(path).unwrap())).collect();
    let apps = cases.split("\n=== ").skip(1).map(|app| app.split_once("\n--- ").unwrap());
    apps.map(|(title, files)| (title.into(), files.split("\n--- ").map(file).collect())).collect()
}

fn unmarked(marked: &Files) -> Files {
    let without_new =
        |text: &str| -> String { text.split('»').map(|it| it.split('→').next().unwrap()).collect() };
    marked.iter().map(|(path, text)| (path.clone(), without_new(text).replace(['«', '‹', '›'], ""))).collect()
}

fn rewritten(files: &Files, traced: &Traced, replace: impl Fn(&str, &Place) -> String) -> Files {
    let mut files = files.clone();
    for found in traced.places.iter().rev() {
        let text = &mut files[found.file].1;
        let name = text[found.word.start..].split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        let (end, new) = (found.word.start + name.len(), replace(name, found));
        text.replace_range(found.word.start..end, &new);
    }
    files
}

fn faults(marked: &Files) -> Vec<String> {
    let files = unmarked(marked);
    let traced = forum::trace(&files);
    let spells_out = marked.iter().any(|file| file.1.contains('→'));
    let mark = |name: &str, found: &Place| match &found.edit {
        Some(edit) if spells_out => format!("«{name}→{}»", edit.new),
        Some(_) => format!("«{name}»"),
        None => format!("‹{name}›"),
    };
    let mut faults = Vec::new();
    for ((path, wanted), (_, got)) in marked.iter().zip(rewritten(&files, &traced, mark)) {
        let differing = wanted.lines().zip(got.lines()).filter(|(wanted, got)| wanted != got);
        faults.extend(differing.map(|(_, got)| format!("{path} has {}", got.trim())));
    }
    if !faults.is_empty() {
        faults.extend(
            traced.places.iter().filter(|it| it.edit.is_none()).map(|it| format!("{:?}", it.verdict)),
        );
    }
    let mut repaired = files.clone();
    for (file, edit) in traced.places.iter().rev().filter_map(|it| Some((it.file, it.edit.as_ref()?))) {
        repaired[file].1.replace_range(edit.start..edit.start + edit.old.len(), &edit.new);
    }
    let again = forum::trace(&repaired);
    let left: Vec<_> = traced
        .places
        .iter()
        .filter(|it| it.edit.is_none())
        .map(|it| (it.file, discriminant(&it.verdict)))
        .collect();
    if again.places.iter().map(|it| (it.file, discriminant(&it.verdict))).collect::<Vec<_>>() != left {
        faults.push(format!("after the edits: {:?}", again.places));
    }
    faults.extend(traced.unparsed.iter().chain(&again.unparsed).map(|it| format!("{it:?}")));
    faults
}

#[test]
fn each_app_has_the_uses_that_are_marked() {
    let mut report = String::new();
    for (title, files) in apps() {
        let plain = faults(&files);
        report.extend(plain.iter().map(|fault| format!("{title}: {fault}\n")));
        let crlf = files
            .iter()
            .map(|(path, text)| (path.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        if plain.is_empty() && !faults(&crlf.collect()).is_empty() {
            report.push_str(&format!("{title}: differs with a BOM and CRLF\n"));
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

#[test]
fn damaged_code_is_read_or_refused_and_each_edit_is_where_it_says() {
    const PIECES: &[&str] = &[
        "{", "}", "(", ")", "[", "]", "<", ">", "</", "{{", "}}", "\"", "'", "`", "\\", "é", "😀", "@", "#",
        "\n", ".body", " as ", "=", ":", "|",
    ];
    let (api, changes) = forum::api();
    let (tracer, apps) = (Tracer::new(&api, &changes), apps());
    let (mut random, mut edits) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let mut files = unmarked(&apps[random.usize(..apps.len())].1);
        for _ in 0..random.usize(1..5) {
            let file = random.usize(..files.len());
            let text = &mut files[file].1;
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + [0, 1, 8, 10_000][random.usize(..4)]);
            text.replace_range(
                start..end,
                if random.bool() { "" } else { PIECES[random.usize(..PIECES.len())] },
            );
        }
        for found in forum::trace_with(&tracer, &files).places {
            let text = &files[found.file].1;
            edits += found
                .edit
                .iter()
                .inspect(|edit| assert!(text[edit.start..].starts_with(&edit.old), "{files:?}"))
                .count();
        }
    }
    assert!(edits > 1000);
}

#[test]
fn objects_that_hold_or_spread_each_other_come_to_an_end() {
    let ring = (0..200).map(|at| {
        format!("var o{at} = {{ ...o{0}, ...o{0}.next, next: o{0}.next.next }};\n", (at + 1) % 200)
    });
    let text = ring.collect::<String>()
        + "type A = A & A['a']; class B extends B {}\nconst f = x => f(f(x).x);\nlog(o0.body, post.body);";
    let verdicts: Vec<_> =
        forum::trace(&[("a.ts".into(), text)]).places.into_iter().map(|it| it.verdict).collect();
    assert!(matches!(verdicts[..], [Verdict::Doubt(Doubt::Untraced), Verdict::Use(_)]), "{verdicts:?}");
}

#[test]
fn a_chain_too_long_to_visit_is_refused() {
    for link in ["+a", "|a", ".a", "()"] {
        let text = format!("log(post.body, a{});", link.repeat(100_000));
        let traced = forum::trace(&[("a.js".into(), text)]);
        assert_eq!(
            traced.unparsed.iter().map(|it| it.reason.as_str()).collect::<Vec<_>>(),
            ["nested too deeply"]
        );
    }
}

#[test]
fn a_field_among_more_values_than_are_followed_is_a_doubt() {
    let callers: String = (0..40).map(|at| format!("show({{ k{at}: 1 }});\n")).collect();
    let text = format!("const show = it => it.body;\n{callers}show(api.get('/pinned').data);");
    let verdicts: Vec<_> =
        forum::trace(&[("a.js".into(), text)]).places.into_iter().map(|it| it.verdict).collect();
    assert_eq!(verdicts, [Verdict::Doubt(Doubt::Untraced)]);
}

#[test]
fn a_name_on_a_broken_line_is_unread_whether_it_is_the_old_or_the_new() {
    let (api, changes) = forum::api();
    let parse: &Parser = &|texts| texts.iter().map(|&(language, text)| try_tree(language, text)).collect();
    let is_read = |line: &str| {
        let text = format!("package a\n\nvar likeCount int\n\n{line}\n");
        let (paths, files) = (&["a.go".to_owned()], &[Source { path: "a.go", text: &text }]);
        let app = App { paths, files, read: &|_| None, search: &|_| Vec::new(), parse, rulings: &[] };
        let traced = Tracer::new(&api, &changes).trace(&app);
        traced.unparsed.is_empty() && !traced.places.iter().any(|it| matches!(it.verdict, Verdict::Unread(_)))
    };
    assert!(!is_read("func ( { starsCount ]] StarsCount"));
    assert!(!is_read("func ( { likeCount ]] LikeCount"));
    assert!(is_read("func a() { b(]] c) }"));
}
