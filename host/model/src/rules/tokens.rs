use super::{Answer, Rules};
use crate::{Actor, Call, Happening, Reason, Reply, Role, Roles, Token, check_name, not_named};

const MAX_TOKENS: usize = 1000;
const MAX_SOURCES: usize = 1000;

impl Call {
    /// The source that it speaks for, if it is a report.
    pub(super) fn source(&self) -> Option<&str> {
        match self {
            Call::File { source, .. } | Call::Withdraw { source, .. } => Some(source),
            Call::Ping { heartbeat, .. } => Some(heartbeat),
            _ => None,
        }
    }
}

impl Rules<'_> {
    pub(super) fn create_token(&mut self, actor: &Actor, mut token: Token) -> Answer {
        actor.require_repo("")?;
        check_name("a token's name", &token.name)?;
        token.repos = token.repos.iter().map(|repo| self.policy.repo(repo)).collect::<Result<_, _>>()?;
        token.sources.iter().try_for_each(|source| check_name("a source", source))?;
        token.created = self.now;
        let live = |token: &Token| token.is_live(self.now);
        let decides = token.roles.contains(&Role::Approver) || token.roles.contains(&Role::Operator);
        let reports = token.roles.contains(&Role::Reporter) || token.roles.contains(&Role::ErrorReporter);
        if token.roles.is_empty() {
            return Err(Reason::Invalid.because("a token needs a role"));
        } else if decides && token.roles.contains(&Role::Agent) {
            return Err(Reason::Invalid
                .because("an agent can decide nothing, so its token cannot approve or operate"));
        } else if !token.sources.is_empty() && (!reports || token.roles.contains(&Role::Operator)) {
            // An operator could make itself a token with no such limit.
            return Err(
                Reason::Invalid.because("only a reporter or an error-reporter can be limited to sources")
            );
        } else if token.sources.len() > MAX_SOURCES {
            return Err(Reason::OverLimit.because(format!("a token can name at most {MAX_SOURCES} sources")));
        } else if !live(&token) {
            return Err(Reason::Invalid.because("the token's expiry has already passed"));
        } else if self.board.tokens.get(&token.name).is_some_and(live) {
            return Err(
                Reason::AlreadyExists.because(format!("there is already a token named {}", token.name))
            );
        } else if self.board.tokens.values().filter(|token| live(token)).count() >= MAX_TOKENS {
            return Err(
                Reason::OverLimit.because(format!("there are already {MAX_TOKENS} tokens; revoke some"))
            );
        }
        self.board.tokens.retain(|_, token| live(token));
        let roles = Roles(token.roles.iter().copied().collect());
        self.log_host(Some(actor.author()), Happening::TokenCreated { name: token.name.clone(), roles });
        self.board.tokens.insert(token.name.clone(), token);
        Ok(Reply::Done)
    }

    pub(super) fn revoke_token(&mut self, actor: &Actor, name: &str) -> Answer {
        actor.require_repo("")?;
        self.board.tokens.remove(name).ok_or_else(|| not_named("token", name, self.board.tokens.keys()))?;
        self.log_host(Some(actor.author()), Happening::TokenRevoked { name: name.to_owned() });
        Ok(Reply::Done)
    }
}
