//! Finds where an app uses the changed fields of an API.
//!
//! `js`, `markup` and `other` read files into one graph (`flow`), `project` chooses which files, and `judge`
//! weighs each place where an old name is a key against the API (`index`).

mod api;
mod app;
mod files;
mod flow;
mod index;
mod js;
mod judge;
mod markup;
mod other;
mod project;

use std::cell::RefCell;

use oxc_allocator::Allocator;

pub use api::{Api, Change, Field, Kind, Operation, Shape, ShapeId, Value};
pub use app::{App, Edit, Source, Traced, Unparsed, Use};
pub use files::{EXTENSIONS, is_source, is_source_path};

/// Traces one set of changes into any number of apps. Build it once: it indexes the API.
pub struct Tracer<'a> {
    index: index::Index<'a>,
    arena: RefCell<Allocator>,
}

impl<'a> Tracer<'a> {
    pub fn new(api: &'a Api, changes: &'a [Change]) -> Self {
        Self { index: index::Index::new(api, changes), arena: RefCell::default() }
    }

    /// The words to search for: a file that holds one belongs in [`App::files`].
    pub fn words(&self) -> Vec<String> {
        let names = self.index.changes.iter().flat_map(|change| change.new.iter().chain([&change.old]));
        let mut words: Vec<_> = names.cloned().collect();
        words.sort();
        words.dedup();
        words
    }

    /// Files that fail [`is_source`] yield nothing, so the caller need not filter them.
    pub fn trace(&self, app: &App) -> Traced {
        project::trace(&self.index, app, &mut self.arena.borrow_mut())
    }
}
