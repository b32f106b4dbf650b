//! What a field's place among its neighbours says: people and serialisers rename in place.

use std::collections::HashSet;

use super::{
    definitions::fits,
    swap::{Arrival, Odds, Swap},
};
use crate::{change::Reason, schema::Field};

pub struct Places<'s, 'a> {
    swap: &'s Swap<'a>,
    before: Vec<&'a str>,
    /// The fields that both sides have.
    kept: HashSet<&'a str>,
}

/// The run of fields that one side alone has, and the kept fields on either side of it.
struct Gap<'l, 'a> {
    neighbours: (Option<&'a str>, Option<&'a str>),
    fields: &'l [&'a str],
}

impl<'s, 'a> Places<'s, 'a> {
    pub fn new(swap: &'s Swap<'a>) -> Self {
        let before: Vec<_> = swap.before.iter().map(|field| field.name.as_str()).collect();
        let now: HashSet<_> = swap.order.iter().collect();
        Self { swap, kept: before.iter().copied().filter(|name| now.contains(name)).collect(), before }
    }

    pub fn weigh(&self, old: &Field, new: &str, arrival: &Arrival, odds: &mut Odds) {
        let swap = self.swap;
        let (Some(was), Some(is)) = (self.gap(&self.before, &old.name), self.gap(&swap.order, new)) else {
            return;
        };
        let sorted = |names: &[&str]| {
            names.len() >= 4 && (names.is_sorted() || names.is_sorted_by_key(|name| name.to_lowercase()))
        };
        if was.neighbours != is.neighbours {
            let kept = |name: &&&str| self.kept.contains(**name);
            let in_order = self.before.iter().filter(kept).eq(swap.order.iter().filter(kept));
            odds.score -= if in_order && !sorted(&swap.order) { 0.5 } else { 0.0 };
            return;
        }
        // Only fields that could be mistaken for these two blur the place.
        let seen = matches!(arrival, Arrival::Seen(_));
        let rival = |it: &Field| fits(swap.spec, it, arrival) && (it.required || !seen);
        let olds = was
            .fields
            .iter()
            .filter(|&&name| name == old.name || swap.gone.iter().any(|it| it.name == name && rival(it)));
        let news = is.fields.iter().filter(|&&name| {
            name == new || swap.came.iter().any(|it| it.0 == name && fits(swap.spec, old, &it.1))
        });
        let (olds, news): (Vec<_>, Vec<_>) = (olds.collect(), news.collect());
        let from_start =
            olds.iter().position(|&&name| name == old.name) == news.iter().position(|&&name| name == new);
        let from_end = olds.iter().rev().position(|&&name| name == old.name)
            == news.iter().rev().position(|&&name| name == new);
        let weight = match (from_start, from_end) {
            (false, false) => return,
            _ if sorted(&self.before) && sorted(&swap.order) => 0.5,
            // When little else is left, this may be another object altogether.
            _ if 3 * self.kept.len() < swap.order.len().min(self.before.len()) => 1.0,
            // New fields are added at the end, so that place says less.
            (true, true) if is.neighbours.1.is_none() => 1.9,
            (true, true) if olds.len() == 1 => 2.4,
            (true, true) => 2.0,
            (true, false) => 1.4,
            (false, true) => 0.8,
        };
        odds.favour(weight, Reason::SamePosition);
    }

    fn gap<'l>(&self, names: &'l [&'a str], name: &str) -> Option<Gap<'l, 'a>> {
        let at = names.iter().position(|&other| other == name)?;
        let start = names[..at].iter().rposition(|name| self.kept.contains(name));
        let end = names[at..].iter().position(|name| self.kept.contains(name)).map(|end| at + end);
        Some(Gap {
            neighbours: (start.map(|start| names[start]), end.map(|end| names[end])),
            fields: &names[start.map_or(0, |start| start + 1)..end.unwrap_or(names.len())],
        })
    }
}
