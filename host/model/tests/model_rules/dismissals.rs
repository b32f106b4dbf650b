//! What comes back when a dismissal ends, and what may be done next to a case.

use crate::rig::*;

fn withdraw() -> Call {
    let findings = vec![("portal".into(), "x".into())];
    Call::Withdraw { source: "ci".into(), repo: "app".into(), findings, note: note() }
}

fn dismissed_and_withdrawn() -> Host {
    let mut host = host();
    host.call(file("app", [edits("x")]));
    host.call(dismiss(ONE, Dismissal::Until(host.now + HOUR)));
    assert_eq!(host.call(withdraw()), Reply::Cases(vec![ONE]));
    host
}

#[test]
fn a_finding_that_is_withdrawn_while_dismissed_does_not_come_back() {
    let mut host = dismissed_and_withdrawn();
    host.wait(HOUR);
    assert_eq!(host.place(ONE), "resolved");

    let mut host = dismissed_and_withdrawn();
    host.call(Call::Take { case: ONE, note: note() });
    assert_eq!(host.place(ONE), "resolved");
}

#[test]
fn one_that_is_filed_again_stays_dismissed_and_then_comes_back() {
    let mut host = dismissed_and_withdrawn();
    host.call(file("app", [edits("x")]));
    assert_eq!(host.place(ONE), "dismissed");
    host.wait(HOUR);
    assert_eq!(host.place(ONE), "needs-operator");
}

#[test]
fn a_flood_that_is_dismissed_for_a_time_comes_back_held() {
    let mut host = host();
    host.call(file("app", (0..11).map(edits)));
    host.call(dismiss(host.alarms()[0].id, Dismissal::Until(host.now + HOUR)));
    assert!(host.alarms().is_empty());
    host.wait(HOUR);
    assert_eq!(
        (host.count(State::Held), host.alarm_titles()),
        (11, vec!["11 findings from source ci are held"])
    );
}

#[test]
fn so_does_a_part_of_a_checks_flood() {
    let mut host = host();
    host.run("api", report((0..11).map(edits)));
    host.call(dismiss(host.alarms()[0].id, Dismissal::Until(host.now + HOUR)));
    host.wait(HOUR);
    host.run("api", report((0..2).map(edits)));
    assert_eq!(host.count(State::Held), 2);
}

#[test]
fn the_next_actions_are_those_of_the_case_and_of_the_token() {
    use Action::{Approve, Dismiss, Resolve, Retry, SendBack, Submit, Take};
    let actions = |host: &Host, id, role| host.case(id).actions(&host.policy, &actor("ann", role));
    let mut host = host_with(Some(Lane::Replace), None, |_| ());
    host.run("api", report([edits("x")]));
    host.propose(ONE, 1);
    assert_eq!(actions(&host, ONE, Role::Operator), [Approve, SendBack, Take, Dismiss]);
    assert_eq!(actions(&host, ONE, Role::Approver), [Approve, SendBack, Dismiss]);
    assert_eq!(actions(&host, ONE, Role::Viewer), []);
    host.call(Call::Take { case: ONE, note: note() });
    assert_eq!(actions(&host, ONE, Role::Operator), [Retry, Submit, Dismiss]);
    // `replace` has no edits to apply, so no rung could make an attempt.
    host.call(file("app", [sighting("portal", "y", Remedy::Judgment, 0)]));
    assert_eq!(actions(&host, TWO, Role::Operator), [Submit, Resolve, Dismiss]);
}
