//! Rates, latencies, CPU time and memory, and how they are printed.

use std::{
    cell::RefCell,
    fmt::Display,
    fs,
    time::{Duration, Instant},
};

use futures::future::join_all;

pub fn heading(text: &str) {
    println!("{text}");
}

pub fn line(what: &str, figure: impl Display) {
    println!("  {what:<46} {figure}");
}

/// Thymus's figure as a multiple of its peer's.
pub fn ratio(what: &str, ours: f64, theirs: f64) {
    line(what, format_args!("{:.2}x", ours / theirs));
}

/// Does `each` for every item, with `callers` in flight. `each` is told which caller it is.
pub async fn in_flight<T>(callers: usize, items: impl IntoIterator<Item = T>, each: impl AsyncFn(usize, T)) {
    let items = RefCell::new(items.into_iter());
    let (next, each) = (&|| items.borrow_mut().next(), &each);
    join_all((0..callers).map(|caller| async move {
        while let Some(item) = next() {
            each(caller, item).await;
        }
    }))
    .await;
}

/// Prints and returns how many of `count` a second, with what each cost the server.
pub async fn rate(what: &str, server: u32, count: u64, work: impl Future<Output = ()>) -> f64 {
    let (start, cpu) = (Instant::now(), cpu_time(server));
    work.await;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    line(what, format_args!("{rate:.0}/s ({:.1?} of its CPU each)", (cpu_time(server) - cpu) / count as u32));
    rate
}

pub async fn timed(work: impl Future<Output = ()>) -> Duration {
    let start = Instant::now();
    work.await;
    start.elapsed()
}

/// Makes a call 1,000 times, one after another.
pub async fn latency(what: &str, call: impl AsyncFn()) {
    let mut times = Vec::new();
    for _ in 0..1000 {
        times.push(timed(call()).await);
    }
    spread(what, times);
}

pub fn spread(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, worst] = [times[times.len() / 2], times[times.len() - 1]];
    match times.len() {
        ..100 => line(what, format_args!("median {median:.1?}, worst of {} {worst:.1?}", times.len())),
        all => line(what, format_args!("median {median:.1?}, p99 {:.1?}", times[all * 99 / 100])),
    }
}

/// User and system time, with that of the children that it has waited for.
pub fn cpu_time(process: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(4);
    Duration::from_millis(10 * fields.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
}

/// Prints the resident memory, and returns its peak.
pub fn memory(what: &str, process: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let [now, peak] = ["VmRSS:", "VmHWM:"].map(|field| {
        status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
    });
    line(what, format_args!("{now} MiB, {peak} MiB at the peak"));
    peak as f64
}
