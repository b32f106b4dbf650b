//! The file's top level. Each `…Keys` type is one table as written, and its doc comments are the schema's.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Deserialize;
use thymus_model::{Commands, Policy};

use crate::{
    Config, DEFAULT_REPO, Repo,
    check::CheckKeys,
    error::{At, Fault},
    host::{HeartbeatKeys, MonitorKeys, NotifyKeys, RecoveryKeys, RetentionKeys, ServerKeys},
    lanes::{ConfineKeys, RungKeys},
    repo::RepoKeys,
    zones::{self, ZoneKeys},
};

const MAX_NAME_CHARS: usize = 100;

/// The config of Thymus. Relative paths start at this file's folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "thymus.toml")]
pub(crate) struct File {
    /// Default: this file's folder, named `default`.
    repos: Option<BTreeMap<String, RepoKeys>>,
    checks: Option<BTreeMap<String, CheckKeys>>,
    rungs: Option<RungKeys>,
    /// Paths to add to the zones of every repo.
    zones: Option<ZoneKeys>,
    confine: Option<ConfineKeys>,
    recovery: Option<RecoveryKeys>,
    heartbeats: Option<BTreeMap<String, HeartbeatKeys>>,
    monitor: Option<MonitorKeys>,
    notify: Option<BTreeMap<String, NotifyKeys>>,
    server: Option<ServerKeys>,
    retention: Option<RetentionKeys>,
}

impl File {
    pub fn resolve(self, folder: &Path, path: PathBuf) -> Result<Config, Fault> {
        let own_folder = || [(DEFAULT_REPO.to_owned(), RepoKeys::config_folder())].into();
        let written = self.repos.filter(|repos| !repos.is_empty()).unwrap_or_else(own_folder);
        let (mut repos, mut repo_zones) = (BTreeMap::new(), BTreeMap::new());
        for (name, (repo, zones)) in
            each(Some(written), |name, keys| keys.resolve(name, folder)).at("repos")?
        {
            repo_zones.insert(repo.name.clone(), zones);
            if repos.insert(repo.name.clone(), repo).is_some() {
                return Err("another repo's name differs from this one only by case").at(&name).at("repos");
            }
        }
        let checks = each(self.checks, |name, keys| keys.resolve(name, folder, &repos)).at("checks")?;
        let (checks, check_policies) =
            checks.into_iter().map(|(name, (check, policy))| ((name.clone(), check), (name, policy))).unzip();
        let rungs = self.rungs.unwrap_or_default().resolve(folder).at("rungs")?;
        let commands = |repo: &Repo| Commands { setup: repo.setup.clone(), test: repo.test.clone() };
        let policy = Policy {
            repos: BTreeMap::new(),
            commands: repos.iter().map(|(name, repo)| (name.clone(), commands(repo))).collect(),
            checks: check_policies,
            heartbeats: each(self.heartbeats, |_, keys| keys.resolve()).at("heartbeats")?,
            lanes: rungs.iter().map(|(rung, lane)| (*rung, lane.policy())).collect(),
            recovery: self.recovery.unwrap_or_default().resolve().at("recovery")?,
        };
        let confine = self.confine.map(|keys| keys.resolve(folder)).transpose().at("confine")?;
        let (wrapper, wrapper_files) = confine.unwrap_or_default();
        let mut config = Config {
            path,
            repos,
            checks,
            rungs,
            wrapper,
            monitor: self.monitor.map(MonitorKeys::resolve).transpose().at("monitor")?,
            notify: each(self.notify, |name, keys| keys.resolve(name)).at("notify")?,
            server: self.server.unwrap_or_default().resolve(folder).at("server")?,
            retention: self.retention.unwrap_or_default().resolve(),
            policy,
        };
        let read_only = BTreeSet::from_iter(config.detector_files().chain(wrapper_files));
        let of_repos = config.repos.values_mut().map(|repo| &mut repo.access);
        for access in of_repos.chain(config.rungs.values_mut().map(|lane| &mut lane.access)) {
            access.read_only = read_only.iter().cloned().collect();
        }
        config.policy.repos =
            zones::resolve(&config, &self.zones.unwrap_or_default(), &repo_zones).at("zones")?;
        Ok(config)
    }
}

/// Resolves a table of named tables. Names end up in URLs, paths and command lines, so they are kept plain.
fn each<K, T>(
    tables: Option<BTreeMap<String, K>>,
    resolve: impl Fn(&str, K) -> Result<T, Fault>,
) -> Result<BTreeMap<String, T>, Fault> {
    let entries = tables.into_iter().flatten().map(|(name, keys)| {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !plain || name.len() > MAX_NAME_CHARS || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            let rule = "letters, digits, `-`, `_` and `.`, and starts with a letter or digit";
            return Err(format!("a name is up to {MAX_NAME_CHARS} {rule}")).at(&name);
        }
        resolve(&name, keys).at(&name).map(|resolved| (name, resolved))
    });
    entries.collect()
}
