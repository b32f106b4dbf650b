//! `[repos.NAME]`

use std::{
    fmt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::{
    Access,
    error::{At, Fault},
    lanes::program,
    values::{Period, Variable, WebUrl, absolute},
    zones::ZoneKeys,
};

/// The repo of a config with no `[repos]`. Its name is fixed, so that fingerprints survive a moved checkout.
pub const DEFAULT_REPO: &str = "default";
pub const GITHUB_API: &str = "https://api.github.com";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    /// In lower case.
    pub name: String,
    pub url: RepoUrl,
    /// `None` tracks the remote's HEAD.
    pub branch: Option<String>,
    /// Empty if there is none. It runs in a checkout, as written.
    pub setup: Vec<String>,
    /// Empty if there is none. It runs in a checkout, as written.
    pub test: Vec<String>,
    /// For `setup` and `test`.
    pub access: Access,
    pub deliver: Deliver,
    /// Always there when `deliver` is a pull request.
    pub github: Option<GitHub>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RepoUrl {
    /// Absolute. It may be a folder below the root of a git repository.
    Path(PathBuf),
    Remote(String),
}

/// As git takes it, with any password that the config wrote into it.
impl fmt::Display for RepoUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            RepoUrl::Path(path) => path.display().fmt(f),
            RepoUrl::Remote(url) => url.fmt(f),
        }
    }
}

/// How an approved patch is delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Deliver {
    /// As the branch `thymus/<case id>`. The default.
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

/// A repo to watch and repair.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as [repos.NAME]")]
pub(crate) struct RepoKeys {
    /// A path or a git URL.
    url: String,
    /// The branch to track. Default: the remote's HEAD.
    branch: Option<String>,
    /// A command that makes a fresh checkout ready for `test`.
    setup: Option<Vec<String>>,
    /// A command that every patch must pass.
    test: Option<Vec<String>>,
    /// The longest that `setup` or `test` may take. Default: "20m".
    timeout: Option<Period>,
    /// The environment variables that `setup` and `test` get.
    env: Option<Vec<Variable>>,
    /// Paths outside the checkout that they may read.
    read: Option<Vec<PathBuf>>,
    /// Paths outside the checkout that they may write.
    write: Option<Vec<PathBuf>>,
    deliver: Option<Deliver>,
    github: Option<GitHubKeys>,
    zones: Option<ZoneKeys>,
}

/// Where pull requests go.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table with `api`, `repo` or `token-env`"
)]
struct GitHubKeys {
    /// The root of the REST API. Default: from `url`.
    api: Option<WebUrl>,
    /// "owner/name". Default: from `url`.
    repo: Option<String>,
    /// Default: "GITHUB_TOKEN".
    token_env: Option<Variable>,
}

impl RepoKeys {
    pub fn config_folder() -> Self {
        RepoKeys { url: ".".to_owned(), ..RepoKeys::default() }
    }

    pub fn resolve(self, name: &str, folder: &Path) -> Result<(Repo, ZoneKeys), Fault> {
        let url = repo_url(self.url.trim(), folder).at("url")?;
        let deliver = self.deliver.unwrap_or_default();
        // A token goes only to a host that the operator has called GitHub, by either key.
        let github = self.github.or_else(|| (deliver == Deliver::PullRequest).then(GitHubKeys::default));
        let command = |command: Option<_>| command.map_or(Ok(Vec::new()), program);
        let repo = Repo {
            name: name.to_lowercase(),
            branch: self.branch.map(branch).transpose().at("branch")?,
            setup: command(self.setup).at("setup")?,
            test: command(self.test).at("test")?,
            access: Access::new(folder, self.timeout, self.env, [self.read, self.write]),
            deliver,
            github: github.map(|keys| keys.resolve(&url)).transpose().at("github")?,
            url,
        };
        Ok((repo, self.zones.unwrap_or_default()))
    }
}

fn repo_url(text: &str, folder: &Path) -> Result<RepoUrl, &'static str> {
    if text.is_empty() || text.starts_with('-') {
        return Err("give a path, such as \".\", or a git URL");
    }
    // Git's own rule: a colon before the first slash makes it a URL.
    if text.split('/').next().is_some_and(|start| start.contains(':')) {
        return Ok(RepoUrl::Remote(text.to_owned()));
    }
    let path = absolute(folder, text);
    Ok(RepoUrl::Path(path.canonicalize().unwrap_or(path)))
}

fn branch(text: String) -> Result<String, String> {
    let name = text.strip_prefix("refs/heads/").unwrap_or(&text);
    let odd_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let odd_char = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
    if name.starts_with('-')
        || name.contains("..")
        || name.contains(odd_char)
        || name.split('/').any(odd_part)
    {
        return Err(format!("{text:?} is not a name that git allows for a branch"));
    }
    Ok(name.to_owned())
}

impl GitHubKeys {
    fn resolve(self, url: &RepoUrl) -> Result<GitHub, &'static str> {
        let (api, repo) = match url {
            RepoUrl::Remote(url) => github_of(url).unzip(),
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
