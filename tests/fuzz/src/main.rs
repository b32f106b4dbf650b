//! Each test mutates sound input, and checks what must hold whether it is accepted or refused.
//!
//! `THYMUS_FUZZ` sets the seconds that each runs for, in place of its few rounds. `THYMUS_SEED` sets the first
//! round. A crash that is found here becomes a test beside the code that it was in.

mod backups;
mod config;
mod detectors;
mod mutator;
mod patches;
mod paths;
mod sources;
mod specs;
mod syntax;
mod tables;

use std::{
    env,
    io::{self, Write},
    panic::{self, AssertUnwindSafe},
    process,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use mutator::Mutator;

/// No input here is over a megabyte, so a round that takes this long will not end.
const DEADLINE: Duration = Duration::from_secs(120);
/// Unoptimised code has far larger frames than a component does.
const STACK_BYTES: usize = 64 << 20;

/// `round` says whether its input was accepted. Some must be, or only the first check was ever tried.
fn fuzz(rounds: u64, mut round: impl FnMut(&mut Mutator) -> bool + Send) {
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (first, time) = (number("THYMUS_SEED").unwrap_or(0), number("THYMUS_FUZZ").map(Duration::from_secs));
    let name = thread::current().name().unwrap_or_default().to_owned();
    let (begun, seeds) = mpsc::channel();
    let play = move || {
        let (start, mut played, mut accepted) = (Instant::now(), 0, 0);
        while time.map_or(played < rounds, |time| start.elapsed() < time) {
            let mut mutator = Mutator::new(first + played);
            begun.send(first + played).unwrap();
            let result = panic::catch_unwind(AssertUnwindSafe(|| round(&mut mutator)));
            accepted +=
                u64::from(result.unwrap_or_else(|_| panic!("THYMUS_SEED={}\n{mutator}", first + played)));
            played += 1;
        }
        (played, accepted)
    };
    let (played, accepted) = thread::scope(|scope| {
        let player =
            thread::Builder::new().name(name.clone()).stack_size(STACK_BYTES).spawn_scoped(scope, play);
        let mut seed = first;
        loop {
            match seeds.recv_timeout(DEADLINE) {
                Ok(next) => seed = next,
                Err(RecvTimeoutError::Disconnected) => {
                    break player.unwrap().join().unwrap_or_else(|cause| panic::resume_unwind(cause));
                }
                Err(RecvTimeoutError::Timeout) => {
                    // Not `eprintln!`, which the test runner holds back.
                    let _ = writeln!(io::stderr(), "{name} hangs with THYMUS_SEED={seed}");
                    process::exit(1);
                }
            }
        }
    });
    println!("{name}: {played} rounds, {accepted} accepted");
    assert!(accepted > 0, "no input was accepted");
}
