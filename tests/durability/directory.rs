use std::fs;

use crate::{project, propose};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[test]
fn a_second_host_is_refused_by_name_and_the_first_goes_on() {
    let project = project("");
    let first = project.serve();
    let holder = format!("another host (process {}) is using", first.process.id());
    project.run(&SERVE).exits(2).says(&holder).says(".thymus");
    propose(&first, "still here");
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_alone() {
    let project = project("");
    assert_eq!(project.serve().process.stop(), Some(0));
    project.write(".thymus/format", "9999\n");
    let records = || fs::read(project.path(".thymus/records/db")).unwrap();
    let before = records();
    project.run(&SERVE).exits(2).says("is from a newer version of Thymus: its format is 9999");
    assert!(records() == before);
}

#[test]
fn git_never_sees_the_operator_token_in_a_directory_that_was_made_beforehand() {
    let project = project("");
    fs::create_dir(project.path(".thymus")).unwrap();
    let _host = project.serve();
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
