//! `thymus init`: looks at a repo, and writes a config that works at once.

mod draft;
mod survey;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use thymus_config::{Config, DEFAULT_REPO, FILE_NAME};
use thymus_runner::Tree;
use url::Url;

use self::{draft::Draft, survey::Survey};
use crate::{
    output::{DIM, GREEN, paint, safe_line},
    scan::{self, Scan},
};

#[derive(clap::Args)]
pub struct Args {
    /// The repo's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The OpenAPI spec that the apps were written against: a path in the repo, or a URL [default: look for it]
    #[arg(long, value_name = "SPEC")]
    spec: Option<String>,
    /// The API to compare with the spec. It gets only GET requests
    #[arg(long, value_name = "URL")]
    live: Option<Url>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let path = args.dir.join(FILE_NAME);
    let shown = path.strip_prefix(".").unwrap_or(&path).display();
    ensure!(
        path.symlink_metadata().is_err(),
        "{shown} is already there: edit it, or move it away and run this again"
    );
    let survey = Survey::of(&Tree::open(&args.dir, &[])?, &args.dir, args.spec)?;
    ensure!(args.live.is_none() || !survey.specs.is_empty(), "`--live` needs a spec: name it with `--spec`");
    ensure!(
        args.live.is_none() || survey.specs.len() == 1,
        "the repo has several specs: choose one with `--spec`"
    );

    let mut drafts = draft::checks(&survey, args.live.as_ref());
    let copied = copy_specs(&drafts, &args.dir)?;
    try_out(&mut drafts, &survey, &path).await?;
    for (draft, copy) in drafts.iter().zip(copied) {
        copy.filter(|_| draft.off.is_some()).map(fs::remove_file).transpose()?;
    }
    let write = |mut file: File| file.write_all(draft::file(&drafts, &survey).as_bytes());
    File::create_new(&path).and_then(write).with_context(|| format!("could not write {shown}"))?;

    outln!("Wrote {shown}.\n");
    let width = drafts.iter().map(|draft| draft.name.len()).max().unwrap_or(0);
    for Draft { name, purpose, off, .. } in &drafts {
        let state = if off.is_some() { paint(DIM, "off") } else { paint(GREEN, "on") };
        outln!("  {state:3}  {name:width$}  {}", safe_line(off.as_ref().unwrap_or(purpose)));
    }
    match drafts.iter().any(|draft| draft.off.is_none()) {
        true => outln!(
            "\nNext: `thymus scan` runs the checks once. Commit the new files before `thymus serve`, \
             which watches only what is committed."
        ),
        false => outln!("\nNo check can run yet. Complete one in {shown}, then run `thymus scan`."),
    }
    Ok(ExitCode::SUCCESS)
}

/// For each draft, the copy that was made for it. One that is already there is kept as it is.
fn copy_specs(drafts: &[Draft], dir: &Path) -> Result<Vec<Option<PathBuf>>> {
    let copy = |(from, to): &(String, String)| {
        let path = dir.join(to);
        if path.symlink_metadata().is_ok() {
            return Ok(None);
        }
        fs::copy(dir.join(from), &path).with_context(|| format!("could not write {to}"))?;
        Ok(Some(path))
    };
    drafts.iter().map(|draft| draft.copy.as_ref().map_or(Ok(None), copy)).collect()
}

async fn try_out(drafts: &mut [Draft], survey: &Survey, path: &Path) -> Result<()> {
    let config = Config::parse(&draft::file(drafts, survey), path)?;
    let scan = Scan::run(&config, config.checks.values().cloned().collect(), scan::Options::default()).await;
    for draft in drafts {
        if let Some(run) = scan.runs.iter().find(|run| run.check.name == draft.name) {
            draft.learn(&run.reports[DEFAULT_REPO]);
        }
    }
    Ok(())
}
