//! One exception may be sent twice, as a span's event and as a log in that span.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use super::signals::Sent;

/// At least this many of the latest exceptions wait for their twin.
const REMEMBERED: usize = 50_000;

#[derive(Default)]
pub struct Twins {
    hasher: RandomState,
    /// For each span and message, how many more came as logs than as events.
    newer: HashMap<u64, i32>,
    older: HashMap<u64, i32>,
}

impl Twins {
    /// Twins pair off one to one, so an error that repeats within a span still counts each time.
    pub fn is_second(&mut self, sent: &Sent, is_log: bool) -> bool {
        if sent.span.iter().all(|byte| *byte == 0) {
            return false;
        }
        if self.newer.len() >= REMEMBERED {
            self.older = std::mem::take(&mut self.newer);
        }
        // Not the type, which one signal may give with its module and the other without.
        let key = self.hasher.hash_one((&sent.span, &sent.error.service, &sent.error.message));
        let balance = self.newer.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or(0));
        let side = if is_log { 1 } else { -1 };
        *balance = balance.saturating_add(side);
        balance.signum() != side
    }
}
