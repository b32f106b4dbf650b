use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{Board, Digest, Reason, Refusal, Time, word};

word! {
    pub enum Role { Viewer, Reporter, Agent, Approver, Operator, ErrorReporter }
}

impl Role {
    /// An operator is no agent: the token that makes an attempt must never be able to approve it.
    fn includes(self, other: Role) -> bool {
        match self {
            Role::Operator => other != Role::Agent,
            Role::Approver => matches!(other, Role::Approver | Role::Viewer),
            Role::Reporter => matches!(other, Role::Reporter | Role::ErrorReporter),
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// The digest of its secret. The secret itself is never stored.
    /// The host's own token has none: it is on no board, and no caller can present it.
    pub digest: Digest,
    pub roles: BTreeSet<Role>,
    /// Empty means every repo.
    pub repos: BTreeSet<String>,
    /// The sources of findings, services of errors and heartbeats that it may speak for. Empty means all.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<String>,
    pub expires: Option<Time>,
    /// Whether it may name the person that it acts for.
    pub acts_for_people: bool,
    pub created: Time,
}

impl Token {
    pub fn is_live(&self, now: Time) -> bool {
        self.expires.is_none_or(|end| now < end)
    }
}

impl Board {
    /// The caller who shows the secret that has this digest.
    pub fn authenticate(&self, digest: Digest, person: Option<String>, now: Time) -> Result<Actor, Refusal> {
        Actor::new(self.token(digest, now).ok_or_else(unknown_token)?.clone(), person)
    }

    /// Refuses an actor whose token has been revoked, or has expired, since it was shown.
    pub fn require_live(&self, Actor { token, .. }: &Actor, now: Time) -> Result<(), Refusal> {
        let stands = self.tokens.get(&token.name).is_some_and(|held| held.digest == token.digest);
        match token.digest == Digest::default() || (stands && token.is_live(now)) {
            true => Ok(()),
            false => Err(unknown_token()),
        }
    }

    /// Asked at the moment of each write and read: a request's body can come long after its headers.
    pub fn authorise(&self, actor: &Actor, role: Role, now: Time) -> Result<(), Refusal> {
        self.require_live(actor, now)?;
        actor.require_role(role)
    }
}

fn unknown_token() -> Refusal {
    Reason::Unauthenticated
        .because("the token is unknown, expired or revoked; an operator can run `thymus token create`")
}

/// Who did something, as the log keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub token: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.person {
            Some(person) => write!(f, "{} for {person}", self.token),
            None => f.write_str(&self.token),
        }
    }
}

/// A caller whose token has been checked.
#[derive(Clone, Debug)]
pub struct Actor {
    token: Token,
    person: Option<String>,
}

impl Actor {
    pub fn new(token: Token, person: Option<String>) -> Result<Self, Refusal> {
        if let Some(person) = &person {
            if !token.acts_for_people {
                return Err(
                    Reason::Forbidden.because(format!("token {} may not act for a person", token.name))
                );
            }
            check_name("a person's name", person)?;
        }
        Ok(Actor { token, person })
    }

    pub fn token(&self) -> &Token {
        &self.token
    }

    pub fn author(&self) -> Author {
        Author { token: self.token.name.clone(), person: self.person.clone() }
    }

    pub fn has(&self, role: Role) -> bool {
        self.token.roles.iter().any(|held| held.includes(role))
    }

    /// The empty name stands for the host as a whole, which a token limited to repos does not reach.
    pub fn reaches(&self, repo: &str) -> bool {
        self.token.repos.is_empty() || self.token.repos.contains(repo)
    }

    pub fn require_role(&self, role: Role) -> Result<(), Refusal> {
        if self.has(role) {
            return Ok(());
        }
        Err(Reason::Forbidden.because(format!(
            "this needs the {role} role, which token {} lacks; an operator can run `thymus token create NAME --role {role}`",
            self.token.name
        )))
    }

    pub fn require_repo(&self, repo: &str) -> Result<(), Refusal> {
        if self.reaches(repo) {
            return Ok(());
        }
        let repos = Vec::from_iter(self.token.repos.iter().map(String::as_str)).join(", ");
        Err(Reason::Forbidden
            .because(format!("token {} is limited to these repos: {repos}", self.token.name)))
    }

    /// `source` is a finding's source, an error's service or a heartbeat's name.
    pub fn require_source(&self, source: &str) -> Result<(), Refusal> {
        let Token { name, sources, .. } = &self.token;
        if sources.is_empty() || sources.contains(source) {
            return Ok(());
        }
        let sources = Vec::from_iter(sources.iter().map(String::as_str)).join(", ");
        Err(Reason::Forbidden
            .because(format!("token {name} speaks only for {sources}, and not for {source:?}")))
    }
}

pub(crate) fn check_name(what: &str, name: &str) -> Result<(), Refusal> {
    if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
        return Err(Reason::Invalid.because(format!("{what} must be one line of 1 to 200 bytes")));
    }
    Ok(())
}
