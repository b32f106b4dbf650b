//! An app's code, read as far as the questions about it lead.

pub mod files;
pub mod flow;
pub mod nodes;
pub mod scope;
mod text;
pub mod wanted;
