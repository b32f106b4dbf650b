//! The verdict on a candidate that no front end read.

use crate::Source;
use crate::candidates::Candidate;
use crate::index::Index;
use crate::index::words::Rarity;
use crate::verdict::{Claim, Doubt, Form, Reading, Verdict};

fn is_document(path: &str) -> bool {
    let extension = crate::files::extension(path);
    ["md", "markdown", "mdx", "rst", "adoc", "txt", "po", "pot"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(extension))
}

pub fn read(index: &Index, source: Source, candidate: &Candidate) -> Reading {
    let old = index.changes[candidate.change].old.as_str();
    let verdict = match index.changed[old].rarity {
        _ if is_document(source.path) => Verdict::Other(Claim::Prose),
        Rarity::Compound => Verdict::Doubt(Doubt::PlainText),
        _ => Verdict::Other(Claim::Unrelated),
    };
    Reading { form: Form::Quoted, ..Reading::new(candidate.change, verdict) }
}
