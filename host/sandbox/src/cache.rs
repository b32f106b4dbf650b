//! Compiled and downloaded detectors on disk, shared by all of one user's processes.

use std::{
    cmp::Reverse,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::PathBuf,
    time::SystemTime,
};

use thymus_config::CacheFolder;

/// Past this, the entries that were used longest ago are deleted.
const MAX_CACHE_BYTES: u64 = 1 << 30;

/// A folder that only this user can write. Entries appear whole and never change.
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// None where there is no safe place for one; everything then works, more slowly.
    pub fn open() -> Option<Cache> {
        let folder = CacheFolder::Detectors.path()?;
        let prepare = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let metadata = folder.metadata()?;
            // It holds machine code, which runs outside the sandbox's checks.
            if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
                return Err(io::Error::other("another user can write to it"));
            }
            match metadata.mode() & 0o077 {
                0 => Ok(()),
                _ => fs::set_permissions(&folder, fs::Permissions::from_mode(0o700)),
            }
        };
        let unusable = |error: &io::Error| {
            tracing::warn!("cannot cache detectors in {}: {error}; set THYMUS_CACHE_DIR", folder.display());
        };
        prepare().inspect_err(unusable).ok().map(|()| Cache { folder })
    }

    /// Where an entry is, if it exists. Marks it as used.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        File::open(&path).ok()?.set_modified(SystemTime::now()).ok();
        Some(path)
    }

    /// What [`Cache::put_checked`] stored, unless a byte of it has changed.
    pub(crate) fn get_checked(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(name)?).ok()?;
        let digest = bytes.split_off(bytes.len().saturating_sub(blake3::OUT_LEN));
        (checksum(name, &bytes) == digest[..]).then_some(bytes)
    }

    pub(crate) fn put_checked(&self, name: &str, mut bytes: Vec<u8>) {
        bytes.extend(checksum(name, &bytes).as_bytes());
        self.put(name, &bytes);
    }

    /// Waits until no other process is making this entry. The lock lasts until the file is dropped.
    pub fn lock(&self, name: &str) -> Option<File> {
        // Entries share a few locks, so that lock files neither pile up nor have to be deleted.
        let file = File::create(self.folder.join(format!("{name:.2}.lock"))).ok()?;
        file.lock().ok().map(|()| file)
    }

    pub fn put(&self, name: &str, bytes: &[u8]) {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes)?;
            file.as_file().sync_data()?;
            file.persist(self.folder.join(name))?;
            self.prune()
        };
        if let Err(error) = write() {
            tracing::warn!("cannot cache a detector in {}: {error}", self.folder.display());
        }
    }

    fn prune(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut entries: Vec<_> =
            entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        entries.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in entries {
            total += metadata.len();
            if total > MAX_CACHE_BYTES && metadata.len() > 0 {
                // Another process may be pruning too.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

/// It covers the name, so that one entry cannot pass for another.
fn checksum(name: &str, bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(bytes).update(name.as_bytes()).finalize()
}
