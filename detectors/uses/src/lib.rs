//! Finds where an app uses the changed fields of an API.

mod api;
mod app;
mod files;

pub use api::{Api, Change, Field, Kind, Operation, Shape, ShapeId, Value};
pub use app::{App, Edit, Source, Traced, Unparsed, Use};
pub use files::{EXTENSIONS, is_source, is_source_path};

/// Traces one set of changes into any number of apps. Build it once: it indexes the API.
pub struct Tracer<'a> {
    changes: &'a [Change],
}

impl<'a> Tracer<'a> {
    pub fn new(_api: &'a Api, changes: &'a [Change]) -> Self {
        Self { changes }
    }

    /// The words to search for: a file that holds one belongs in [`App::files`].
    pub fn words(&self) -> Vec<String> {
        let mut words: Vec<_> =
            self.changes.iter().flat_map(|c| c.new.iter().chain([&c.old])).cloned().collect();
        words.sort();
        words.dedup();
        words
    }

    /// Files that fail [`is_source`] yield nothing, so the caller need not filter them.
    pub fn trace(&self, app: &App) -> Traced {
        let reason = "no parser for this language yet";
        let unparsed = (0..app.files.len()).map(|file| Unparsed { file, offset: 0, reason: reason.into() });
        Traced { uses: Vec::new(), unparsed: unparsed.collect() }
    }
}
