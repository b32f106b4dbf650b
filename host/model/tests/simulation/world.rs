//! A host, its config, its clock, and an engine that does as it is told.

use std::{rc::Rc, time::Duration};

use fastrand::Rng;
use thymus_model::*;

use crate::{actions::is_offered, ledger::Ledger, support::*};

/// Compiling zones is slow, so histories share these. The configs of one family have the same caps.
pub struct Configs(Vec<Vec<Rc<Policy>>>);

impl Configs {
    pub fn new() -> Self {
        let mut random = Rng::with_seed(0);
        let family = |_| {
            let recovery = Recovery {
                max_attempts_at_once: random.u32(1..4),
                max_attempts_a_day: random.choice([3, 100, 100]).unwrap(),
                max_waiting_proposals: random.choice([2, 5, 200]).unwrap(),
                max_new_filed: random.u32(1..4),
                ..Recovery::default()
            };
            let mut configs = Vec::from_iter((0..5).map(|_| config(&mut random, recovery.clone())));
            // Most edits are small, so each config has one that differs only in its names.
            configs.extend(configs.clone().iter().map(|config| renamed(&mut random, config)));
            configs.into_iter().map(Rc::new).collect()
        };
        Configs((0..12).map(family).collect())
    }
}

fn config(random: &mut Rng, recovery: Recovery) -> Policy {
    let mut policy = Policy { recovery, ..Policy::default() };
    policy.repos.insert("app".into(), zones(random.bool()));
    policy.repos.extend((random.u8(..4) > 0).then(|| ("web".into(), zones(false))));
    if random.u8(..4) == 0 {
        policy.repos.insert("app".into(), Zones::new(&[], &[], &[]).unwrap());
    }
    let test = vec![random.choice(["check", "check", "check-more"]).unwrap().to_owned()];
    policy.commands.insert("app".into(), Commands { setup: Vec::new(), test });
    for name in ["a", "b", "c"] {
        let repos = policy.repos.keys().filter(|repo| *repo == "app" || random.bool()).cloned().collect();
        let (max_new_cases, observe) = (random.choice([1, 3, 10, 10]).unwrap(), random.u8(..10) == 0);
        let check = CheckPolicy { max_new_cases, observe, ..check(repos, Schedule::Every(HOUR)) };
        policy.checks.extend((random.u8(..5) > 0).then(|| (name.into(), check)));
    }
    let [replace, command, workers] = [Lane::Replace, Lane::Command, Lane::Workers].map(Some);
    let simple = random.choice([replace, replace, replace, command, workers, None]).unwrap();
    let architect = random.choice([command, command, workers, workers, None]).unwrap();
    policy.lanes.extend(simple.map(|kind| (Rung::Simple, lane(kind))));
    policy.lanes.extend(architect.map(|kind| (Rung::Architect, lane(kind))));
    policy.heartbeats.insert("job".into(), HeartbeatPolicy { schedule: Schedule::Every(DAY), grace: HOUR });
    policy
}

/// See [`versions`] for what the names mean.
fn renamed(random: &mut Rng, policy: &Policy) -> Policy {
    let mut policy = policy.clone();
    let suffix = random.choice(["", "-2"]).unwrap();
    policy.repos = policy.repos.into_iter().map(|(name, zones)| (name + suffix, zones)).collect();
    policy.commands = policy.commands.into_iter().map(|(name, commands)| (name + suffix, commands)).collect();
    let rename = |(name, mut check): (String, CheckPolicy)| {
        check.repos.iter_mut().for_each(|repo| *repo += suffix);
        (name + random.choice(["", "-2", "-2", "~edited"]).unwrap(), check)
    };
    policy.checks = policy.checks.into_iter().map(rename).collect();
    policy
}

/// What a repo's or a check's names have in common.
pub fn stem(name: &str) -> &str {
    name.split(['-', '~']).next().unwrap()
}

pub struct World<'a> {
    pub host: Host,
    pub ledger: Ledger,
    pub random: Rng,
    pub commands: u64,
    /// Commands to send again, late.
    sent: Vec<Command>,
    pub configs: &'a [Rc<Policy>],
    edition: u8,
    latest_time: Time,
    prints: bool,
}

impl<'a> World<'a> {
    pub fn play(seed: u64, configs: &'a Configs, prints: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let configs = random.choice(&configs.0).unwrap();
        let host = Host::new(random.choice(configs).unwrap().clone());
        let (ledger, sent, latest_time) = (Ledger::default(), Vec::new(), host.now);
        let mut world =
            World { host, ledger, random, commands: 0, sent, configs, edition: 0, latest_time, prints };
        world.restart();
        for _ in 0..world.random.u32(40..300) {
            world.step();
        }
        world.settle();
        world
    }

    pub fn send(&mut self, command: Command) {
        let events = self.host.records.events.len();
        if self.prints {
            println!("\n{} {command:?}", self.host.now);
        }
        let offered = is_offered(&self.host, &command);
        let answer = self.host.apply(command.clone());
        if self.prints {
            println!("  => {answer:?} {:?}", self.host.effects);
            for Event { about, what, .. } in &self.host.records.events[events..] {
                println!("  {:?} {what:?}", about.as_ref().map(|about| about.case.0));
            }
        }
        assert!(
            offered.is_none_or(|offered| offered == answer.is_ok()),
            "actions: one is offered if, and only if, it works"
        );
        self.ledger.judge(&self.host, &command, &answer);
        self.commands += 1;
        if matches!(command, Command::Call(..) | Command::Done { .. } | Command::RunEnded(_)) {
            self.sent.push(command);
        }
    }

    fn step(&mut self) {
        let command = match self.random.u8(..100) {
            0..38 => self.step_result(),
            38..49 => self.run_result(),
            49..52 => Some(self.filing()),
            52..63 => self.worker_call(),
            63..79 => self.decision(),
            79..84 => Some(self.halt_or_resume()),
            84 => Some(self.token_call()),
            85..88 => self.random.choice(self.sent.iter().rev().take(30)).cloned(),
            88..96 => self.move_clock(),
            96..98 => return self.restart(),
            98 => Some(Command::Reload { versions: self.reconfigure() }),
            _ => return self.reload_in_haste(),
        };
        command.into_iter().for_each(|command| self.send(command));
    }

    fn move_clock(&mut self) -> Option<Command> {
        let seconds = self.random.choice([1, 5, 5, 20, 20, 70, 400, 400, 4000, 90_000, 700_000]).unwrap();
        self.latest_time = self.latest_time.max(self.host.now);
        self.host.now = match self.random.u8(..15) {
            0 => Time(self.host.now.0 - seconds * 1000),
            _ => self.host.now + Duration::from_secs(seconds),
        };
        // Other commands may come before the tick does.
        (self.random.u8(..5) > 0).then_some(Command::Tick)
    }

    /// Several reloads that change nothing, or only the detectors.
    fn reload_in_haste(&mut self) {
        let change = u8::from(self.random.bool());
        for _ in 0..self.random.u8(1..5) {
            self.edition = self.edition.wrapping_add(change);
            self.send(Command::Reload { versions: versions(&self.host.policy, self.edition) });
        }
    }

    fn reconfigure(&mut self) -> Versions {
        let count = self.configs.len();
        let current = self.configs.iter().position(|config| Rc::ptr_eq(config, &self.host.policy)).unwrap();
        let next =
            if self.random.bool() { (current + count / 2) % count } else { self.random.usize(..count) };
        self.host.policy = self.configs[next].clone();
        self.edition = self.edition.wrapping_add(u8::from(self.random.u8(..4) == 0));
        versions(&self.host.policy, self.edition)
    }

    fn restart(&mut self) {
        if self.commands > 0 && self.random.bool() {
            self.send(Command::Stop);
        }
        self.host.crash();
        self.sent.retain(|command| !matches!(command, Command::RunEnded(_)));
        let versions = if self.random.u8(..4) == 0 {
            self.reconfigure()
        } else {
            versions(&self.host.policy, self.edition)
        };
        let halted = (self.random.u8(..12) == 0).then(|| "serve --halted".to_owned());
        self.send(Command::Start { versions, halted });
    }

    /// People and workers go away. Detection must go on, and every case must come before a person.
    fn settle(&mut self) {
        while let Some((check, run)) = self.ledger.runs.started.first_key_value() {
            let repos = vec![in_repo(&self.host.policy.checks[check].repos[0], Report::failed("trap"))];
            self.send(Command::RunEnded(RunResult { check: check.clone(), number: run.number, repos }));
        }
        self.host.now = self.latest_time.max(self.host.now);
        for round in 0.. {
            assert!(round < 1000, "stuck: the work never ends");
            self.host.now = self.host.now + 4 * DAY;
            self.send(Command::Tick);
            assert!(
                self.ledger.runs.started.keys().eq(self.host.policy.checks.keys()),
                "promise 11: a check is no longer run"
            );
            let busy = |case: &Case| case.task.is_some_and(|task| task.progress != Progress::Frozen);
            if round > 0 && !self.host.records.cases.iter().any(busy) && self.moved_none() {
                break;
            }
            for _ in 0..1000 {
                let Some(command) = self.step_result() else { break };
                self.send(command);
            }
        }
        self.host.records.cases.iter().for_each(|case| self.assert_seen(case));
    }

    fn moved_none(&self) -> bool {
        self.host.records.before.keys().all(|id| self.host.case(*id).origin == Origin::Host)
    }

    fn assert_seen(&self, case: &Case) {
        let Host { records, policy, .. } = &self.host;
        let alarm = |alarm: &Case| {
            let about_it = alarm.origin == Origin::Host && alarm.subject == case.rung.to_string();
            about_it && records.findings[&alarm.id].key == "queue" && alarm.state != State::Resolved
        };
        let observed = |check: &String| policy.checks.get(check).is_some_and(|check| check.observe);
        let seen = match case.state {
            State::Queued => {
                records.cases.iter().any(alarm) || self.ledger.books[&case.id].reporters.iter().any(observed)
            }
            // What is left is frozen by a halt, or waits for a decision: the ledger has checked both.
            State::Attempting | State::AwaitingApproval | State::Held => true,
            State::NeedsOperator | State::Resolved | State::Dismissed => true,
            State::Delivered => false,
        };
        assert!(seen, "stuck: case {} is {} and nobody is told", case.id, case.state);
    }
}
