//! Browsers that have signed in. A session stands for a token, so that the token itself is in no cookie or link.

use std::time::Duration;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use thymus_model::{Actor, DAY, Digest, Role, Time};
use thymus_store::{Store, now};
use tokio::sync::Mutex;

use crate::{Engine, Result, memos, tokens::random};

pub const SESSION_LIFE: Duration = Duration::from_secs(7 * DAY.as_secs());
/// Past this, a token's oldest session ends.
const MAX_SESSIONS_A_TOKEN: usize = 100;
const MEMO: &str = "sessions";

#[derive(Clone, Serialize, Deserialize)]
struct Session {
    /// The digest of its secret.
    digest: Digest,
    token: Digest,
    ends: Time,
}

pub(crate) struct Sessions {
    /// Oldest first.
    open: RwLock<Vec<Session>>,
    writing: Mutex<()>,
}

impl Sessions {
    pub fn load(store: &Store) -> Result<Self> {
        Ok(Sessions { open: RwLock::new(memos::recall(store, MEMO)?), writing: Mutex::default() })
    }
}

impl Engine {
    /// Opens a session, and gives the code from which [`session_secret`] makes its secret.
    pub async fn open_session(&self, actor: &Actor) -> Result<String> {
        self.authorise(actor, Role::Viewer)?;
        let (code, token) = (Digest::of([random()]).to_string(), actor.token().digest);
        let session =
            Session { digest: Digest::of([session_secret(&code)]), token, ends: now() + SESSION_LIFE };
        self.change_sessions(|open| {
            let mut same = (0..open.len()).rev().filter(|at| open[*at].token == token);
            if let Some(oldest) = same.nth(MAX_SESSIONS_A_TOKEN - 1) {
                open.remove(oldest);
            }
            open.push(session);
        })
        .await?;
        Ok(code)
    }

    /// None once the session, or its token, has ended.
    pub fn session(&self, secret: &str) -> Option<Actor> {
        let (digest, now) = (Digest::of([secret]), now());
        let token =
            self.sessions.open.read().iter().find(|open| open.digest == digest && now < open.ends)?.token;
        self.store.board().authenticate(token, None, now).ok()
    }

    pub async fn close_session(&self, secret: &str) -> Result<()> {
        let digest = Digest::of([secret]);
        self.change_sessions(|open| open.retain(|session| session.digest != digest)).await
    }

    async fn change_sessions(&self, change: impl FnOnce(&mut Vec<Session>)) -> Result<()> {
        let _one_at_a_time = self.sessions.writing.lock().await;
        let open = {
            let mut open = self.sessions.open.write();
            open.retain(|session| now() < session.ends);
            change(&mut open);
            open.clone()
        };
        memos::remember(&self.store, MEMO, &open).await
    }
}

/// It works one way, so nobody can turn their own cookie into a link that signs others in as them.
pub fn session_secret(code: &str) -> String {
    Digest::of(["session", code]).to_string()
}
