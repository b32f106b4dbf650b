//! Filing, beside Alertmanager and etcd. Requests are made beforehand, so that making them is not timed.

use std::ops::Range;

use prost::Message;
use thymus_harness::json;
use thymus_proto::{FileFindingsRequest, State};

use crate::{
    measure::{heading, in_flight, memory, rate, ratio},
    peers::Peer,
    wire::message,
    work::{self, calls, filing, finding, scaled},
};

const CONNECTIONS: usize = 8;
const SINGLES_IN_FLIGHT: usize = 64;

pub async fn batches() {
    let size = scaled(100_000);
    heading(&format!("{size} findings of 1 KB, 100 a call, on 8 connections"));
    let theirs = alertmanager(size).await;
    let ours = thymus_batches(size, "Thymus", String::new).await;
    for (what, (ours, theirs)) in ["new", "repeated", "peak memory"].iter().zip(ours.into_iter().zip(theirs))
    {
        ratio(&format!("Thymus / Alertmanager, {what}"), ours, theirs);
    }
    thymus_batches(size, "Thymus with request ids", work::request_id).await;
}

async fn thymus_batches(size: u64, name: &str, request_id: fn() -> String) -> [f64; 3] {
    let project = work::project("");
    let host = project.serve();
    let clients = [(); CONNECTIONS].map(|()| host.client());
    let pass = async |what, opened| {
        let request = |numbers: Range<u64>| FileFindingsRequest {
            request_id: request_id(),
            ..filing(numbers.map(finding))
        };
        let requests = Vec::from_iter(calls(0..size, 100).map(request));
        let all = in_flight(CONNECTIONS, requests, async |caller, request| {
            assert_eq!(work::file(&clients[caller], request).await, opened);
        });
        rate(&format!("{name}, {what}"), host.process.id(), size, all).await
    };
    let (new, repeated) = (pass("new", 100).await, pass("repeated", 0).await);
    assert_eq!(work::count(&clients[0], State::NeedsOperator).await, size);
    [new, repeated, memory(&format!("{name}, memory"), host.process.id())]
}

async fn alertmanager(size: u64) -> [f64; 3] {
    let peer = Peer::alertmanager();
    let http = thymus_http::builder(&peer.url.parse().unwrap()).build().unwrap();
    let alert = |number| {
        let finding = finding(number);
        json!({
            "labels": { "alertname": finding.key, "subject": finding.subject },
            "annotations": { "title": finding.title, "detail": finding.detail },
        })
    };
    let body =
        |numbers: Range<u64>| bytes::Bytes::from(json!(Vec::from_iter(numbers.map(alert))).to_string());
    let bodies = Vec::from_iter(calls(0..size, 100).map(body));
    let pass = async |what| {
        let all = in_flight(CONNECTIONS, bodies.clone(), async |_, body| {
            let post =
                http.post(format!("{}/api/v2/alerts", peer.url)).header("content-type", "application/json");
            post.body(body).send().await.unwrap().error_for_status().unwrap();
        });
        rate(&format!("Alertmanager (in memory), {what}"), peer.process.id(), size, all).await
    };
    [pass("new").await, pass("repeated").await, memory("Alertmanager, memory", peer.process.id())]
}

pub async fn singles() {
    let size = scaled(50_000);
    heading(&format!("{size} new findings of 1 KB, one a call, 64 in flight"));
    let theirs = etcd(size).await;
    ratio("Thymus / etcd", thymus_singles(size, "Thymus", String::new).await, theirs);
    thymus_singles(size, "Thymus with request ids", work::request_id).await;
}

async fn thymus_singles(size: u64, name: &str, request_id: fn() -> String) -> f64 {
    let project = work::project("");
    let host = project.serve();
    let client = host.client();
    let request = |number| FileFindingsRequest { request_id: request_id(), ..filing([finding(number)]) };
    let all = in_flight(SINGLES_IN_FLIGHT, Vec::from_iter((0..size).map(request)), async |_, request| {
        assert_eq!(work::file(&client, request).await, 1);
    });
    rate(name, host.process.id(), size, all).await
}

async fn etcd(size: u64) -> f64 {
    const PUT: &str = "/etcdserverpb.KV/Put";
    let peer = Peer::etcd();
    let channel = peer.channel();
    let put = |number| {
        let finding = finding(number);
        message([(1, finding.key.as_bytes()), (2, &finding.encode_to_vec())])
    };
    // The first waits for it to elect itself.
    put(size).send(&channel, PUT).await.unwrap();
    let all = in_flight(SINGLES_IN_FLIGHT, Vec::from_iter((0..size).map(put)), async |_, put| {
        put.send(&channel, PUT).await.unwrap();
    });
    rate("etcd", peer.process.id(), size, all).await
}
