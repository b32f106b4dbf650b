//! How a refusal's reason travels.

use std::collections::HashMap;

use tonic::{
    Code, Status,
    metadata::{MetadataMap, MetadataValue},
};
use tonic_types::{ErrorDetails, StatusExt};

use crate::ErrorReason;

/// The `domain` of the `ErrorInfo` in a refusal.
const ERROR_DOMAIN: &str = "thymus";

impl ErrorReason {
    /// As `ErrorInfo` spells it.
    pub fn name(self) -> &'static str {
        self.as_str_name().trim_start_matches("ERROR_REASON_")
    }

    /// A refusal that has this reason in its details and in a trailer.
    pub fn status(self, code: Code, message: String, metadata: impl Into<HashMap<String, String>>) -> Status {
        let mut trailers = MetadataMap::new();
        trailers.insert("thymus-reason", MetadataValue::from_static(self.name()));
        let details = ErrorDetails::with_error_info(self.name(), ERROR_DOMAIN, metadata);
        Status::with_error_details_and_metadata(code, message, details, trailers)
    }
}

/// Which finding of a filing was refused, counted from 1.
pub fn refused_finding(status: &Status) -> Option<usize> {
    let info = status.get_details_error_info().filter(|info| info.domain == ERROR_DOMAIN)?;
    info.metadata.get("finding")?.parse().ok()
}

/// Why the host refused a call. None if the failure is not the host's answer, such as a lost connection.
pub fn reason(status: &Status) -> Option<ErrorReason> {
    let info = status.get_details_error_info().filter(|info| info.domain == ERROR_DOMAIN)?;
    ErrorReason::from_str_name(&format!("ERROR_REASON_{}", info.reason))
}
