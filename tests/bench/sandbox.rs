//! What the sandbox costs: `cargo bench --bench sandbox`. `sandbox.py` sets the first figure beside Extism's.

use std::{
    fs,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use thymus_config::{Check, Detector as Source};
use thymus_model::{RunStatus, Time};
use thymus_runner::{Request, Runner, Tree};

const FILES_AN_APP: usize = 76;

async fn median(name: &str, times: usize, mut work: impl AsyncFnMut()) {
    let mut took: Vec<Duration> = Vec::new();
    for _ in 0..times {
        let start = Instant::now();
        work().await;
        took.push(start.elapsed());
    }
    took.sort();
    println!("{name}: {:.1} us", took[times / 2].as_secs_f64() * 1e6);
}

fn check(settings: Value) -> Check {
    Check { settings, ..Check::new("bench", Source::Path(thymus_harness::scripted())) }
}

#[tokio::main]
async fn main() {
    let runner = Runner::new([]);
    let detector = runner.load(&check(json!({"findings": 0}))).await.unwrap();
    median("fresh run", 5000, async || {
        assert_eq!(detector.run(Request::new(Tree::default(), Time(0))).await.status(), RunStatus::Clean);
    })
    .await;
    median("load from the cache, with canary", 20, async || {
        drop(Runner::new([]).load(&check(json!({}))).await.unwrap())
    })
    .await;

    let source = "export const name = (user) => user.profile.name.trim();\n".repeat(40);
    for apps in [100, 1000] {
        let root = tempfile::tempdir().unwrap();
        for app in 0..apps {
            let folder = root.path().join(format!("apps/{app}/src"));
            fs::create_dir_all(&folder).unwrap();
            (1..FILES_AN_APP).for_each(|file| fs::write(folder.join(format!("{file}.js")), &source).unwrap());
            fs::write(folder.join("index.js"), format!("{source}show(user.avatar);\n")).unwrap();
        }
        median(&format!("list {apps} apps"), 5, async || drop(Tree::open(root.path(), &[]).unwrap())).await;
        let tree = Tree::open(root.path(), &[]).unwrap();
        for (name, subjects, edits) in [("all", ".", apps), ("one", "apps/7", 1)] {
            let settings = json!({"subjects": subjects, "old": "avatar", "new": "image"});
            let detector = runner.load(&check(settings)).await.unwrap();
            median(&format!("search {name} of {apps} apps, and check the edits"), 5, async || {
                let report = detector.run(Request::new(tree.clone(), Time(0))).await;
                assert_eq!(report.sightings[0].finding.edits().len(), edits);
            })
            .await;
        }
    }
}
