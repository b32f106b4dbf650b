//! Generators write a model's reader and writer beside it, named after it, and give the wire's side no type.

use super::cascade::ByPlace;
use crate::candidates::Candidate;
use crate::index::Index;
use crate::spelling::Convention;
use crate::verdict::{Claim, Doubt, Evidence, Form, Verdict};

const SUFFIXES: &[&str] = &["FromJSON", "FromJSONTyped", "ToJSON", "ToJSONTyped", "Serializer"];
/// It tests the model's members, and not the wire's names.
const GUARD: &str = "instanceOf";

/// Takes each key that nothing explains, in the serialiser of a changed schema, as that schema's.
pub fn claim(index: &Index, (file, text): (usize, &str), candidates: &[Candidate], by_place: &mut ByPlace) {
    let exports: Vec<_> = text.match_indices("export ").map(|it| it.0).collect();
    let mut member_spelling = None;
    for Candidate { word, .. } in candidates {
        let Some(reading) = by_place.get_mut(&(file, word.start)) else { continue };
        match reading.verdict {
            Verdict::Other(Claim::Unrelated | Claim::OwnType(None)) | Verdict::Doubt(Doubt::Resembles) => {}
            // The model comes first in its file.
            Verdict::Use(_) => {
                member_spelling = member_spelling.or(reading.convention);
                continue;
            }
            _ => continue,
        }
        let export = exports[..exports.partition_point(|&at| at < word.start)].last();
        let mut words = export.map_or("", |&at| &text[at..]).split([' ', '(', ':']);
        let Some(name) = words.nth(2) else { continue };
        let model = name.strip_prefix(GUARD).or_else(|| SUFFIXES.iter().find_map(|it| name.strip_suffix(it)));
        let change = model.and_then(|it| index.change(index.shape_named(it)?, &text[word.clone()]));
        let (Some(model), Some(change)) = (model, change) else { continue };
        reading.form = match text[word.end..].chars().next() {
            Some('"' | '\'') => Form::Quoted,
            Some(':') => Form::Identifier,
            _ => continue,
        };
        reading.convention = if name.starts_with(GUARD) { member_spelling } else { Some(Convention::Wire) };
        (reading.verdict, reading.change) = (Verdict::Use(Evidence::Type(model.into())), change);
    }
}
