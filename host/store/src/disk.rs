//! An ordered map of bytes with atomic, durable batches. All that Thymus knows of sled is here.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    ops::Range,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use crate::{
    Error, Result, directory,
    error::explain,
    keys::{Key, Space},
};

/// sled moves a page of over 128 KiB to a file that it never syncs, and a page holds about 17 values.
/// So a record is cut into parts, none longer than this.
const MAX_VALUE: usize = 4096;
/// The first part starts with a flag for compression and the count of further parts.
const HEADER: usize = 5;
const COMPRESS_FROM: usize = 256;
/// sled counts a page by its size on disk, and takes several times this much memory.
const CACHE_BYTES: u64 = 16 << 20;

/// None deletes.
pub type Writes = BTreeMap<Key, Option<Vec<u8>>>;

pub struct Disk {
    db: sled::Db,
    /// sled's log. On Linux its own `flush` leaves the file's metadata and the drive's cache unsynced.
    log: File,
}

impl Disk {
    /// The caller holds the data directory's lock.
    pub fn open(dir: &Path) -> Result<Self> {
        let failed = Error::io("open", dir);
        directory::make_private(dir).and_then(|()| remove_unfinished_snapshots(dir)).map_err(&failed)?;
        let db = open_sled(dir)?;
        db.flush()?;
        let log = File::open(dir.join("db")).map_err(&failed)?;
        // After a crash of the process alone, sled may have recovered writes that are not yet durable.
        for path in [&dir.join("db"), &dir.join("conf"), dir] {
            directory::sync(path).map_err(&failed)?;
        }
        Ok(Disk { db, log })
    }

    pub fn get(&self, key: &Key) -> Result<Option<Vec<u8>>> {
        self.db.get(key)?.map(|first| self.assemble(key, &first)).transpose()
    }

    pub fn scan(&self, range: Range<Key>) -> impl Iterator<Item = Result<(Key, Vec<u8>)>> {
        self.db.range(range).map(|entry| {
            let (key, first) = entry?;
            let key = Key::from_bytes(&key);
            self.assemble(&key, &first).map(|record| (key, record))
        })
    }

    /// Does the work of a commit that readers need not wait for. None if nothing would change.
    pub fn prepare(&self, writes: &Writes) -> Result<Option<Batch>> {
        let mut batch = None;
        for (key, record) in writes {
            let old = self.db.get(key)?;
            let old_parts = old.as_deref().map(header).transpose()?.map_or(0, |(_, more)| 1 + more);
            let parts = record.as_deref().map(cut).unwrap_or_default();
            if old_parts <= 1 && old.as_deref() == parts.first().map(Vec::as_slice) {
                continue;
            }
            let Batch(batch) = batch.get_or_insert_default();
            let mut parts = parts.into_iter();
            for number in 0..old_parts.max(parts.len() as u32) {
                let key = part_key(key, number);
                match parts.next() {
                    Some(part) => batch.insert(key.as_ref(), part),
                    None => batch.remove(key.as_ref()),
                }
            }
        }
        Ok(batch)
    }

    /// After an error the batch may be readable and yet not durable, so nothing may be read again.
    pub fn commit(&mut self, Batch(batch): Batch) -> Result<()> {
        self.db.apply_batch(batch)?;
        self.db.flush()?;
        Ok(self.log.sync_data().map_err(sled::Error::Io)?)
    }

    fn assemble(&self, key: &Key, first: &[u8]) -> Result<Vec<u8>> {
        let (compressed, more) = header(first)?;
        let mut bytes = first[HEADER..].to_vec();
        for number in 1..=more {
            let part = self.db.get(part_key(key, number))?;
            bytes.extend_from_slice(&part.ok_or_else(|| Error::damaged("a record lacks a part"))?);
        }
        if compressed {
            lz4_flex::block::decompress_size_prepended(&bytes).map_err(Error::damaged)
        } else {
            Ok(bytes)
        }
    }
}

#[derive(Default)]
pub struct Batch(sled::Batch);

fn cut(record: &[u8]) -> Vec<Vec<u8>> {
    let compressed = (record.len() >= COMPRESS_FROM).then(|| lz4_flex::block::compress_prepend_size(record));
    let compressed = compressed.filter(|compressed| compressed.len() < record.len());
    let bytes = compressed.as_deref().unwrap_or(record);
    let (first, rest) = bytes.split_at(bytes.len().min(MAX_VALUE - HEADER));
    let rest = rest.chunks(MAX_VALUE);
    let first = [&[compressed.is_some().into()], &(rest.len() as u32).to_be_bytes()[..], first].concat();
    [first].into_iter().chain(rest.map(<[u8]>::to_vec)).collect()
}

fn header(first: &[u8]) -> Result<(bool, u32)> {
    let [compressed, more @ ..] =
        first.first_chunk::<HEADER>().ok_or_else(|| Error::damaged("a record is cut"))?;
    Ok((*compressed != 0, u32::from_be_bytes(*more)))
}

fn part_key(key: &Key, number: u32) -> Key {
    if number == 0 { key.clone() } else { Space::Part.key().bytes(key.as_ref()).number(number.into()) }
}

/// A kill during an open leaves one, and sled would then report corruption.
fn remove_unfinished_snapshots(dir: &Path) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// sled's threads can hold its own lock for a moment after it has been closed.
fn open_sled(dir: &Path) -> Result<sled::Db> {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        match sled::Config::new().path(dir).cache_capacity(CACHE_BYTES).open() {
            Err(error)
                if error.to_string().contains("could not acquire lock") && Instant::now() < deadline =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            Err(sled::Error::Io(error)) => return Err(Error::io("open", dir)(error)),
            opened => return Ok(opened?),
        }
    }
}

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => Error::Failed(explain(&error)),
            error => Error::damaged(error),
        }
    }
}
