//! Small durable notes, such as a notifier's cursor.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize};
use thymus_model::Digest;

use crate::{
    Error, Result, Store,
    keys::{Key, Space},
};

#[derive(Serialize, Deserialize)]
pub struct Memo {
    pub name: String,
    pub base64: String,
}

pub fn key(name: &str) -> Key {
    Space::Memo.digest(Digest::of([name]))
}

impl Store {
    pub fn memo(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let memo = self.view(|view| view.get::<Memo>(&key(name)))?;
        memo.map(|memo| STANDARD.decode(memo.base64).map_err(Error::damaged)).transpose()
    }

    pub async fn put_memo(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let memo = Memo { name: name.to_owned(), base64: STANDARD.encode(bytes) };
        self.write(1, move |draft| {
            draft.put(key(&memo.name), &memo);
            Ok(())
        })
        .await
    }
}
