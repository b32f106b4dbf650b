//! One message for all that has waited long for a person.

use std::time::Duration;

use thymus_config::Notify;
use thymus_model::{EventKind, State, Time};
use thymus_store::{Result, Store};

use super::outbox::{Draft, Group, MAX_EVENTS_A_WEBHOOK, Outbox, Topic};

const CASES_A_READ: usize = 200;

/// Adds a reminder if one is due, and says when to look again.
pub fn remind(
    outbox: &mut Outbox,
    store: &Store,
    notify: &Notify,
    every: Duration,
    now: Time,
) -> Result<Time> {
    let earliest = outbox.reminded.min(now) + every;
    if now < earliest {
        return Ok(earliest);
    }
    // Behind an endpoint that is down, reminders would only pile up.
    if outbox.messages.iter().any(|draft| matches!(draft.topic, Topic::Reminder(_))) {
        return Ok(now + every);
    }
    let waits =
        [(EventKind::NeedsOperator, State::NeedsOperator), (EventKind::Proposed, State::AwaitingApproval)];
    let wanted = waits.into_iter().filter(|(kind, _)| notify.events.contains(kind));
    let mut draft = Draft::new(Topic::Reminder(0), Group::Host, now);
    let (mut count, mut oldest) = (0, now);
    for (_, state) in wanted {
        let mut after = None;
        loop {
            let cases = store.cases(&[state], after, CASES_A_READ, false)?;
            let Some(last) = cases.last() else { break };
            after = Some(last.id);
            for case in
                cases.iter().filter(|case| state == State::NeedsOperator || case.waiting_proposal().is_some())
            {
                oldest = oldest.min(case.since);
                if now.since(case.since) >= every && !case.is_about_notifier(&notify.name) {
                    count += 1;
                    if count <= MAX_EVENTS_A_WEBHOOK {
                        draft.events.insert(case.last_event, Some(case.id));
                    }
                }
            }
        }
    }
    if count == 0 {
        return Ok(Some(oldest + every).filter(|due| *due > now).unwrap_or(now + every));
    }
    outbox.messages.push(Draft { topic: Topic::Reminder(count), ..draft });
    outbox.reminded = now;
    Ok(now + every)
}
