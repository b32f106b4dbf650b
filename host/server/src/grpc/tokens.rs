use thymus_model::{Call, Role, Token};
use thymus_proto::{self as pb, token_service_server::TokenService};
use tonic::Request;

use super::{
    auth::{open, request_id},
    errors::{Answer, answer},
    fields::{stamp, time},
    words::Word,
};
use crate::Host;

#[tonic::async_trait]
impl TokenService for Host {
    async fn create_token(
        &self,
        request: Request<pb::CreateTokenRequest>,
    ) -> Answer<pb::CreateTokenResponse> {
        let (actor, request) = open(request);
        answer(async {
            let id = request_id(&actor, &request.request_id, &request)?;
            let asked = request.token.unwrap_or_default();
            let token = Token {
                name: asked.name,
                roles: Role::read_all(&asked.roles)?.into_iter().collect(),
                repos: asked.repos.into_iter().collect(),
                sources: asked.sources.into_iter().collect(),
                expires: time(asked.expire_time)?,
                acts_for_people: asked.acts_for_people,
                ..Token::default()
            };
            Ok(pb::CreateTokenResponse { secret: self.engine.create_token(&actor, token, id).await? })
        })
        .await
    }

    async fn list_tokens(&self, request: Request<pb::ListTokensRequest>) -> Answer<pb::ListTokensResponse> {
        answer(self.read(&open(request).0, |view| {
            let tokens = view.tokens()?.map(|token| pb::Token {
                name: token.name.clone(),
                roles: token.roles.iter().map(|role| role.number()).collect(),
                repos: token.repos.iter().cloned().collect(),
                sources: token.sources.iter().cloned().collect(),
                acts_for_people: token.acts_for_people,
                expire_time: token.expires.and_then(stamp),
                create_time: stamp(token.created),
            });
            Ok(pb::ListTokensResponse { tokens: tokens.collect() })
        }))
        .await
    }

    async fn revoke_token(
        &self,
        request: Request<pb::RevokeTokenRequest>,
    ) -> Answer<pb::RevokeTokenResponse> {
        let (actor, request) = open(request);
        answer(async {
            let id = request_id(&actor, &request.request_id, &request)?;
            self.change(&actor, Call::RevokeToken { name: request.name }, id).await?;
            Ok(pb::RevokeTokenResponse {})
        })
        .await
    }
}
