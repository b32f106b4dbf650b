//! Runs a command that nobody has reviewed: confined, with a deadline, and leaving no process behind.
//!
//! Each command gets a supervisor, which is this same binary started again. The supervisor adopts the
//! command's orphans, and kills them all as soon as its socket to the host closes, for whatever reason.

#[cfg(target_os = "linux")]
mod confine;
// Only Landlock needs the system's paths; a wrapper is told just those that the config names.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod grants;
mod output;
mod run;
mod supervisor;
// Only Landlock needs a toolchain's paths; a wrapper needs just its variables.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod toolchains;
mod tree;

use std::{
    fmt,
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

pub use output::MAX_OUTPUT_BYTES;
use serde::{Deserialize, Serialize};
pub use supervisor::supervise_if_asked;

/// A command, and all that it may reach.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<String>,
    /// Where it starts. It may write there.
    pub dir: PathBuf,
    /// Followed by end of file.
    #[serde(skip)]
    pub stdin: Vec<u8>,
    pub env: Vec<(String, String)>,
    /// The names of the host's environment variables that it gets, where they are set.
    pub pass_env: Vec<String>,
    /// Files and folders, which must exist.
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// It cannot change these, nor this binary, even under a folder that it may write.
    pub read_only: Vec<PathBuf>,
    /// Out of its reach, even under a folder that it may read or write.
    pub secrets: Vec<PathBuf>,
    pub timeout: Duration,
    /// If not empty, it is put in front of `argv` and confines the command in Landlock's place.
    pub wrapper: Vec<String>,
}

impl Command {
    pub fn new(argv: Vec<String>, dir: impl Into<PathBuf>, timeout: Duration) -> Self {
        Command { argv, dir: dir.into(), timeout, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub ending: Ending,
    /// Standard output and error as they came. Past [`MAX_OUTPUT_BYTES`] the middle is left out.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// The caller stopped it.
    Stopped,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Ending::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(formatter, "exited with status {status}"),
            Ending::Signalled(signal) => write!(formatter, "was killed by signal {signal}"),
            Ending::TimedOut => formatter.write_str("ran out of time"),
            Ending::Stopped => formatter.write_str("was stopped"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error(
        "commands cannot be confined here, which takes Linux 6.2 or later with Landlock on: \
         set `[confine] wrapper` to a command that confines them, such as a container"
    )]
    Unconfined,
    /// The command, or a path that it was granted, is wrong.
    #[error("{0}")]
    CannotStart(String),
    #[error("cannot supervise the command: {0}")]
    Supervisor(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Error::Supervisor(error.to_string())
    }
}

/// Whether commands can run here without a wrapper.
pub fn check_confinement() -> Result<(), Error> {
    #[cfg(target_os = "linux")]
    return confine::ruleset().map(drop);
    #[cfg(not(target_os = "linux"))]
    Err(Error::Unconfined)
}

/// Removes a folder that a command has worked in, even where it left folders read-only.
pub fn remove_tree(root: &Path) -> io::Result<()> {
    if fs::remove_dir_all(root).is_ok() || root.symlink_metadata().is_err() {
        return Ok(());
    }
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        if path.symlink_metadata()?.is_dir() {
            fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            paths.extend(fs::read_dir(&path)?.flatten().map(|child| child.path()));
        }
    }
    fs::remove_dir_all(root)
}
