//! Patches, logs and checkpoints, as files named by their digests.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use parking_lot::RwLock;
use thymus_model::{Digest, Patch};

use crate::{Error, Result, Store, directory, error::is_disk_full, view::decode};

pub struct Blobs {
    pub dir: PathBuf,
    /// Held to delete, so that a blob cannot go just as it is put again.
    deleting: RwLock<()>,
}

impl Blobs {
    pub fn open(dir: PathBuf) -> Result<Self> {
        directory::make_private(&dir).map_err(Error::io("create", &dir))?;
        Ok(Blobs { dir, deleting: RwLock::default() })
    }

    pub fn path(&self, digest: Digest) -> PathBuf {
        self.dir.join(digest.to_string())
    }

    /// A file's age counts from the last time that it was put.
    pub fn put(&self, bytes: &[u8]) -> io::Result<Digest> {
        let digest = Digest::of([bytes]);
        let (path, _kept) = (self.path(digest), self.deleting.read());
        if fs::read(&path).is_ok_and(|stored| stored == bytes) {
            File::open(&path)?.set_modified(SystemTime::now())?;
            // Whoever wrote it may not yet have synced its name.
            directory::sync(&self.dir)?;
        } else {
            directory::write_durably(&path, bytes)?;
        }
        Ok(digest)
    }

    pub fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let path = self.path(digest);
        match fs::read(&path) {
            Ok(bytes) if Digest::of([&bytes]) == digest => Ok(Some(bytes)),
            Ok(_) => Err(Error::damaged(format_args!("{} does not match its name", path.display()))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &path)(error)),
        }
    }

    /// Each file, with its digest unless a crash left it half written.
    pub fn files(&self) -> Result<impl Iterator<Item = Result<(PathBuf, Option<Digest>)>>> {
        let failed = Error::io("list", &self.dir);
        Ok(fs::read_dir(&self.dir).map_err(&failed)?.map(move |entry| {
            let entry = entry.map_err(&failed)?;
            Ok((entry.path(), entry.file_name().to_str().and_then(|name| name.parse().ok())))
        }))
    }

    /// True if it was deleted.
    pub fn delete_if_older(&self, path: &PathBuf, age: Duration) -> Result<bool> {
        let _deleting = self.deleting.write();
        let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
        let old = modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|elapsed| elapsed > age));
        if old {
            fs::remove_file(path).map_err(Error::io("delete", path))?;
        }
        Ok(old)
    }
}

impl Store {
    /// The blob is on disk when this returns. Unless a command names it within a day, it is deleted.
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Digest> {
        self.shared.read(|_| Ok(()))?;
        self.shared.blobs.put(bytes).map_err(|error| {
            let full = is_disk_full(&error);
            let error = Error::io("write to", &self.shared.blobs.dir)(error);
            if full {
                self.shared.fail(&error);
            }
            error
        })
    }

    /// None if retention has dropped it.
    pub fn blob(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        self.shared.blobs.get(digest)
    }

    /// Its digest is [`Patch::digest`].
    pub fn put_patch(&self, patch: &Patch) -> Result<Digest> {
        self.put_blob(&serde_json::to_vec(patch)?)
    }

    pub fn patch(&self, digest: Digest) -> Result<Patch> {
        decode(&self.blob(digest)?.ok_or_else(|| Error::damaged(format_args!("patch {digest} is missing")))?)
    }
}
