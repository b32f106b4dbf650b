//! Downloading a component, for the host itself and under no grant.

use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use thymus_http::{body_within, build, builder};
use url::Url;

use crate::MAX_COMPONENT_BYTES;

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);

pub async fn download(url: &Url) -> Result<Bytes> {
    let client = build(builder(url).timeout(DOWNLOAD_TIMEOUT)).await.map_err(anyhow::Error::msg)?;
    let fetch = async {
        let mut reply = client.get(url.clone()).send().await?.error_for_status()?;
        body_within(&mut reply, MAX_COMPONENT_BYTES).await
    };
    let body = fetch.await.map_err(reqwest::Error::without_url).context("cannot download it")?;
    let too_large =
        || format!("it is larger than {} MiB, the limit for a detector", MAX_COMPONENT_BYTES >> 20);
    Ok(body.with_context(too_large)?.into())
}
