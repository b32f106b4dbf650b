//! `status-url`.

use std::process::ExitCode;

use anyhow::Result;
use thymus_proto::GetStatusUrlsRequest;

use super::{Action, session::Session};
use crate::output::safe_line;

#[derive(clap::Args)]
pub struct Args {
    /// The subjects, as `cases` prints them; each gets a line
    #[arg(required = true, value_name = "SUBJECT")]
    subjects: Vec<String>,
    /// Their repo [default: the only one]
    #[arg(long)]
    repo: Option<String>,
}

impl Action for Args {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        let request = GetStatusUrlsRequest { repo: self.repo.unwrap_or_default(), subjects: self.subjects };
        host.print(&rpc!(host.host().get_status_urls(request))?, |answer| {
            answer.urls.iter().for_each(|url| outln!("{}", safe_line(url)))
        })
    }
}
