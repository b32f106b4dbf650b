//! The keys of `[repos.NAME]` that say how a fix goes out.

use std::{path::Path, process::Command};

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::{
    repo_url::RepoUrl,
    values::{Variable, WebUrl},
};

pub const GITHUB_API: &str = "https://api.github.com";

/// How an approved patch is delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Deliver {
    /// As a branch, named `branch-prefix` and the case's id. The default.
    #[default]
    Branch,
    /// As that branch, with a GitHub pull request.
    PullRequest,
    /// To the tracked branch itself.
    Push,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitHub {
    /// The root of the REST API, with no slash at the end.
    pub api: String,
    /// `owner/name`
    pub repo: String,
    pub token_env: String,
}

/// Where pull requests go.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table with `api`, `repo` or `token-env`"
)]
pub(crate) struct GitHubKeys {
    /// The root of the REST API. Default: from `url`.
    api: Option<WebUrl>,
    /// "owner/name". Default: from `url`.
    repo: Option<String>,
    /// Default: "GITHUB_TOKEN".
    token_env: Option<Variable>,
}

impl GitHubKeys {
    pub fn resolve(self, url: &RepoUrl) -> Result<GitHub, &'static str> {
        let (api, repo) = match url {
            RepoUrl::Remote(url) => github_of(url).unzip(),
            RepoUrl::Path(folder) if self.repo.is_none() => github_of_clone(folder).unzip(),
            RepoUrl::Path(_) => (None, None),
        };
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let repo = self.repo.or(repo);
        let repo = repo.filter(|repo| repo.split_once('/').is_some_and(|(a, b)| is_name(a) && is_name(b)));
        let api = self.api.map(|api| api.0.as_str().trim_end_matches('/').to_owned()).or(api);
        Ok(GitHub {
            api: api.unwrap_or_else(|| GITHUB_API.to_owned()),
            repo: repo.ok_or("name the repository on GitHub: github = { repo = \"owner/name\" }")?,
            token_env: self.token_env.map_or_else(|| "GITHUB_TOKEN".to_owned(), |name| name.0),
        })
    }
}

/// The API's root and the `owner/name` that a git URL implies.
pub fn github_of(remote: &str) -> Option<(String, String)> {
    let url = match remote.contains("://") {
        true => Url::parse(remote),
        false => Url::parse(&format!("ssh://{}", remote.replacen(':', "/", 1))),
    };
    let url = url.ok()?;
    let api = match url.host_str()?.to_lowercase().as_str() {
        "github.com" | "www.github.com" | "ssh.github.com" => GITHUB_API.to_owned(),
        host if host.ends_with(".ghe.com") => format!("https://api.{host}"),
        _ if url.origin().is_tuple() => format!("{}/api/v3", url.origin().ascii_serialization()),
        host => format!("https://{host}/api/v3"),
    };
    let path = url.path().trim_matches('/');
    Some((api, path.strip_suffix(".git").unwrap_or(path).to_owned()))
}

/// What the remote `origin` of the clone around `folder` implies, taking it to be on a GitHub.
pub fn github_of_clone(folder: &Path) -> Option<(String, String)> {
    let origin =
        Command::new("git").args(["config", "remote.origin.url"]).current_dir(folder).output().ok()?;
    let (api, repo) = github_of(str::from_utf8(&origin.stdout).ok()?.trim())?;
    (repo.matches('/').count() == 1).then_some((api, repo))
}

/// Whom delivered commits name as their author.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitAuthor {
    pub name: String,
    pub email: String,
}

impl CommitAuthor {
    pub(crate) fn parse(text: String) -> Result<Self, &'static str> {
        let is_part =
            |part: &str| !part.is_empty() && !part.contains(|c: char| c.is_control() || "<>".contains(c));
        let parts = text.trim().strip_suffix('>').and_then(|rest| rest.split_once('<'));
        match parts.map(|(name, email)| (name.trim(), email.trim())) {
            Some((name, email)) if is_part(name) && is_part(email) => {
                Ok(CommitAuthor { name: name.to_owned(), email: email.to_owned() })
            }
            _ => Err("write it as \"Name <address@example.com>\""),
        }
    }
}
