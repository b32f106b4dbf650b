//! Tells a rename from an unrelated removal and addition.
//!
//! Each clue adds to or takes from the odds, on a logarithmic scale, that two fields are one. A wrong
//! rename is worse than none, so a pair must be likely, and also clearly likelier than its rivals.

mod definitions;
mod names;
mod position;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{Change, Difference, Field, Schema, Spec, words};

/// With no clue either way, about one swap in eight is taken to be a rename.
const PRIOR: f64 = -2.0;
/// The least score of a rename: a confidence of 0.6.
const LIKELY: f64 = 0.4;
/// The least score of a pair that is worth a mention.
const POSSIBLE: f64 = -1.5;
/// By how much a rename must beat any other pairing of either field.
const MARGIN: f64 = 0.7;
/// Past this many pairs in one object, only those that differ in case and separators are weighed.
const MAX_PAIRS: usize = 10_000;

/// The fields that one object lost and gained.
pub struct Swap<'a> {
    pub spec: &'a Spec,
    pub schema: &'a Schema,
    pub source: &'a str,
    pub gone: Vec<&'a Field>,
    pub came: Vec<(&'a str, Arrival<'a>)>,
    /// All the fields that it has now, in order.
    pub order: Vec<&'a str>,
}

/// What is known of a new field.
pub enum Arrival<'a> {
    Declared(&'a Spec, &'a Field),
    Seen(&'a [&'a Value]),
}

/// The odds that two fields are one, and the clues in favour.
#[derive(Default)]
struct Odds {
    score: f64,
    reasons: Vec<&'static str>,
}

impl Odds {
    fn favour(&mut self, weight: f64, reason: &'static str) {
        self.score += weight;
        self.reasons.push(reason);
    }
}

struct Pair<'a> {
    old: &'a str,
    new: &'a str,
    odds: Odds,
}

/// For each swap, its renames, removals and additions.
pub fn settle(swaps: &[Swap]) -> Vec<Vec<Difference>> {
    let mut pairs: Vec<_> = swaps.iter().map(weigh).collect();

    // A rename that stands by itself vouches for the same one elsewhere, and for its like next to it.
    let mut elsewhere = HashMap::<_, HashSet<&str>>::new();
    let mut patterns = Vec::new();
    for (swap, pairs) in swaps.iter().zip(&pairs) {
        let chosen = choose(pairs);
        for pair in &chosen {
            elsewhere.entry((pair.old, pair.new)).or_default().insert(&swap.schema.name);
        }
        patterns.push(
            chosen
                .iter()
                .filter_map(|pair| Some((names::affixes(pair.old, pair.new)?, pair.old)))
                .collect::<Vec<_>>(),
        );
    }
    for ((swap, pairs), patterns) in swaps.iter().zip(&mut pairs).zip(patterns) {
        for pair in pairs {
            if elsewhere
                .get(&(pair.old, pair.new))
                .is_some_and(|all| all.iter().any(|&name| name != swap.schema.name))
            {
                pair.odds.favour(1.5, "another schema has the same rename");
            }
            let affixes = names::affixes(pair.old, pair.new);
            if patterns.iter().any(|(pattern, old)| Some(pattern) == affixes.as_ref() && *old != pair.old) {
                pair.odds.favour(1.5, "another field was renamed in the same way");
            }
        }
    }
    swaps.iter().zip(&pairs).map(|(swap, pairs)| differences(swap, pairs)).collect()
}

fn weigh<'a>(swap: &Swap<'a>) -> Vec<Pair<'a>> {
    if swap.gone.is_empty() || swap.came.is_empty() {
        return Vec::new();
    }
    let crowded = swap.gone.len() * swap.came.len() > MAX_PAIRS;
    let mut by_letters = HashMap::<_, Vec<_>>::new();
    swap.came.iter().for_each(|came| by_letters.entry(words::letters(came.0)).or_default().push(came));
    let (context, places) = (definitions::Context::new(swap), position::Places::new(swap));
    let owner = words::stems(&swap.schema.name);

    let mut pairs = Vec::new();
    for &old in &swap.gone {
        let respelled = by_letters.remove(&words::letters(&old.name)).unwrap_or_default();
        let fitting = || swap.came.iter().filter(|came| definitions::fits(swap.spec, old, &came.1));
        let rivals: Vec<_> = if crowded || !respelled.is_empty() { respelled } else { fitting().collect() };
        for (new, arrival) in &rivals {
            let mut odds = Odds { score: PRIOR, ..Odds::default() };
            let by_name = names::weigh(&old.name, new, &owner, &mut odds);
            let by_definition = context.weigh(old, new, arrival, &mut odds);
            if !crowded {
                places.weigh(old, new, arrival, &mut odds);
            }
            odds.score += if rivals.len() == 1 { 0.3 } else { -0.3 * (rivals.len() as f64).ln() };
            match arrival {
                Arrival::Seen(_) if old.required => {
                    odds.favour(2.2, "the spec's field is required, and is missing");
                    // Data has no description to refute a pair, so a type and a place only make a candidate.
                    if by_name + by_definition <= 0.0 {
                        odds.score = odds.score.min(LIKELY - MARGIN);
                    }
                }
                // Its absence proves nothing, so the name or the values must make the case alone.
                Arrival::Seen(_) if by_name + by_definition < 3.0 => continue,
                _ => {}
            }
            pairs.push(Pair { old: &old.name, new, odds });
        }
    }
    pairs
}

/// The likely pairs that have no close rival, best first.
fn choose<'p, 'a>(pairs: &'p [Pair<'a>]) -> Vec<&'p Pair<'a>> {
    let mut ranked: Vec<_> = pairs.iter().filter(|pair| pair.odds.score >= LIKELY - MARGIN).collect();
    ranked.sort_by(|a, b| b.odds.score.total_cmp(&a.odds.score));
    let (mut olds, mut news, mut chosen) = (HashSet::new(), HashSet::new(), Vec::new());
    for (rank, &pair) in ranked.iter().enumerate().filter(|(_, pair)| pair.odds.score >= LIKELY) {
        let free = |pair: &Pair| !olds.contains(pair.old) && !news.contains(pair.new);
        if !free(pair) {
            continue;
        }
        let mut close =
            ranked[rank + 1..].iter().take_while(|rival| rival.odds.score > pair.odds.score - MARGIN);
        if !close.any(|rival| (rival.old == pair.old || rival.new == pair.new) && free(rival)) {
            chosen.push(pair);
        }
        olds.insert(pair.old);
        news.insert(pair.new);
    }
    chosen
}

fn differences(swap: &Swap, pairs: &[Pair]) -> Vec<Difference> {
    let chosen: HashMap<_, _> = choose(pairs).into_iter().map(|pair| (pair.old, pair)).collect();
    let taken: HashSet<_> = chosen.values().map(|pair| pair.new).collect();
    let gone = swap.gone.iter().map(|old| {
        let change = match chosen.get(old.name.as_str()) {
            Some(Pair { new, odds, .. }) => Change::Renamed {
                new: (*new).to_owned(),
                confidence: (100.0 / (1.0 + (-odds.score).exp())).floor().min(99.0) / 100.0,
                reasons: odds.reasons.iter().map(|&reason| reason.to_owned()).collect(),
            },
            None => {
                let open = pairs.iter().filter(|pair| pair.old == old.name && !taken.contains(pair.new));
                let best = open.max_by(|a, b| a.odds.score.total_cmp(&b.odds.score));
                Change::Removed {
                    maybe: best.filter(|it| it.odds.score >= POSSIBLE).map(|it| it.new.to_owned()),
                }
            }
        };
        (old.name.as_str(), change)
    });
    let added = swap.came.iter().filter(|came| !taken.contains(came.0)).map(|came| (came.0, Change::Added));
    let difference = |(field, change): (&str, Change)| Difference {
        schema: swap.schema.name.clone(),
        field: field.to_owned(),
        change,
        source: swap.source.to_owned(),
    };
    gone.chain(added).map(difference).collect()
}
