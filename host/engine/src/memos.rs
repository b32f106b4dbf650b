//! The engine's own notes in the store, as JSON.

use serde::{Serialize, de::DeserializeOwned};
use thymus_store::Store;

use crate::{Error, Result};

/// The default, if there is no such memo.
pub(crate) fn recall<T: DeserializeOwned + Default>(store: &Store, memo: &str) -> Result<T> {
    let value = store.memo(memo)?.map(|bytes| serde_json::from_slice(&bytes)).transpose();
    let value = value.map_err(|error| Error::Unavailable(format!("the memo {memo} is damaged: {error}")));
    Ok(value?.unwrap_or_default())
}

pub(crate) async fn remember(store: &Store, memo: &str, value: &impl Serialize) -> Result<()> {
    Ok(store.put_memo(memo, thymus_model::to_json(value)).await?)
}
