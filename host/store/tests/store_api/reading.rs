use std::time::Duration;

use thymus_model::*;

use crate::rig::*;

#[tokio::test]
async fn pages_of_cases_agree_with_a_plain_filter() {
    // More than one bitmap holds.
    const CASES: u64 = 4200;
    let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(1));
    rig.file((0..CASES).map(|key| if key % 3 == 0 { repairable(key) } else { finding(key) })).await;
    let cases = (1..=CASES).filter(|id| id % 4096 < 2 || random.u8(..20) == 0).map(CaseId).collect();
    rig.call(Call::Dismiss { cases, dismissal: Dismissal::ForGood, note: String::new() }).await;
    let all = Vec::from_iter((1..=CASES).map(|id| rig.store.case(CaseId(id)).unwrap().unwrap()));

    for _ in 0..300 {
        let some = [State::Queued, State::Dismissed, State::NeedsOperator, State::Held];
        let states = Vec::from_iter((0..random.u8(..4)).map(|_| random.choice(some).unwrap()));
        let near = random.choice([0, 4090, CASES - 5, u64::MAX - 12]).unwrap() + random.u64(..=12);
        let (after, limit, newest_first) =
            (Some(CaseId(near)).filter(|_| random.u8(..5) > 0), random.usize(..12), random.bool());
        let beyond = |case: &&Case| {
            after.is_none_or(|after| if newest_first { case.id < after } else { case.id > after })
        };
        let mut expected = Vec::from_iter(
            all.iter().filter(beyond).filter(|case| states.is_empty() || states.contains(&case.state)),
        );
        if newest_first {
            expected.reverse();
        }
        expected.truncate(limit);
        let page = rig.store.cases(&states, after, limit, newest_first).unwrap();
        assert_eq!(Vec::from_iter(&page), expected, "{states:?} {after:?} {limit} {newest_first}");
        if let ([state], false) = (&states[..], newest_first) {
            assert_eq!(rig.store.tagged(&Tag::State(*state), after, limit).unwrap(), page);
        }
    }
}

#[tokio::test]
async fn events_are_read_from_any_cursor() {
    let rig = Rig::new();
    rig.file((0..150).map(finding)).await;
    rig.call(Call::Take { case: CaseId(7), note: noise(MAX_NOTE_BYTES) }).await;
    rig.file([finding("last")]).await;
    let all = rig.store.events(0, usize::MAX).unwrap();
    assert!(all.iter().map(|event| event.cursor).eq(1..=rig.store.board().tally.last_event));
    for after in (0..all.len() + 2).step_by(3) {
        let expected = Vec::from_iter(all.iter().skip(after).take(5).cloned());
        assert_eq!(rig.store.events(after as u64, 5).unwrap(), expected);
    }
    assert_eq!(rig.store.events(u64::MAX, 5).unwrap(), []);

    let (case, finding) = rig.store.case_with_finding(CaseId(7)).unwrap().unwrap();
    let own = all.iter().filter(|event| event.about.as_ref().is_some_and(|about| about.case == case.id));
    assert_eq!((rig.store.history(&case).unwrap(), finding.key.as_str()), (own.cloned().collect(), "6"));
    for time in all.iter().step_by(100).flat_map(|event| [event.at, event.at + Duration::from_millis(1)]) {
        let first = 1 + all.iter().take_while(|event| event.at < time).count();
        assert_eq!(rig.store.first_event_at(time).unwrap(), first as u64);
    }
}

#[tokio::test]
async fn a_timer_outlives_a_restart_and_fires_once() {
    let rig = Rig::new();
    rig.file([finding(1), finding(2)]).await;
    for (id, wait) in [(1, Duration::from_secs(1)), (2, HOUR)] {
        let dismissal = Dismissal::Until(thymus_store::now() + wait);
        rig.call(Call::Dismiss { cases: vec![CaseId(id)], dismissal, note: String::new() }).await;
    }
    let (rig, deadline) = (rig.reopen(), thymus_store::now() + MINUTE);
    while rig.store.case(CaseId(1)).unwrap().unwrap().state == State::Dismissed {
        assert!(thymus_store::now() < deadline);
        tokio::time::sleep(Duration::from_millis(20)).await;
        rig.store.apply(Command::Tick, None).await.unwrap();
    }
    let changes = rig.store.changes();
    rig.store.apply(Command::Tick, None).await.unwrap();
    assert!(!changes.has_changed().unwrap());
    assert_eq!(rig.store.case(CaseId(2)).unwrap().unwrap().state, State::Dismissed);
}

#[tokio::test]
async fn runs_are_listed_newest_first() {
    let rig = Rig::new();
    for check in ["api", "docs", "api", "api", "docs"] {
        rig.run(check, None, None).await;
    }
    let ids = |check, before, limit| {
        Vec::from_iter(rig.store.runs(check, before, limit).unwrap().iter().map(|run| run.id))
    };
    assert_eq!(ids(None, None, 9), [5, 4, 3, 2, 1]);
    assert_eq!(ids(None, Some(4), 2), [3, 2]);
    assert_eq!(ids(Some("api"), None, 9), [4, 3, 1]);
    assert_eq!(ids(Some("api"), Some(4), 1), [3]);
    assert!(
        ids(Some("ap"), None, 9).is_empty()
            && ids(None, Some(1), 9).is_empty()
            && ids(None, Some(0), 9).is_empty()
    );
    assert_eq!(rig.store.run(2).unwrap().unwrap().check, "docs");
}

#[tokio::test]
async fn errors_get_cursors_and_are_read_only_by_service() {
    let rig = Rig::new();
    rig.store
        .put_errors((0..900).map(|number| error(["web", "pay", "mail"][number % 3], number)).collect())
        .await
        .unwrap();
    let rig = rig.reopen();
    rig.store.put_errors(vec![error("pay", 900)]).await.unwrap();
    let cursors = |after, limit, services: &[&str]| {
        let services = Vec::from_iter(services.iter().map(|name| name.to_string()));
        Vec::from_iter(
            rig.store.errors_after(after, limit, &services).unwrap().iter().map(|error| error.cursor),
        )
    };
    assert_eq!(cursors(0, 4, &["web", "mail"]), [1, 3, 4, 6]);
    assert_eq!(cursors(895, 9, &["pay"]), [896, 899, 901]);
    assert_eq!(cursors(0, 1000, &["web"]).len(), 300);
    assert!(cursors(0, 9, &[]).is_empty());
}
