//! Finds the places in an app that a change to an API breaks, and the edits that mend them.
//!
//! `code` reads files and follows values, `calls` binds calls to operations, and `kinds` has one file for each
//! kind of change. Which places name a field is for `thymus_uses` to say, and it repairs a field's rename.

mod api;
mod app;
mod calls;
mod code;
mod kinds;
mod tracer;
mod tracing;

pub use app::{App, Edit, Field, FieldUse, Place, Remedy, Source};
pub use tracer::{Problem, Tracer};
