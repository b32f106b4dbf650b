//! Work on many files side by side, within a budget.

use std::{
    num::NonZero,
    sync::{
        LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use crate::{Error, Result};

/// Matching syntax recurses. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Bounds what one call hands back, and lets another thread stop it.
#[derive(Debug)]
pub struct Budget {
    bytes: usize,
    spent: AtomicUsize,
    stopped: AtomicBool,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Budget { bytes, spent: AtomicUsize::new(0), stopped: AtomicBool::new(false) }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        if self.stopped.load(Relaxed) {
            return Err(Error::OverLimit("the search was stopped".to_owned()));
        }
        if bytes > 0 && self.spent.fetch_add(bytes, Relaxed) + bytes > self.bytes {
            let limit = self.bytes >> 20;
            return Err(Error::OverLimit(format!(
                "the results pass {limit} MiB: narrow the search, or raise the check's `limits.memory`"
            )));
        }
        Ok(())
    }
}

/// Gives each item's result, in order. Every thread makes its own `worker`.
///
/// A call has threads of its own, not a shared pool's, so that a costly one holds up no other.
pub(crate) fn side_by_side<I: Sync, T: Send, W: FnMut(&I) -> Result<T>>(
    items: &[I],
    items_a_thread: usize,
    budget: &Budget,
    worker: impl Fn() -> W + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut work_on, mut done) = (worker(), Vec::new());
        loop {
            budget.spend(0)?;
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { return Ok(done) };
            done.push((index, work_on(item).inspect_err(|_| next.store(items.len(), Relaxed))?));
        }
    };
    let mut done = Vec::new();
    thread::scope(|scope| {
        let threads = 0..items.len().div_ceil(items_a_thread).min(*CORES);
        let threads =
            threads.map(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work));
        let ends: Vec<_> =
            threads.collect::<Vec<_>>().into_iter().map(|thread| thread.map(|t| t.join())).collect();
        ends.into_iter().try_for_each(|end| {
            let end = end.map_err(|error| Error::io("cannot start a search", error))?;
            done.extend(end.unwrap_or_else(|_| Err(Error::Invalid("the search broke down".to_owned())))?);
            Ok(())
        })
    })?;
    done.sort_unstable_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
