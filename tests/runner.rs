//! What the engine relies on in the runner, with a real component.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

use serde_json::{Value, json};
use thymus_config::{Check, Detector as Source, HttpGrant};
use thymus_harness::{Mock, Reply, scripted};
use thymus_model::{RunStatus, Time};
use thymus_runner::{Detector, Replies, Request, Runner, Sample, Tree};

fn check(settings: Value) -> Check {
    Check { settings, ..Check::new("test", Source::Path(scripted())) }
}

/// On another task, as in the engine.
async fn load(check: Check) -> Detector {
    tokio::spawn(async move { Runner::new([]).load(&check).await }).await.unwrap().unwrap()
}

fn request() -> Request {
    Request::new(Tree::in_memory([("a.txt".to_owned(), b"an old word".to_vec())]), Time(5000))
}

#[tokio::test]
async fn a_patched_tree_and_a_checkpoint_reach_the_detector() {
    let detector = load(check(json!({"old": "old", "new": "new", "count-runs": true}))).await;
    let before = detector.run(request()).await;
    assert_eq!((before.status(), before.detector.as_str()), (RunStatus::Found, "scripted"));
    assert_eq!(before.sightings[0].files, request().tree.digest(["a.txt"]));

    let tree = request().tree;
    let tree = tree.patched(&tree.patch_for(before.sightings[0].finding.edits()).unwrap());
    let request = Request { tree, checkpoint: before.checkpoint, ..request() };
    let after = tokio::spawn(async move { detector.run(request).await }).await.unwrap();
    assert_eq!((after.status(), after.notes), (RunStatus::Clean, vec!["run 2".to_owned()]));
}

#[tokio::test]
async fn runs_that_share_replies_see_the_same_and_a_sample_replays_them() {
    let (mock, count) = (Mock::start(), AtomicU32::new(1));
    mock.handle(move |_| {
        Reply::new(200, format!("reply {}", count.fetch_add(1, Relaxed))).header("set-cookie", "a=1")
    });
    let url = mock.url() + "/";
    let mut check = check(json!({"fetch": [url]}));
    check.allow.http.push(HttpGrant::parse(&url).unwrap());
    let detector = load(check.clone()).await;

    let replies = Replies::default();
    for (replies, expected) in [(Some(&replies), 1), (None, 2), (Some(&replies), 1)] {
        let report = detector.run(Request { replies: replies.cloned(), ..request() }).await;
        assert!(report.notes[0].starts_with(&format!("200 reply {expected}")), "{report:?}");
        assert_eq!((&report.fetched[0].url, report.fetched[0].status), (&url, 200));
    }

    let settings = check.settings.as_object().unwrap().clone();
    let mut sample = Sample { settings, replies: replies.recorded(), ..Sample::default() };
    assert!(!sample.replies[0].headers.contains_key("set-cookie"));
    assert!(detector.run_sample(&sample).await.notes[0].starts_with("200 reply 1"));
    sample.replies.clear();
    assert_eq!(detector.run_sample(&sample).await.faults, [format!("GET {url} has no reply in the sample")]);
}

#[tokio::test]
async fn error_events_need_a_grant() {
    let sample = json!({"settings": {"errors": true}, "errors": [{"service": "web", "kind": "TypeError"}]});
    let sample: Sample = serde_json::from_value(sample).unwrap();
    let mut check = check(sample.settings.clone().into());
    let refused = load(check.clone()).await.run(sample.request()).await;
    assert!(refused.faults[0].contains("add `allow.events"), "{refused:?}");
    check.allow.events.push("web".to_owned());
    let granted = load(check).await.run(sample.request()).await;
    assert!(granted.faults.is_empty() && granted.notes[0].contains("TypeError"), "{granted:?}");
}

/// On one thread: a guest that did not yield would starve both the timer and the other guest.
#[tokio::test]
async fn a_spinning_guest_holds_up_no_other_and_stops_when_dropped() {
    let spinning = load(check(json!({"misbehave": "spin"}))).await;
    let spinning = tokio::spawn(async move { spinning.run(request()).await });
    let files = BTreeMap::from([("a".to_owned(), "sick".to_owned())]);
    let settings = json!({"old": "sick"}).as_object().unwrap().clone();
    let other =
        load(check(json!({}))).await.run_sample(&Sample { settings, files, ..Sample::default() }).await;
    assert_eq!(other.status(), RunStatus::Found);
    assert!(!spinning.is_finished());
    spinning.abort();
    assert!(
        tokio::time::timeout(Duration::from_secs(5), spinning).await.unwrap().unwrap_err().is_cancelled()
    );
}
