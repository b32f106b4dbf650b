//! Time as a guest meets it.

use std::{
    sync::Arc,
    thread::{self, Thread},
    time::{Duration, Instant},
};

use thymus_model::Time;
use wasmtime::Engine;

/// The longest that a busy guest keeps a thread from other tasks.
const TICK: Duration = Duration::from_millis(5);

/// Advances the engine's epoch while any guest runs. It has its own thread, which no guest can starve.
pub struct Ticker {
    running: Arc<()>,
    thread: Thread,
}

impl Ticker {
    pub fn start(engine: Engine) -> Ticker {
        let running = Arc::new(());
        let watched = Arc::downgrade(&running);
        let ticking = thread::spawn(move || {
            loop {
                match watched.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {}
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        });
        Ticker { running, thread: ticking.thread().clone() }
    }

    /// Ticks go on while the result lives.
    pub fn hold(&self) -> Arc<()> {
        let held = self.running.clone();
        self.thread.unpark();
        held
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.running = Arc::new(());
        self.thread.unpark();
    }
}

/// A wall clock that starts at the run's own time, so that a replayed run sees the same date.
#[derive(Clone, Copy)]
pub struct RunClock {
    start: Time,
    started: Instant,
}

impl RunClock {
    pub fn starting_at(start: Time) -> Self {
        RunClock { start, started: Instant::now() }
    }

    pub fn time(&self) -> Time {
        self.start + self.started.elapsed()
    }
}

impl wasmtime_wasi::HostWallClock for RunClock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        Duration::from_millis(self.time().0)
    }
}
