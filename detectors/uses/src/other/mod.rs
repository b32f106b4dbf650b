//! Everything that is not JavaScript or markup, read from tokens.

pub mod chains;
pub mod json;
pub mod python;
pub mod tokens;
pub mod wire;
