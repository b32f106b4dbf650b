//! Finds the files that use a component or a function whose argument nothing else explains.

use memchr::memmem::Finder;
use oxc_allocator::Allocator;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::{self, Paths};
use crate::App;
use crate::flow::{Graph, Id, Origin, Owner, Sort, is_constant};
use crate::index::words;
use crate::judge::Setting;

/// How many files to read for one component. One with more users than this is not about one shape.
const MOST_CALLERS: usize = 6;
/// How many components to find the users of, as each costs a pass over the app.
const MOST_SOUGHT: usize = 64;

pub struct Callers<'c, 'a> {
    app: &'c App<'a>,
    paths: &'c Paths<'a>,
    arena: &'a Allocator,
    /// The files that hold no changed name, once they have been fetched. `None` is no source.
    texts: FxHashMap<u32, Option<&'a str>>,
    sought: FxHashSet<u32>,
}

/// Whether a value comes from a caller that has not been read, under names that say nothing.
fn is_unexplained(graph: &Graph, mut id: Id) -> bool {
    for _ in 0..6 {
        let (node, meaning) = (graph.at(id), graph.index.meaning(graph.at(id).name));
        if is_constant(id)
            || !graph.is_empty(id)
            || meaning.is_telling()
            || meaning.platform && !meaning.props
        {
            return false;
        }
        let is_component = |of| graph.literal(of).is_some_and(|it| graph.object(it).sort == Sort::Own);
        id = match (graph.sources(id).next(), node.origin) {
            (Some(source), _) => source,
            (None, Origin::Member(of)) if !is_component(of) => of,
            (None, origin) => return matches!(origin, Origin::Parameter | Origin::Member(_)),
        };
    }
    false
}

impl<'c, 'a> Callers<'c, 'a> {
    pub fn new(app: &'c App<'a>, paths: &'c Paths<'a>, arena: &'a Allocator) -> Self {
        Self { app, paths, arena, texts: FxHashMap::default(), sought: FxHashSet::default() }
    }

    pub fn text(&mut self, file: u32) -> Option<&'a str> {
        *self.texts.entry(file).or_insert_with(|| {
            let path = self.paths.path(file);
            (self.app.read)(path)
                .filter(|text| crate::is_source(path, text))
                .map(|text| self.arena.alloc_str(&text))
        })
    }

    /// The unread files that name a file with an unexplained use.
    pub fn find(&mut self, graph: &Graph, settings: &[Setting], is_read: &[bool]) -> Vec<u32> {
        let mut found = Vec::new();
        for site in &graph.sites {
            let (Owner::Receiver(receiver), file) = (site.owner, site.place.file) else { continue };
            if self.sought.len() < MOST_SOUGHT
                && !self.sought.contains(&file)
                && !settings[file as usize].is_test
                && self.can_import(file)
                && is_unexplained(graph, receiver)
            {
                self.sought.insert(file);
                found.extend(self.naming(self.paths.subject(file), is_read));
            }
        }
        found
    }

    fn can_import(&self, file: u32) -> bool {
        let path = self.paths.path(file);
        paths::is_script(path) || matches!(paths::extension(path), "vue" | "svelte" | "astro")
    }

    fn naming(&mut self, name: &str, is_read: &[bool]) -> Vec<u32> {
        let (finder, mut found) = (Finder::new(name), Vec::new());
        for file in (0..is_read.len() as u32).filter(|&file| !is_read[file as usize] && !name.is_empty()) {
            if !self.can_import(file) || paths::is_test(self.paths.path(file)) {
                continue;
            }
            let text = self.text(file).unwrap_or_default().as_bytes();
            let is_edge = |at: usize| text.get(at).is_none_or(|&byte| !words::is_word_byte(byte));
            let is_use =
                |at: usize| at > 0 && matches!(text[at - 1], b'/' | b'<') && is_edge(at + name.len());
            if finder.find_iter(text).any(is_use) {
                found.push(file);
            }
        }
        found.truncate(MOST_CALLERS);
        found
    }
}
