//! One connection and one token, for every service.

use tonic::{
    Request, Status,
    metadata::{AsciiMetadataValue, BinaryMetadataValue, errors::InvalidMetadataValue},
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};

use crate::PERSON_HEADER_BIN;

/// A token's secret, and the person that it acts for.
#[derive(Clone)]
pub struct Credentials {
    bearer: AsciiMetadataValue,
    person: Option<BinaryMetadataValue>,
}

impl Credentials {
    pub fn new(secret: &str, person: Option<&str>) -> Result<Self, InvalidMetadataValue> {
        let mut bearer: AsciiMetadataValue = format!("Bearer {secret}").parse()?;
        bearer.set_sensitive(true);
        Ok(Credentials {
            bearer,
            person: person.map(|name| BinaryMetadataValue::from_bytes(name.as_bytes())),
        })
    }
}

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.bearer.clone());
        if let Some(person) = &self.person {
            request.metadata_mut().insert_bin(PERSON_HEADER_BIN, person.clone());
        }
        Ok(request)
    }
}

/// Gives a client for each service. Clones share the connection.
#[derive(Clone)]
pub struct Client {
    channel: Channel,
    credentials: Credentials,
}

macro_rules! services {
    ($($method:ident: $module:ident::$client:ident,)*) => {$(
        pub fn $method(&self) -> crate::$module::$client<InterceptedService<Channel, Credentials>> {
            crate::$module::$client::with_interceptor(self.channel.clone(), self.credentials.clone())
                .max_decoding_message_size(usize::MAX)
        }
    )*};
}

impl Client {
    pub fn new(channel: Channel, credentials: Credentials) -> Self {
        Client { channel, credentials }
    }

    /// The same connection, with another token.
    pub fn with(&self, credentials: Credentials) -> Self {
        Client::new(self.channel.clone(), credentials)
    }

    services! {
        approvals: approval_service_client::ApprovalServiceClient,
        cases: case_service_client::CaseServiceClient,
        checks: check_service_client::CheckServiceClient,
        filing: filing_service_client::FilingServiceClient,
        host: host_service_client::HostServiceClient,
        recovery: recovery_service_client::RecoveryServiceClient,
        tokens: token_service_client::TokenServiceClient,
    }
}
