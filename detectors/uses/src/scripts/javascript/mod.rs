//! Reads JavaScript, TypeScript and Flow into the graph.

mod calls;
mod chains;
mod classes;
mod components;
mod expressions;
mod flow_types;
mod forms;
mod invocation;
mod keys;
mod known;
mod modules;
mod nesting;
mod parsing;
mod patterns;
mod positions;
mod reader;
mod requests;
mod scopes;
mod state;
mod statements;
mod types;

pub use forms::Control;

pub use reader::{COMPONENT, Dialect, FORM, InlineTemplate, Reader};
