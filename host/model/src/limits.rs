use serde::{Deserialize, Serialize};

use crate::{Change, Finding, Mode, Patch, Recovery, Zone, Zones, globs};

/// What an attempt may change: the finding's own limits, bounded by the operator's ceilings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Exact paths that it may change.
    pub files: Vec<String>,
    /// Globs that it may change.
    pub paths: Vec<String>,
    /// The only `evidence` files that it may change: those that the finding's own edits name.
    pub evidence: Vec<String>,
    pub max_files: u32,
    /// Lines added plus lines removed.
    pub max_lines: u32,
}

impl Limits {
    pub fn of(finding: &Finding, zones: &Zones, ceilings: &Recovery) -> Self {
        let repair = finding.repair.as_ref();
        let paths = repair.map(|repair| repair.paths.clone()).unwrap_or_default();
        let mut evidence: Vec<_> = finding.edits().iter().map(|edit| edit.at.path.clone()).collect();
        evidence.sort();
        evidence.dedup();
        evidence.retain(|path| zones.of(path) == Zone::Evidence);
        let within = |asked: Option<u32>, ceiling: u32| asked.map_or(ceiling, |asked| asked.min(ceiling));
        Limits {
            files: finding.files().into_iter().filter(|_| paths.is_empty()).map(str::to_owned).collect(),
            paths,
            evidence,
            max_files: within(repair.and_then(|repair| repair.max_files), ceilings.max_files),
            max_lines: within(repair.and_then(|repair| repair.max_lines), ceilings.max_lines),
        }
    }

    /// Step 1 of verification: every way in which the patch breaks the limits.
    pub fn breaches(&self, patch: &Patch, zones: &Zones) -> Vec<String> {
        let allowed = globs(&self.paths).unwrap_or_default();
        let mut breaches = Vec::new();
        for change in &patch.changes {
            let path = &change.path;
            let fault = match zones.of(path) {
                Zone::Core => Some("is in the core zone, which nothing automatic may change"),
                Zone::Evidence if !self.evidence.contains(path) => {
                    Some("is in the evidence zone, and the finding's own edits do not name it")
                }
                _ if !self.files.contains(path) && !allowed.is_match(path) => {
                    Some("is outside the finding's paths")
                }
                _ => unreviewable(change),
            };
            breaches.extend(fault.map(|fault| format!("{path} {fault}")));
        }
        let files = patch.changes.len();
        if files > self.max_files as usize {
            breaches.push(format!("it changes {files} files, and the limit is {}", self.max_files));
        }
        let lines: usize = patch.changes.iter().map(Change::lines).sum();
        if lines > self.max_lines as usize {
            breaches.push(format!("it changes {lines} lines, and the limit is {}", self.max_lines));
        }
        breaches
    }
}

/// A diff does not show what these do, so no limit on lines could bound them.
fn unreviewable(change: &Change) -> Option<&'static str> {
    let has = |mode| change.sides().any(|side| side.mode == mode);
    if has(Mode::Symlink) {
        Some("is a symlink")
    } else if has(Mode::Submodule) {
        Some("is a submodule")
    } else if change.is_binary() {
        Some("is a binary file")
    } else {
        None
    }
}
