//! Reads the files that may use a changed name, and then those that their values come from or go to.

mod callers;
mod loader;
mod sources;
mod texts;

pub use loader::{Facts, Setting, load};
