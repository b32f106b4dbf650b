//! Commands that describe Thymus to other tools.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::{Cli, output};

pub fn schema() -> Result<ExitCode> {
    output::json(&thymus_config::schema())?;
    Ok(ExitCode::SUCCESS)
}

pub fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    // clap_complete panics when a write fails, as it does on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "thymus", &mut script);
    out!("{}", String::from_utf8(script)?);
    Ok(ExitCode::SUCCESS)
}
