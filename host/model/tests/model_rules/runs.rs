//! A check ends its runs, or goes red.

use crate::rig::*;

fn ask_for_run(host: &mut Host) -> u64 {
    let ask = ask::run_check("api".into());
    ask.reading.read(host.call(ask.call)).unwrap()
}

fn end(host: &mut Host, run: Running) -> Result<Reply, Reason> {
    let result =
        RunResult { check: "api".into(), number: run.number, repos: vec![in_repo("app", report([]))] };
    host.apply(Command::RunEnded(result)).map_err(|refusal| refusal.reason)
}

fn edit(host: &mut Host, edition: u8) {
    host.apply(Command::Reload { versions: versions(&host.policy, edition) }).unwrap();
}

#[test]
fn a_reload_that_leaves_a_check_alone_leaves_its_run_alone() {
    let mut host = host();
    ask_for_run(&mut host);
    let run = host.running("api").unwrap();
    for _ in 0..10 {
        host.reload(|policy| policy.recovery.max_files += 1);
        assert_eq!(host.effects, []);
    }
    assert_eq!(end(&mut host, run), Ok(Reply::Done));
}

#[test]
fn reloads_that_keep_changing_a_check_turn_it_red() {
    let mut host = host();
    let asked = ask_for_run(&mut host);
    for edition in 1..=3 {
        assert!(host.alarms().is_empty());
        let old = host.running("api").unwrap();
        edit(&mut host, edition);
        assert!(host.effects.contains(&Effect::StopRun { number: old.number }));
        assert_eq!(end(&mut host, old), Err(Reason::LeaseLost));
    }
    assert_eq!(host.alarm_titles(), ["Check api missed its schedule"]);
    assert_eq!(host.board.checks["api"].runs.answer_to(asked), None);
    host.run("api", report([]));
    assert_eq!(host.board.checks["api"].runs.answer_to(asked), Some(host.board.tally.last_run));
    assert!(host.alarms().is_empty());
}

#[test]
fn a_run_that_never_ends_turns_its_check_red_and_is_then_replaced() {
    let mut host = host();
    ask_for_run(&mut host);
    let lost = host.running("api").unwrap();
    host.wait(12 * MINUTE);
    assert!(host.alarms().is_empty(), "a minute for each of two repos, and ten beside");
    host.wait(MOMENT);
    assert_eq!(host.board.checks["api"].last_status, Some(RunStatus::Missed));
    assert_eq!(host.running("api"), Some(lost));
    host.wait(2 * HOUR);
    assert_ne!(host.running("api").unwrap().number, lost.number);
    host.run("api", report([]));
    assert!(host.alarms().is_empty());
}

#[test]
fn a_caller_is_answered_by_a_run_that_began_after_it_asked() {
    let mut host = host();
    ask_for_run(&mut host);
    let (second, third) = (ask_for_run(&mut host), ask_for_run(&mut host));
    host.run("api", report([]));
    assert_eq!(host.board.checks["api"].runs.answer_to(second), None);
    host.run("api", report([]));
    assert!(host.board.checks["api"].runs.answer_to(third).is_some() && host.running("api").is_none());
}

#[test]
fn errors_wake_a_check_twice_a_second_at_most_and_after_a_restart() {
    let mut host = host_with(None, None, |policy| policy.checks.get_mut("api").unwrap().reads_errors = true);
    for _ in 0..3 {
        host.apply(Command::Wake { check: "api".into() }).unwrap();
    }
    host.wait(499 * MOMENT);
    assert_eq!(host.running("api"), None);
    host.wait(MOMENT);
    assert_eq!(host.running("api").unwrap().cause, RunCause::Woken);
    host.run("api", report([]));
    host.wait(MINUTE);
    assert_eq!(host.running("api"), None);
    host.restart(None);
    assert!(host.running("api").is_some() && host.running("twin").is_none());
}

#[test]
fn code_may_be_in_a_submodule_or_in_an_unreadable_file_of_its_own_kind() {
    for (path, why, could_hold) in [
        ("apps/a/src", Obscurity::Submodule, true),
        ("apps/a/lib", Obscurity::Submodule, true),
        ("apps/a/src", Obscurity::Symlink, true),
        ("apps/a/LICENSE", Obscurity::Symlink, false),
        ("apps/a/\u{fffd}.js", Obscurity::NameNotUtf8, true),
        ("apps/a/big.js", Obscurity::LfsPointer, true),
        ("apps/a/logo.png", Obscurity::LfsPointer, false),
    ] {
        assert_eq!(
            Unreadable { path: path.into(), why }.could_hold("apps/a/src/due.js"),
            could_hold,
            "{path}"
        );
    }
}
