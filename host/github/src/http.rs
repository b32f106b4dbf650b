//! Requests as GitHub asks for them: one at a time, conditional, and none while a rate limit lasts.

use std::{
    collections::HashMap,
    time::{Duration, SystemTime},
};

use reqwest::{
    Method, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT, AUTHORIZATION, ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH, LINK},
    redirect::Policy,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use crate::{Error, HOUR, Place, Result, inert};

const DEADLINE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_CACHE_BYTES: usize = 32 << 20;
const REFUSALS_RETRIED: u32 = 2;
const MINUTE: Duration = Duration::from_secs(60);

pub(crate) struct Http {
    client: reqwest::Client,
    api: Url,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    quiet_until: Option<Instant>,
    /// How many limits in a row have named no time to wait.
    unnamed_limits: u32,
    cache: HashMap<Url, Reply>,
    cached_bytes: usize,
    /// How many requests in a row to each URL have been answered with 401.
    refusals: HashMap<Url, u32>,
}

#[derive(Clone)]
pub(crate) struct Reply {
    pub status: StatusCode,
    pub next: Option<Url>,
    etag: Option<HeaderValue>,
    refusals: u32,
    body: Vec<u8>,
}

impl Http {
    pub fn new(api: &str, token: &str) -> Result<Self> {
        let api = Url::parse(api).ok().filter(|api| matches!(api.scheme(), "http" | "https"));
        let api =
            api.ok_or_else(|| Error::NeedsPerson("GitHub's `api` is not an http or https URL".into()))?;
        let bearer = HeaderValue::try_from(format!("Bearer {}", token.trim())).ok();
        let bad_token = || Error::NeedsPerson("the GitHub token is empty, or holds a line break".into());
        let mut bearer = bearer.filter(|_| !token.trim().is_empty()).ok_or_else(bad_token)?;
        bearer.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert(AUTHORIZATION, bearer);
        headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));

        // A renamed repo redirects. The token goes nowhere else.
        let origin = api.origin();
        let redirects =
            Policy::custom(move |to| match to.url().origin() == origin && to.previous().len() < 5 {
                true => to.follow(),
                false => to.stop(),
            });
        let client = thymus_http::builder(&api).default_headers(headers).redirect(redirects);
        let client = client.timeout(DEADLINE).build().map_err(unreachable)?;
        Ok(Http { client, api, session: Mutex::default() })
    }

    pub fn url(&self, repo: &str, path: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}/repos/{repo}/{path}", self.api.path().trim_end_matches('/')));
        url
    }

    pub async fn get(&self, url: Url) -> Result<Reply> {
        let mut session = self.session.lock().await;
        let cached = session.cache.get(&url).cloned();
        let etag = cached.iter().filter_map(|cached| Some((IF_NONE_MATCH, cached.etag.clone()?)));
        let reply = self.send(&mut session, self.client.get(url.clone()).headers(etag.collect())).await?;
        if let Some(cached) = cached.filter(|_| reply.status == StatusCode::NOT_MODIFIED) {
            return Ok(cached);
        }
        if reply.status.is_success() {
            if session.cached_bytes > MAX_CACHE_BYTES {
                (session.cache, session.cached_bytes) = Default::default();
            }
            session.cached_bytes += url.as_str().len() + reply.body.len();
            session.cache.insert(url, reply.clone());
        }
        Ok(reply)
    }

    pub async fn write(&self, method: Method, url: Url, body: &Value) -> Result<Reply> {
        self.send(&mut *self.session.lock().await, self.client.request(method, url).json(body)).await
    }

    async fn send(&self, session: &mut Session, request: RequestBuilder) -> Result<Reply> {
        if let Some(until) = session.quiet_until.filter(|until| *until > Instant::now()) {
            return Err(Error::RateLimited(until - Instant::now()));
        }
        let response = request.send().await.map_err(unreachable)?;
        let named_wait = named_wait(response.headers());
        let url = response.url().clone();
        let refusals = session.refusals.remove(&url).unwrap_or(0) + 1;
        if response.status() == StatusCode::UNAUTHORIZED {
            session.refusals.insert(url, refusals);
        }
        let reply = Reply {
            refusals,
            status: response.status(),
            next: next_page(response.headers()).filter(|next| next.origin() == self.api.origin()),
            etag: response.headers().get(ETAG).cloned(),
            body: body(response).await?,
        };
        let limited = match reply.status {
            StatusCode::FORBIDDEN => named_wait.is_some() || reply.complaint().contains("rate limit"),
            StatusCode::UNPROCESSABLE_ENTITY => reply.complaint().contains("submitted too quickly"),
            status => status == StatusCode::TOO_MANY_REQUESTS,
        };
        let backoff = limited.then(|| MINUTE * (1 << session.unnamed_limits.min(6)));
        session.unnamed_limits = if limited && named_wait.is_none() { session.unnamed_limits + 1 } else { 0 };
        // A reply that used the last of the quota is good, but the next request must wait.
        let wait = named_wait.or(backoff).map(|wait| wait.clamp(Duration::from_secs(1), HOUR));
        session.quiet_until = wait.map(|wait| Instant::now() + wait);
        wait.filter(|_| limited).map_or(Ok(reply), |wait| Err(Error::RateLimited(wait)))
    }
}

impl Reply {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let refused = |hint: &str| format!("GitHub answered {}: {}{hint}", self.status, self.complaint());
        match self.status.as_u16() {
            200..300 => serde_json::from_slice(&self.body).map_err(|error| {
                Error::Later(format!(
                    "GitHub's reply is not what its API gives ({error}): check `github.api`"
                ))
            }),
            408 | 500.. => Err(Error::Later(refused(""))),
            401 => Err(Error::NeedsPerson(refused(". The token is wrong or has expired"))),
            403 | 404 => Err(Error::NeedsPerson(refused(
                ". Check the repo's name, and that the token may write pull requests",
            ))),
            422 if self.complaint().contains("head is invalid") => Err(Error::NeedsPerson(refused(
                ". The branch was pushed elsewhere: the repo's `url`, or its clone's remote, must be `github.repo`",
            ))),
            _ => Err(Error::NeedsPerson(refused(""))),
        }
    }

    /// For a token that has worked before. GitHub now and then refuses a good one, so that is worth another try.
    pub fn read_patiently<T: DeserializeOwned>(&self) -> Result<T> {
        let may_pass = self.status == StatusCode::UNAUTHORIZED && self.refusals <= REFUSALS_RETRIED;
        match self.read() {
            Err(Error::NeedsPerson(why)) if may_pass => Err(Error::Later(why)),
            read => read,
        }
    }

    /// What an error's body says, on one line.
    pub fn complaint(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let detail = |error: &Value| match error["message"].as_str().or(error.as_str()) {
            Some(message) => Some(message.to_owned()),
            None => Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?)),
        };
        let errors = body["errors"].as_array().into_iter().flatten();
        let text = [&body].into_iter().chain(errors).filter_map(detail).collect::<Vec<_>>().join(": ");
        inert(&text[..text.floor_char_boundary(1000)], Place::Title)
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>> {
    let body = thymus_http::body_within(&mut response, MAX_REPLY_BYTES).await.map_err(unreachable)?;
    body.ok_or_else(|| Error::Later(format!("GitHub's reply is over {} MiB", MAX_REPLY_BYTES >> 20)))
}

fn named_wait(headers: &HeaderMap) -> Option<Duration> {
    let seconds =
        |name: &str| Some(Duration::from_secs(headers.get(name)?.to_str().ok()?.trim().parse().ok()?));
    seconds("retry-after").or_else(|| {
        let reset = seconds("x-ratelimit-reset")
            .filter(|_| seconds("x-ratelimit-remaining") == Some(Duration::ZERO))?;
        Some(reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
    })
}

fn next_page(headers: &HeaderMap) -> Option<Url> {
    let link = headers.get(LINK)?.to_str().ok()?.split('<').find(|link| link.contains(r#"rel="next""#))?;
    Url::parse(link.split_once('>')?.0).ok()
}

fn unreachable(error: reqwest::Error) -> Error {
    Error::Later(format!("cannot reach GitHub: {}", thymus_http::cause(error)))
}
