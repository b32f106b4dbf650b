//! What a detector reports.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A place in a file. Lines and columns start at 1; columns count Unicode characters.
///
/// Take one from a search [`Hit`](crate::Hit), or make one from a byte offset with [`Lines`](crate::Lines).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub fn new(path: impl Into<String>, line: u32, column: u32) -> Self {
        Self { path: path.into(), line, column }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}

/// One replacement. The host refuses an edit whose `old` is not at `at`, and edits that overlap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub at: Location,
    pub old: String,
    pub new: String,
}

impl Edit {
    pub fn replace(at: Location, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { at, old: old.into(), new: new.into() }
    }

    pub fn insert(at: Location, new: impl Into<String>) -> Self {
        Self::replace(at, "", new)
    }
}

/// A claim, and where a person can check it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub claim: String,
    pub source: String,
}

/// How to mend a finding, and the limits of the repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    pub instructions: String,
    /// The proposed replacement. Empty where the repair takes judgment.
    pub edits: Vec<Edit>,
    /// Globs that an attempt may change. Empty means the files of the locations and edits.
    pub paths: Vec<String>,
    /// `None` means the host's ceiling.
    pub max_files: Option<u32>,
    pub max_lines: Option<u32>,
    /// Whether running the detector on the patched repo can show that the repair worked.
    pub provable: bool,
}

impl Repair {
    /// A provable repair with no edits yet.
    pub fn new(instructions: impl Into<String>) -> Self {
        let instructions = instructions.into();
        Self { instructions, edits: vec![], paths: vec![], max_files: None, max_lines: None, provable: true }
    }

    pub fn edit(self, edit: Edit) -> Self {
        self.edits([edit])
    }

    pub fn edits(mut self, edits: impl IntoIterator<Item = Edit>) -> Self {
        self.edits.extend(edits);
        self
    }

    /// Lets an attempt change the files that match `glob`.
    pub fn path(mut self, glob: impl Into<String>) -> Self {
        self.paths.push(glob.into());
        self
    }

    pub fn max_files(self, files: u32) -> Self {
        Self { max_files: Some(files), ..self }
    }

    pub fn max_lines(self, lines: u32) -> Self {
        Self { max_lines: Some(lines), ..self }
    }

    pub fn provable(self, provable: bool) -> Self {
        Self { provable, ..self }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// One of the subjects that the run examined.
    pub subject: String,
    /// Names the problem within its subject, the same in every run: no line numbers, counts or times.
    pub key: String,
    /// Shared by findings with one cause, so that they can be reviewed together.
    pub group: Option<String>,
    pub title: String,
    pub detail: String,
    /// One sentence that is safe to show a customer.
    pub notice: Option<String>,
    pub severity: Severity,
    /// From 0 to 1.
    pub confidence: f64,
    pub evidence: Vec<Evidence>,
    pub locations: Vec<Location>,
    /// `None`: a person has to look.
    pub repair: Option<Repair>,
    pub extensions: Map<String, Value>,
}

impl Finding {
    /// A finding of medium severity and full confidence, with no repair.
    pub fn new(subject: impl Into<String>, key: impl Into<String>, title: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            key: key.into(),
            group: None,
            title: title.into(),
            detail: String::new(),
            notice: None,
            severity: Severity::Medium,
            confidence: 1.0,
            evidence: vec![],
            locations: vec![],
            repair: None,
            extensions: Map::new(),
        }
    }

    pub fn group(self, group: impl Into<String>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn notice(self, notice: impl Into<String>) -> Self {
        Self { notice: Some(notice.into()), ..self }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    pub fn evidence(mut self, claim: impl Into<String>, source: impl Into<String>) -> Self {
        self.evidence.push(Evidence { claim: claim.into(), source: source.into() });
        self
    }

    pub fn at(self, location: Location) -> Self {
        self.locations([location])
    }

    pub fn locations(mut self, locations: impl IntoIterator<Item = Location>) -> Self {
        self.locations.extend(locations);
        self
    }

    /// Takes a [`Repair`] or an `Option` of one.
    pub fn repair(self, repair: impl Into<Option<Repair>>) -> Self {
        Self { repair: repair.into(), ..self }
    }

    /// Adds data for programs, which `--format json` and briefs pass on.
    pub fn extension(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.extensions.insert(name.into(), value.into());
        self
    }

    /// The edits of its repair, if it has one.
    pub fn edits(&self) -> &[Edit] {
        self.repair.as_ref().map_or(&[], |repair| &repair.edits)
    }
}
