//! Compares a table with its source, row by row.

use std::{cell::OnceCell, collections::HashMap};

use icu_normalizer::ComposingNormalizerBorrowed;
use indexmap::IndexMap;

use crate::{
    cells::{self, Verdict, is_blank},
    column,
    read::Cell,
    rows::{Pair, Row, Table},
    settings::Tolerance,
};

pub struct Stale<'a> {
    /// Its column and row, in words.
    pub name: String,
    pub ours: &'a Cell<'a>,
    pub theirs: &'a Cell<'a>,
    /// The source's value in the table's style.
    pub value: String,
    pub looks_whole: bool,
}

#[derive(Default)]
pub struct Comparison<'a> {
    /// In the file's order.
    pub stale: Vec<Stale<'a>>,
    /// What could not be compared, where it starts in the table, and why.
    pub unclear: Vec<(String, usize, String)>,
    /// What only the table has, and what only the source has.
    pub lone_rows: [Vec<String>; 2],
    pub lone_cells: [Vec<String>; 2],
    /// How many values the table has in the compared columns, and for how many of them the source has one.
    pub cells: usize,
    pub covered: usize,
}

pub fn tables<'a>(pair: &Pair<'a>, tolerance: &Tolerance) -> Comparison<'a> {
    let marks = [OnceCell::new(), OnceCell::new()];
    let (our_columns, their_columns) =
        (column::all(&pair.ours, &marks[0]), column::all(&pair.theirs, &marks[1]));
    let (ours, theirs) = (by_key(&pair.ours), by_key(&pair.theirs));
    let mut found = Comparison::default();
    let extra = theirs.keys().filter(|key| !key.is_empty() && !ours.contains_key(*key));
    found.lone_rows[1] = extra.clone().map(|key| format!("`{key:.200}`")).collect();
    let near: HashMap<_, _> = extra.map(|key| (loose_key(key), *key)).collect();
    let to_theirs: HashMap<_, _> = pair.columns.iter().copied().collect();
    let to_ours: HashMap<_, _> = pair.columns.iter().map(|&(ours, theirs)| (theirs, ours)).collect();

    for (key, rows) in &ours {
        let our_cells = values(rows, |column| to_theirs.contains_key(&column));
        let Some(their_rows) = theirs.get(key).filter(|_| !key.is_empty()) else {
            let Some(first) = our_cells.values().flatten().next() else { continue };
            found.cells += our_cells.len();
            match near.get(&loose_key(key)) {
                Some(their_key) => {
                    found.covered += our_cells.len();
                    let why = format!("the source has `{their_key:.200}`: if that is this row, spell it so");
                    found.unclear.push((format!("row `{key:.200}`"), first.bytes.start, why));
                }
                // A row of units under the header.
                None if key.is_empty()
                    && !our_cells.values().flatten().any(|cell| cell.text.contains(char::is_numeric)) => {}
                None if key.is_empty() => {
                    found.unclear.push((
                        "a row".to_owned(),
                        first.bytes.start,
                        "it has numbers and no key: give it one".to_owned(),
                    ));
                }
                None => found.lone_rows[0].push(format!("`{key:.200}`")),
            }
            continue;
        };
        let their_cells = values(their_rows, |column| to_ours.contains_key(&column));
        let name = |column: usize| format!("`{:.200}` of `{key:.200}`", pair.ours.heading(column));
        let lone =
            their_cells.keys().map(|column| to_ours[column]).filter(|column| !our_cells.contains_key(column));
        found.lone_cells[1].extend(lone.map(name));
        found.cells += our_cells.len();
        for (column, cells) in our_cells {
            let their_column = to_theirs[&column];
            let Some(others) = their_cells.get(&their_column) else {
                found.lone_cells[0].push(name(column));
                continue;
            };
            found.covered += 1;
            let (ours, theirs) = (cells[0], others[0]);
            let disagree = |cells: &[&Cell]| cells.iter().any(|cell| cell.value() != cells[0].value());
            let verdict =
                match [(&pair.ours, &cells), (&pair.theirs, others)].iter().find(|(_, it)| disagree(it)) {
                    Some((table, _)) => Err(format!(
                        "{} has this row more than once, with different values: add a column to `key`",
                        table.name()
                    )),
                    None => cells::compare(
                        (&our_columns[&column], ours),
                        (&their_columns[&their_column], theirs),
                        tolerance,
                    ),
                };
            match verdict {
                Ok(Verdict::Same) => {}
                Ok(Verdict::Stale { value, looks_whole }) => {
                    found.stale.extend(cells.into_iter().map(|ours| Stale {
                        name: name(column),
                        ours,
                        theirs,
                        value: value.clone(),
                        looks_whole,
                    }))
                }
                Err(why) => found.unclear.push((name(column), ours.bytes.start, why)),
            }
        }
    }
    found.stale.sort_by_key(|stale| stale.ours.bytes.start);
    found
}

fn by_key<'t, 'a>(table: &'t Table<'a>) -> IndexMap<&'t str, Vec<&'t Row<'a>>> {
    let mut rows = IndexMap::<_, Vec<_>>::new();
    table.rows.iter().for_each(|row| rows.entry(row.key.as_str()).or_default().push(row));
    rows
}

/// The cells that hold a value, by column. A column has several if its row is repeated.
fn values<'a>(rows: &[&Row<'a>], wanted: impl Fn(usize) -> bool) -> IndexMap<usize, Vec<&'a Cell<'a>>> {
    let mut cells = IndexMap::<_, Vec<_>>::new();
    for &(column, cell) in rows.iter().flat_map(|row| &row.cells) {
        if wanted(column) && !is_blank(cell) {
            cells.entry(column).or_default().push(cell);
        }
    }
    cells
}

/// A key without what a typist or a spreadsheet changes. Such keys may still name different things.
fn loose_key(key: &str) -> String {
    let key = ComposingNormalizerBorrowed::new_nfkc().normalize(key);
    key.trim_start_matches('0')
        .trim_end_matches(".0")
        .trim_end_matches('.')
        .to_lowercase()
        .split_whitespace()
        .collect()
}
