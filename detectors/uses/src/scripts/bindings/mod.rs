//! What is known for sure of an app, decided once: which objects are the API's, which types a library's, and how
//! the app spells the API's fields.

mod conventions;
mod libraries;
mod ties;

pub use conventions::Conventions;
pub use libraries::Libraries;
pub use ties::Ties;
