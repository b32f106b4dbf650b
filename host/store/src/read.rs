//! What readers ask. Each sees only what is durable, and may wait for one flush.

use std::{iter, ops::Range, sync::Arc};

use thymus_model::{Board, Case, CaseId, ErrorEvent, Event, Finding, Run, State, Tag, Time};
use tokio::sync::watch;

use crate::{
    Error, Result, Store,
    keys::{self, CASES_A_BITMAP, Key, Space},
    pages,
    view::{self, View, decode},
};

pub type Entry = (Key, Vec<u8>);

impl Store {
    pub fn board(&self) -> Arc<Board> {
        self.shared.board.borrow().clone()
    }

    /// Wakes after each commit. Drop a borrow of it before any other call on the store.
    pub fn changes(&self) -> watch::Receiver<Arc<Board>> {
        self.shared.board.subscribe()
    }

    pub fn case(&self, id: CaseId) -> Result<Option<Case>> {
        self.view(|view| view.case(id))
    }

    pub fn finding(&self, id: CaseId) -> Result<Option<Finding>> {
        self.view(|view| view.finding(id))
    }

    /// Both as of one commit.
    pub fn case_with_finding(&self, id: CaseId) -> Result<Option<(Case, Finding)>> {
        self.view(|view| Ok(view.case(id)?.zip(view.finding(id)?)))
    }

    /// A page of the cases in these states, or in any if none is given. `after` is the last case of the
    /// page before, in either order.
    pub fn cases(
        &self,
        states: &[State],
        after: Option<CaseId>,
        limit: usize,
        newest_first: bool,
    ) -> Result<Vec<Case>> {
        self.with_any_tag(&Vec::from_iter(states.iter().copied().map(Tag::State)), after, limit, newest_first)
    }

    /// As [`Store::cases`], for tags of which no case carries two.
    pub fn with_any_tag(
        &self,
        tags: &[Tag],
        after: Option<CaseId>,
        limit: usize,
        newest_first: bool,
    ) -> Result<Vec<Case>> {
        self.view(|view| {
            let end = self.board().tally.last_case + 1;
            let span = match (after, newest_first) {
                (None, _) => 1..end,
                (Some(after), true) => 1..after.0.min(end),
                (Some(after), false) => after.0.saturating_add(1)..end,
            };
            let ids = match tags {
                [] => in_order(span, newest_first).take(limit).map(CaseId).collect(),
                _ => carrying(view, tags, span, limit, newest_first)?,
            };
            load(view, ids)
        })
    }

    /// A page of the cases that carry a tag, lowest id first.
    pub fn tagged(&self, tag: &Tag, after: Option<CaseId>, limit: usize) -> Result<Vec<Case>> {
        self.view(|view| load(view, view.tagged(keys::tag(tag), after.unwrap_or_default(), limit)?))
    }

    /// The events after a cursor, oldest first.
    pub fn events(&self, after: u64, limit: usize) -> Result<Vec<Event>> {
        let from = after.saturating_add(1);
        pages::items(self.walk(Space::Events.key().from(from)), from).take(limit).collect()
    }

    /// The cursor of the first event at or after a time; one past the newest if there is none.
    /// Where the clock was set back, it is one of the places at which the log passes that time.
    pub fn first_event_at(&self, time: Time) -> Result<u64> {
        let (mut low, mut high) = (1, self.board().tally.last_event + 1);
        while low < high {
            let middle = low.midpoint(high);
            if self.event(middle)?.at < time { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    /// A case's events, oldest first.
    pub fn history(&self, case: &Case) -> Result<Vec<Event>> {
        let (mut events, mut cursor) = (Vec::new(), case.last_event);
        while cursor != 0 {
            let event = self.event(cursor)?;
            cursor = event
                .about
                .as_ref()
                .map(|about| about.previous)
                .filter(|earlier| *earlier < cursor)
                .unwrap_or(0);
            events.push(event);
        }
        events.reverse();
        Ok(events)
    }

    pub fn event(&self, cursor: u64) -> Result<Event> {
        let page = self.walk(Space::Events.key().from(cursor)).next().transpose()?;
        let line = page.as_ref().and_then(|(key, page)| pages::lines(key, page, cursor).next());
        decode(line.ok_or_else(|| Error::damaged(format_args!("event {cursor} is missing")))?)
    }

    pub fn run(&self, id: u64) -> Result<Option<Run>> {
        self.view(|view| view.get(&keys::run(id)))
    }

    /// The runs of one check or of all, newest first, whose ids are below `before`.
    pub fn runs(&self, check: Option<&str>, before: Option<u64>, limit: usize) -> Result<Vec<Run>> {
        let newest = before.map_or(u64::MAX, |before| before.saturating_sub(1));
        let range = check.map_or(Space::Run.key(), keys::runs_of).from(!newest);
        self.view(|view| {
            let runs = view.scan(range).take(limit).map(|entry| match (entry?, check) {
                ((_, run), None) => decode(&run),
                ((key, _), Some(_)) => view
                    .get(&keys::run(!key.last_number()))?
                    .ok_or_else(|| Error::damaged("a run is missing")),
            });
            runs.collect()
        })
    }

    /// The cursor of the newest error, or 0.
    pub fn last_error(&self) -> Result<u64> {
        self.view(|view| Ok(view.get(&Space::LastError.key())?.unwrap_or(0)))
    }

    /// The errors of the named services after a cursor, oldest first. It fails closed: no name, no errors.
    pub fn errors_after(&self, cursor: u64, limit: usize, services: &[String]) -> Result<Vec<ErrorEvent>> {
        let from = cursor.saturating_add(1);
        let errors = pages::items::<ErrorEvent>(self.walk(Space::Errors.key().from(from)), from);
        errors
            .filter(|error| error.as_ref().map_or(true, |error| services.contains(&error.service)))
            .take(limit)
            .collect()
    }

    pub(crate) fn view<T>(&self, read: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.shared.read(|disk| read(View::of(disk)))
    }

    /// The records in a range. It may span commits.
    pub(crate) fn walk(&self, range: Range<Key>) -> impl Iterator<Item = Result<Entry>> {
        in_strides(range, |range, stride| self.view(|view| view.scan(range).take(stride).collect()))
    }
}

/// Reads a range a few records at a time, so that a long read never keeps the writer waiting.
pub fn in_strides(
    range: Range<Key>,
    read: impl Fn(Range<Key>, usize) -> Result<Vec<Entry>>,
) -> impl Iterator<Item = Result<Entry>> {
    let (mut start, mut stride) = (Some(range.start), 1);
    let strides = iter::from_fn(move || match read(start.take()?..range.end.clone(), stride) {
        Ok(entries) => {
            start = entries.get(stride - 1).map(|(key, _)| key.clone().next());
            stride = (stride * 2).min(64);
            Some(Vec::from_iter(entries.into_iter().map(Ok)))
        }
        Err(error) => Some(vec![Err(error)]),
    });
    strides.flatten()
}

fn in_order(mut numbers: Range<u64>, backwards: bool) -> impl Iterator<Item = u64> {
    iter::from_fn(move || if backwards { numbers.next_back() } else { numbers.next() })
}

fn carrying(
    view: View,
    tags: &[Tag],
    span: Range<u64>,
    limit: usize,
    backwards: bool,
) -> Result<Vec<CaseId>> {
    let tags = std::collections::BTreeSet::from_iter(tags.iter().map(keys::tag));
    let mut ids = Vec::new();
    for page in in_order(span.start / CASES_A_BITMAP..span.end.div_ceil(CASES_A_BITMAP), backwards) {
        let mut found = Vec::new();
        for tag in &tags {
            let bitmap = view.bytes(&tag.clone().number(page))?.unwrap_or_default();
            found.extend(view::members(page, &bitmap).filter(|id| span.contains(&id.0)));
        }
        found.sort_by_key(|id| if backwards { !id.0 } else { id.0 });
        ids.extend(found.into_iter().take(limit - ids.len()));
        if ids.len() == limit {
            break;
        }
    }
    Ok(ids)
}

fn load(view: View, ids: Vec<CaseId>) -> Result<Vec<Case>> {
    let load = |id| view.case(id)?.ok_or_else(|| Error::damaged(format_args!("case {id} is missing")));
    ids.into_iter().map(load).collect()
}
