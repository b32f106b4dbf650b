//! What one endpoint has yet to be told, gathered into one message a group.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use thymus_config::{Notify, NotifyKind};
use thymus_model::{Case, CaseId, Digest, Event, EventKind, Origin, Progress, State, Tag, Time};
use thymus_store::{Result, Store};

use super::flapping::{self, Echo};

/// With this many messages or events in hand, the rest stay in the log.
const MAX_MESSAGES: usize = 200;
const MAX_EVENTS: usize = 10_000;
/// A webhook spells out every event, so a larger group takes more messages.
pub const MAX_EVENTS_A_WEBHOOK: usize = 100;
const EVENTS_A_READ: usize = 1000;
/// A message is complete when nothing has joined it for this long.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outbox {
    /// Each event up to here has been passed over, told, or put below.
    cursor: u64,
    pub messages: Vec<Draft>,
    /// The `resolved` events of flapping cases, each with the time at which it is believed.
    settling: BTreeMap<CaseId, (u64, Time)>,
    pub reminded: Time,
    /// Tries that have failed since the last one that worked.
    pub failures: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub topic: Topic,
    pub group: Group,
    /// Each event's cursor, and its case.
    pub events: BTreeMap<u64, Option<CaseId>>,
    /// The times of its first and last events.
    pub first: Time,
    pub last: Time,
    /// It is stored as sealed before its first try, and nothing joins it after that.
    pub sealed: bool,
    pub rejections: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    Event(EventKind),
    /// This many cases still wait for a person.
    Reminder(usize),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Group {
    Named(String),
    /// Findings that name no group go with the others from their detector or filer.
    Source(String),
    Host,
}

impl Group {
    fn of(case: &Case) -> Group {
        match &case.group {
            _ if case.origin == Origin::Host => Group::Host,
            Some(name) => Group::Named(name.clone()),
            None => Group::Source(case.source.clone()),
        }
    }
}

impl Draft {
    pub fn new(topic: Topic, group: Group, at: Time) -> Draft {
        Draft { topic, group, events: BTreeMap::new(), first: at, last: at, sealed: false, rejections: 0 }
    }

    /// The same for every try. The time tells apart the events of two hosts, or of a host and its backup.
    pub fn id(&self, endpoint: &str) -> String {
        format!("msg_{}", Digest::of_json(&(endpoint, self.topic, self.first, &self.events)))
    }
}

impl Outbox {
    pub fn at(cursor: u64) -> Outbox {
        Outbox { cursor, ..Outbox::default() }
    }

    pub fn memo(name: &str) -> String {
        format!("notify/{name}")
    }

    pub fn is_idle(&self, store: &Store, now: Time) -> bool {
        self.messages.is_empty()
            && self.cursor >= store.board().tally.last_event
            && self.settling.values().all(|(_, until)| now < *until)
    }

    fn is_full(&self) -> bool {
        self.messages.len() >= MAX_MESSAGES
            || self.messages.iter().map(|draft| draft.events.len()).sum::<usize>() >= MAX_EVENTS
    }

    /// Takes in the next stretch of the log. If there is more, it says up to what time it has read.
    pub fn gather(&mut self, store: &Store, notify: &Notify, now: Time) -> Result<Option<Time>> {
        let settled = self.settling.iter().filter(|(_, (_, until))| *until <= now).take(EVENTS_A_READ);
        for (id, cursor) in Vec::from_iter(settled.map(|(id, (cursor, _))| (*id, *cursor))) {
            if self.is_full() {
                break;
            }
            self.settling.remove(&id);
            let event = store.event(cursor)?;
            let case = store.case(id)?.filter(|case| case.state == State::Resolved && case.since == event.at);
            if case.is_some() {
                self.add(notify, &Event { at: now, ..event }, case.as_ref());
            }
        }
        let events = store.events(self.cursor, EVENTS_A_READ)?;
        for event in &events {
            if self.is_full() {
                return Ok(None);
            }
            if notify.events.contains(&event.kind()) {
                self.consider(store, notify, event)?;
            }
            self.cursor = event.cursor;
        }
        Ok(events.get(EVENTS_A_READ - 1).map(|last| last.at))
    }

    fn consider(&mut self, store: &Store, notify: &Notify, event: &Event) -> Result<()> {
        let Some(case) = event.about.as_ref().map(|about| store.case(about.case)).transpose()?.flatten()
        else {
            self.add(notify, event, None);
            return Ok(());
        };
        if case.is_about_notifier(&notify.name) || asks_nobody(event, &case) {
            return Ok(());
        }
        match flapping::echo(store, notify, event)? {
            Echo::No => self.add(notify, event, Some(&case)),
            Echo::Maybe => drop(self.settling.insert(case.id, (event.cursor, event.at + notify.settle))),
            Echo::Yes => {}
        }
        Ok(())
    }

    fn add(&mut self, notify: &Notify, event: &Event, case: Option<&Case>) {
        let (topic, group) = (Topic::Event(event.kind()), case.map_or(Group::Host, Group::of));
        let (case, room) = (
            case.map(|case| case.id),
            match notify.kind {
                NotifyKind::Webhook => MAX_EVENTS_A_WEBHOOK,
                NotifyKind::Slack => MAX_EVENTS,
            },
        );
        // An event never overtakes an earlier one of its case. The host's own count as one case.
        let mut open = (self.messages.iter_mut().rev().filter(|draft| draft.group == group))
            .take_while(|draft| !draft.sealed && !draft.events.values().any(|other| *other == case));
        let draft = match open.find(|draft| draft.topic == topic && draft.events.len() < room) {
            Some(draft) => draft,
            None => self.messages.push_mut(Draft::new(topic, group, event.at)),
        };
        draft.events.insert(event.cursor, case);
        draft.last = draft.last.max(event.at);
    }

    /// The place of the message to send now. Those of one group go in order.
    pub fn next(&self, store: &Store, notify: &Notify, now: Time) -> Result<Option<usize>> {
        if let Some(sealed) = self.messages.iter().position(|draft| draft.sealed) {
            return Ok(Some(sealed));
        }
        let (mut growing, mut at_work) = (Vec::new(), None);
        for (place, draft) in self.messages.iter().enumerate() {
            if growing.contains(&&draft.group) {
                continue;
            }
            // A clock that has gone back must hold nothing up.
            if self.is_full() || now < draft.last || now.since(draft.first) >= notify.group_wait {
                return Ok(Some(place));
            }
            let grows = match (&draft.group, draft.topic) {
                _ if now.since(draft.last) < QUIET => true,
                (
                    Group::Named(name),
                    Topic::Event(EventKind::Proposed | EventKind::NeedsOperator | EventKind::Delivered),
                ) => match &at_work {
                    Some(groups) => groups,
                    None => at_work.insert(groups_at_work(store)?),
                }
                .contains(name),
                _ => false,
            };
            if !grows {
                return Ok(Some(place));
            }
            growing.push(&draft.group);
        }
        Ok(None)
    }
}

/// A proposal that the config approved never waited for anybody.
fn asks_nobody(event: &Event, case: &Case) -> bool {
    let mut proposals = case.attempts.iter().filter_map(|attempt| attempt.proposal.as_ref());
    event.kind() == EventKind::Proposed
        && proposals.any(|proposal| {
            proposal.at == event.at && proposal.review.as_ref().is_some_and(|review| review.by.is_none())
        })
}

/// The groups that have a case under way.
fn groups_at_work(store: &Store) -> Result<HashSet<String>> {
    let busy = store.tagged(&Tag::Busy, None, MAX_MESSAGES)?.into_iter();
    let moves = |case: &Case| {
        case.task.is_some_and(|task| task.step.is_recovery() && task.progress != Progress::Frozen)
    };
    Ok(busy.filter(moves).filter_map(|case| case.group).collect())
}
