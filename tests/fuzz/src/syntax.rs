//! Each language's lowering, on what its grammar makes of broken text.

use std::fs;

use thymus_syntax::{Language, testing};

use crate::fuzz;

#[test]
fn every_tree_is_well_formed_and_in_proportion_to_its_text() {
    let sample = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        (path.file_stem().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(&path).unwrap())
    };
    let mut samples: Vec<_> =
        fs::read_dir("../../detectors/syntax/tests/samples").unwrap().map(sample).collect();
    samples.sort();
    fuzz(400, |mutator| {
        let (name, text) = mutator.random.choice(&samples).unwrap();
        let mut text = mutator.text(text);
        // Longer nonsense only tries the patience of the grammar's own recovery.
        text.truncate(text.floor_char_boundary(2500));
        let Ok(tree) = testing::try_tree(Language::of_path(name).unwrap(), &text) else { return false };
        testing::check_shape(&tree);
        assert!(tree.root().descendants().count() <= 10 * text.len());
        !tree.has_errors()
    });
}
