//! Tokens are made, expire and are revoked, while those who showed them go on calling.

use thymus_model::*;

use crate::{ledger::Ledger, world::World};

impl World<'_> {
    pub fn token_call(&mut self) -> Command {
        let (name, role, sources) = match self.random.bool() {
            true => ("bot".to_owned(), Role::Operator, [].into()),
            false => ("filer".to_owned(), Role::Reporter, ["ci".to_owned()].into()),
        };
        let (digest, expires) =
            (Digest::of_json(&self.commands), self.random.bool().then(|| self.host.now + HOUR));
        let call = match self.ledger.tokens.contains_key(&name) {
            true => Call::RevokeToken { name },
            false => Call::CreateToken(Token {
                name,
                digest,
                roles: [role].into(),
                sources,
                expires,
                ..Token::default()
            }),
        };
        self.by_someone(call)
    }

    /// Now and then, a caller that once showed a token of this role.
    pub fn token_holder(&mut self, role: Role) -> Option<Actor> {
        let token = self.ledger.issued.iter().rev().filter(|token| token.roles.contains(&role)).take(2);
        let token = self.random.choice(Vec::from_iter(token))?.clone();
        (self.random.u8(..6) == 0).then(|| Actor::new(token, None).unwrap())
    }
}

impl Ledger {
    /// For a call that was accepted.
    pub fn judge_token(&mut self, actor: &Actor, call: &Call, now: Time) {
        let Token { name, digest, expires, sources, .. } = actor.token();
        let stands = self.tokens.get(name) == Some(digest) && expires.is_none_or(|end| now < end);
        assert!(
            stands || *digest == Digest::default(),
            "tokens: {name} has ended, and its call was accepted"
        );
        match call {
            Call::File { source, .. } | Call::Withdraw { source, .. } => {
                assert!(sources.is_empty() || sources.contains(source), "tokens: {name} spoke for {source}");
            }
            Call::CreateToken(token) => {
                // The host drops the expired ones, so a clock that goes back brings none of them to life.
                let expired = |old: &&Token| old.expires.is_some_and(|end| end <= now);
                for old in self.issued.iter().filter(expired) {
                    self.tokens.retain(|_, digest| *digest != old.digest);
                }
                self.tokens.insert(token.name.clone(), token.digest);
                self.issued.push(token.clone());
            }
            Call::RevokeToken { name } => _ = self.tokens.remove(name),
            _ => {}
        }
    }
}
