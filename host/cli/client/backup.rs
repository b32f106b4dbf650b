//! `backup`.

use std::{
    fs::File,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, ensure};
use thymus_proto::{BackupRequest, BackupResponse};
use thymus_store::Contents;
use tokio::runtime::Handle;
use tonic::Streaming;

use super::{Action, session::Session};
use crate::{
    output::{note, safe_line, spinner},
    restore::{as_json, in_words},
};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or - for standard output
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Action for Args {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let Args { file, force } = self;
        if file == Path::new("-") {
            ensure!(!io::stdout().is_terminal(), "a backup is not text; name a file, or pipe it");
            note(format_args!("Backed up {}.", in_words(&download(host, io::stdout()).await?)));
            return Ok(ExitCode::SUCCESS);
        }
        let name = file.display().to_string();
        if let Ok(found) = file.metadata() {
            ensure!(found.is_file(), "{name} is not a file; name a file, or - for standard output");
            ensure!(force, "{name} exists already; name another file, or add --force");
        }
        // The file has its name only once it is whole and on disk. A temporary file has mode 0600.
        let unwritten = || format!("could not write {name}");
        let folder = Path::new(".").join(&file).with_file_name("");
        let draft =
            tempfile::NamedTempFile::with_prefix_in(".thymus-backup-", &folder).with_context(unwritten)?;
        let contents = download(host, draft.as_file()).await?;
        let keep = || {
            draft.as_file().sync_all()?;
            if force { draft.persist(&file) } else { draft.persist_noclobber(&file) }?;
            File::open(&folder)?.sync_all()
        };
        keep().with_context(unwritten)?;
        host.print(&as_json(&contents, "file", &name), |_| {
            outln!("Backed up {} to {}.", in_words(&contents), safe_line(&name))
        })
    }
}

/// Checks the backup as `restore` would, on its way to `out`.
async fn download(host: &Session, out: impl Write) -> Result<Contents> {
    let _busy = spinner("backing up");
    let stream = rpc!(host.host().backup(BackupRequest {}))?;
    let mut download = Download { host, stream, out, chunk: io::Cursor::default(), failure: None };
    let contents = tokio::task::block_in_place(|| thymus_store::inspect(&mut download));
    download.failure.map_or_else(|| Ok(contents?), Err)
}

struct Download<'a, W> {
    host: &'a Session,
    stream: Streaming<BackupResponse>,
    out: W,
    chunk: io::Cursor<Vec<u8>>,
    /// To its reader, any failure would look like a damaged backup.
    failure: Option<anyhow::Error>,
}

impl<W: Write> Download<'_, W> {
    /// False after the last.
    fn next_chunk(&mut self) -> Result<bool> {
        let message = Handle::current().block_on(self.stream.message()).map_err(|status| {
            anyhow!("the backup from {} is not whole: {}", self.host.url, status.message())
        })?;
        let Some(BackupResponse { chunk }) = message else { return Ok(false) };
        self.out.write_all(&chunk).and_then(|()| self.out.flush()).context("could not write the backup")?;
        self.chunk = io::Cursor::new(chunk);
        Ok(true)
    }
}

impl<W: Write> Read for Download<'_, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.failure.is_none() && self.chunk.position() == self.chunk.get_ref().len() as u64 {
            match self.next_chunk() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => self.failure = Some(error),
            }
        }
        self.chunk.read(buffer)
    }
}
