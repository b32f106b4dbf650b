//! Reads templates: Vue's, Svelte's, Angular's and those that look like them.

mod attributes;
mod blocks;
mod brackets;
mod files;
mod served;
mod tags;
mod template;

pub use files::{read, read_embedded, read_inline};
pub use served::read_served;
