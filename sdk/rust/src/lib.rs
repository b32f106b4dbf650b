//! Write a Thymus detector in Rust.
//!
//! A detector is one function and one macro:
//!
//! ```ignore
//! use thymus_sdk::prelude::*;
//! detector!(detect);
//! fn detect(run: &mut Run, _: NoSettings) -> Result {
//!     Ok(run.examined(".").report(Finding::new(".", "hello", "Hello, world")))
//! }
//! ```
//!
//! Built for `wasm32-wasip2` it is a component. Built natively it runs against [`FakeHost`].

#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod component;
#[cfg(not(target_family = "wasm"))]
mod fake;
mod finding;
mod host;
mod lines;
mod manifest;
mod run;
mod syntax;

pub use anyhow::{self, Context, Error, bail, ensure};
#[cfg(not(target_family = "wasm"))]
pub use fake::FakeHost;
pub use finding::{Edit, Evidence, Finding, Location, Repair, Severity};
pub use host::{
    Capture, ErrorCode, ErrorEvent, Events, Hit, HostError, Http, Matches, Obstacle, Repo, Request, Response,
    Syntax, Unsearched,
};
pub use lines::Lines;
pub use manifest::{Manifest, NoSettings};
pub use run::{Explanation, Report, Run, Skipped};
pub use schemars;
pub use serde;
pub use serde_json::{self, json};
pub use syntax::{Parsed, Source, SyntaxNode, SyntaxTree};

/// What a detector returns. An error fails the run, and is shown with its causes.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// All that most detectors need.
pub mod prelude {
    #[cfg(not(target_family = "wasm"))]
    pub use crate::FakeHost;
    pub use crate::{
        Context, Edit, Finding, Hit, Lines, Location, NoSettings, Repair, Request, Response, Result, Run,
        Severity, bail, detector, ensure, json, settings,
    };
}
