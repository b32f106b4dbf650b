//! Every change but a field's rename or removal: the places that it breaks in each app, as findings.

mod app;
mod findings;
mod tasks;

mod trace;

pub use trace::{Kinds, fields_to_find, traced};
