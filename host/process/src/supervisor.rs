//! The process that stands between the host and one command.

use std::{
    env, fs,
    io::{self, BufRead, Read, Write},
    os::{
        fd::AsFd,
        unix::{fs::PermissionsExt, net::UnixStream, process::CommandExt},
    },
    path::Path,
    process::{self, Child, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::ChildStdin,
    signal::unix::{SignalKind, signal},
};

use crate::{
    Command, Ending, Error,
    grants::{self, Access},
    remove_tree,
    toolchains::Toolchains,
    tree,
};

/// The first argument that makes the binary a supervisor.
pub(crate) const NAME: &str = "thymus-supervisor";

/// How long a wrapper has to pass a stop on to what is not its descendant, such as a container.
const WRAPPER_GRACE: Duration = Duration::from_millis(200);

/// Call this first in `main`, before any thread starts. In a supervisor it does not return.
pub fn supervise_if_asked() {
    if env::args_os().next().is_some_and(|name| name == NAME) {
        process::exit(serve().map_or_else(|error| (eprintln!("{error}"), 1).1, |()| 0));
    }
}

fn serve() -> io::Result<()> {
    let mut host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut scratch = None;
    let ending = match receive() {
        Some(command) => (|| {
            let private = PermissionsExt::from_mode(0o700);
            let dir = tempfile::Builder::new().prefix("thymus-").permissions(private).tempdir()?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(supervise(&command, scratch.insert(dir.keep()), &host))
        })(),
        None => Ok(Ending::Stopped),
    };
    tree::kill_descendants();
    // The host may be gone.
    let _ = host.write_all((serde_json::to_string(&ending)? + "\n").as_bytes());
    scratch.map_or(Ok(()), |dir| remove_tree(&dir))
}

/// Gives nothing if the host hangs up first.
fn receive() -> Option<Command> {
    let mut orders = io::stdin().lock();
    let mut line = || (&mut orders).lines().next()?.ok();
    let mut command: Command = serde_json::from_str(&line()?).ok()?;
    command.stdin = vec![0; line()?.parse().ok()?];
    orders.read_exact(&mut command.stdin).ok()?;
    Some(command)
}

async fn supervise(command: &Command, scratch: &Path, host: &UnixStream) -> Result<Ending, Error> {
    host.set_nonblocking(true)?;
    let mut host = tokio::net::UnixStream::from_std(host.try_clone()?)?;
    let [mut deaths, mut terminate, mut interrupt] =
        [signal(SignalKind::child())?, signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    tree::adopt_orphans()?;

    let mut child = start(command, scratch)?;
    let pid = Pid::from_child(&child);
    let mut stdin = ChildStdin::from_std(child.stdin.take().expect("it is piped"))?;
    let input = command.stdin.clone();
    tokio::spawn(async move { stdin.write_all(&input).await });

    let mut exit = std::pin::pin!(async {
        loop {
            match tree::reap(pid) {
                Some(ending) => break ending,
                None => _ = deaths.recv().await,
            }
        }
    });
    let ending = tokio::select! {
        ending = &mut exit => return Ok(ending),
        () = tokio::time::sleep(command.timeout) => Ending::TimedOut,
        _ = host.read_u8() => Ending::Stopped,
        _ = terminate.recv() => Ending::Signalled(libc::SIGTERM),
        _ = interrupt.recv() => Ending::Signalled(libc::SIGINT),
    };
    if !command.wrapper.is_empty() {
        let _ = kill_process_group(pid, Signal::TERM);
        if tokio::time::timeout(WRAPPER_GRACE, exit).await.is_ok() {
            return Ok(ending);
        }
    }
    let _ = kill_process_group(pid, Signal::KILL);
    Ok(ending)
}

fn start(command: &Command, scratch: &Path) -> Result<Child, Error> {
    let argv: Vec<_> = command.wrapper.iter().chain(&command.argv).collect();
    if command.argv.is_empty() {
        return Err(Error::CannotStart("the command is empty".into()));
    }
    let existing = |path: &Path| {
        path.canonicalize()
            .map_err(|error| Error::CannotStart(format!("cannot grant {}: {error}", path.display())))
    };
    let (dir, scratch) = (existing(&command.dir)?, existing(scratch)?);
    let read = command.read.iter().map(|path| existing(path)).collect::<Result<Vec<_>, _>>()?;
    let mut write = command.write.iter().map(|path| existing(path)).collect::<Result<Vec<_>, _>>()?;
    write.extend([dir.clone(), scratch.clone()]);
    let toolchains = Toolchains::find();

    let mut child = process::Command::new(argv[0]);
    child.args(&argv[1..]).current_dir(&dir).stdin(Stdio::piped());
    child.envs(toolchains.variables.iter().cloned()).env("PWD", &dir).env("GIT_CONFIG_NOSYSTEM", "1");
    for (name, folder) in [("HOME", "home"), ("TMPDIR", "tmp")] {
        fs::create_dir(scratch.join(folder))?;
        if !command.pass_env.iter().any(|passed| passed == name) {
            child.env(name, scratch.join(folder));
        }
    }
    child.envs(command.env.iter().cloned());
    // SAFETY: the supervisor has one thread, so the forked child may call anything.
    #[allow(unsafe_code)]
    unsafe {
        child.pre_exec(tree::detach)
    };

    if command.wrapper.is_empty() {
        crate::check_confinement()?;
        #[cfg(target_os = "linux")]
        crate::confine::on_exec(&mut child, &grants::plan(command, &read, &write, &toolchains)?)?;
    } else {
        let names = command.pass_env.iter().chain(command.env.iter().map(|(name, _)| name));
        child.env("THYMUS_ENV", names.cloned().collect::<Vec<_>>().join("\n"));
        let grants = grants::named(command, &read, &write)?;
        for (name, access) in [("THYMUS_READ", Access::Read), ("THYMUS_WRITE", Access::Write)] {
            let paths = grants.iter().filter(|grant| grant.access == access);
            child.env(name, Vec::from_iter(paths.map(|grant| grant.path.to_string_lossy())).join("\n"));
        }
    }
    child.spawn().map_err(|error| {
        let hint = match error.kind() {
            io::ErrorKind::NotFound => ". Is it installed, and on the host's PATH?",
            io::ErrorKind::PermissionDenied => {
                ". Is it executable, and may the command `read` its interpreter?"
            }
            _ => "",
        };
        Error::CannotStart(format!("cannot start `{}`: {error}{hint}", argv[0]))
    })
}
