//! The last resort, for a value that nothing binds or claims: how like a schema its name and its other keys are.
//!
//! Only this stage counts points. The rest see a [`Grade`].

mod clues;
mod fit;
mod trails;
mod twins;

pub use clues::{Guess, Resemblance};
pub use fit::{Fit, Grade, Why};
pub use trails::kind;
pub use twins::{Likeness, Twin};
