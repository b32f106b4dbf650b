//! Compares one cell with the source's.

use crate::{
    column::{Column, holds_versions},
    dates::{may_be_date, without_time},
    number::same_unit,
    read::{Cell, composed},
    settings::Tolerance,
};

const BOOLEANS: [[&str; 2]; 3] = [["false", "true"], ["no", "yes"], ["off", "on"]];
const BLANKS: [&str; 12] = ["", "-", "--", "–", "—", "?", "n/a", "#n/a", "null", "nan", "tbd", "tba"];

pub enum Verdict {
    Same,
    Stale {
        /// The source's value, in the table's style.
        value: String,
        /// Whether the source's value shows by itself that none of it was cut off.
        looks_whole: bool,
    },
}

pub type InColumn<'a> = (&'a Column<'a>, &'a Cell<'a>);

pub fn is_blank(cell: &Cell) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell.value()))
}

/// Its value, and the pair of words that it is from.
pub fn boolean(text: &str) -> Option<(bool, [&'static str; 2])> {
    let find = |words: [&'static str; 2]| {
        Some((words.iter().position(|it| it.eq_ignore_ascii_case(text))? == 1, words))
    };
    BOOLEANS.into_iter().find_map(find)
}

/// An error says why the two cannot be compared.
pub fn compare<'a>(
    ours: InColumn<'a>,
    theirs: InColumn<'a>,
    tolerance: &Tolerance,
) -> Result<Verdict, String> {
    let ((column, cell), (their_column, their_cell)) = (ours, theirs);
    let (old, new) = (cell.value(), their_cell.value());
    let unlike = |why: &str| format!("the table has `{old:.80}` and the source `{new:.80}`, which {why}");
    let stale = |value, looks_whole| Ok(Verdict::Stale { value, looks_whole });
    let quoted = their_column.table.document.file.body()[their_cell.bytes.clone()].starts_with(['"', '\'']);

    if holds_versions(column.heading) {
        let fits = !cell.typed
            || column.number(their_cell).is_ok_and(|it| it.is_some_and(|it| it.unit().is_empty()));
        return match old == new {
            true => Ok(Verdict::Same),
            false if fits => stale(new.to_owned(), quoted),
            false => Err(unlike("would need quotes")),
        };
    }
    match (column.number(cell), their_column.number(their_cell)) {
        (Err(_), Err(_)) if old == new => return Ok(Verdict::Same),
        (Err(why), _) | (_, Err(why)) => return Err(why),
        (Ok(Some(old)), Ok(Some(new))) => {
            return if !same_unit(&old.unit(), &new.unit()) {
                Err(unlike("may be in another unit"))
            } else if old.value == new.value || tolerance.allows(&old.value, &new.value) {
                Ok(Verdict::Same)
            } else {
                stale(column.write(cell, &old, &new.value)?, quoted || their_column.has_all_decimals(&new))
            };
        }
        _ if composed(old).split_whitespace().eq(composed(new).split_whitespace()) => {
            return Ok(Verdict::Same);
        }
        (Ok(None), Ok(None)) => {}
        _ => return Err(unlike("are not both numbers")),
    }
    match (boolean(old), boolean(new)) {
        (Some((old, _)), Some((new, _))) if old == new => return Ok(Verdict::Same),
        (Some((_, words)), Some((new, _))) => return stale(in_case_of(old, words[usize::from(new)]), true),
        _ => {}
    }

    let days = |(column, cell): InColumn| match may_be_date(cell.value()) {
        true => column.dates().read(cell.value()),
        false => Vec::new(),
    };
    let has_time =
        |text: &str| text[without_time(text).len()..].contains(|c: char| c.is_ascii_digit() && c != '0');
    match (&days(ours)[..], &days(theirs)[..]) {
        ([], []) if cell.typed => Err(unlike("is of another type")),
        ([], []) => stale(new.to_owned(), quoted),
        ([], _) | (_, []) => Err(unlike("are not both dates")),
        ([(day, spelling)], [(new_day, new_spelling)]) => {
            let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
            if has_time(old) && spelling == new_spelling && shape(old) == shape(new) {
                stale(new.to_owned(), true)
            } else if has_time(old) {
                Err(unlike("give the time in different ways"))
            } else if day == new_day {
                Ok(Verdict::Same)
            } else if column.dates().is_settled() {
                let value = format!("{}{}", new_day.strftime(spelling), &old[without_time(old).len()..]);
                stale(value, quoted || new == new_day.to_string())
            } else {
                Err(unlike(UNORDERED))
            }
        }
        _ => Err(unlike(UNORDERED)),
    }
}

const UNORDERED: &str = "do not show whether the day or the month comes first: write dates as YYYY-MM-DD";

fn in_case_of(model: &str, word: &str) -> String {
    let capitals = if model.contains(char::is_lowercase) {
        model.matches(char::is_uppercase).count().min(1)
    } else {
        word.len()
    };
    word[..capitals].to_uppercase() + &word[capitals..]
}
