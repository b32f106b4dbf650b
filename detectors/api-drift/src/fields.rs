//! The findings about fields that were renamed or removed: one for an app's uses, and one for its doubts.

use std::collections::{BTreeMap, BTreeSet};

use thymus_openapi::change::{Change, Kind, Pairing, Part};
use thymus_openapi::escape_glob;
use thymus_sdk::prelude::*;

use crate::findings::{DOUBTS, FEW, UNSURE, client_advice, count, first_few, name, renames};
use crate::{changes::statement, lookup::Site, reasons};

/// A renamed line is one removed and one added; the rest is room for an agent to wrap it.
const LINES_A_RENAME: u32 = 4;
const LINES_A_REWRITE: u32 = 20;

/// A field's schema and name, if a change takes that name away.
pub fn lost(change: &Change) -> Option<(&str, &str)> {
    match (&change.part, &change.kind) {
        (Part::Field { schema, name }, Kind::Renamed { .. } | Kind::Removed { .. }) => Some((schema, name)),
        _ => None,
    }
}

/// The changes that share a key, and the places in one app that they reach.
struct Cause<'a> {
    app: &'a str,
    changes: Vec<&'a Change>,
    /// What else happened to those fields, such as a new type.
    also: Vec<&'a Change>,
    uses: Vec<(&'a Site, &'a Change)>,
    doubts: Vec<(&'a Site, &'a Change)>,
}

/// Each site's change is an index into `losses`. `all` holds every change of the run.
pub fn findings(app: &str, losses: &[&Change], all: &[&Change], sites: &[Site]) -> Vec<Finding> {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for site in sites {
        let change = losses[site.place.change];
        by_key.entry(change.key()).or_default().push((site, change));
    }
    let mut findings = Vec::new();
    for (key, sites) in by_key {
        let (uses, doubts) = sites.into_iter().partition(|it| it.0.is_sure());
        let changes: Vec<_> = losses.iter().copied().filter(|it| it.key() == key).collect();
        let is_retype = |it: &&&Change| matches!(it.kind, Kind::Retyped { .. });
        let also = all.iter().filter(is_retype).filter(|it| changes.iter().any(|loss| loss.part == it.part));
        let cause = Cause { app, also: also.copied().collect(), changes, uses, doubts };
        findings.extend(cause.of_uses(&key).into_iter().chain(cause.of_doubts(&key)));
    }
    findings
}

impl Cause<'_> {
    fn of_uses(&self, key: &str) -> Option<Finding> {
        let chief = self.uses.first()?.1;
        let used = || self.uses.iter().map(|it| it.1);
        let is_plain = self.also.is_empty() && used().all(|it| it.pairing().is_some_and(Pairing::is_plain));
        let is_sure = used().all(Change::is_sure);
        let reach = || self.uses.iter().chain(&self.doubts).map(|it| it.0);
        let files: BTreeSet<_> = reach().map(|site| escape_glob(&site.at.path)).collect();
        let lines_each = if is_plain { LINES_A_RENAME } else { LINES_A_REWRITE };
        let mut repair = Repair::new(self.instructions(chief))
            .edits(self.uses.iter().filter(|_| is_plain).filter_map(|it| it.0.edit.clone()))
            .max_files(files.len() as u32)
            .max_lines(lines_each * (reach().count() as u32 + 4))
            // Only the name is traced, so its going shows nothing of a new type or unit.
            .provable(is_plain || chief.new_name().is_none());
        if !self.doubts.is_empty() {
            repair.paths = files.into_iter().collect();
        }
        let what = what(chief);
        let verb = if self.uses.len() == 1 { "uses" } else { "use" };
        let mut detail = format!("The API {what}. {} still {verb} it as it was.", places(&self.uses));
        if !is_sure && is_plain {
            detail += &format!(" {}", self.how_to_confirm());
        }
        let title = format!("{chief}, and {} still uses it", name(self.app));
        let notice =
            format!("The API {what}, so this app may show or send incomplete data until it is updated.");
        let finding = Finding::new(self.app, key, title)
            .group(key)
            .detail(detail + &self.client_advice())
            .notice(notice.replace('`', "\""))
            .severity(Severity::High)
            .confidence(if is_sure || !is_plain { 1.0 } else { UNSURE })
            .repair(repair);
        Some(self.with_evidence(finding, &self.uses))
    }

    /// Nothing can show that a doubt is settled, so it neither proves nor refutes a patch for the uses.
    fn of_doubts(&self, key: &str) -> Option<Finding> {
        let (first, chief) = *self.doubts.first()?;
        let (key, field) = (format!("{DOUBTS}{key}"), chief.part.name()?);
        let ruling = match &first.place.holder {
            Some(holder) => format!("type = {}", json!(holder)),
            None => format!("path = {}", json!(escape_glob(&first.at.path))),
        };
        let how = format!(
            "Change each place that is the API's field. Rule out the others for good in the check's settings: \
             `rulings = [{{ {ruling}, field = {}, use = false }}]`.",
            json!(field)
        );
        let finding =
            Finding::new(self.app, &key, format!("{chief}, and {} may still use it", name(self.app)))
                .group(key)
                .detail(format!("The API {}. {} may use it. {how}", what(chief), places(&self.doubts)))
                .severity(Severity::Medium)
                .confidence(UNSURE)
                .repair(
                    Repair::new(format!(
                        "{} Check each place first: it may be something else.",
                        self.task(chief)
                    ))
                    .provable(false),
                );
        Some(self.with_evidence(finding, &self.doubts))
    }

    fn with_evidence(&self, finding: Finding, sites: &[(&Site, &Change)]) -> Finding {
        let mut finding = finding
            .locations(sites.iter().map(|it| it.0.at.clone()))
            .extension("renames", renames(self.changes.iter().copied()));
        for change in self.changes.iter().chain(&self.also).take(FEW) {
            let claim = change.pairing().map_or(change.to_string(), |pairing| format!("{change}: {pairing}"));
            finding = finding.evidence(claim, &change.source);
        }
        for (site, change) in sites.iter().take(FEW) {
            let schema = lost(change).map_or("", |it| it.0);
            finding = finding.evidence(
                reasons::sentence(&format!("`{}`", site.word), &site.place.verdict, schema),
                site.at.to_string(),
            );
        }
        finding
    }

    fn task(&self, chief: &Change) -> String {
        let (schema, field) = lost(chief).unwrap_or_default();
        let mut task = match &chief.kind {
            Kind::Renamed { new, .. } => format!(
                "Use `{new}` in place of `{field}` wherever it is this field of the API, spelt as the code there \
                 spells fields. Leave other things of that name as they are."
            ),
            Kind::Removed { maybe } if !maybe.is_empty() => format!(
                "Make the app work without `{schema}.{field}`. The new `{}` may replace it. If the app \
                 cannot do without, stop and say what it needs.",
                maybe.join("` or `")
            ),
            _ => format!(
                "Make the app work without `{schema}.{field}`. If it cannot, stop and say what it needs."
            ),
        };
        if let Some(pairing) = chief.pairing().filter(|it| !it.is_plain()) {
            task += &format!(" It is no plain rename ({pairing}), so make each use mean what it meant.");
        }
        self.also.iter().take(1).for_each(|it| task += &format!(" {it}. Make each use handle the new type."));
        task
    }

    fn instructions(&self, chief: &Change) -> String {
        let mut instructions = self.task(chief) + &self.client_advice();
        if !self.doubts.is_empty() {
            let places: Vec<_> = self.doubts.iter().map(|it| it.0.at.to_string()).collect();
            instructions += &format!(
                " These may not be the API's field, so check each first: {}.",
                first_few(&places, ", ")
            );
        }
        instructions
    }

    fn client_advice(&self) -> String {
        client_advice(self.uses.iter().map(|it| &it.0.place.client))
    }

    fn how_to_confirm(&self) -> String {
        let entries: Vec<_> =
            self.changes.iter().filter(|it| !it.is_sure()).filter_map(|it| statement(it)).collect();
        format!(
            "The rename is a suggestion. To confirm it once, for every app, add `renames = [{}]` to the check's \
             settings. If the field was removed, leave out `new`.",
            entries.join(", ")
        )
    }
}

fn what(change: &Change) -> String {
    let field = change.part.name().unwrap_or_default();
    match change.new_name() {
        Some(new) if change.is_sure() => format!("renamed `{field}` to `{new}`"),
        Some(new) => format!("seems to have renamed `{field}` to `{new}`"),
        None => format!("removed `{field}`"),
    }
}

fn places(sites: &[(&Site, &Change)]) -> String {
    let files: BTreeSet<_> = sites.iter().map(|it| &it.0.at.path).collect();
    format!("{} in {}", count(sites.len(), "place"), count(files.len(), "file"))
}
