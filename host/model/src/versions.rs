//! What tells an edit of the config from a rename. The policy has the names; these say what they stand for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// By the names that the policy has.
#[derive(Clone, Debug, Default)]
pub struct Versions {
    pub repos: BTreeMap<String, RepoAddress>,
    pub checks: BTreeMap<String, CheckVersion>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepoAddress {
    /// A digest, since a URL may hold a password.
    pub url: Digest,
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CheckVersion {
    /// A digest of all that could change what it reports.
    pub whole: Digest,
    pub purpose: Purpose,
}

/// Two checks with one purpose ask the same question of a repo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    /// A digest of how the config names its detector.
    pub detector: Digest,
    pub settings: Digest,
}

/// A repo that the config has, or once had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownRepo {
    pub address: RepoAddress,
    /// Stands for it in fingerprints. It is its first name, so that a rename keeps its cases.
    pub key: String,
    pub removed: bool,
}
