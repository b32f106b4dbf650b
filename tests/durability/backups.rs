use std::{fs, os::unix::fs::PermissionsExt};

use thymus_harness::{Host, Output, json};
use thymus_proto::BackupRequest;
use tonic::Code;

use crate::{project, propose, stored};

#[test]
fn a_restored_host_has_everything_and_delivers_nothing_until_it_is_resumed() {
    let project = project("");
    let mut old = project.serve();
    let bot = old.token("bot", &["--role", "approver"]);
    old.run(&["approve", &propose(&old, "first"), "-m", "looks right"]).ok();
    let waiting = propose(&old, "second");
    let (cases, events) = (["1", "2"].map(|id| old.case(id)), old.events());
    let told = old.json(&["backup", "../monday"]);
    assert_eq!((&told["cases"], &told["events"]), (&json!(2), &json!(events.len())));
    assert_eq!(project.outside("monday").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    project.run(&["restore", "../monday"]).exits(2).says("is not empty");
    old.kill();
    fs::remove_dir_all(old.data()).unwrap();
    project.run(&["restore", "../monday"]).ok().says("Restored 2 cases").says("halted");
    let new = project.serve();
    assert_eq!(["1", "2"].map(|id| new.case(id)), cases);
    assert_eq!(new.events()[..events.len()], events);
    assert_eq!(project.git(&["status", "--porcelain"]), "", "git can see the new operator token");
    new.run(&["status"]).says("restored from a backup of");

    new.run_as(&bot, &["approve", &waiting]).ok();
    assert_eq!(new.case("2")["state"], "awaiting-approval");
    assert_eq!(project.git(&["branch", "--list", "thymus/2"]), "");
    new.run(&["resume"]).ok();
    new.wait_for_state("2", "delivered");
    assert_eq!(project.git(&["show", "thymus/2:main.txt"]), "the color");
}

#[test]
fn a_backup_goes_through_a_pipe_and_one_that_is_cut_off_restores_nothing() {
    let project = project("");
    let host = project.serve();
    propose(&host, "first");
    let whole = project.thymus(&["backup", "-"]).output().unwrap().stdout;
    let restore =
        |bytes: &[u8]| Output::of(&mut project.thymus(&["restore", "-", "--data", "../new"]), bytes);
    restore(&whole[..whole.len() - 1]).exits(2).says("it is cut off");
    restore(b"[repos.shop]\n").exits(2).says("does not start as a file from `thymus backup` does");
    restore(&whole).ok().says("Restored 1 case and");
    project.run(&["restore", "../absent", "--data", "../other"]).exits(2).says("could not read ../absent");
}

#[test]
fn a_file_is_replaced_only_by_force_and_by_a_whole_backup() {
    let project = project("");
    let host = project.serve();
    project.write("../kept/monday", "precious");
    host.run(&["backup", "../kept/monday"]).exits(2).says("--force");
    host.run(&["backup", "../kept", "--force"]).exits(2).says("is not a file");
    host.run(&["backup", "../absent/monday"]).exits(2).says("could not write ../absent/monday");

    propose(&host, "first");
    let patch = fs::read_dir(host.data().join("blobs")).unwrap().next().unwrap().unwrap().path();
    let sound = fs::read(&patch).unwrap();
    fs::write(&patch, "rot").unwrap();
    host.run(&["backup", "../kept/monday", "--force"]).exits(2).says("the store is damaged");
    assert_eq!(project.read("../kept/monday"), "precious");
    assert_eq!(fs::read_dir(project.outside("kept")).unwrap().count(), 1);

    fs::write(&patch, sound).unwrap();
    host.run(&["backup", "../kept/monday", "--force"]).ok().says("Backed up 1 case");
}

#[test]
fn only_an_operator_of_every_repo_may_back_up() {
    let project = project("");
    let host = project.serve();
    let approver = host.token("approver", &["--role", "approver,reporter"]);
    host.run_as(&approver, &["backup", "../no"]).exits(2).says("needs the operator role");
    let limited = host.token("limited", &["--role", "operator", "--repo", "shop"]);
    host.run_as(&limited, &["backup", "../no"]).exits(2).says("limited to these repos");
    assert!(!project.outside("no").exists());
    let board = stored(&project, "board")[0].to_string();
    assert!(board.contains("limited") && !board.contains(&limited), "a backup holds no token's secret");
}

/// More than the buffers between the store and a client hold.
fn fill(host: &Host) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = || String::from_iter((0..1_500_000).map(|_| random.alphanumeric()));
    host.file(
        "ci",
        &Vec::from_iter((0..6).map(|key| json!({ "key": key.to_string(), "title": "t", "detail": noise() }))),
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_stops_reading_delays_no_halt_and_gets_one_moment() {
    let project = project("");
    let host = project.serve();
    fill(&host);
    let (events, secret) = (host.events().len() as u64, host.token("nightly", &["--role", "operator"]));
    let mut kept = host.client().host().backup(BackupRequest {}).await.unwrap().into_inner();
    let mut revoked = host.client_as(&secret).host().backup(BackupRequest {}).await.unwrap().into_inner();
    let mut bytes = kept.message().await.unwrap().unwrap().chunk;

    host.run(&["halt", "-m", "now"]).ok();
    host.file("ci", &[json!({ "key": "later", "title": "later" })]);
    host.run(&["token", "revoke", "nightly"]).ok();
    while let Some(message) = kept.message().await.unwrap() {
        bytes.extend(message.chunk);
    }
    let contents = thymus_store::inspect(&bytes[..]).unwrap();
    assert_eq!((contents.cases(), contents.events()), (6, events + 1));
    let refusal = loop {
        match revoked.message().await {
            Ok(message) => assert!(message.is_some(), "a revoked token got a whole backup"),
            Err(status) => break status,
        }
    };
    assert!(refusal.code() != Code::Ok && refusal.message().contains("revoked"), "{refusal}");
}
