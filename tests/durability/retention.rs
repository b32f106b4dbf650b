use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::SystemTime,
};

use thymus_harness::{json, scripted, wait_for};
use thymus_model::DAY;
use thymus_proto::{ErrorEvent, ReportErrorsRequest};

use crate::{project, propose, stored};

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_year_later_old_runs_and_logs_have_gone_and_decisions_have_not() {
    let project = project(&format!(
        "test = [\"echo\", \"all is well\"]\n[retention]\nruns = 2\n\
         [checks.counter]\ndetector = {:?}\nevery = \"1d\"\nsettings.count-runs = true\n",
        scripted()
    ));
    let mut host = project.serve();
    host.run(&["approve", &propose(&host, "first"), "-m", "looks right"]).ok();
    (0..4).for_each(|_| drop(host.run(&["run", "counter"]).ok()));
    let (case, events, blobs) = (host.case("1"), host.events(), host.data().join("blobs"));
    assert!(host.runs().len() >= 4 && entries(&blobs).len() > 2);

    host.kill();
    for blob in entries(&blobs) {
        File::open(blob).unwrap().set_modified(SystemTime::now() - 365 * DAY).unwrap();
    }
    host.restart();
    wait_for("all but the patch and the newest checkpoint to go", || {
        (entries(&blobs).len() == 2).then_some(())
    });
    assert_eq!(host.runs().len(), 2);
    assert_eq!((host.case("1"), &host.events()[..events.len()]), (case, &events[..]));
    host.run(&["show", "1"]).ok().says("+the color").says("looks right");
    host.run(&["run", "counter"]).ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_storm_of_errors_is_trimmed_as_it_comes() {
    let project = project("[retention]\nerrors = 100\n");
    let host = project.serve();
    let error = |number| ErrorEvent {
        service: "web".into(),
        message: format!("{number:1000}"),
        ..Default::default()
    };
    let request = ReportErrorsRequest { errors: (0..1000).map(error).collect(), ..Default::default() };
    host.client().filing().report_errors(request).await.unwrap();
    let kept =
        wait_for("old errors to go", || Some(stored(&project, "error")).filter(|kept| kept.len() < 130));
    assert!(kept.len() >= 100 && kept.last().unwrap()["cursor"] == 1000);
}

#[test]
fn the_next_start_clears_a_crashs_checkout_and_the_mirror_of_a_removed_repo() {
    let project = project("[rungs.architect]\ncommand = [\"sleep\", \"600\"]\n");
    let temp = project.outside("temp");
    fs::create_dir(&temp).unwrap();
    let mut host = project.serve_with(&[], &[("TMPDIR", temp.to_str().unwrap())]);
    let place = json!({ "path": crate::FILE, "line": 1, "column": 1 });
    host.file("ci", &[json!({ "key": "a", "title": "a", "locations": [place], "repair": { "instructions": "Mend it." } })]);
    wait_for("a checkout", || {
        entries(&temp).into_iter().find(|folder| folder.join("checkout/main.txt").exists())
    });
    host.kill();
    let mirror = entries(&host.data().join("repos")).remove(0);

    project.replace("thymus.toml", "repos.shop", "repos.store");
    host.restart();
    wait_for("both to go", || (entries(&temp).is_empty() && !mirror.exists()).then_some(()));
}
