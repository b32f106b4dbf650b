//! The store alone, with no gRPC: `cargo bench -p thymus-store -- [CASES]`.

use std::{
    fs,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use thymus_model::*;
use thymus_store::{RequestId, Store};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args = Vec::from_iter(std::env::args().skip(1).filter(|arg| arg != "--bench"));
    match &args[..] {
        [step, dir] if step == "read" => read(Path::new(dir)),
        _ => write(args.first().map_or(100_000, |cases| cases.parse().expect("a number of cases"))).await,
    }
}

async fn write(cases: u64) {
    let dir = tempfile::tempdir().unwrap();
    let store = open(dir.path());
    let singles = cases.min(50_000);
    rate("new 1 KB findings, 100 a call", cases, file(&store, 0, cases, 100, 8)).await;
    println!("{:44} {} MiB", "peak memory", peak_memory());
    let recent = cases.min(100_000);
    rate("repeated findings, 100 a call", recent, file(&store, cases - recent, recent, 100, 8)).await;
    rate("new findings, one a call, 64 in flight", singles, file(&store, cases, singles, 1, 64)).await;
    rate("errors, 500 a call", 200_000, async {
        for call in 0..400u64 {
            let error = |number: u64| ErrorEvent {
                service: "web".into(),
                stack: prose(call * 500 + number, 400),
                ..Default::default()
            };
            store.put_errors((0..500).map(error).collect()).await.unwrap();
        }
    })
    .await;
    println!("{:44} {} MiB", "peak memory", peak_memory());
    store.close();
    println!("{:44} {} MiB", "on disk", fs::metadata(dir.path().join("records/db")).unwrap().len() >> 20);
    // A new process each time, so that its memory is its own. The first has the whole log to recover.
    for _ in 0..2 {
        let mut reader = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(reader.arg("read").arg(dir.path()).status().unwrap().success());
    }
}

fn read(dir: &Path) {
    let (start, cpu) = (Instant::now(), cpu_time());
    let store = open(dir);
    let Tally { last_case, last_event, .. } = store.board().tally;
    println!(
        "{:44} {:.2?} ({:.2?} of CPU)",
        format!("open, with {last_case} cases"),
        start.elapsed(),
        cpu_time() - cpu
    );
    let any = || CaseId(fastrand::u64(1..=last_case));
    latency("get a case, its finding and history", || {
        store.history(&store.case_with_finding(any()).unwrap().unwrap().0).unwrap();
    });
    latency("list 100 cases", || {
        drop(store.cases(&[State::Queued, State::NeedsOperator], Some(any()), 100, true).unwrap())
    });
    latency("list a state that has none", || drop(store.cases(&[State::Held], None, 100, true).unwrap()));
    latency("read 100 events", || drop(store.events(fastrand::u64(..last_event), 100).unwrap()));
    println!("{:44} {} MiB", "peak memory", peak_memory());
}

fn open(dir: &Path) -> Store {
    let recovery = Recovery { max_new_filed: u32::MAX, ..Recovery::default() };
    Store::open(dir, Arc::new(Policy { recovery, ..Policy::default() }), drop).unwrap()
}

/// Every call has a request id, as the CLI's do.
async fn file(store: &Store, first: u64, count: u64, a_call: u64, callers: u64) {
    let token = Token { name: "bench".into(), roles: [Role::Reporter].into(), ..Token::default() };
    let mut tasks = tokio::task::JoinSet::new();
    for caller in 0..callers {
        let (store, actor) = (store.clone(), Actor::new(token.clone(), None).unwrap());
        tasks.spawn(async move {
            for from in (first + caller * a_call..first + count).step_by((a_call * callers) as usize) {
                let sightings = (from..from + a_call).map(sighting).collect();
                let call = Call::File { source: "bench".into(), repo: String::new(), sightings };
                let request = RequestId { id: fastrand::u128(..).to_string(), digest: Digest::default() };
                store.apply(Command::Call(actor.clone(), call), Some(request)).await.unwrap();
            }
        });
    }
    tasks.join_all().await;
}

fn sighting(number: u64) -> Sighting {
    let (key, title, detail) = (number.to_string(), prose(number, 50), prose(number, 780));
    let finding =
        Finding { key, subject: "apps/portal".into(), title, detail, confidence: 1.0, ..Finding::default() };
    Sighting::new(finding, Digest::default())
}

/// Words picked at random from a manual, so that it compresses no better than real text.
fn prose(seed: u64, length: usize) -> String {
    static WORDS: std::sync::LazyLock<Vec<&str>> =
        std::sync::LazyLock::new(|| include_str!("../../docs/storage.md").split_whitespace().collect());
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), String::with_capacity(length + 40));
    while text.len() < length {
        text.extend([WORDS[random.usize(..WORDS.len())], " "]);
    }
    text
}

async fn rate(what: &str, count: u64, work: impl Future<Output = ()>) {
    let (start, cpu) = (Instant::now(), cpu_time());
    work.await;
    let (per_second, each) =
        (count as f64 / start.elapsed().as_secs_f64(), (cpu_time() - cpu) / count as u32);
    println!("{what:44} {per_second:.0}/s ({each:.1?} of CPU each)");
}

fn latency(what: &str, work: impl Fn()) {
    let mut times = Vec::from_iter((0..1000).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed()
    }));
    times.sort();
    println!("{what:44} p50 {:.1?}, p99 {:.1?}", times[500], times[990]);
}

fn cpu_time() -> Duration {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat
        .rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}

fn peak_memory() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}
