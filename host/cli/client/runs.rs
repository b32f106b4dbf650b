//! `runs` and `run`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use thymus_proto::{ListRunsRequest, RepoRun, Run, RunCheckRequest, RunStatus};

use super::{
    Action,
    session::Session,
    text::{self, cell, table},
};
use crate::output::{self, FAILED, Format, count, safe_line};

#[derive(clap::Args)]
pub struct List {
    /// Only this check's runs
    check: Option<String>,
    /// How many to list [default: 20 as text, all as JSON]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u32>,
    /// Also print each run's notes, requests and detector output
    #[arg(long, short, alias = "logs")]
    output: bool,
}

#[derive(clap::Args)]
pub struct Start {
    /// The check's name in the host's config
    check: String,
    /// Also print the run's requests and detector output
    #[arg(long, short, alias = "logs")]
    output: bool,
}

/// `run` prints this too, so that one reader serves both.
#[derive(Serialize)]
struct Listing {
    runs: Vec<Told>,
}

#[derive(Serialize)]
struct Told {
    #[serde(flatten)]
    run: Run,
    /// The detector's, over all repos.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

impl Action for List {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let limit = self.limit.unwrap_or(if host.format == Format::Text { 20 } else { u32::MAX });
        let mut request = ListRunsRequest { check: self.check.unwrap_or_default(), ..Default::default() };
        let mut runs = Vec::new();
        while runs.len() < limit as usize {
            request.page_size = limit - runs.len() as u32;
            let page = rpc!(host.checks().list_runs(request.clone()))?;
            for run in page.runs {
                runs.push(Told::new(host, run, self.output).await);
            }
            if page.next_page_token.is_empty() {
                break;
            }
            request.page_token = page.next_page_token;
        }
        host.print(&Listing { runs }, |Listing { runs }| match self.output {
            _ if runs.is_empty() => outln!("No run yet."),
            true => runs.iter().for_each(Told::print),
            false => table(
                "",
                Some(["RUN", "CHECK", "STATUS", "ENDED", "EXAMINED", "FINDINGS", "NEW CASES", "PROBLEMS"]),
                runs.iter().map(|Told { run, .. }| {
                    [
                        cell(&run.id),
                        cell(&run.check),
                        text::run_status(run.status()),
                        cell(text::relative(run.end_time)),
                        cell(total(run, |part| part.examined)),
                        cell(total(run, |part| part.findings)),
                        cell(run.new_cases),
                        cell(first_problem(run)),
                    ]
                }),
            ),
        })
    }
}

impl Action for Start {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let spinner = output::spinner(format!("running check {}", safe_line(&self.check)));
        let request = RunCheckRequest { check: self.check };
        let run = rpc!(host.checks().run_check(request))?.run.unwrap_or_default();
        drop(spinner);
        let status = run.status();
        host.print(&Listing { runs: vec![Told::new(host, run, self.output).await] }, |Listing { runs }| {
            runs[0].print();
            if total(&runs[0].run, |part| part.findings) > 0 {
                outln!("To list its cases: {}", host.command(&["cases", "--check", &runs[0].run.check]));
            }
        })?;
        Ok(ExitCode::from(match status {
            RunStatus::Clean => 0,
            RunStatus::Found => 1,
            _ => FAILED,
        }))
    }
}

impl Told {
    async fn new(host: &Session, run: Run, with_output: bool) -> Told {
        let mut output = with_output.then(String::new);
        if let Some(output) = &mut output {
            for id in run.repos.iter().filter_map(|part| part.log_id.as_ref()) {
                *output += &host.log(id).await;
            }
        }
        Told { run, output }
    }

    fn print(&self) {
        let Told { run, output } = self;
        outln!(
            "{}: {}; {} examined, {}, {} (run {}, {})",
            safe_line(&run.check),
            text::run_status(run.status()),
            count(total(run, |part| part.examined), "subject"),
            count(total(run, |part| part.findings), "finding"),
            count(run.new_cases as usize, "new case"),
            safe_line(&run.id),
            text::relative(run.end_time),
        );
        run.problems.iter().for_each(|problem| text::block("  ", problem));
        for part in &run.repos {
            part.notes.iter().for_each(|note| outln!("  note: {}", safe_line(note)));
            for fetched in part.fetched.iter().filter(|_| output.is_some()) {
                outln!("  {}", safe_line(&format!("{} {}: {}", fetched.method, fetched.url, fetched.status)));
            }
        }
        text::block("  | ", output.as_deref().unwrap_or_default());
    }
}

fn total(run: &Run, of: impl Fn(&RepoRun) -> u32) -> usize {
    run.repos.iter().map(|part| of(part) as usize).sum()
}

fn first_problem(run: &Run) -> String {
    let first = run.problems.first().and_then(|problem| problem.lines().next()).unwrap_or_default();
    match run.problems.len() {
        0 | 1 => first.to_owned(),
        all => format!("{first} (and {} more; --output lists them)", all - 1),
    }
}
