//! `token create`, `token list` and `token revoke`.

use std::process::ExitCode;

use anyhow::Result;
use prost_types::Timestamp;
use serde_json::json;
use thymus_proto::{CreateTokenRequest, ListTokensRequest, RevokeTokenRequest, Role, Token};

use super::{
    Action,
    session::{Session, request_id},
    text::{cell, relative, table},
    values,
};
use crate::output::{note, safe_line};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token, and print its secret
    Create {
        /// What the log will call it
        name: String,
        /// What it may do
        #[arg(long, required = true, value_delimiter = ',', value_parser = values::word::<Role>())]
        role: Vec<Role>,
        /// Limit it to these repos [default: all]
        #[arg(long, value_delimiter = ',')]
        repo: Vec<String>,
        /// Limit a reporter to these sources of findings, services and heartbeats [default: all]
        #[arg(long, value_delimiter = ',')]
        source: Vec<String>,
        /// End it after this long (90d), or at this date [default: never]
        #[arg(long, value_name = "WHEN", value_parser = values::future)]
        expires: Option<Timestamp>,
        /// Let it name the person that it acts for, as a bot's should
        #[arg(long)]
        acts_for_people: bool,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token now
    Revoke {
        /// The token's name
        name: String,
    },
}

impl Action for Args {
    async fn run(self, host: &Session) -> Result<ExitCode> {
        match self.command {
            Command::Create { name, role, repo, source, expires, acts_for_people } => {
                let token = Token {
                    name: name.clone(),
                    roles: role.into_iter().map(Into::into).collect(),
                    repos: repo,
                    sources: source,
                    acts_for_people,
                    expire_time: expires,
                    create_time: None,
                };
                let request = CreateTokenRequest { token: Some(token), request_id: request_id() };
                let secret = rpc!(host.tokens().create_token(request))?.secret;
                host.print(&json!({ "name": name, "secret": secret }), |_| {
                    // Alone on standard output, so that `$(…)` captures it.
                    outln!("{}", safe_line(&secret));
                    note("Keep this secret, and give it as THYMUS_TOKEN. The host cannot show it again.");
                })
            }
            Command::List => host.print(&rpc!(host.tokens().list_tokens(ListTokensRequest {}))?, |answer| {
                let limit = |names: &[String]| {
                    cell(if names.is_empty() { "all".to_owned() } else { names.join(",") })
                };
                let rows = answer.tokens.iter().map(|token| {
                    [
                        cell(&token.name),
                        cell(Vec::from_iter(token.roles().map(|role| role.to_string())).join(",")),
                        limit(&token.repos),
                        limit(&token.sources),
                        cell(if token.acts_for_people { "yes" } else { "no" }),
                        cell(relative(token.create_time)),
                        cell(relative(token.expire_time)),
                    ]
                });
                table(
                    "",
                    Some(["NAME", "ROLES", "REPOS", "SOURCES", "FOR PEOPLE", "CREATED", "EXPIRES"]),
                    rows,
                );
            }),
            Command::Revoke { name } => {
                let request = RevokeTokenRequest { name: name.clone(), request_id: request_id() };
                host.print(&rpc!(host.tokens().revoke_token(request))?, |_| {
                    outln!("Revoked token {}.", safe_line(&name))
                })
            }
        }
    }
}
