//! Pull requests on GitHub and GitHub Enterprise: opening one exactly once, following it and closing it.

mod http;
mod text;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use reqwest::{Method, StatusCode, Url};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
pub use text::{Place, inert};
use tokio::{sync::Mutex, time::Instant};

use crate::http::Http;

/// GitHub's limits on creating content, short of which it asks for a second between requests.
const CREATE_GAP: Duration = Duration::from_secs(1);
const CREATES_AN_HOUR: usize = 500;
const HOUR: Duration = Duration::from_secs(3600);
const MAX_PAGES: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No call is sent until this long has passed.
    #[error("GitHub's rate limit is reached for the next {} s", .0.as_secs_f64().ceil())]
    RateLimited(Duration),
    /// The same call may work later.
    #[error("{0}")]
    Later(String),
    /// Trying again will not help: a wrong token, repo or branch.
    #[error("{0}")]
    NeedsPerson(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// The pull request that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct NewPull<'a> {
    /// `owner/name`
    pub repo: &'a str,
    pub branch: &'a str,
    /// The commit that was delivered on `branch`.
    pub commit: &'a str,
    /// The branch to merge into.
    pub base: &'a str,
    /// Any text: it is made inert and cut to size.
    pub title: &'a str,
    /// Markdown, whose untrusted parts have been through [`inert`]. It is cut to size.
    pub body: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    /// Its page.
    pub url: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    Merged,
    Closed,
}

/// Rate limits belong to a token, so keep one client for each, and clone it.
#[derive(Clone)]
pub struct Client {
    http: Arc<Http>,
    /// When pull requests were created in the last hour. Its lock is held while opening one.
    creates: Arc<Mutex<VecDeque<Instant>>>,
}

impl Client {
    /// `api` is the root of the REST API: `https://api.github.com`, or `https://HOST/api/v3`.
    pub fn new(api: &str, token: &str) -> Result<Self> {
        Ok(Client { http: Arc::new(Http::new(api, token)?), creates: Arc::default() })
    }

    /// Opens the pull request, or adopts the one that the branch has: an open one, or any whose head is `commit`.
    pub async fn open(&self, new: &NewPull<'_>) -> Result<Pull> {
        let mut creates = self.creates.lock().await;
        if let Some(pull) = self.find(new).await? {
            return Ok(pull);
        }
        creates.retain(|created| created.elapsed() < HOUR);
        if creates.len() >= CREATES_AN_HOUR {
            return Err(Error::RateLimited(HOUR.saturating_sub(creates[0].elapsed())));
        }
        if let Some(&last) = creates.back() {
            tokio::time::sleep_until(last + CREATE_GAP).await;
        }
        creates.push_back(Instant::now());

        let (title, body) = (text::title(new.title, new.branch), text::body(new.body));
        let request = json!({ "title": title, "body": body, "head": new.branch, "base": new.base });
        let reply = self.http.write(Method::POST, self.http.url(new.repo, "pulls"), &request).await?;
        if reply.status == StatusCode::UNPROCESSABLE_ENTITY && reply.complaint().contains("already exists") {
            let unlisted =
                || Error::Later(format!("GitHub does not yet list the pull request of {}", new.branch));
            return self.find(new).await?.ok_or_else(unlisted);
        }
        Ok(reply.read::<WirePull>()?.into())
    }

    /// Asking about a pull request that has not changed costs none of the rate limit.
    pub async fn state(&self, repo: &str, number: u64) -> Result<State> {
        let reply = self.http.get(self.http.url(repo, &format!("pulls/{number}"))).await?;
        Ok(Pull::from(reply.read_patiently::<WirePull>()?).state)
    }

    /// Rewrites the title and body, after the branch has been given another commit.
    pub async fn revise(&self, number: u64, new: &NewPull<'_>) -> Result<()> {
        let words = json!({ "title": text::title(new.title, new.branch), "body": text::body(new.body) });
        self.edit(new.repo, number, &words).await.map(drop)
    }

    /// Closes a pull request that is open, with a comment in Markdown, and gives the state that it is left in.
    /// A repeat adds no second comment.
    pub async fn close(&self, repo: &str, number: u64, comment: &str) -> Result<State> {
        let state = self.state(repo, number).await?;
        if state != State::Open {
            return Ok(state);
        }
        let (url, comment) = (self.http.url(repo, &format!("issues/{number}/comments")), text::body(comment));
        let earlier: Vec<WireComment> = self.list(url.clone()).await?;
        if earlier.iter().all(|earlier| earlier.body.trim() != comment.trim()) {
            let reply = self.http.write(Method::POST, url, &json!({ "body": comment })).await?;
            reply.read_patiently::<WireComment>()?;
        }
        Ok(self.edit(repo, number, &json!({ "state": "closed" })).await?.state)
    }

    async fn edit(&self, repo: &str, number: u64, fields: &Value) -> Result<Pull> {
        let reply = self.http.write(Method::PATCH, self.http.url(repo, &format!("pulls/{number}")), fields);
        Ok(reply.await?.read_patiently::<WirePull>()?.into())
    }

    async fn find(&self, new: &NewPull<'_>) -> Result<Option<Pull>> {
        let owner = new.repo.split('/').next().unwrap_or_default();
        let mut url = self.http.url(new.repo, "pulls");
        // With no `base`, so that one is still found after a person has pointed it at another branch.
        let head = format!("{owner}:{}", new.branch);
        url.query_pairs_mut().extend_pairs([("state", "all"), ("head", &head)]);
        let pulls = self.list::<WirePull>(url).await?.into_iter().filter(|pull| pull.is_from(new.branch));
        let fitting = pulls.filter(|pull| pull.state == "open" || pull.head.sha == new.commit);
        Ok(fitting.min_by_key(|pull| pull.state != "open").map(Pull::from))
    }

    async fn list<T: DeserializeOwned>(&self, mut url: Url) -> Result<Vec<T>> {
        url.query_pairs_mut().append_pair("per_page", "100");
        let (mut next, mut items) = (Some(url), Vec::new());
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { break };
            let reply = self.http.get(url).await?;
            items.extend(reply.read::<Vec<T>>()?);
            next = reply.next;
        }
        Ok(items)
    }
}

#[derive(Deserialize)]
struct WireComment {
    #[serde(default)]
    body: String,
}

#[derive(Deserialize)]
struct WirePull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    head: WireBranch,
    base: WireBranch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireBranch {
    r#ref: String,
    sha: String,
    repo: Option<WireRepo>,
}

#[derive(Deserialize, PartialEq)]
struct WireRepo {
    full_name: String,
}

impl WirePull {
    /// A fork may have a branch of the same name.
    fn is_from(&self, branch: &str) -> bool {
        self.head.r#ref == branch && (self.base.repo.is_none() || self.head.repo == self.base.repo)
    }
}

impl From<WirePull> for Pull {
    fn from(pull: WirePull) -> Self {
        let state = match (pull.state.as_str(), pull.merged_at) {
            (_, Some(_)) => State::Merged,
            ("open", _) => State::Open,
            _ => State::Closed,
        };
        Pull { number: pull.number, url: pull.html_url, state }
    }
}
