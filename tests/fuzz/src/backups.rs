//! The backup reader, and a host's first look at what it restored.

use std::{
    io::{self, Write},
    sync::Arc,
};

use flate2::{read::GzDecoder, write::GzEncoder};
use serde_json::Value;
use thymus_store::{Error, Store, inspect, restore};

use crate::fuzz;

const BACKUP: &[u8] = include_bytes!("../../data/format-1/backup");

#[test]
fn damaged_bytes_are_never_taken_for_another_backup() {
    let sound = inspect(BACKUP).unwrap();
    fuzz(300, |mutator| match inspect(&mutator.bytes(BACKUP)[..]) {
        Ok(contents) => contents == sound || panic!("{contents:?}"),
        Err(error) => matches!(error, Error::BadBackup(_)) || panic!("{error}"),
    });
}

#[test]
fn an_edited_backup_is_refused_or_restores_to_a_store_that_can_be_read() {
    let text = io::read_to_string(GzDecoder::new(BACKUP)).unwrap();
    let lines = Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    // Events are most of the lines, and the least of the logic.
    let chosen = Vec::from_iter((0..lines.len()).filter(|at| lines[*at]["event"].is_null() || at % 8 == 0));
    fuzz(40, |mutator| {
        let (mut lines, at) = (lines.clone(), mutator.pick(&chosen));
        lines[at] = mutator.json(&lines[at]);
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::none());
        lines.iter().for_each(|line| writeln!(gzip, "{line}").unwrap());
        let (backup, dir) = (gzip.finish().unwrap(), tempfile::tempdir().unwrap());
        let Ok(contents) = restore(&backup[..], dir.path()) else {
            assert_eq!(dir.path().read_dir().unwrap().count(), 0);
            return false;
        };
        let store = Store::open(dir.path(), Arc::default(), drop).unwrap();
        let again = store.backup(io::sink()).unwrap();
        assert!(again.cases() == contents.cases() && !store.board().halts.is_empty());
        for case in (1..=contents.cases()).map(|id| store.case(thymus_model::CaseId(id)).unwrap().unwrap()) {
            // It may call the store damaged. It must end.
            let _ = store.history(&case);
        }
        true
    });
}
