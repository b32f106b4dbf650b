//! Random histories, each judged by a ledger that keeps its own books.
//!
//! `THYMUS_HISTORIES` sets how many. `THYMUS_SEED` plays one, and prints it. `tests/drills/break-rules` shows
//! that a broken rule is caught.

mod actions;
mod commands;
mod config;
mod intake;
mod ledger;
mod recovery;
mod runs;
#[path = "../support/mod.rs"]
mod support;
mod tokens;
mod world;

use std::{collections::HashMap, panic};

use strum::VariantArray;
use thymus_model::*;

use crate::world::{Configs, World};

#[test]
fn every_history_keeps_the_promises() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (only, configs) = (number("THYMUS_SEED"), Configs::new());
    let seeds = only.map_or(0..number("THYMUS_HISTORIES").unwrap_or(200), |seed| seed..seed + 1);
    let (mut commands, mut kinds, mut outcomes) = (0, HashMap::<_, u64>::new(), HashMap::<_, u64>::new());
    for seed in seeds.clone() {
        let play = panic::AssertUnwindSafe(|| World::play(seed, &configs, only.is_some()));
        let world = panic::catch_unwind(play).unwrap_or_else(|_| panic!("see it with THYMUS_SEED={seed}"));
        commands += world.commands;
        world.host.records.events.iter().for_each(|event| *kinds.entry(event.kind()).or_default() += 1);
        let attempts = world.host.records.cases.iter().flat_map(|case| &case.attempts);
        attempts
            .filter_map(|attempt| attempt.outcome)
            .for_each(|outcome| *outcomes.entry(outcome).or_default() += 1);
    }
    println!("{} histories, {commands} commands\n{kinds:?}\n{outcomes:?}", seeds.count());

    // Histories that never get far would keep every promise.
    if only.is_none() {
        use EventKind::*;
        for kind in [
            Reopened,
            Released,
            Withdrawn,
            Approved,
            SentBack,
            Delivered,
            Merged,
            Granted,
            Resolved,
            Resumed,
            TokenRevoked,
        ] {
            assert!(kinds.contains_key(&kind), "no history has a `{kind}` event");
        }
        assert_eq!(outcomes.len(), Outcome::VARIANTS.len(), "some outcome is in no history");
    }
}
