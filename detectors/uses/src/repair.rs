//! The edit for a use of a renamed field, spelt as the place spells it.

use crate::Edit;
use crate::candidates::Candidate;
use crate::index::words::is_identifier;
use crate::spelling::{Convention, capitalised};
use crate::verdict::{Form, Insertion, Obstacle, Reading};

/// The new name as this place would have it.
pub fn respelt(text: &str, candidate: &Candidate, reading: &Reading, (old, new): (&str, &str)) -> String {
    let (written, prefix) =
        (&text[candidate.name.clone()], &text[candidate.word.start..candidate.name.start]);
    let convention = reading.convention.unwrap_or_else(|| Convention::of(old, written));
    match prefix.bytes().last() {
        Some(last) if last.is_ascii_alphabetic() => match convention {
            Convention::PascalWithInitialisms => convention.spell(new),
            _ => capitalised(&Convention::Pascal.spell(new)),
        },
        _ => convention.spell(new),
    }
}

pub fn edit(text: &str, candidate: &Candidate, reading: &Reading, new: &str) -> Result<Edit, Obstacle> {
    let (word, name) = (&candidate.word, &candidate.name);
    let old = &text[word.clone()];
    // The new name comes from a spec or a server, so it must not be able to end a string.
    if !new.chars().all(|c| c.is_alphanumeric() || "_-.@:$ ".contains(c)) {
        return Err(Obstacle::UnfitName);
    }
    let renamed = format!("{}{new}{}", &text[word.start..name.start], &text[name.end..word.end]);
    let (old, new) = match reading.form {
        Form::Quoted => (old.to_owned(), renamed),
        Form::CaseWithoutValue => (old.to_owned(), format!("{old} = \"{new}\"")),
        _ if !is_identifier(&renamed) => return Err(Obstacle::UnfitName),
        Form::Identifier => (old.to_owned(), renamed),
        Form::Shorthand => (old.to_owned(), format!("{renamed}: {old}")),
        Form::ShorthandWithColon => (format!("{old}:"), format!("{renamed}: {old}")),
    };
    let (start, end) = (word.start, word.start + old.len());
    Ok(match &reading.tag {
        Some(Insertion { at, text: tag }) if *at <= start => {
            Edit { start: *at, old: text[*at..end].into(), new: format!("{tag}{}{new}", &text[*at..start]) }
        }
        Some(Insertion { at, text: tag }) => {
            Edit { start, old: text[start..*at].into(), new: format!("{new}{}{tag}", &text[end..*at]) }
        }
        None => Edit { start, old, new },
    })
}
