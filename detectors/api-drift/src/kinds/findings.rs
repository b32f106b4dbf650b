//! The findings about one problem in one app: one for the places that it breaks, and one for those in doubt.

use std::collections::{BTreeMap, BTreeSet};

use thymus_breaks::{Place, Problem, Remedy};
use thymus_openapi::change::{Change, Direction, Impact, Kind, Pairing};
use thymus_openapi::escape_glob;
use thymus_sdk::{Explanation, prelude::*};

use super::app::Files;
use super::tasks;
use crate::changes::statement;
use crate::findings::{DOUBTS, FEW, UNSURE, client_advice, count, first_few, name, today};
use crate::reasons;

/// Room for an agent, in changed lines.
const LINES_A_PLACE: u32 = 20;
/// A repair by hand may reach a type, a caller or a test that is not among the places.
const SPARE_FILES: u32 = 3;

/// A deprecation is more urgent with so many days left.
const DAYS_FOR_MEDIUM: i64 = 90;
const DAYS_FOR_HIGH: i64 = 30;

struct Site {
    at: Location,
    /// The code there, to the end of its word.
    word: String,
    place: Place,
}

pub struct Breakage<'a> {
    app: &'a str,
    problem: &'a Problem<'a>,
    uses: Vec<Site>,
    doubts: Vec<Site>,
    edits: Vec<Edit>,
}

impl<'a> Breakage<'a> {
    pub fn new(files: &Files<'a>, problem: &'a Problem<'a>, places: Vec<Place>) -> Self {
        let paths = places.iter().flat_map(|it| it.edits().iter().map(|it| &it.path).chain([&it.path]));
        let texts: BTreeMap<_, _> = paths.map(|path| (path.clone(), files.text(path))).collect();
        let lines: BTreeMap<_, _> = texts.iter().map(|(path, text)| (path, Lines::new(path, text))).collect();
        let edits = places
            .iter()
            .flat_map(Place::edits)
            .map(|it| lines[&it.path].replace(it.range.clone(), &it.new))
            .collect();
        let site = |place: Place| {
            let word = texts[&place.path][place.offset..]
                .split([' ', '\r', '\n', '(', ',', ';', '='])
                .next()
                .unwrap_or_default();
            Site {
                at: lines[&place.path].at(place.offset),
                word: word.trim_matches(['"', '\'', '`', ')', ']', ':']).to_owned(),
                place,
            }
        };
        let (uses, doubts) = places.into_iter().map(site).partition(|it| it.place.is_sure());
        Self { app: files.name, problem, uses, doubts, edits }
    }

    pub fn findings(&self, unix_millis: u64) -> Vec<Finding> {
        let severity =
            self.problem.changes.iter().map(|it| severity(it, unix_millis)).max().unwrap_or(Severity::Low);
        let of_uses = (!self.uses.is_empty()).then(|| self.of_uses().severity(severity));
        let of_doubts =
            (!self.doubts.is_empty()).then(|| self.of_doubts().severity(severity.min(Severity::Medium)));
        of_uses.into_iter().chain(of_doubts).collect()
    }

    pub fn explanations(&self) -> Vec<Explanation> {
        let explanation = |site: &Site| Explanation {
            subject: self.app.into(),
            at: site.at.clone(),
            text: site.word.clone(),
            verdict: reasons::word(&site.place.verdict).into(),
            reason: format!("{} {}.", tasks::reason(&site.place.verdict), capitalised(self.chief())),
        };
        self.uses.iter().chain(&self.doubts).map(explanation).collect()
    }

    fn chief(&self) -> &Change {
        self.problem.changes[0]
    }

    /// What went and what came, for each of the problem's changes.
    fn what(&self) -> String {
        let sentences: Vec<_> = self.problem.changes.iter().map(|it| capitalised(it)).collect();
        first_few(&sentences, ". ") + "."
    }

    fn of_uses(&self) -> Finding {
        let Problem { key, changes } = self.problem;
        let is_sure = changes.iter().all(|it| it.is_sure());
        let clears = self.uses.iter().all(|it| it.place.clears);
        // A patch that reads only the first page clears the places too.
        let is_page =
            |it: &&Change| it.goes(Direction::Reply) && matches!(it.kind, Kind::Wrapped { list: true, .. });
        let is_provable = clears && !changes.iter().any(is_page);
        let is_whole = self.uses.iter().all(|it| it.place.remedy != Remedy::ByHand);
        // With no proof to refute it, a patch of only some places would pass for a repair.
        let edits = if is_provable || is_whole { self.edits.clone() } else { Vec::new() };
        let sites = || self.uses.iter().chain(&self.doubts);
        let files: BTreeSet<_> =
            sites().map(|it| &it.at.path).chain(edits.iter().map(|it| &it.at.path)).collect();
        let edited: usize = edits.iter().map(|it| it.old.lines().count() + it.new.lines().count()).sum();
        let advice = client_advice(self.uses.iter().map(|it| &it.place.client));
        let mut instructions = format!(
            "{} {}{advice} The places are {}.",
            self.what(),
            tasks::task(self.chief()),
            list(&self.uses)
        );
        if !self.doubts.is_empty() {
            instructions += &format!(" These are in doubt, so check each first: {}.", list(&self.doubts));
        }
        let mut detail = format!(
            "{} {} in {} {}.{advice}",
            self.what(),
            count(self.uses.len(), "place"),
            files_of(&self.uses),
            tasks::state(self.chief(), self.uses.len())
        );
        let is_suggested = !is_sure && changes.iter().filter_map(|it| it.pairing()).all(Pairing::is_plain);
        if is_suggested {
            detail += " That the old and the new are one thing is a guess, so the repair is a suggestion.";
            let entries: Vec<_> =
                changes.iter().filter(|it| !it.is_sure()).filter_map(|it| statement(it)).collect();
            if !entries.is_empty() {
                let entries = entries.join(", ");
                detail += &format!(
                    " To confirm it once, for every app, add `renames = [{entries}]` to the check's settings."
                );
            }
        }
        let repair = Repair::new(instructions)
            .max_files(files.len() as u32 + if is_whole { 0 } else { SPARE_FILES })
            .max_lines(LINES_A_PLACE * (sites().count() as u32 + 4) + edited as u32)
            .provable(is_provable)
            .edits(edits);
        let title = format!("{}, and {} {}", self.chief(), name(self.app), tasks::blame(self.chief()));
        let finding = Finding::new(self.app, key, title)
            .group(key)
            .detail(detail)
            .notice(tasks::notice(self.chief()))
            .confidence(if is_suggested { UNSURE } else { 1.0 })
            .repair(repair);
        self.with_evidence(finding, &self.uses)
    }

    /// Nothing can show that a doubt is settled, so it neither proves nor refutes a patch for the uses.
    fn of_doubts(&self) -> Finding {
        let key = format!("{DOUBTS}{}", self.problem.key);
        let advice = client_advice(self.doubts.iter().map(|it| &it.place.client));
        let (path, field) = (json!(escape_glob(&self.doubts[0].at.path)), json!(self.problem.name()));
        let detail = format!(
            "{} It may break {} in {}.{advice} Rule out for good what it does not break, in the check's settings: \
             `rulings = [{{ path = {path}, field = {field}, use = false }}]`.",
            self.what(),
            count(self.doubts.len(), "place"),
            files_of(&self.doubts),
        );
        let task = tasks::task(self.chief());
        let instructions = format!(
            "{} {task}{advice} Check each place first, as it may need no change: {}.",
            self.what(),
            list(&self.doubts)
        );
        let finding =
            Finding::new(self.app, &key, format!("{}, which may break {}", self.chief(), name(self.app)))
                .group(key)
                .detail(detail)
                .confidence(UNSURE)
                .repair(Repair::new(instructions).provable(false));
        self.with_evidence(finding, &self.doubts)
    }

    fn with_evidence(&self, finding: Finding, sites: &[Site]) -> Finding {
        let mut finding =
            finding.locations(sites.iter().map(|it| it.at.clone())).extension("renames", json!([]));
        for change in self.problem.changes.iter().take(FEW) {
            let claim = change.pairing().map_or(change.to_string(), |pairing| format!("{change}: {pairing}"));
            finding = finding.evidence(claim, &change.source);
        }
        sites.iter().take(FEW).fold(finding, |finding, site| {
            finding.evidence(tasks::reason(&site.place.verdict), site.at.to_string())
        })
    }
}

fn severity(change: &Change, unix_millis: u64) -> Severity {
    let days_left = match &change.kind {
        Kind::Deprecated { sunset: Some(date), .. } => days_until(date, unix_millis),
        _ => None,
    };
    match (change.impact(), days_left) {
        (Impact::Breaks, _) | (_, Some(..=DAYS_FOR_HIGH)) => Severity::High,
        (Impact::MayBreak | Impact::Generated, _) | (_, Some(..=DAYS_FOR_MEDIUM)) => Severity::Medium,
        _ => Severity::Low,
    }
}

fn days_until(date: &str, unix_millis: u64) -> Option<i64> {
    Some(today(unix_millis).until(date.parse::<jiff::civil::Date>().ok()?).ok()?.get_days().into())
}

fn capitalised(change: &Change) -> String {
    thymus_uses::spelling::capitalised(&change.to_string())
}

fn list(sites: &[Site]) -> String {
    first_few(&sites.iter().map(|it| it.at.to_string()).collect::<Vec<_>>(), ", ")
}

fn files_of(sites: &[Site]) -> String {
    count(sites.iter().map(|it| &it.at.path).collect::<BTreeSet<_>>().len(), "file")
}
