use std::{hint::black_box, time::Duration};

use thymus_sdk::prelude::*;

settings! {
    pub enum Misbehaviour {
        Spin,
        Sleep,
        EatMemory,
        Recurse,
        Panic,
        Fail,
        Exit,
        ExamineNothing,
        HugeReport,
        HugeFinding,
        HugeCheckpoint,
        FloodLog,
        LeakHandles,
        SearchForever,
        MissingFile,
        WrongEdit,
        UnexaminedSubject,
        RepeatKey,
        BadConfidence,
        Snoop,
    }
}

impl Misbehaviour {
    pub fn act(&self, run: &mut Run) -> Result {
        let finding = |key: &str| Finding::new(".", key, "A finding");
        let at = |path| Location::new(path, 1, 1);
        match self {
            Self::Spin => loop {
                black_box(());
            },
            Self::Sleep => std::thread::sleep(Duration::from_secs(3600)),
            Self::EatMemory => loop {
                black_box(vec![1_u8; 1 << 20].leak());
            },
            Self::Recurse => black_box(recurse as fn(u64))(0),
            Self::Panic => panic!("told to panic"),
            Self::Fail => bail!("told to fail"),
            Self::Exit => std::process::exit(0),
            Self::ExamineNothing => return Ok(()),
            Self::HugeReport => {
                (0..100).for_each(|n| run.report(finding(&n.to_string()).detail("x".repeat(1 << 20))))
            }
            Self::HugeFinding => run.report(finding("huge").detail("x".repeat(4 << 20))),
            Self::HugeCheckpoint => run.save_checkpoint(&"x".repeat(1 << 20))?,
            Self::FloodLog => (0..u64::MAX).for_each(|line| println!("line {line} {}", "x".repeat(1000))),
            Self::LeakHandles => loop {
                std::mem::forget(wasip2::clocks::monotonic_clock::subscribe_duration(u64::MAX));
            },
            Self::SearchForever => loop {
                run.repo.search(r"(?:\b|\B)[ab]*a[ab]{200}c", "**")?;
            },
            Self::MissingFile => run.report(finding("missing").at(at("no-such-file"))),
            Self::WrongEdit => {
                let edit = Edit::replace(at("thymus.toml"), "not there", "");
                run.report(finding("wrong").repair(Repair::new("").edit(edit)));
            }
            Self::UnexaminedSubject => run.report(Finding::new("elsewhere", "stray", "A finding")),
            Self::RepeatKey => (0..2).for_each(|_| run.report(finding("twice"))),
            Self::BadConfidence => run.report(finding("sure").confidence(f64::NAN)),
            // What WASI offers of the machine, which must be nothing.
            Self::Snoop => {
                use wasip2::sockets::{network::IpAddressFamily::Ipv4, tcp_create_socket, udp_create_socket};
                let sockets = usize::from(tcp_create_socket::create_tcp_socket(Ipv4).is_ok())
                    + usize::from(udp_create_socket::create_udp_socket(Ipv4).is_ok());
                let (variables, arguments) = (std::env::vars().count(), std::env::args().count());
                let folders = wasip2::filesystem::preopens::get_directories().len();
                run.note(format!(
                    "{variables} variables, {arguments} arguments, {folders} folders, {sockets} sockets"
                ));
            }
        }
        run.examined(".");
        Ok(())
    }
}

/// Uses only the host's stack: nothing here has an address in the guest's memory.
fn recurse(depth: u64) {
    static DEEPEST: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    if depth < u64::MAX {
        recurse(depth + 1);
    }
    DEEPEST.fetch_max(depth, std::sync::atomic::Ordering::SeqCst);
}
