//! A problem that comes and goes is told of once. An endpoint is never left believing that it is fixed.

use thymus_config::Notify;
use thymus_model::{Event, EventKind};
use thymus_store::{Result, Store};

/// How far back in a case's history to look. A case with a longer spell than this is not flapping.
const MAX_LOOK_BACK: usize = 100;

/// Whether an event only repeats what the endpoint already believes.
pub enum Echo {
    No,
    /// A flapping case has resolved. That is news only if it lasts.
    Maybe,
    Yes,
}

/// A case's return soon after it resolved.
struct Relapse {
    resolved: Event,
    reopened: Event,
}

pub fn echo(store: &Store, notify: &Notify, event: &Event) -> Result<Echo> {
    let Some(Relapse { resolved, reopened }) = relapse(store, notify, event)? else { return Ok(Echo::No) };
    if event.kind() == EventKind::Resolved {
        return Ok(Echo::Maybe);
    }
    let told_fixed =
        notify.events.contains(&EventKind::Resolved) && relapse(store, notify, &resolved)?.is_none();
    let state = |event: &Event| event.about.as_ref().map(|about| about.state);
    let as_it_was = event.kind() == EventKind::Reopened
        || previous(store, &resolved)?.is_some_and(|before| state(&before) == state(event));
    // What happens later in this spell is news again.
    let part_of_return = event.at == reopened.at;
    Ok(if part_of_return && as_it_was && !told_fixed { Echo::Yes } else { Echo::No })
}

/// The relapse with which this event's spell began, if it began with one.
fn relapse(store: &Store, notify: &Notify, event: &Event) -> Result<Option<Relapse>> {
    let mut reopened = event.clone();
    for _ in 0..MAX_LOOK_BACK {
        let Some(before) = previous(store, &reopened)? else { break };
        if reopened.kind() == EventKind::Reopened {
            let soon = before.kind() == EventKind::Resolved && reopened.at.since(before.at) < notify.settle;
            return Ok(soon.then_some(Relapse { resolved: before, reopened }));
        }
        reopened = before;
    }
    Ok(None)
}

fn previous(store: &Store, event: &Event) -> Result<Option<Event>> {
    let cursor = event.about.as_ref().map(|about| about.previous).filter(|cursor| *cursor != 0);
    cursor.map(|cursor| store.event(cursor)).transpose()
}
