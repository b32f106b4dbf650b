use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use crate::{Digest, Reason, Refusal, Time, word};

word! {
    pub enum Role { Viewer, Reporter, Agent, Approver, Operator }
}

impl Role {
    /// An operator is no agent: the token that makes an attempt must never be able to approve it.
    fn includes(self, other: Role) -> bool {
        match self {
            Role::Operator => other != Role::Agent,
            Role::Approver => matches!(other, Role::Approver | Role::Viewer),
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    /// The digest of its secret. The secret itself is never stored.
    pub digest: Digest,
    pub roles: BTreeSet<Role>,
    /// Empty means every repo.
    pub repos: BTreeSet<String>,
    pub expires: Option<Time>,
    /// Whether it may name the person that it acts for.
    pub acts_for_people: bool,
    pub created: Time,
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
}

pub(crate) fn check_name(what: &str, name: &str) -> Result<(), Refusal> {
    if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
        return Err(Reason::Invalid.because(format!("{what} must be one line of 1 to 200 bytes")));
    }
    Ok(())
}
