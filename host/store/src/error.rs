use std::{
    io,
    path::{Path, PathBuf},
};

use thymus_model::Refusal;

use crate::directory::FORMAT;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The rules refused the command, and nothing changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Something could not be read or written.
    #[error("{0}")]
    Failed(String),
    #[error("this is not a whole backup: {0}")]
    BadBackup(String),
    #[error("the host is shutting down")]
    Closed,
    #[error("another host ({holder}) is using {}; stop it, or give this one its own `--data`", dir.display())]
    InUse { dir: PathBuf, holder: String },
    #[error(
        "{what} is from a newer version of Thymus: its format is {format}, and this version reads up to {FORMAT}; upgrade Thymus"
    )]
    Newer { what: String, format: u32 },
}

impl Error {
    pub(crate) fn io<'a>(doing: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
        move |error| Error::Failed(format!("could not {doing} {}: {}", path.display(), explain(&error)))
    }

    pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
        Error::Failed(format!("the store is damaged ({what}); restore a backup"))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error::damaged(format_args!("a record cannot be read: {error}"))
    }
}

pub(crate) fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

pub(crate) fn explain(error: &io::Error) -> String {
    if is_disk_full(error) { "the disk is full".to_owned() } else { error.to_string() }
}
