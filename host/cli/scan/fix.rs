//! `--fix`: the findings' own edits, tried in memory and then written together.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use thymus_model::{Digest, Edit, Location, Patch, Report, Zone};

use super::{
    end_of,
    runs::{Found, Job, Scan, examined},
};

#[derive(Default)]
pub struct Fixes {
    pub applied: Vec<Applied>,
    /// What was written, by repo.
    pub patches: BTreeMap<String, Patch>,
    /// Why a finding's edits were not applied, by check and fingerprint.
    withheld: HashMap<(String, Digest), &'static str>,
}

pub struct Applied {
    pub check: String,
    pub repo: String,
    pub fingerprint: Digest,
    pub subject: String,
    pub title: String,
    pub edits: Vec<Edit>,
}

impl Fixes {
    pub fn withheld(&self, found: &Found) -> Option<&'static str> {
        self.withheld.get(&key(found)).copied()
    }
}

fn key(found: &Found) -> (String, Digest) {
    (found.check.to_owned(), found.fingerprint())
}

/// Leaves `scan` with the reports of the fixed trees.
pub async fn apply(scan: &mut Scan<'_>) -> Result<Fixes> {
    let mut harmful = HashSet::new();
    loop {
        let fixes = plan(scan, &harmful)?;
        let patched = fixes.patches.iter().map(|(repo, patch)| {
            (
                repo.clone(),
                scan.trees.by_repo[repo].as_ref().map(|tree| tree.patched(patch)).map_err(String::clone),
            )
        });
        let patched = patched.collect();
        let reports = scan.reports(&patched).await;
        let known = harmful.len();
        harmful.extend(blinding(scan, &fixes, &reports));
        if harmful.len() > known {
            continue;
        }
        for (repo, patch) in &fixes.patches {
            scan.trees.get(repo)?.write(patch).with_context(|| format!("could not fix the repo `{repo}`"))?;
        }
        scan.trees.by_repo.extend(patched);
        scan.accept(reports);
        return Ok(fixes);
    }
}

/// Why `--fix` would leave this finding's edits alone, whatever the other findings are.
pub fn barred(scan: &Scan, found: &Found) -> Option<&'static str> {
    let policy = &scan.config.policy;
    let in_core = |edit: &Edit| policy.repos[found.repo].of(&edit.at.path) == Zone::Core;
    if scan.trees.folder(found.repo).is_none() {
        Some("its repo has no working tree here")
    } else if policy.checks[found.check].observe {
        Some("its check has `mode = \"observe\"`")
    } else if found.finding.confidence < policy.recovery.min_confidence {
        Some("its confidence is below `recovery.min-confidence`")
    } else if found.finding.edits().iter().any(in_core) {
        Some("it edits the core zone, which only a person may change")
    } else {
        None
    }
}

fn plan(scan: &Scan, harmful: &HashSet<(String, Digest)>) -> Result<Fixes> {
    let mut fixes = Fixes::default();
    let mut taken: BTreeMap<&str, Taken> = BTreeMap::new();
    for found in
        scan.runs.iter().flat_map(|run| run.findings()).filter(|found| !found.finding.edits().is_empty())
    {
        let Found { check, repo, finding, .. } = found;
        let withheld = barred(scan, &found).or_else(|| match harmful.contains(&key(&found)) {
            true => Some("with the edits made, the detector can no longer examine its subject"),
            false => taken.entry(repo).or_default().add(finding.edits()).err(),
        });
        match withheld {
            Some(why) => fixes.withheld.extend([(key(&found), why)]),
            None => fixes.applied.push(Applied {
                check: check.to_owned(),
                repo: repo.to_owned(),
                fingerprint: found.fingerprint(),
                subject: finding.subject.clone(),
                title: finding.title.clone(),
                edits: finding.edits().to_vec(),
            }),
        }
    }
    for (repo, Taken(edits)) in taken {
        let edits: Vec<_> = edits.into_values().flatten().cloned().collect();
        let patch = scan.trees.get(repo)?.patch_for(&edits).context("nothing was fixed")?;
        fixes.patches.insert(repo.to_owned(), patch);
    }
    Ok(fixes)
}

/// The applied findings whose subjects could be examined before the edits, and cannot after them.
fn blinding(scan: &Scan, fixes: &Fixes, after: &BTreeMap<Job, Report>) -> Vec<(String, Digest)> {
    let mut lost = HashSet::new();
    for ((index, repo), report) in after {
        let (run, still) = (&scan.runs[*index], examined(report).collect::<HashSet<_>>());
        let gone = examined(&run.reports[repo]).filter(|subject| !still.contains(subject));
        lost.extend(gone.map(|subject| (run.check.name.as_str(), repo.as_str(), subject)));
    }
    let blinding = fixes.applied.iter().filter(|fix| lost.contains(&(&fix.check, &fix.repo, &fix.subject)));
    blinding.map(|fix| (fix.check.clone(), fix.fingerprint)).collect()
}

/// The edits accepted so far in one repo, by where they start.
#[derive(Default)]
struct Taken<'a>(BTreeMap<&'a Location, Vec<&'a Edit>>);

impl<'a> Taken<'a> {
    /// Takes all of a finding's edits or none. One that another finding also asks for is made once.
    fn add(&mut self, edits: &'a [Edit]) -> Result<(), &'static str> {
        let is_new = |edit: &&Edit| self.0.get(&edit.at).is_none_or(|taken| !taken.contains(edit));
        let new: Vec<_> = edits.iter().filter(is_new).collect();
        if new.iter().any(|edit| self.overlaps(edit)) {
            return Err("its edits overlap another finding's; run `--fix` again if it still applies");
        }
        new.into_iter().for_each(|edit| self.0.entry(&edit.at).or_default().push(edit));
        Ok(())
    }

    fn overlaps(&self, edit: &Edit) -> bool {
        let before = self.0.range::<&Location, _>(..&edit.at).next_back();
        let after = self.0.range::<&Location, _>(&edit.at..).next();
        before.is_some_and(|(_, taken)| taken.iter().any(|taken| end_of(taken) > edit.at))
            || after.is_some_and(|(start, _)| **start == edit.at || **start < end_of(edit))
    }
}
