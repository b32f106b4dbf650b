//! The store through its public API, on a real directory.

mod backups;
mod keeping;
mod reading;
mod rig;
mod writing;
