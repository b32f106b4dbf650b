//! An app's files going in, and a verdict on each candidate coming out.

use rustc_hash::FxHashMap;
use thymus_syntax::{Language, Tree};

use crate::candidates::Candidate;
use crate::verdict::{Client, Reading, Verdict};

/// One app. Paths use `/`, and all start at the repo's root.
#[derive(Clone, Copy)]
pub struct App<'a> {
    /// Every file of the app that is not left out, for following imports.
    pub paths: &'a [String],
    /// The files that hold a spelling of an old or a new name. Only these have candidates.
    pub files: &'a [Source<'a>],
    /// Reads another file, when an import or a template leads there.
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// Those of `paths` in which a regex matches, when a type or a function is looked for.
    pub search: &'a dyn Fn(&str) -> Vec<String>,
    pub parse: &'a Parser<'a>,
    /// What the team has said of places and types. The last that fits a place stands.
    pub rulings: &'a [Ruling],
}

/// Gives each text its tree, or says why it has none.
pub type Parser<'p> = dyn for<'t> Fn(&[(Language, &'t str)]) -> Vec<Result<Tree<'t>, String>> + 'p;

/// A person's word on the places that fit all that it names.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    /// Sorted.
    pub paths: Option<Vec<String>>,
    /// A part of the place's line.
    pub text: Option<String>,
    /// The type that the place belongs to.
    pub holder: Option<String>,
    /// The old wire name.
    pub field: Option<String>,
    pub is_use: bool,
}

impl Ruling {
    /// Whether its paths, its field and its text fit a place.
    pub fn covers(&self, source: Source, offset: usize, field: &str) -> bool {
        let line = || {
            let start = source.text[..offset].rfind('\n').map_or(0, |at| at + 1);
            source.text[start..].lines().next().unwrap_or_default()
        };
        self.paths
            .as_ref()
            .is_none_or(|paths| paths.binary_search_by(|it| it.as_str().cmp(source.path)).is_ok())
            && self.field.as_ref().is_none_or(|it| it == field)
            && self.text.as_ref().is_none_or(|text| line().contains(text))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

/// For each of [`App::files`], its candidates in order.
pub type Candidates = [Vec<Candidate>];

/// What the front ends make of the candidates.
#[derive(Default)]
pub struct Readings {
    /// By the index into [`App::files`], and the start of the candidate's word.
    pub by_place: FxHashMap<(usize, usize), Reading>,
    /// Each candidate in these that has no reading is unread.
    pub unparsed: Vec<Unparsed>,
}

#[derive(Clone, Debug, Default)]
pub struct Traced {
    /// One for each candidate, in order of file, then offset.
    pub places: Vec<Place>,
    /// Those of [`App::files`] that could not be read as their language, so may hide uses.
    pub unparsed: Vec<Unparsed>,
}

/// One candidate, with its verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// An index into [`App::files`].
    pub file: usize,
    /// The bytes of the word.
    pub word: std::ops::Range<usize>,
    /// An index into the changes.
    pub change: usize,
    pub verdict: Verdict,
    /// Present for a use of a renamed field.
    pub edit: Option<Edit>,
    /// The name of the type that it belongs to.
    pub holder: Option<String>,
    pub client: Client,
}

/// Text to replace, which holds the place's word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The byte at which `old` starts.
    pub start: usize,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsed {
    /// An index into [`App::files`].
    pub file: usize,
    pub offset: usize,
    pub reason: String,
}
