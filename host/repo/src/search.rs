//! Searching many files side by side, within a budget.

use std::{
    num::NonZero,
    ops::Range,
    sync::{
        LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use regex::bytes::RegexBuilder;
use regex_syntax::hir::{Hir, HirKind};
use thymus_model::Location;

use crate::{
    Error, Result, Tree,
    text::{Cursor, is_binary, without_bom},
};

const MAX_REGEX_BYTES: usize = 256 << 10;
/// The most that a regex's width times a file's length may be. One match cannot be interrupted, so this
/// bounds what a stopped search may still have to do.
const MAX_REGEX_WORK: usize = 1 << 32;
const FILES_A_THREAD: usize = 64;
/// Matching syntax recurses. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub at: Location,
    pub text: String,
    pub captures: Vec<Capture>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    pub name: String,
    pub at: Location,
    pub text: String,
}

/// Bounds one search's hits, and lets another thread stop it.
#[derive(Debug)]
pub struct Budget {
    bytes: usize,
    spent: AtomicUsize,
    stopped: AtomicBool,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Budget { bytes, spent: AtomicUsize::new(0), stopped: AtomicBool::new(false) }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        if self.stopped.load(Relaxed) {
            return Err(Error::OverLimit("the search was stopped".to_owned()));
        }
        if bytes > 0 && self.spent.fetch_add(bytes, Relaxed) + bytes > self.bytes {
            let limit = self.bytes >> 20;
            return Err(Error::OverLimit(format!(
                "the search's hits pass {limit} MiB: narrow the search, or raise the check's `limits.memory`"
            )));
        }
        Ok(())
    }
}

/// One file under search, and the hits in it so far.
pub(crate) struct Searched<'a> {
    pub path: &'a str,
    pub text: &'a [u8],
    pub budget: &'a Budget,
    cursor: Cursor<'a>,
    hits: Vec<Hit>,
}

impl Searched<'_> {
    pub fn hit(&mut self, whole: Range<usize>, mut parts: Vec<(String, Range<usize>)>) -> Result<()> {
        let quote = |cursor: &mut Cursor, range: Range<usize>, name: &str| {
            self.budget.spend(size_of::<Hit>() + self.path.len() + range.len() + name.len())?;
            let (line, column) = cursor.locate(range.start);
            let text = String::from_utf8_lossy(&self.text[range]).into_owned();
            Ok((Location { path: self.path.to_owned(), line, column }, text))
        };
        let (at, text) = quote(&mut self.cursor, whole, "")?;
        let mut cursor = self.cursor.clone();
        parts.sort_by(|a, b| (a.1.start, &a.0).cmp(&(b.1.start, &b.0)));
        let captures = parts.into_iter().map(|(name, range)| {
            quote(&mut cursor, range, &name).map(|(at, text)| Capture { name, at, text })
        });
        self.hits.push(Hit { at, text, captures: captures.collect::<Result<_>>()? });
        Ok(())
    }
}

impl Tree {
    /// Every match in the text files of a glob, in order. `^` and `$` match at each line, and named groups
    /// are the captures.
    pub fn search(&self, pattern: &str, glob: &str, budget: &Budget) -> Result<Vec<Hit>> {
        if pattern.len() > MAX_REGEX_BYTES {
            return Err(Error::OverLimit(format!("a regex may be {MAX_REGEX_BYTES} bytes long at most")));
        }
        let invalid =
            |error: &dyn std::error::Error| Error::Invalid(format!("the regex is not valid: {error}"));
        let width = width(&regex_syntax::parse(pattern).map_err(|error| invalid(&error))?);
        let regex = RegexBuilder::new(pattern)
            .multi_line(true)
            .crlf(true)
            .build()
            .map_err(|error| invalid(&error))?;
        let names: Vec<_> = regex.capture_names().flatten().collect();
        self.search_each(&self.files(glob)?, budget, || {
            // Each thread has its own copy, and so its own scratch space.
            let (regex, names) = (regex.clone(), &names);
            move |file: &mut Searched| {
                if width.saturating_mul(file.text.len()) > MAX_REGEX_WORK {
                    return Err(Error::OverLimit(format!(
                        "the regex is too costly for a file as large as {}: lower its repeat counts, or narrow the glob",
                        file.path
                    )));
                }
                if names.is_empty() {
                    return regex.find_iter(file.text).try_for_each(|found| file.hit(found.range(), Vec::new()));
                }
                regex.captures_iter(file.text).try_for_each(|found| {
                    let parts = names.iter().filter_map(|name| Some((name.to_string(), found.name(name)?.range())));
                    file.hit(found.get_match().range(), parts.collect())
                })
            }
        })
    }

    /// A search has threads of its own, not a shared pool's, so that a costly one holds up no other.
    pub(crate) fn search_each<S: FnMut(&mut Searched) -> Result<()>>(
        &self,
        files: &[&str],
        budget: &Budget,
        searcher: impl Fn() -> S + Sync,
    ) -> Result<Vec<Hit>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let (mut search, mut bytes, mut found) = (searcher(), Vec::new(), Vec::new());
            loop {
                budget.spend(0)?;
                let index = next.fetch_add(1, Relaxed);
                let Some(path) = files.get(index) else { return Ok(found) };
                let loaded = self.load(path, &mut bytes);
                if is_binary(&bytes) {
                    continue;
                }
                let text = without_bom(&bytes);
                let mut file = Searched { path, text, budget, cursor: Cursor::new(text), hits: Vec::new() };
                loaded.and_then(|_| search(&mut file)).inspect_err(|_| next.store(files.len(), Relaxed))?;
                found.push((index, file.hits));
            }
        };
        let mut found = Vec::new();
        thread::scope(|scope| {
            let threads = 0..files.len().div_ceil(FILES_A_THREAD).min(*CORES);
            let threads =
                threads.map(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work));
            let ends: Vec<_> =
                threads.collect::<Vec<_>>().into_iter().map(|thread| thread.map(|t| t.join())).collect();
            ends.into_iter().try_for_each(|end| {
                let end = end.map_err(|error| Error::io("cannot start a search", error))?;
                found
                    .extend(end.unwrap_or_else(|_| Err(Error::Invalid("the search broke down".to_owned())))?);
                Ok(())
            })
        })?;
        found.sort_unstable_by_key(|(index, _)| *index);
        Ok(found.into_iter().flat_map(|(_, hits)| hits).collect())
    }
}

/// About how many places in a regex can be live at once, which is what one byte can cost.
fn width(regex: &Hir) -> usize {
    let sum = |parts: &[Hir]| parts.iter().map(width).fold(0, usize::saturating_add);
    match regex.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) | HirKind::Literal(_) => 1,
        HirKind::Capture(group) => width(&group.sub),
        HirKind::Repetition(repeat) => {
            width(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        // A list of words becomes one trie.
        HirKind::Alternation(_) if regex.properties().is_alternation_literal() => 1,
        HirKind::Concat(parts) | HirKind::Alternation(parts) => sum(parts),
    }
}
