//! Everything that is not JavaScript or markup, read from tokens.

pub mod chains;
pub mod json;
pub mod tokens;
