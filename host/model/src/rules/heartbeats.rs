//! Jobs elsewhere that must call in.

use super::{alarms::Alarm, *};

impl Rules<'_> {
    /// One that has never pinged is late too, so its schedule counts from now.
    pub(super) fn configure_heartbeats(&mut self) {
        for name in Vec::from_iter(self.board.heartbeats.keys().cloned()) {
            if !self.policy.heartbeats.contains_key(&name) {
                self.board.heartbeats.remove(&name);
                self.clear(Alarm::Heartbeat(&name), "the heartbeat was removed");
            }
        }
        for name in self.policy.heartbeats.keys() {
            self.board
                .heartbeats
                .entry(name.clone())
                .or_insert(HeartbeatStatus { from: self.now, ..Default::default() });
        }
    }

    pub(super) fn ping(&mut self, name: &str, ping: Ping) -> Answer {
        let now = self.now;
        let status = self.board.heartbeats.get_mut(name);
        let status = status.ok_or_else(|| not_named("heartbeat", name, self.policy.heartbeats.keys()))?;
        match ping {
            Ping::Log => {}
            // A job that keeps starting and never ends must not put off its deadline.
            Ping::Start => status.started = status.started.or(Some(now)),
            Ping::Success => {
                *status = HeartbeatStatus { from: now, last_ping: Some(now), started: None, down: false };
                self.clear(Alarm::Heartbeat(name), "the job has reported success");
            }
            Ping::Fail(said) => {
                *status = HeartbeatStatus { last_ping: Some(now), started: None, down: true, ..*status };
                let detail = noted(format!("It reported a failure at {now}"), &said);
                self.raise(Alarm::Heartbeat(name), format!("Job {name} has failed"), detail);
            }
        }
        Ok(Reply::Done)
    }

    pub(super) fn watch_heartbeats(&mut self) {
        for (name, heartbeat) in &self.policy.heartbeats {
            let Some(status) = self.board.heartbeats.get_mut(name).filter(|status| !status.down) else {
                continue;
            };
            status.from = status.from.min(self.now);
            let expected = status.expected(heartbeat);
            if self.now <= expected + heartbeat.grace {
                continue;
            }
            status.down = true;
            let schedule = &heartbeat.schedule;
            let what = if status.started == Some(expected) {
                "It started, and never ended,"
            } else {
                "A ping was expected"
            };
            let detail = format!(
                "{what} at {} ({schedule}, with a grace of {}). Last ping: {}.",
                schedule.local(expected),
                humantime::format_duration(heartbeat.grace),
                status.last_ping.map_or("never".to_owned(), |time| schedule.local(time)),
            );
            self.raise(Alarm::Heartbeat(name), format!("Heartbeat {name} is late"), detail);
        }
    }
}

impl HeartbeatStatus {
    /// The time from which the grace runs: the next slot, or the start of a job that has not ended.
    pub fn expected(&self, heartbeat: &HeartbeatPolicy) -> Time {
        let slot = heartbeat.schedule.next_after(self.from);
        self.started.map_or(slot, |started| started.min(slot))
    }
}
