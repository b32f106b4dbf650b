//! The store through its public API, on a real directory.

mod rig;
mod writing;
