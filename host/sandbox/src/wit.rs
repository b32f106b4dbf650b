//! The contract's generated types, and their translation to the model's.

use serde_json::{Map, Value};
use thymus_model as model;
use thymus_repo::{Matches, Obstacle, SyntaxNode, SyntaxTree, Unsearched};

wasmtime::component::bindgen!({
    path: "../../sdk/wit",
    world: "detector",
    imports: { default: async },
    exports: { default: async },
});

pub use thymus::detector::{events, http, repo, syntax, types};

/// The interface that a detector exports, and the version of it that this host speaks.
pub const GUEST: &str = "thymus:detector/guest";
pub const VERSION: &str = "0.1";

impl From<model::Location> for types::Location {
    fn from(model::Location { path, line, column }: model::Location) -> Self {
        types::Location { path, line, column }
    }
}

impl From<types::Location> for model::Location {
    fn from(types::Location { path, line, column }: types::Location) -> Self {
        model::Location { path, line, column }
    }
}

impl From<thymus_repo::Hit> for repo::Hit {
    fn from(thymus_repo::Hit { at, text, captures }: thymus_repo::Hit) -> Self {
        let capture = |thymus_repo::Capture { name, at, text }| repo::Capture { name, at: at.into(), text };
        repo::Hit { at: at.into(), text, captures: captures.into_iter().map(capture).collect() }
    }
}

impl From<Matches> for repo::Matches {
    fn from(Matches { files, unsearched }: Matches) -> Self {
        let unsearched = unsearched.into_iter().map(|Unsearched { path, why }| {
            let why = match why {
                Obstacle::Submodule => repo::Obstacle::Submodule,
                Obstacle::LfsPointer => repo::Obstacle::LfsPointer,
                Obstacle::WideText => repo::Obstacle::WideText,
                Obstacle::Binary => repo::Obstacle::Binary,
                Obstacle::TooLarge => repo::Obstacle::TooLarge,
                Obstacle::Name => repo::Obstacle::Name,
                Obstacle::Symlink => repo::Obstacle::Symlink,
                Obstacle::Io => repo::Obstacle::Io,
            };
            repo::Unsearched { path, why }
        });
        repo::Matches { files, unsearched: unsearched.collect() }
    }
}

impl From<SyntaxTree> for syntax::Tree {
    fn from(SyntaxTree { names, nodes }: SyntaxTree) -> Self {
        let node = |SyntaxNode { kind, field, start, end, descendants, named }| syntax::Node {
            kind,
            field,
            start,
            end,
            descendants,
            named,
        };
        syntax::Tree { names, nodes: nodes.into_iter().map(node).collect() }
    }
}

impl From<model::ErrorEvent> for events::ErrorEvent {
    fn from(model::ErrorEvent { cursor, at, service, kind, message, stack }: model::ErrorEvent) -> Self {
        events::ErrorEvent { cursor, unix_millis: at.0, service, kind, message, stack }
    }
}

impl From<types::Repair> for model::Repair {
    fn from(
        types::Repair { instructions, edits, paths, max_files, max_lines, provable }: types::Repair,
    ) -> Self {
        let edits =
            edits.into_iter().map(|types::Edit { at, old, new }| model::Edit { at: at.into(), old, new });
        model::Repair { instructions, edits: edits.collect(), paths, max_files, max_lines, provable }
    }
}

impl TryFrom<types::Finding> for model::Finding {
    type Error = String;

    fn try_from(finding: types::Finding) -> Result<Self, String> {
        let evidence = |types::Evidence { claim, source }| model::Evidence { claim, source };
        Ok(model::Finding {
            extensions: extensions(&finding.extensions)
                .map_err(|why| format!("dropped the finding `{:.80}`: {why}", finding.key))?,
            key: finding.key,
            subject: finding.subject,
            group: finding.group,
            title: finding.title,
            detail: finding.detail,
            notice: finding.notice,
            severity: match finding.severity {
                types::Severity::Low => model::Severity::Low,
                types::Severity::Medium => model::Severity::Medium,
                types::Severity::High => model::Severity::High,
                types::Severity::Critical => model::Severity::Critical,
            },
            confidence: finding.confidence,
            evidence: finding.evidence.into_iter().map(evidence).collect(),
            locations: finding.locations.into_iter().map(Into::into).collect(),
            repair: finding.repair.map(Into::into),
        })
    }
}

/// An empty string is no extensions.
pub fn extensions(json: &str) -> Result<Map<String, Value>, String> {
    match json {
        "" => Ok(Map::new()),
        json => {
            serde_json::from_str(json).map_err(|error| format!("`extensions` is no JSON object: {error}"))
        }
    }
}

/// About what JSON will weigh in memory once it is parsed, which can be forty times its length.
pub fn parsed_weight(json: &str) -> usize {
    json.len() + size_of::<Value>() * json.bytes().filter(|byte| b",:[".contains(byte)).count()
}

impl types::Report {
    /// The bytes that count against `limits.report`.
    pub fn weight(&self) -> usize {
        let skipped = self.skipped.iter().flat_map(|skip| [&skip.subject, &skip.reason]);
        let findings: usize = self.findings.iter().map(types::Finding::weight).sum();
        findings + weight(self.examined.iter().chain(skipped)) + parsed_weight(&self.extensions)
    }
}

impl types::Finding {
    fn weight(&self) -> usize {
        let names = [&self.key, &self.subject, &self.title, &self.detail].into_iter().chain(&self.group);
        let evidence = self.evidence.iter().flat_map(|evidence| [&evidence.claim, &evidence.source]);
        let paths = self.locations.iter().map(|at| &at.path);
        let repair = self.repair.iter().flat_map(|repair| {
            let edits = repair.edits.iter().flat_map(|edit| [&edit.at.path, &edit.old, &edit.new]);
            edits.chain(&repair.paths).chain([&repair.instructions])
        });
        weight(names.chain(&self.notice).chain(evidence).chain(paths).chain(repair))
            + parsed_weight(&self.extensions)
    }
}

fn weight<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| size_of::<String>() + text.len()).sum()
}
