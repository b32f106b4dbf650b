//! A patch as a person reads it: numbered lines, with the words that changed marked.

use std::time::{Duration, Instant};

use maud::{Markup, html};
use similar::{Algorithm, ChangeTag, DiffTag, TextDiff, capture_diff_slices_deadline};
use thymus_model::{
    Change, Mode, Patch,
    text::{count, escape},
};

const CONTEXT: usize = 3;
/// Past this, lines are marked whole.
const WORD_TIME: Duration = Duration::from_millis(200);

/// Markup, and whether some of its patch is left out.
#[derive(Default)]
pub struct Shown {
    pub markup: Markup,
    pub cut: bool,
}

/// Stops once it has written `bytes`, and then says so, with a link to the `whole`. The `evidence` files stand apart.
pub fn show(patch: &Patch, evidence: &[String], bytes: usize, whole: &str) -> Shown {
    let mut pen = Pen { left: bytes, cut: false, deadline: Instant::now() + WORD_TIME };
    let (judging, product): (Vec<_>, Vec<_>) =
        patch.changes.iter().partition(|change| evidence.contains(&change.path));
    let markup = html! {
        @for change in product { @if !pen.cut { (pen.file(change)) } }
        @if !judging.is_empty() && !pen.cut {
            p.problem { "It also changes what checks judge by. See that these are brought into line, and not weakened." }
        }
        @for change in judging { @if !pen.cut { (pen.file(change)) } }
        @if pen.cut {
            p.problem {
                "This is only the start of the patch, which changes " (count(patch.changes.len(), "file")) ". "
                a href=(whole) { "Read all of it" } " before you decide."
            }
        }
    };
    Shown { markup, cut: pen.cut }
}

struct Pen {
    left: usize,
    cut: bool,
    deadline: Instant,
}

impl Pen {
    fn file(&mut self, change: &Change) -> Markup {
        let (rows, added, removed) = match change.is_binary() {
            true => (html! { tr.gap { td colspan="3" { "A binary file" } } }, 0, 0),
            false => change.with_diff(|diff| {
                let count = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count();
                (self.hunks(&diff), count(ChangeTag::Insert), count(ChangeTag::Delete))
            }),
        };
        let remark = match [&change.before, &change.after].map(|side| side.as_ref().map(|side| side.mode)) {
            [None, Some(mode)] => Some(format!("new {mode}")),
            [Some(mode), None] => Some(format!("deleted {mode}")),
            [Some(old), Some(new)] if old != new => Some(format!("{old} → {new}")),
            [_, mode] => mode
                .filter(|mode| matches!(mode, Mode::Symlink | Mode::Submodule))
                .map(|mode| mode.to_string()),
        };
        html! {
            div.diff {
                header {
                    b { (visible(&change.path)) }
                    @if let Some(remark) = remark { span.badge.waits { (remark) } }
                    span.stat { span.good { "+" (added) } " " span.bad { "−" (removed) } }
                }
                table { tbody { (rows) } }
            }
        }
    }

    fn hunks(&mut self, diff: &TextDiff<str>) -> Markup {
        let mut rows = String::new();
        for (index, hunk) in diff.grouped_ops(CONTEXT).iter().enumerate() {
            if index > 0 {
                rows += &html! { tr.gap { td colspan="3" { "⋯" } } }.0;
            }
            for op in hunk {
                let lines = Vec::from_iter(diff.iter_changes(op));
                // Where as many lines went as came, each has a twin half the list away.
                let paired = op.tag() == DiffTag::Replace && op.old_range().len() == op.new_range().len();
                for (at, line) in lines.iter().enumerate() {
                    let twin = paired.then(|| lines[(at + lines.len() / 2) % lines.len()].value());
                    let row = self.row(line, twin).0;
                    let Some(left) = self.left.checked_sub(row.len()) else {
                        self.cut = true;
                        return maud::PreEscaped(rows);
                    };
                    self.left = left;
                    rows += &row;
                }
            }
        }
        maud::PreEscaped(rows)
    }

    fn row(&self, line: &similar::Change<&str>, twin: Option<&str>) -> Markup {
        let changed = line.tag() != ChangeTag::Equal;
        let (text, ending) = split_ending(line.value());
        let class = changed.then_some(if line.tag() == ChangeTag::Insert { "added" } else { "removed" });
        html! {
            tr class=[class] {
                @for number in [line.old_index(), line.new_index()] { th { @if let Some(number) = number { (number + 1) } } }
                td {
                    @match twin {
                        Some(twin) => (self.marked(text, split_ending(twin).0)),
                        None => (visible(text)),
                    }
                    // A change of line ending is a change, and must not look like none.
                    @if changed && ending != "\n" && twin.is_none_or(|twin| split_ending(twin).1 != ending) {
                        " " i { @if ending.is_empty() { "no line end" } @else { (ending.escape_default()) } }
                    }
                }
            }
        }
    }

    /// The line, with the words that its twin lacks marked.
    fn marked(&self, line: &str, twin: &str) -> Markup {
        let (own, other) = (words(line), words(twin));
        let ops = capture_diff_slices_deadline(Algorithm::Myers, &own, &other, Some(self.deadline));
        html! {
            @for op in ops.iter().filter(|op| !op.old_range().is_empty()) {
                @let text = visible(&own[op.old_range()].concat());
                @if op.tag() == DiffTag::Equal { (text) } @else { mark { (text) } }
            }
        }
    }
}

fn split_ending(line: &str) -> (&str, &str) {
    line.split_at(line.trim_end_matches(['\r', '\n']).len())
}

/// Names, and each other character by itself.
fn words(line: &str) -> Vec<&str> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = line.split_inclusive(|c| !in_name(c));
    let split = pieces
        .flat_map(|piece| <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(|c| !in_name(c)).len())));
    split.filter(|word| !word.is_empty()).collect()
}

/// Spells out characters with no width: in code, they can hide a change.
fn visible(code: &str) -> String {
    let unseen = |c| {
        matches!(c, '\u{ad}' | '\u{115f}' | '\u{1160}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}')
            || matches!(c, '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e01ef}')
    };
    escape(code, unseen, |c| c.escape_default().to_string())
}
