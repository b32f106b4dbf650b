//! Finds where an app uses the changed fields of an API.
//!
//! `candidates` finds every spelling of a changed name. A front end gives each a `verdict`, and `repair` gives
//! each use its edit.

mod api;
mod app;
pub mod candidates;
pub mod files;
mod index;
mod repair;
mod reserved;
mod scripts;
pub mod spelling;
mod text;
mod tracer;
mod typed;
mod verdict;

pub use api::{Api, Change, Field, Kind, Operation, Shape, ShapeId, Value};
pub use app::{App, Edit, Parser, Place, Ruling, Source, Traced, Unparsed};
pub use index::{routes, words};
pub use tracer::Tracer;
pub use verdict::{Claim, Client, Doubt, Evidence, Obstacle, Unread, Verdict};
