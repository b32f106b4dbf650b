//! Which certificates a client accepts.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use rustls::{
    DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use tonic::transport::{ClientTlsConfig, Endpoint};

/// Trusts the system's roots or, if there is a PEM file, only what it holds.
pub fn secure(endpoint: Endpoint, file: Option<&Path>) -> Result<Endpoint> {
    let Some(file) = file else {
        return Ok(endpoint.tls_config(ClientTlsConfig::new().with_native_roots())?);
    };
    let listed = thymus_server::certificates(file)?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(listed.iter().cloned());
    let signed =
        WebPkiServerVerifier::builder_with_provider(roots.into(), thymus_http::cryptography()).build();
    let signed =
        signed.with_context(|| format!("{} holds no certificate that can be used", file.display()))?;
    Ok(endpoint.tls_config_with_verifier(ClientTlsConfig::new(), Arc::new(Listed { listed, signed }))?)
}

/// Accepts a certificate that a listed one signed for the host's name, or one that is itself listed. The
/// second lets in a self-signed certificate, and lets a local client reach its host by the loopback address.
#[derive(Debug)]
struct Listed {
    listed: Vec<CertificateDer<'static>>,
    signed: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Listed {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.listed.contains(certificate) {
            return Ok(ServerCertVerified::assertion());
        }
        self.signed.verify_server_cert(certificate, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.signed.supported_verify_schemes()
    }
}
