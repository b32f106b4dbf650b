//! `thymus detector new`

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};

use super::{
    files,
    sdk::{COMMON_TEMPLATE, Language},
};
use crate::output::safe_line;

/// What the templates call their detector.
const PLACEHOLDER: &str = "my-detector";

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder. The detector takes its name.
    dir: PathBuf,
    /// The language to write it in
    #[arg(long, short, default_value = "rust", ignore_case = true)]
    lang: Language,
}

pub fn run(Args { dir, lang }: Args) -> Result<ExitCode> {
    files::require_empty(&dir)?;
    let folder = std::path::absolute(&dir)?.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = folder.replace([' ', '.'], "-");
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')),
        "`{folder}` cannot name a detector: use ASCII letters, digits and `-`, with a letter first"
    );
    for (path, text) in lang.template().iter().chain(COMMON_TEMPLATE) {
        files::write(&dir.join(path), text.replace(PLACEHOLDER, &name))?;
    }
    lang.unpack(&dir)?;

    let source = dir.join(lang.template()[0].0);
    outln!("Wrote the detector {name} in {}. To build and run it:\n", safe_line(&source.to_string_lossy()));
    let dir = safe_line(&dir.to_string_lossy());
    outln!("    thymus detector test {}", if dir.contains(' ') { format!("'{dir}'") } else { dir });
    Ok(ExitCode::SUCCESS)
}
