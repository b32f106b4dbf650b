//! What waits for the writer. The queue is bounded, and urgent work goes first.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::{Condvar, Mutex};
use thymus_model::{Command, Policy, Refusal, Reply};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::{RequestId, Result, draft::Draft};

/// How much may wait, counted in findings. Past it, callers wait to be let in.
const ROOM: usize = 4096;

pub type Answer = Result<Reply, Refusal>;
type Change = Box<dyn FnOnce(&mut Draft) -> Result<()> + Send>;

#[expect(clippy::large_enum_variant, reason = "nearly all work is the large kind")]
pub enum Work {
    Apply { command: Command, request: Option<RequestId>, policy: Option<Arc<Policy>> },
    Write(Change),
}

pub struct Job {
    pub work: Work,
    pub weight: usize,
    pub urgent: bool,
    pub caller: oneshot::Sender<Answer>,
    _room: Option<OwnedSemaphorePermit>,
}

pub struct Queue {
    waiting: Mutex<Waiting>,
    arrived: Condvar,
    room: Arc<Semaphore>,
}

#[derive(Default)]
struct Waiting {
    urgent: VecDeque<Job>,
    ordinary: VecDeque<Job>,
    closed: bool,
}

impl Queue {
    pub fn new() -> Self {
        Queue { waiting: Mutex::default(), arrived: Condvar::new(), room: Arc::new(Semaphore::new(ROOM)) }
    }

    /// None if the store stopped first. Once queued, work is done even if its caller goes away.
    pub async fn submit(&self, work: Work, weight: usize, urgent: bool) -> Option<Answer> {
        let weight = weight.clamp(1, ROOM);
        let _room = match urgent {
            true => None,
            false => Some(self.room.clone().acquire_many_owned(weight as u32).await.ok()?),
        };
        let (caller, answer) = oneshot::channel();
        {
            let mut waiting = Some(self.waiting.lock()).filter(|waiting| !waiting.closed)?;
            let line = if urgent { &mut waiting.urgent } else { &mut waiting.ordinary };
            line.push_back(Job { work, weight, urgent, caller, _room });
        }
        self.arrived.notify_one();
        answer.await.ok()
    }

    /// Blocks until there is a job. False once the queue is closed and empty.
    pub fn wait(&self) -> bool {
        let idle = |waiting: &Waiting| waiting.urgent.is_empty() && waiting.ordinary.is_empty();
        let mut waiting = self.waiting.lock();
        self.arrived.wait_while(&mut waiting, |waiting| idle(waiting) && !waiting.closed);
        !idle(&waiting)
    }

    pub fn pop(&self, urgent_only: bool) -> Option<Job> {
        let mut waiting = self.waiting.lock();
        waiting.urgent.pop_front().or_else(|| waiting.ordinary.pop_front_if(|_| !urgent_only))
    }

    /// Lets nothing more in.
    pub fn close(&self) {
        self.waiting.lock().closed = true;
        self.room.close();
        self.arrived.notify_one();
    }

    /// Also drops what waits.
    pub fn abandon(&self) {
        self.close();
        while self.pop(false).is_some() {}
    }
}
