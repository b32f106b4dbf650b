//! Reads one app: the files that hold a changed name, then the imports that those depend on.

mod callers;
pub mod paths;

use oxc_allocator::Allocator;
use rustc_hash::FxHashMap;

use crate::app::{Candidates, Readings};
use crate::flow::{Graph, Id, Object, Origin, Owner, Sort, Value};
use crate::index::Index;
use crate::js::Reader;
use crate::judge::{self, Setting};
use crate::other::{json, python, wire};
use crate::{App, Unparsed, Verdict, markup};
use callers::Callers;
use paths::Paths;

/// The name of the object that holds a file's exports.
pub const EXPORTS: &str = "<exports>";
/// How many imports deep a value is followed.
const ROUNDS: usize = 4;
/// How many callers up it is.
const CALLER_ROUNDS: usize = 2;

pub struct Failure {
    pub offset: usize,
    pub reason: String,
}

struct Project<'p, 'a> {
    graph: Graph<'a>,
    paths: &'p Paths<'a>,
    /// For each file, once it has been read.
    settings: Vec<Setting<'a>>,
    is_read: Vec<bool>,
    /// Holds one file's syntax trees at a time.
    arena: &'p mut Allocator,
}

pub fn read(
    index: &Index,
    app: &App,
    _candidates: &Candidates,
    arena: &mut Allocator,
    readings: &mut Readings,
) {
    let (paths, texts) = (Paths::new(app), Allocator::default());
    let graph = Graph::new(index, app.files.iter().map(|file| file.text.len()).sum());
    let (settings, is_read) = (vec![Setting::default(); paths.all.len()], vec![false; paths.all.len()]);
    let mut project = Project { graph, paths: &paths, settings, is_read, arena };
    let is_source: Vec<_> = app.files.iter().map(|file| crate::is_source(file.path, file.text)).collect();
    for (file, source) in app.files.iter().enumerate().filter(|(file, _)| is_source[*file]) {
        if let Err(Failure { offset, reason }) = project.read(file as u32, source.text) {
            readings.unparsed.push(Unparsed {
                file,
                offset: source.text.floor_char_boundary(offset),
                reason,
            });
        }
    }
    let mut callers = Callers::new(app, &paths, &texts);
    for round in 0..ROUNDS {
        let mut wanted = project.wanted();
        if round < CALLER_ROUNDS {
            wanted.extend(callers.find(&project.graph, &project.settings, &project.is_read));
        }
        if wanted.is_empty() {
            break;
        }
        for file in wanted {
            // These hold no changed name, so one that fails only withholds evidence.
            if !std::mem::replace(&mut project.is_read[file as usize], true)
                && let Some(text) = callers.text(file)
            {
                _ = project.read(file, text);
            }
        }
    }
    project.graph.solve_fallbacks();
    let mut judged = judge::judge(&project.graph, &project.settings);
    // A string can reach several keys, and the surest stands.
    judged.sort_by_key(|(_, it)| {
        (matches!(it.verdict, Verdict::Use(_)), matches!(it.verdict, Verdict::Doubt(_)))
    });
    readings.by_place.extend(judged.into_iter().map(|(at, it)| ((at.file as usize, at.offset as usize), it)));
}

impl<'a> Project<'_, 'a> {
    fn read(&mut self, file: u32, text: &'a str) -> Result<(), Failure> {
        let (path, subject) = (self.paths.path(file), self.paths.subject(file));
        self.settings[file as usize] = Setting { subject, is_test: paths::is_test(path) };
        self.is_read[file as usize] = true;
        self.arena.reset();
        let mut reader = Reader::new(&mut self.graph, self.paths, self.arena, file, text);
        match paths::extension(path) {
            "json" => {
                let value = json::read(reader.graph, file, text, text, subject)?;
                reader.graph.object_mut(reader.exports).bases.push(value);
                reader.graph.add_property(reader.exports, "default", value);
            }
            "snap" => json::read_snapshots(reader.graph, file, text),
            extension @ ("vue" | "svelte" | "astro" | "riot" | "html" | "hbs") => {
                markup::read(&mut reader, extension)?
            }
            "py" => python::read(&mut reader)?,
            language @ ("kt" | "java" | "go" | "swift" | "rs") => wire::read(&mut reader, language),
            "gjs" | "gts" => markup::read_embedded(&mut reader)?,
            extension => reader.program(text, extension)?,
        }
        Ok(())
    }

    /// The names that exactly one of the files read so far exports.
    fn unique_exports(&self) -> FxHashMap<&'a str, Option<Id>> {
        let mut exports = FxHashMap::default();
        for object in self.graph.objects.iter().filter(|it| it.sort == Sort::Own && it.name == EXPORTS) {
            for export in object.properties.iter().filter(|export| export.name != "default") {
                // What is only passed on from another file is no second export.
                if !matches!(self.graph.at(export.node).origin, Origin::Member(_)) {
                    let differs = |known: &mut Option<Id>| *known = known.filter(|&node| node == export.node);
                    exports.entry(export.name).and_modify(differs).or_insert(Some(export.node));
                }
            }
        }
        exports
    }

    /// For each object, how many objects down it holds one with an old name: 0 if it is one.
    fn depths(&self) -> Vec<u8> {
        let graph = &self.graph;
        let has_old = |object: &Object| {
            object.sort != Sort::Own
                && object.properties.iter().any(|it| !graph.index.olds_of(it.name).is_empty())
        };
        let mut depths: Vec<_> =
            graph.objects.iter().map(|it| if has_old(it) { 0 } else { u8::MAX }).collect();
        for depth in 1..=2 {
            for (id, object) in graph.objects.iter().enumerate() {
                let parts = object.properties.iter().map(|it| it.node).chain(object.bases.iter().copied());
                let mut held = parts.take(8).flat_map(|part| graph.values(part)).filter_map(Value::object);
                if depths[id] > depth && held.any(|it| depths[it as usize] < depth) {
                    depths[id] = depth;
                }
            }
        }
        depths
    }

    /// The unread files that a site's receiver comes from, or that an object with an old name goes to.
    fn wanted(&mut self) -> Vec<u32> {
        self.graph.solve();
        let (graph, exports) = (&self.graph, self.unique_exports());
        let depths = self.depths();
        let carries =
            |node, depth| graph.values(node).filter_map(Value::object).any(|it| depths[it as usize] <= depth);
        let receivers = graph.sites.iter().filter_map(|site| match site.owner {
            Owner::Receiver(receiver) => Some(receiver),
            Owner::Object(_) => None,
        });
        let calls = graph.calls.iter().filter(|call| graph.is_empty(call.callee));
        let callees = calls.filter(|call| graph.operands(call.arguments).iter().any(|&it| carries(it, 2)));
        let types = graph.agreements.iter().filter(|pair| graph.is_empty(pair.1) && carries(pair.0, 1));
        let mut waiting: Vec<_> =
            receivers.chain(callees.map(|call| call.callee)).chain(types.map(|pair| pair.1)).collect();
        waiting.extend(
            graph
                .objects
                .iter()
                .filter(|it| it.sort != Sort::Own && carries(it.node, 0))
                .flat_map(|it| &it.bases),
        );
        let (mut seen, mut wanted, mut links) = (vec![false; graph.nodes.len()], Vec::new(), Vec::new());
        while let Some(id) = waiting.pop() {
            let node = graph.at(id);
            if std::mem::replace(&mut seen[id as usize], true) {
                continue;
            }
            // A declared type says all, but for what it extends.
            let objects = graph.values(id).filter_map(Value::object).map(|it| graph.object(it));
            let mut types = objects.filter(|it| it.sort == Sort::Type).peekable();
            if types.peek().is_some() {
                waiting.extend(types.flat_map(|it| &it.bases));
                continue;
            }
            waiting.extend(graph.sources(id));
            // A global, an alias that is not understood and an index file lead to a name that is unique.
            let is_indirect = match node.origin {
                Origin::Free => true,
                Origin::Package => node.is_type,
                Origin::Member(of) => matches!(graph.at(of).origin, Origin::Module(file)
                    if !self.is_read[file as usize] && self.paths.is_index(file)),
                _ => false,
            };
            match (exports.get(node.name), node.origin) {
                (Some(&Some(export)), _) if is_indirect => {
                    links.push((export, id));
                    waiting.push(export);
                }
                (_, Origin::Member(of) | Origin::Call(of)) => waiting.push(of),
                (_, Origin::Module(file)) if !self.is_read[file as usize] => wanted.push(file),
                _ => {}
            }
        }
        links.into_iter().for_each(|(export, node)| self.graph.flow(export, node));
        wanted.sort_unstable();
        wanted
    }
}
