use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Change, Finding, Mode, Patch, Recovery, Zone, Zones, globs};

/// What an attempt may change: the finding's own limits, bounded by the operator's ceilings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Exact paths that it may change.
    pub files: Vec<String>,
    /// Globs that it may change.
    pub paths: Vec<String>,
    /// The only `evidence` files that it may change: those among the above that the finding cites or edits.
    pub evidence: Vec<String>,
    pub max_files: u32,
    /// Lines added plus lines removed.
    pub max_lines: u32,
}

/// One way in which an attempt breaks its limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
pub enum Breach {
    #[strum(to_string = "{0} is in the core zone, which nothing automatic may change")]
    Core(String),
    #[strum(to_string = "{0} is in the evidence zone, and is not among the finding's own files")]
    Evidence(String),
    #[strum(to_string = "{0} is outside the finding's paths")]
    Outside(String),
    #[strum(to_string = "{0} is a symlink")]
    Symlink(String),
    #[strum(to_string = "{0} is a submodule")]
    Submodule(String),
    #[strum(to_string = "{0} is a binary file")]
    Binary(String),
    #[strum(to_string = "it changes {files} files, and the limit is {limit}")]
    Files { files: usize, limit: u32 },
    #[strum(to_string = "it changes {lines} lines, and the limit is {limit}")]
    Lines { lines: usize, limit: u32 },
    #[strum(to_string = "the finding is in the core zone, where the architect may only advise")]
    AdviceOnly,
    #[strum(to_string = "the override is refused: {0}")]
    Override(NoOverride),
}

/// Why the architect cannot have an earlier patch verified afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
pub enum NoOverride {
    #[strum(to_string = "there is no earlier patch")]
    NoPatch,
    #[strum(to_string = "a person sent that patch back")]
    SentBack,
    #[strum(to_string = "the earlier patch is not one that evidence refuted")]
    NotRefuted,
}

impl Limits {
    pub fn of(finding: &Finding, zones: &Zones, ceilings: &Recovery) -> Self {
        let repair = finding.repair.as_ref();
        let paths = repair.map(|repair| repair.paths.clone()).unwrap_or_default();
        let allowed = globs(&paths).unwrap_or_default();
        // A brief lists these as changeable, so none may be one that the limits would refuse.
        let own = finding.files().into_iter().filter(|path| paths.is_empty() || allowed.is_match(path));
        let own = Vec::from_iter(own.filter(|path| zones.of(path) != Zone::Core).map(str::to_owned));
        let within = |asked: Option<u32>, ceiling: u32| asked.map_or(ceiling, |asked| asked.min(ceiling));
        Limits {
            evidence: own.iter().filter(|path| zones.of(path) == Zone::Evidence).cloned().collect(),
            files: if paths.is_empty() { own } else { Vec::new() },
            paths,
            max_files: within(repair.and_then(|repair| repair.max_files), ceilings.max_files),
            max_lines: within(repair.and_then(|repair| repair.max_lines), ceilings.max_lines),
        }
    }

    pub fn breaches(&self, patch: &Patch, zones: &Zones) -> Vec<Breach> {
        let allowed = globs(&self.paths).unwrap_or_default();
        let breach = |change: &Change| {
            let path = change.path.clone();
            let has = |mode| change.sides().any(|side| side.mode == mode);
            match zones.of(&path) {
                Zone::Core => Some(Breach::Core(path)),
                Zone::Evidence if !self.evidence.contains(&path) => Some(Breach::Evidence(path)),
                _ if !self.files.contains(&path) && !allowed.is_match(&path) => Some(Breach::Outside(path)),
                // A diff does not show what these do, so no limit on lines could bound them.
                _ if has(Mode::Symlink) => Some(Breach::Symlink(path)),
                _ if has(Mode::Submodule) => Some(Breach::Submodule(path)),
                _ => change.is_binary().then_some(Breach::Binary(path)),
            }
        };
        let mut breaches = Vec::from_iter(patch.changes.iter().filter_map(breach));
        let files = patch.changes.len();
        if files > self.max_files as usize {
            breaches.push(Breach::Files { files, limit: self.max_files });
        }
        let lines: usize = patch.changes.iter().map(Change::lines).sum();
        if lines > self.max_lines as usize {
            breaches.push(Breach::Lines { lines, limit: self.max_lines });
        }
        breaches
    }
}
