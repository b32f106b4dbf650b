//! A message with its events and cases read from the store, for either format to spell out.

use thymus_model::{Case, Event, EventKind, Time};
use thymus_store::{Result, Store};

use super::outbox::{Draft, Group, Topic};

pub struct Message {
    pub topic: Topic,
    pub at: Time,
    pub group: Option<String>,
    /// How many events or waiting cases it tells of. `items` may hold only the first.
    pub count: usize,
    pub items: Vec<Item>,
    /// What links start with.
    pub console: String,
}

pub struct Item {
    pub event: Event,
    /// As it is now, which may be later than the event.
    pub case: Option<Case>,
}

impl Message {
    pub fn read(draft: &Draft, store: &Store, console: String, max_items: usize) -> Result<Message> {
        let item = |(cursor, case): (&u64, &Option<_>)| {
            let case = case.map(|id| store.case(id)).transpose()?.flatten();
            Ok(Item { event: store.event(*cursor)?, case })
        };
        Ok(Message {
            topic: draft.topic,
            at: draft.first,
            group: if let Group::Named(name) = &draft.group { Some(name.clone()) } else { None },
            count: if let Topic::Reminder(count) = draft.topic { count } else { draft.events.len() },
            items: draft.events.iter().take(max_items).map(item).collect::<Result<_>>()?,
            console,
        })
    }

    pub fn link(&self, case: &Case) -> String {
        format!("{}/cases/{}", self.console, case.id)
    }

    /// One line, all in the host's own words.
    pub fn headline(&self) -> String {
        let counted = |one: &str, many: &str| match self.count {
            1 => format!("1 {one}"),
            count => format!("{count} {many}"),
        };
        match self.topic {
            Topic::Reminder(_) => counted("case still waits for a person", "cases still wait for a person"),
            Topic::Event(EventKind::Proposed) => {
                counted("proposal waits for a decision", "proposals wait for a decision")
            }
            Topic::Event(EventKind::NeedsOperator) => {
                counted("case needs the operator", "cases need the operator")
            }
            Topic::Event(EventKind::Delivered) => counted("fix was delivered", "fixes were delivered"),
            Topic::Event(EventKind::Halted) => "Recovery was halted".to_owned(),
            Topic::Event(EventKind::Resumed) => "Recovery was resumed".to_owned(),
            Topic::Event(kind) => {
                let kind = kind.to_string().replace('-', " ");
                match self.items.iter().any(|item| item.case.is_some()) {
                    true => format!("{}: {kind}", counted("case", "cases")),
                    false => format!("Host: {kind}"),
                }
            }
        }
    }
}

pub fn clipped(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
