//! HTTP clients, each built when it is first needed: loading the system's certificates is slow.

use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use reqwest::{Client, ClientBuilder, Response, redirect::Policy};
use tokio::sync::OnceCell;
use url::{Host, Url};

use crate::{MAX_COMPONENT_BYTES, detached};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Clients {
    loopback: OnceCell<Client>,
    loopback_tls: OnceCell<Client>,
    remote: OnceCell<Client>,
}

impl Clients {
    /// A client that follows no redirect.
    pub async fn of(&self, url: &Url) -> Result<&Client, String> {
        let builder = || builder(url).redirect(Policy::none());
        match (is_loopback(url), url.scheme()) {
            // With no TLS to speak, it needs no certificates.
            (true, "http") => self.loopback.get_or_try_init(|| build(builder().tls_certs_only([]))).await,
            (true, _) => self.loopback_tls.get_or_try_init(|| build(builder())).await,
            (false, _) => self.remote.get_or_try_init(|| build(builder())).await,
        }
    }
}

/// Downloads a component, for the host itself and under no grant.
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

/// None if the body, once decompressed, is over the limit.
pub async fn body_within(reply: &mut Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

fn builder(url: &Url) -> ClientBuilder {
    // It fails only if a provider is installed already.
    #[expect(deprecated, reason = "ring is the one provider in the build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().user_agent(concat!("thymus/", env!("CARGO_PKG_VERSION")));
    let builder = builder.connect_timeout(CONNECT_TIMEOUT);
    // A proxy's loopback is not this machine's.
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

async fn build(builder: ClientBuilder) -> Result<Client, String> {
    let built = detached(|| builder.build()).await?;
    built.map_err(|error| format!("cannot set up HTTP: {:#}", anyhow::Error::from(error)))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
