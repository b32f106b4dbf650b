//! One rename in 100 apps, from the release of their flood to 100 verified proposals.
//!
//! The apps are copies of the example's three that read the old name. For larger ones, name a folder of apps
//! in `BENCH_APPS`, and the specs before and after a rename in `BENCH_BEFORE` and `BENCH_AFTER`.

use std::{env, fs, path::Path, time::Duration};

use thymus_harness::{Mock, Project};
use thymus_proto::{ListCasesRequest, ReleaseRequest, State, Verdict};

use crate::{
    measure::{cpu_time, heading, line, timed},
    work::count,
};

const APPS: usize = 100;
/// Specs that differ by several renames make more proposals than may wait by default.
const CHECK: &str = "recovery.max-waiting-proposals = 10000\n[checks.api]\ndetector = \"api-drift\"\n";
const TWO_SPECS: &str = r#"settings = { spec = "before.yaml", current = "after.yaml", apps = "apps/*" }"#;

pub async fn run() {
    heading("One rename in 100 apps, from release to verified proposals");
    measure("the example's apps", &example().0).await;
    if let Some(project) = given() {
        measure("the apps in BENCH_APPS", &project).await;
    }
}

fn example() -> (Project, Mock) {
    let (project, api) = Project::example();
    let settings = format!(r#"{{ spec = "openapi.yaml", live = "{}", apps = "apps/*" }}"#, api.url());
    project.write("thymus.toml", format!("{CHECK}allow.http = [{:?}]\nsettings = {settings}", api.url()));
    fs::remove_dir_all(project.path("apps/revenue")).unwrap();
    fs::rename(project.path("apps"), project.outside("apps")).unwrap();
    multiply(&project, &project.outside("apps"));
    (project, api)
}

fn given() -> Option<Project> {
    let (apps, project) = (env::var_os("BENCH_APPS")?, Project::new());
    for (name, variable) in [("before.yaml", "BENCH_BEFORE"), ("after.yaml", "BENCH_AFTER")] {
        project.write(name, fs::read(env::var_os(variable).expect(variable)).unwrap());
    }
    multiply(project.write("thymus.toml", format!("{CHECK}{TWO_SPECS}")), apps.as_ref());
    Some(project)
}

fn multiply(project: &Project, originals: &Path) {
    let mut apps = Vec::from_iter(fs::read_dir(originals).unwrap().map(|app| app.unwrap().path()));
    apps.retain(|app| app.is_dir());
    apps.sort();
    for (number, app) in apps.iter().cycle().take(APPS).enumerate() {
        project.copy(app, &format!("apps/{number:03}"));
        let _ = fs::remove_dir_all(project.path(&format!("apps/{number:03}/.git")));
    }
    project.commit("Add the apps");
}

async fn measure(what: &str, project: &Project) {
    let host = project.serve();
    let (client, flood) = (host.client(), host.wait_for_case("the flood", |case| case["flood"] == true));
    let (held, cpu) = (count(&client, State::Held).await, cpu_time(host.process.id()));
    let took = timed(async {
        let case_ids = vec![flood["id"].as_str().unwrap().to_owned()];
        client.approvals().release(ReleaseRequest { case_ids, ..Default::default() }).await.unwrap();
        while count(&client, State::Queued).await + count(&client, State::Attempting).await > 0 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    let (took, cpu) = (took.await, cpu_time(host.process.id()) - cpu);
    let waiting = ListCasesRequest {
        states: vec![State::AwaitingApproval.into()],
        page_size: 1000,
        ..Default::default()
    };
    let cases = client.cases().list_cases(waiting).await.unwrap().into_inner().cases;
    let verdicts = cases.iter().filter_map(|case| case.attempts.last()?.verification.as_ref());
    let passed =
        verdicts.filter(|verified| matches!(verified.verdict(), Verdict::Proved | Verdict::Unproved)).count();
    let files = project.git(&["ls-files"]).lines().count();
    line(
        &format!("{what}, {files} files"),
        format_args!(
            "{took:.2?} ({cpu:.2?} of CPU): {held} cases, {} proposals, {passed} verified",
            cases.len()
        ),
    );
}
