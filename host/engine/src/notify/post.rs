//! One try at sending one message.

use std::time::Duration;

use thymus_config::Notify;
use thymus_http::{
    Clients, body_within, cause,
    reqwest::{
        Url,
        header::{CONTENT_TYPE, RETRY_AFTER},
    },
};

use super::webhook::Keys;

const DEADLINE: Duration = Duration::from_secs(15);
/// Of a refusal's body, only a word such as Slack's `channel_not_found` is kept. More could echo a secret.
const MAX_WORD_BYTES: usize = 64;

pub struct Target {
    url: Url,
    keys: Option<Keys>,
}

pub struct Failure {
    /// It never holds the URL.
    pub why: String,
    pub kind: FailureKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FailureKind {
    /// The endpoint is down or busy, and may have said for how long.
    Down(Duration),
    /// It objects to this message, and may take the next.
    Rejected,
    /// It wants no more.
    Gone,
}

impl Target {
    pub fn read(notify: &Notify) -> Result<Target, String> {
        Ok(Target { url: notify.url.read()?, keys: notify.secret.as_ref().map(Keys::read).transpose()? })
    }

    pub async fn post(&self, clients: &Clients, id: &str, body: String) -> Result<(), Failure> {
        let down = |why| Failure { why, kind: FailureKind::Down(Duration::ZERO) };
        let mut request = clients.of(&self.url).await.map_err(down)?.post(self.url.clone());
        for (name, value) in self.keys.iter().flat_map(|keys| keys.headers(id, &body)) {
            request = request.header(name, value);
        }
        let reply =
            request.header(CONTENT_TYPE, "application/json").timeout(DEADLINE).body(body).send().await;
        let mut reply = reply.map_err(|error| down(format!("it gave no reply: {}", cause(error))))?;
        let status = reply.status();
        let pause = reply.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        let kind = match status.as_u16() {
            200..300 => return Ok(()),
            400 | 413 | 422 => FailureKind::Rejected,
            410 => FailureKind::Gone,
            _ => FailureKind::Down(Duration::from_secs(pause.unwrap_or(0))),
        };
        let body = body_within(&mut reply, MAX_WORD_BYTES).await.ok().flatten().unwrap_or_default();
        let is_word = !body.is_empty() && body.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_');
        let word = if is_word { format!(" ({})", body.escape_ascii()) } else { String::new() };
        Err(Failure { why: format!("it answered {status}{word}"), kind })
    }
}
