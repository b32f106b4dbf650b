use std::fs;

use thymus_sdk::{FakeHost, NoSettings, Run};
use thymus_syntax::{Kind, Language, Role, parse, testing};

fn samples() -> impl Iterator<Item = (String, Language, String)> {
    fs::read_dir("tests/samples").unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        (name.to_owned(), Language::of_path(name).unwrap(), fs::read_to_string(&path).unwrap())
    })
}

#[test]
fn each_languages_everyday_forms() {
    for (name, language, text) in samples() {
        let tree = testing::tree(language, &text);
        assert!(!tree.has_errors(), "{name}");
        testing::check_shape(&tree);
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, tree.root().outline());
        });
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_tree() {
    for (name, language, text) in samples() {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let outline =
            testing::tree(language, &saved).root().outline().replace("\\r", "").replace("\\u{feff}", "");
        assert_eq!(outline, testing::tree(language, &text).root().outline(), "{name}");
    }
}

#[test]
fn every_spelling_of_a_field_is_a_name_or_text() {
    for (name, language, text) in samples() {
        let tree = testing::tree(language, &text);
        for (offset, _) in
            ["due_on", "dueOn", "DueOn"].iter().flat_map(|spelling| text.match_indices(spelling))
        {
            let node = tree.node_at(offset);
            let is_placed =
                node.kind() == Kind::Text || node.kind() == Kind::Name && node.role() != Role::None;
            assert!(is_placed, "{name}: {}", node.parent().unwrap().outline());
        }
    }
}

#[test]
fn what_the_grammar_cannot_read_is_an_error_beside_what_it_can() {
    let text = "package a\nfunc f() { x := t.DueOn; ??? }\nfunc g() { return t.Name }";
    let tree = testing::tree(Language::Go, text);
    assert_eq!(tree.node_at(text.find('?').unwrap()).kind(), Kind::Error);
    assert_eq!(
        tree.node_at(text.find("Name").unwrap()).parent().unwrap().outline(),
        "Member(object:t name:Name)"
    );
}

#[test]
fn a_text_past_a_limit_has_no_tree_and_costs_the_others_nothing() {
    let large = "#".repeat(5 << 20);
    let (deep, nested) = (
        format!("{}{}", "[".repeat(2000), "]".repeat(2000)),
        format!("{}{}", "[".repeat(900), "]".repeat(900)),
    );
    let texts = ["a", &large, &deep, &nested, ""].map(|text| (Language::Python, text));
    let detect = |run: &mut Run, _: NoSettings| {
        for tree in parse(&run.syntax, &texts)? {
            run.note(tree.map_or_else(|why| why, |tree| tree.root().descendants().count().to_string()));
        }
        Ok(())
    };
    let notes = FakeHost::new().parser(testing::parser).run(detect).unwrap().notes;
    assert_eq!(notes, ["1", "it is larger than 4 MiB", "it nests deeper than 1000", "900", "0"]);
}

#[test]
fn what_names_share_is_not_copied_without_end() {
    let text = format!("package a\ntype T {}int{}", "struct { a, b ".repeat(40), " }".repeat(40));
    assert!(testing::tree(Language::Go, &text).root().descendants().count() < 2000);
    let text = format!("fn f() {{ m!(a{}); }}", ".b".repeat(20_000));
    let tree = testing::tree(Language::Rust, &text);
    assert!(tree.root().descendants().all(|node| node.ancestors().count() < 300));
}
