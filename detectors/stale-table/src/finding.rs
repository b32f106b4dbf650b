//! Words a comparison: one finding for the stale cells, and a skip for each cell that is unclear.

use thymus_sdk::prelude::*;

use crate::{
    compare::{Comparison, Stale},
    rows::Pair,
};

pub const KEY: &str = "stale";
/// The rest are counted, so that one huge table cannot fill the report.
const MAX_CITED: usize = 500;
const MAX_SKIPS: usize = 20;
const MAX_NAMED: usize = 20;
/// Keeps a finding below the host's limit of 4 MiB.
const MAX_EDIT_BYTES: usize = 3 << 20;

pub fn of(run: &mut Run, pair: &Pair, comparison: &Comparison) -> Option<Finding> {
    let (path, source, document) = (pair.ours.name(), pair.theirs.name(), pair.ours.document);
    let lines = Lines::new(path, document.file.body());
    // Each is a subject of its own, so that the other cells can still be repaired.
    for (name, offset, why) in comparison.unclear.iter().take(MAX_SKIPS) {
        run.skip(format!("{path}, {name}"), format!("line {}: {why}", lines.at(*offset).line));
    }
    if let more @ 1.. = comparison.unclear.len().saturating_sub(MAX_SKIPS) {
        run.skip(format!("{path}, other cells"), format!("{more} more cannot be compared"));
    }

    let (stale, one_sided) = (&comparison.stale, one_sided(pair, comparison));
    if stale.is_empty() {
        one_sided.into_iter().for_each(|(claim, _)| run.note(claim));
        return None;
    }
    let (mut edits, mut size) = (Vec::new(), 0);
    for Stale { ours, value, .. } in stale {
        let Some(new) = document.spell(ours, value) else { continue };
        let edit = lines.replace(ours.bytes.clone(), new);
        size += json!(edit).to_string().len();
        if size > MAX_EDIT_BYTES {
            break;
        }
        edits.push(edit);
    }

    let claim =
        |it: &Stale| format!("{} is `{:.80}`, and should be `{:.80}`", it.name, it.ours.value(), it.value);
    let title = match &stale[..] {
        [only] => format!("{path} has a stale cell: {}", claim(only)),
        _ => format!("{path} has {} stale cells", stale.len()),
    };
    let mut detail =
        format!("{} of the {} cells compared differ from {source}.", stale.len(), comparison.covered);
    if let left @ 1.. = stale.len() - edits.len() {
        detail += &match size > MAX_EDIT_BYTES {
            true => format!(
                " One repair holds only {} edits: the other {left} follow once it is made.",
                edits.len()
            ),
            false => format!(
                " {left} have no edit: an alias repeats them, they span lines, or they look like formulas."
            ),
        };
    }
    let instructions = "Put the source's value in each stale cell, in the file's own style. \
                        Add and remove no rows or cells, and leave the source as it is.";
    let repair = Repair::new(instructions).max_files(1).max_lines(2 * stale.len() as u32).edits(edits);
    let mut finding = Finding::new(path, KEY, title)
        .detail(detail)
        .notice("Some listed values are out of date.")
        .locations(stale.iter().take(MAX_CITED).map(|it| lines.at(it.ours.bytes.start)))
        .repair(Some(repair).filter(|repair| !repair.edits.is_empty()))
        .extension("stale_cells", stale.len())
        .extension("compared_cells", comparison.covered);
    let cited = stale.iter().take(MAX_CITED).map(|it| (claim(it), source));
    for (claim, source) in one_sided.into_iter().chain(cited) {
        finding = finding.evidence(claim, source);
    }
    Some(finding)
}

/// Claims about what was not compared, each with the file that has it.
fn one_sided<'a>(pair: &Pair<'a>, comparison: &Comparison) -> Vec<(String, &'a str)> {
    let quoted = |name: &str| format!("`{name:.200}`");
    let mut claims = Vec::new();
    let mut add = |file: &'a str, what: &str, names: &[String]| {
        let more = if names.len() > MAX_NAMED {
            format!(", and {} more", names.len() - MAX_NAMED)
        } else {
            String::new()
        };
        if !names.is_empty() {
            claims.push((
                format!("{what} in {file}: {}{more}", names[..names.len().min(MAX_NAMED)].join(", ")),
                file,
            ));
        }
    };
    for (side, table) in [&pair.ours, &pair.theirs].into_iter().enumerate() {
        add(table.name(), "rows only", &comparison.lone_rows[side]);
        add(table.name(), "cells only", &comparison.lone_cells[side]);
    }
    add(pair.ours.name(), "columns only", &Vec::from_iter(pair.unshared().into_iter().map(quoted)));
    let mut elsewhere = Vec::from_iter(pair.ours.elsewhere.iter().map(|path| quoted(path)));
    elsewhere.dedup();
    add(pair.ours.name(), "not compared, being at another depth than the rows", &elsewhere);
    claims
}
