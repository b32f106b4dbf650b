//! Secrets: tokens, of which only digests are stored, and the keys in ping and status URLs.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use thymus_model::{Actor, Call, Command, Digest, Reason, Role, Token};
use thymus_store::{RequestId, Store, now};

use crate::{Engine, Result};

pub const OPERATOR_TOKEN_FILE: &str = "operator.token";
const URL_SECRET_MEMO: &str = "url-secret";

pub(crate) struct Keys {
    ping: String,
    status: Digest,
    /// Known only to this process. With it, a retry of a request makes the same secret again.
    minting: [u8; 32],
}

impl Keys {
    /// Also makes sure that the data directory holds an operator's token that works.
    pub async fn load(store: &Store, data: &Path) -> anyhow::Result<Self> {
        let path = data.join(OPERATOR_TOKEN_FILE);
        let board = store.board();
        if !fs::read_to_string(&path).is_ok_and(|secret| board.token(digest(&secret), now()).is_some()) {
            let secret = secret(&[&random()]);
            // A temporary file has mode 0600.
            let mut file = tempfile::NamedTempFile::new_in(data)?;
            writeln!(file, "{secret}")?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            File::open(data)?.sync_all()?;
            // Whoever has a copy of an earlier one may still be using it, so that one stays.
            let mut names =
                std::iter::once("operator".to_owned()).chain((2..).map(|n| format!("operator-{n}")));
            let name = names.find(|name| !board.tokens.contains_key(name)).unwrap_or_default();
            let token =
                Token { name, digest: digest(&secret), roles: [Role::Operator].into(), ..Token::default() };
            store.apply(Command::Call(Engine::itself(), Call::CreateToken(token)), None).await?;
        }
        let secret = match store.memo(URL_SECRET_MEMO)? {
            Some(secret) => secret,
            None => {
                let secret = random();
                store.put_memo(URL_SECRET_MEMO, secret).await?;
                secret.into()
            }
        };
        // Every job has the ping key, so no other key may follow from it.
        let key = |purpose: &str| Digest::of([purpose.as_bytes(), &secret]);
        Ok(Keys { ping: key("ping").to_string(), status: key("status"), minting: random() })
    }
}

impl Engine {
    /// The host as an operator, for what a signal or a first start does.
    pub fn itself() -> Actor {
        let token = Token { name: "host".to_owned(), roles: [Role::Operator].into(), ..Token::default() };
        Actor::new(token, None).expect("it acts for no person")
    }

    pub fn authenticate(&self, secret: &str, person: Option<String>) -> Result<Actor> {
        Ok(self.store.board().authenticate(digest(secret), person, now())?)
    }

    /// For a call that lasts: its token may have been revoked, or have expired, since it began.
    pub fn require_live(&self, actor: &Actor) -> Result<()> {
        Ok(self.store.board().require_live(actor, now())?)
    }

    /// For what is no command. The model asks the same of each command as it applies it.
    pub fn authorise(&self, actor: &Actor, role: Role) -> Result<()> {
        Ok(self.store.board().authorise(actor, role, now())?)
    }

    /// Returns the secret, which cannot be had again.
    pub async fn create_token(
        &self,
        actor: &Actor,
        mut token: Token,
        request: Option<RequestId>,
    ) -> Result<String> {
        // A retry's answer comes from the store's memory, and not from the rules.
        self.authorise(actor, Role::Operator)?;
        let secret = match &request {
            Some(RequestId { id, digest }) => {
                secret(&[&self.keys.minting, &actor.token().digest.0, id.as_bytes(), &digest.0])
            }
            None => secret(&[&random()]),
        };
        token.digest = digest(&secret);
        let (name, digest) = (token.name.clone(), token.digest);
        self.call(actor, Call::CreateToken(token), request).await?;
        if self.store.board().token(digest, now()).is_none() {
            let why = format!(
                "token {name} was already created, and its secret cannot be shown again: revoke it first"
            );
            return Err(Reason::AlreadyExists.because(why).into());
        }
        Ok(secret)
    }

    /// The secret part of every ping URL.
    pub fn ping_key(&self) -> &str {
        &self.keys.ping
    }

    /// What status URLs are sealed with.
    pub fn status_key(&self) -> Digest {
        self.keys.status
    }

    /// It compares digests, so the time that it takes tells nothing of the key.
    pub fn is_ping_key(&self, key: &str) -> bool {
        digest(key) == digest(&self.keys.ping)
    }
}

fn secret(parts: &[&[u8]]) -> String {
    format!("thymus_{}", Digest::of(parts))
}

/// A secret has 128 random bits, so a fast hash is enough.
fn digest(secret: &str) -> Digest {
    Digest::of([secret.trim()])
}

pub(crate) fn random() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
