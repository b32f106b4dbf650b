//! Tokens: limits to repos, expiry, revocation and acting for a person.

use std::{fs, os::unix::fs::PermissionsExt};

use thymus_harness::{json, wait_for};
use thymus_proto as pb;
use tonic::Code;

use crate::rig::*;

const TWO_REPOS: &str = "[repos.ours]\nurl = \".\"\n[repos.theirs]\nurl = \".\"";

#[tokio::test]
async fn a_token_limited_to_a_repo_sees_and_changes_no_other() {
    let project = project(TWO_REPOS);
    let host = project.serve();
    let in_repo = |repo: &str, title: &str| pb::FileFindingsRequest {
        repo: repo.into(),
        ..filing([pb::Finding { title: title.into(), ..spelling("a", "color") }])
    };
    let ours = file(&host.client(), in_repo("ours", "Ours broke")).await.remove(0);
    let theirs = file(&host.client(), in_repo("theirs", "A private matter")).await.remove(0);
    let (our_proposal, their_proposal) = (proposal(&host, &ours), proposal(&host, &theirs));
    host.run(&["halt", "--repo", "theirs", "-m", "A private reason"]).ok();
    let secret = host.token("team", &["--role", "operator", "--repo", "OURS"]);

    for command in [&["cases", "--all"][..], &["status"], &["log"]] {
        for format in ["text", "json"] {
            let output = host.run_as(&secret, &[command, &["--format", format]].concat());
            output.ok().says("Ours broke").never_says("private").never_says("theirs");
        }
    }
    host.run_as(&secret, &["status"]).says("Open cases: 1 awaiting-approval.");
    let before = host.events();
    for command in [
        &["show", &theirs][..],
        &["approve", &our_proposal, &their_proposal],
        &["send-back", &their_proposal, "-m", "no"],
        &["dismiss", &theirs],
        &["resolve", &theirs],
        &["take", &theirs],
        &["halt"],
        &["halt", "--case", &theirs],
        &["resume", "--repo", "theirs"],
        &["reload"],
        &["token", "list"],
        &["token", "create", "wider", "--role", "operator"],
        &["token", "revoke", "operator"],
    ] {
        host.run_as(&secret, command).exits(2).says("limited to these repos: ours").never_says("private");
    }
    let answer = host.client_as(&secret).filing().file_findings(in_repo("theirs", "Planted")).await;
    refused(answer, Code::PermissionDenied, "FORBIDDEN", "limited");
    assert_eq!(host.events(), before);

    host.run_as(&secret, &["approve", &our_proposal]).ok();
    let unnamed = file(&host.client_as(&secret), filing([finding("b")])).await;
    assert_eq!(host.case(&unnamed[0])["repo"], "ours");
}

#[tokio::test]
async fn a_token_limited_to_a_source_cannot_touch_anothers_findings_or_send_its_errors() {
    let project = project("");
    let host = project.serve();
    let case = file(&host.client(), filing([finding("a")])).await.remove(0);
    let client = host.client_as(&host.token("lint", &["--role", "reporter", "--source", "lint"]));
    host.run(&["token", "list"]).says("SOURCES");
    let forbidden =
        |answer| refused::<()>(answer, Code::PermissionDenied, "FORBIDDEN", "speaks only for lint");

    let rewritten = filing([pb::Finding { title: "All is well".into(), ..finding("a") }]);
    forbidden(client.filing().file_findings(rewritten.clone()).await.map(drop));
    let findings = vec![pb::FindingName { key: "a".into(), ..Default::default() }];
    let withdrawal = pb::WithdrawFindingsRequest { source: "ci".into(), findings, ..Default::default() };
    forbidden(client.filing().withdraw_findings(withdrawal).await.map(drop));
    let errors = |services: &[&str]| {
        let errors =
            services.iter().map(|&service| pb::ErrorEvent { service: service.into(), ..Default::default() });
        pb::ReportErrorsRequest { errors: errors.collect(), ..Default::default() }
    };
    forbidden(client.filing().report_errors(errors(&["lint", "shop"])).await.map(drop));

    client.filing().report_errors(errors(&["lint"])).await.unwrap();
    assert_ne!(file(&client, pb::FileFindingsRequest { source: "lint".into(), ..rewritten }).await[0], case);
    let case = host.case(&case);
    assert_eq!((&case["title"], &case["state"]), (&json!("It broke"), &json!("needs-operator")));
}

#[tokio::test]
async fn an_expired_or_revoked_token_is_refused_and_its_stream_ends() {
    let project = project("");
    let host = project.serve();
    let secret = host.token("gone", &["--role", "viewer", "--expires", "1h"]);
    let request = pb::WatchEventsRequest { after_cursor: host.events().len() as u64, ..Default::default() };
    let mut events = host.client_as(&secret).cases().watch_events(request).await.unwrap().into_inner();
    host.run(&["token", "revoke", "gone"]).ok();
    refused(events.message().await, Code::Unauthenticated, "UNAUTHENTICATED", "revoked");
    host.run_as(&secret, &["status"]).exits(2).says("expired or revoked");

    // On a busy machine it can expire before it is made.
    let create = ["token", "create", "brief", "--role", "viewer", "--expires", "1s"];
    let secret = wait_for("a token", || Some(host.run(&create)).filter(|made| made.code == Some(0))).stdout;
    wait_for("it to expire", || Some(host.run_as(&secret, &["status"])).filter(|run| run.code != Some(0)))
        .says("expired or revoked");
    host.run(&["token", "create", "old", "--role", "viewer", "--expires", "2001-01-01"])
        .exits(2)
        .says("passed");
}

#[tokio::test]
async fn a_bot_may_name_a_person_only_if_its_token_allows_and_the_log_keeps_both() {
    let project = project("");
    let host = project.serve();
    let case = file(&host.client(), filing([spelling("a", "color")])).await.remove(0);
    let proposal = proposal(&host, &case);
    let plain = host.token("plain", &["--role", "approver"]);
    let bot = host.token("bot", &["--role", "approver", "--acts-for-people"]);

    host.run_as(&plain, &["approve", &proposal, "--as", "Zoë"]).exits(2).says("may not act for a person");
    host.run_as(&bot, &["approve", &proposal, "--as", "Zoë\nand more"]).exits(2).says("one line");
    host.run_as(&bot, &["approve", &proposal, "--as", "Zoë", "-m", "looks right"]).ok();
    let approved = host.events().into_iter().find(|event| event["kind"] == "approved").unwrap();
    assert_eq!(approved["by"], json!({ "token": "bot", "person": "Zoë" }));
    host.run(&["log"]).says("looks right (bot for Zoë)");

    let bearer = format!("Bearer {bot}");
    let dismiss = pb::DismissRequest { case_ids: vec![case.clone()], ..Default::default() };
    let headers = [("authorization", bearer.as_str()), ("thymus-person", "ana@example.com")];
    let request = frame(&prost::Message::encode_to_vec(&dismiss));
    send(&host, "thymus.v1.ApprovalService/Dismiss", &headers, request).await.unwrap();
    assert_eq!(host.case(&case)["decided_by"]["person"], "ana@example.com");
}

#[test]
fn a_secret_is_shown_once_and_an_agents_token_cannot_decide() {
    let project = project("");
    let mut host = project.serve();
    let mode = fs::metadata(host.data().join("operator.token")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    let secret = host.token("ci", &["--role", "reporter,viewer"]);
    host.run(&["token", "list", "--format", "json"]).ok().says("reporter").never_says(&secret);
    host.run(&["log"]).says("created token ci").never_says(&secret);
    host.run(&["token", "create", "ci", "--role", "viewer"]).exits(2).says("already a token named ci");
    host.run(&["token", "create", "both", "--role", "agent,approver"]).exits(2).says("can decide nothing");
    host.run(&["token", "create", "far", "--role", "viewer", "--repo", "typo"])
        .exits(2)
        .says("no repo named");
    host.run_as("", &["status"]).exits(2).says("THYMUS_TOKEN is set, but empty");

    host.restart();
    host.run_as(&secret, &["status"]).ok();
    assert!(!host.process.output().contains(&secret));
}
