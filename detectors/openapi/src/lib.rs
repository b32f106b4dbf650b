//! Reads OpenAPI specs, and compares them with each other and with real data.
//!
//! [`Spec::load`] turns every dialect into one graph of schemas. [`compare`] lists what differs
//! between two specs, and [`observe`] what differs between a spec and JSON values. Both tell a
//! rename from an unrelated removal and addition by the same weighing of evidence.

pub mod change;
mod compare;
mod difference;
mod document;
mod forms;
mod host;
mod observe;
mod operations;
mod references;
mod rename;
mod schemas;
mod spec;
mod thesaurus;
mod walk;
pub mod words;

pub use compare::compare;
pub use difference::{Change, Comparison, Difference};
pub use document::parse;
pub use host::{Apps, Globs, digest, escape_glob, load_spec, within};
pub use observe::{Sample, observe};
pub use references::is_url;
pub use spec::{Field, Kinds, Operation, Parameter, Schema, SchemaId, Spec};
pub use walk::{Aliases, Visit, pointer_step};
