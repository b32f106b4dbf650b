//! The tracer's readers of each language.

use std::fs;

use thymus_syntax::testing::try_tree;
use thymus_uses::{Api, App, Change, Field, Kind, Operation, Place, Shape, Source, Tracer, Value};

use crate::fuzz;

/// The files in `seeds/sources.txt`, which all use an invoice's `due_on`.
pub fn seeds() -> Vec<(String, String)> {
    let text = fs::read_to_string("seeds/sources.txt").unwrap();
    let file = |part: &str| part.split_once('\n').map(|(path, text)| (path.to_owned(), text.to_owned()));
    text.split("==> ").filter_map(file).collect()
}

#[test]
fn every_use_is_at_the_old_name_and_no_edits_overlap() {
    let field = |name: &str, kind| Field { name: name.into(), value: Value { kind, shapes: vec![] } };
    let fields =
        vec![field("id", Kind::String), field("due_on", Kind::String), field("total_cents", Kind::Number)];
    let (method, path) = ("get".into(), "/invoices".into());
    let api = Api {
        shapes: vec![Shape { name: "Invoice".into(), fields }],
        operations: vec![Operation {
            method,
            path,
            returns: Value { kind: Kind::List, shapes: vec![0] },
            ..Default::default()
        }],
    };
    let changes = [Change { shape: 0, old: "due_on".into(), new: Some("dueOn".into()) }];
    let seeds = seeds();
    let paths = Vec::from_iter(seeds.iter().map(|(path, _)| path.clone()));
    fuzz(2000, |mutator| {
        let (path, text) = mutator.random.choice(&seeds).unwrap();
        let text = &mutator.text(text);
        let read = |wanted: &str| seeds.iter().find(|(path, _)| path == wanted).map(|(_, text)| text.clone());
        let traced = Tracer::new(&api, &changes).trace(&App {
            paths: &paths,
            files: &[Source { path, text }],
            read: &read,
            search: &|_| paths.clone(),
            parse: &|texts| texts.iter().map(|&(language, text)| try_tree(language, text)).collect(),
            rulings: &[],
        });
        let mut done = 0;
        for Place { word, edit, .. } in &traced.places {
            let offset = &edit.as_ref().map_or(word.start, |edit| edit.start);
            let old = edit.as_ref().map_or("", |edit| &edit.old);
            assert!(*offset >= done && text[*offset..].starts_with(old), "{path}: {old:?} at {offset}");
            done = offset + old.len().max(1);
        }
        assert!(traced.unparsed.iter().all(|unparsed| text.is_char_boundary(unparsed.offset)), "{path}");
        traced.places.iter().any(|place| place.edit.is_some())
    });
}
