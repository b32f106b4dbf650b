use std::{
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

use thymus_harness::{Mock, Reply};

use crate::{minimal, project, project_of, scan};

pub const BODY: &str = "(func $act) ;; BODY";

/// Misbehaviours that only the deadline ends. `stall` is a reply that never comes.
pub const ENDLESS: [&str; 5] = ["spin", "sleep", "flood-log", "search-forever", "stall"];

/// Misbehaviours that fail a run at once, each with the limit to set and the words to expect.
pub const FATAL: [(&str, &str, &str); 10] = [
    (
        "eat-memory",
        "memory = '32MiB'",
        "more than 32.0 MiB of memory: if that is needed, raise `limits.memory`",
    ),
    ("huge-report", "", "raise `limits.report`"),
    ("huge-finding", "report = '1MiB'", "raise `limits.report`"),
    ("huge-checkpoint", "checkpoint = '1KiB'", "raise `limits.checkpoint`"),
    ("leak-handles", "", "more than 10000 handles"),
    ("recurse", "", "recursed too deeply"),
    ("panic", "", "told to panic"),
    ("fail", "", "told to fail"),
    ("exit", "", "exited without a report"),
    ("examine-nothing", "", "examined nothing"),
];

/// Text on which the costly search defeats the regex engine's fast paths.
pub fn noise() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..1 << 20).map(|_| if random.bool() { 'a' } else { 'b' }).chain(['c']).collect()
}

#[test]
fn an_endless_guest_is_stopped_within_a_second_of_its_deadline() {
    let stop = |how: &str| {
        // The guest calls the mock first, which marks the start of its run.
        let (mock, started) = (Mock::start(), Arc::new(OnceLock::new()));
        let (mark, stalls) = (started.clone(), how == "stall");
        mock.handle(move |_| {
            mark.get_or_init(Instant::now);
            if stalls { Reply::Stall } else { Reply::new(200, "") }
        });
        let act = if stalls { String::new() } else { format!("settings.misbehave = '{how}'") };
        // A short log, so that the time to print it does not count.
        let lines = format!(
            "limits = {{ time = '1s', log = '4KiB' }}\nallow.http = ['{0}']\nsettings.fetch = ['{0}']\n{act}",
            mock.url()
        );
        let project = project(&lines);
        project.write("noise", noise());
        let output = scan(&project, "failed");
        let took = started.get().unwrap().elapsed();
        output.says("stopped after 1s: if that is needed, raise `limits.time` under [checks.test]");
        assert!(took < Duration::from_secs(2), "{how} took {took:?}");
    };
    thread::scope(|scope| {
        ENDLESS.map(|how| scope.spawn(move || stop(how))).map(|thread| thread.join().unwrap())
    });
}

#[test]
fn a_guest_past_a_limit_fails_with_the_cause() {
    for (how, limit, cause) in FATAL {
        scan(&project(&format!("limits = {{ {limit} }}\nsettings.misbehave = '{how}'")), "failed")
            .says(cause);
    }
}

#[test]
fn a_long_log_keeps_its_start_and_end() {
    let project = project("limits.log = '1KiB'\nsettings.read = ['long']");
    project.write("long", format!("start{}end", "é".repeat(100_000)));
    let output = scan(&project, "clean").json();
    let log = output["runs"][0]["log"].as_str().unwrap();
    assert!(log.starts_with("start") && log.trim_end().ends_with("end") && log.len() < 1100, "{log}");
    assert!(log.contains("[198985 bytes left out: see `limits.log`]"), "{log}");
}

#[test]
fn memories_and_tables_share_one_allowance() {
    let grow = |what: &str| format!("(memory $b 1) (table $t 0 funcref) (func $act {what})");
    let grow_first = "(drop (memory.grow (i32.const 300)))";
    let scan = |body: &str, status| scan(&project_of(minimal(BODY, body), "limits.memory = '32MiB'"), status);
    scan(&grow(grow_first), "clean");
    for body in [
        grow(&format!("{grow_first} (drop (memory.grow $b (i32.const 300)))")),
        grow("(drop (table.grow $t (ref.null func) (i32.const 100000000)))"),
    ] {
        scan(&body, "failed").says("raise `limits.memory`");
    }
    scan("(table 100000000 funcref) (func $act)", "failed").says("raise `limits.memory`");
    scan(&("(memory 1)".repeat(50) + BODY), "failed").says("memory count too high");
}

#[test]
fn a_guest_that_spins_as_it_starts_is_stopped_too() {
    let component = minimal(BODY, "(func $act (loop br 0)) (start $act)");
    scan(&project_of(component, "limits.time = '200ms'"), "failed").says("stopped after 200ms");
}

#[test]
fn replies_and_requests_past_their_limits_are_errors_not_shorter_answers() {
    let mock = Mock::start();
    mock.reply("/big", Reply::new(200, "x".repeat(6 << 20)));
    let fetch = |limits: &str, count| {
        let urls = vec![mock.url() + "/big"; count];
        project(&format!(
            "limits = {{ {limits} }}\nallow.http = ['{}']\nsettings.fetch = {urls:?}",
            mock.url()
        ))
    };
    scan(&fetch("requests = 2", 3), "partial").says("more than 2 requests").says("`limits.requests`");
    assert!(mock.requests().is_empty());
    scan(&fetch("reply = '1MiB'", 1), "partial").says("raise `limits.reply`").never_says("xxx");
    scan(&fetch("memory = '5MiB'", 1), "partial").says("HTTP bodies pass 5.0 MiB").never_says("xxx");
}

#[test]
fn a_finding_that_cannot_be_believed_is_dropped_and_the_run_is_red() {
    for (how, why, kept) in [
        ("missing-file", "no-such-file does not exist", 0),
        ("wrong-edit", "expects `not there`, which is not there", 0),
        ("unexamined-subject", "its subject is not among those examined", 0),
        ("bad-confidence", "`confidence` is NaN", 0),
        ("huge-finding", "the limit is 4194304", 0),
        ("repeat-key", "has the same key", 1),
    ] {
        let output = scan(&project(&format!("settings.misbehave = '{how}'")), "partial").says(why);
        assert_eq!(output.json()["runs"][0]["findings"].as_array().unwrap().len(), kept, "{how}");
    }
}
