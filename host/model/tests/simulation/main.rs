//! Random histories, each judged by a ledger that keeps its own books.
//!
//! `THYMUS_HISTORIES` sets how many. `THYMUS_SEED` sets the first or, alone, plays that one and prints it.
//! `tests/drills/break-rules` shows that a broken rule is caught.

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
mod verdicts;
mod world;

use std::{
    collections::BTreeMap,
    panic,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
};

use strum::VariantArray;
use thymus_model::*;

use crate::world::{Configs, World};

/// What the histories held between them.
#[derive(Debug, Default)]
struct Totals {
    commands: u64,
    kinds: BTreeMap<EventKind, u64>,
    outcomes: BTreeMap<Outcome, u64>,
}

impl Totals {
    fn add(&mut self, world: &World) {
        self.commands += world.commands;
        world.host.records.events.iter().for_each(|event| *self.kinds.entry(event.kind()).or_default() += 1);
        let attempts = world.host.records.cases.iter().flat_map(|case| &case.attempts);
        for outcome in attempts.filter_map(|attempt| attempt.outcome) {
            *self.outcomes.entry(outcome).or_default() += 1;
        }
    }
}

#[test]
fn every_history_keeps_the_promises() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (first, count) = (number("THYMUS_SEED"), number("THYMUS_HISTORIES"));
    if let (Some(seed), None) = (first, count) {
        World::play(seed, &Configs::new(), true);
        return;
    }
    let (first, count) = (first.unwrap_or(0), count.unwrap_or(200));
    let (next, end, totals) = (AtomicU64::new(first), first + count, Mutex::new(Totals::default()));
    let play_on = || {
        let configs = Configs::new();
        while let seed = next.fetch_add(1, Relaxed)
            && seed < end
        {
            let play = panic::AssertUnwindSafe(|| World::play(seed, &configs, false));
            let Ok(world) = panic::catch_unwind(play) else {
                next.store(end, Relaxed);
                panic!("see it with THYMUS_SEED={seed}");
            };
            totals.lock().unwrap().add(&world);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(play_on)));
    let Totals { commands, kinds, outcomes } = totals.into_inner().unwrap();
    println!("{count} histories, {commands} commands\n{kinds:?}\n{outcomes:?}");

    // Histories that never get far would keep every promise.
    for kind in EventKind::VARIANTS {
        assert!(kinds.contains_key(kind), "no history has a `{kind}` event");
    }
    assert_eq!(outcomes.len(), Outcome::VARIANTS.len(), "some outcome is in no history");
}
