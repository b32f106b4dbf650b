//! An app going in, and the places that a change breaks coming out.

use std::ops::Range;

use thymus_syntax::{Language, Tree};
use thymus_uses::{Client, Verdict};

/// One app's files. Whatever it cannot search, read or parse, it reports by itself.
pub trait App {
    /// The paths of its files that match a regex, less those that are left out.
    fn search(&self, regex: &str) -> Vec<String>;
    fn read(&self, path: &str) -> Option<Source>;
    /// A tree for each path and text.
    fn parse<'t>(&self, files: &[(&str, Language, &'t str)]) -> Vec<Option<Tree<'t>>>;
    /// Each place that names one of [`crate::Tracer::fields`].
    fn field_uses(&self) -> &[FieldUse];
    /// Whether a person has said that a place is, or is not, the API's part of this name.
    fn ruling(&self, name: &str, place: &Place) -> Option<bool>;
}

pub struct Source {
    pub text: String,
    pub generated: bool,
}

/// A field whose uses have to be known. With a `new` name they come with their edits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub schema: String,
    pub name: String,
    pub new: Option<String>,
}

pub struct FieldUse {
    /// An index into [`crate::Tracer::fields`].
    pub field: usize,
    pub place: Place,
}

/// A place that a change breaks, or may.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub offset: usize,
    pub verdict: Verdict,
    pub remedy: Remedy,
    pub client: Client,
    /// Whether every right repair makes it go. If not, its presence refutes no patch.
    pub clears: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    Edits(Vec<Edit>),
    /// The edits of another place mend it.
    Elsewhere,
    ByHand,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub path: String,
    pub range: Range<usize>,
    pub new: String,
}

impl Place {
    pub fn is_sure(&self) -> bool {
        matches!(self.verdict, Verdict::Use(_))
    }

    pub fn edits(&self) -> &[Edit] {
        match &self.remedy {
            Remedy::Edits(edits) => edits,
            _ => &[],
        }
    }

    pub(crate) fn edited(mut self, edits: impl IntoIterator<Item = Edit>) -> Self {
        let edits: Vec<_> = edits.into_iter().collect();
        if !edits.is_empty() {
            self.remedy = Remedy::Edits(edits);
        }
        self
    }

    pub(crate) fn clearing(self, clears: bool) -> Self {
        Self { clears, ..self }
    }
}
