//! One GitHub client for each token, as rate limits belong to a token.

use std::collections::HashMap;

use parking_lot::Mutex;
use thymus_config::{GitHub, Secret};
use thymus_github::{Client, Error};

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<(String, String), Client>>);

impl Clients {
    pub fn client(&self, GitHub { api, token_env, .. }: &GitHub) -> Result<Client, Error> {
        let (mut clients, key) = (self.0.lock(), (api.clone(), token_env.clone()));
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let token = Secret::Env(token_env.clone()).read().map_err(Error::NeedsPerson)?;
        Ok(clients.entry(key).or_insert(Client::new(api, &token)?).clone())
    }
}
