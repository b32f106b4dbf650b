//! The API and its changes, arranged for the questions that tracing asks.

pub mod meaning;
pub mod routes;
pub mod words;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Api, Change, Kind, Operation, ShapeId, Value};
use routes::Routes;
use words::Rarity;

/// A field as a sibling: what it holds, and how much its presence says.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub value: Option<&'a Value>,
    pub weight: i32,
}

impl Key<'_> {
    pub fn kind(&self) -> Kind {
        self.value.map_or(Kind::String, |value| value.kind)
    }
}

/// One of the API's shapes or, after those, the query parameters of an operation.
#[derive(Default)]
pub struct Outline<'a> {
    /// By old and by new name, so that a repaired sibling is evidence still.
    pub keys: FxHashMap<&'a str, Key<'a>>,
    pub size: usize,
    /// Whether a reply can hold it.
    pub replied: bool,
    /// Whether a request can.
    pub sent: bool,
    pub is_query: bool,
    /// What to call it in evidence.
    pub label: &'a str,
}

/// A name that changed in at least one shape.
pub struct Changed {
    pub rarity: Rarity,
    /// Every outline with this name, and its change, if it has one.
    pub holders: Vec<(ShapeId, Option<usize>)>,
}

/// How a name in the code can stand for a shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Called {
    /// By its whole name, or that of a property which holds it.
    Exactly,
    /// By the core of its name: `user` for `UpdateUser`.
    Loosely,
    /// By the last noun of its name, or the start of a long one: `run` for `JobRun`, `app` for `Application`.
    Partly,
}

pub struct Index<'a> {
    pub api: &'a Api,
    pub changes: &'a [Change],
    pub outlines: Vec<Outline<'a>>,
    pub changed: FxHashMap<&'a str, Changed>,
    pub called: FxHashMap<String, Vec<(ShapeId, Called)>>,
    pub routes: Routes,
    operation_ids: FxHashMap<String, usize>,
    /// For an old name itself, and for a new name those that it replaces.
    olds: FxHashMap<&'a str, Vec<&'a str>>,
    /// Each field's name, by its letters in lower case.
    spellings: OnceCell<FxHashMap<String, String>>,
    meanings: RefCell<FxHashMap<Box<str>, Rc<meaning::Meaning>>>,
    by_name: FxHashMap<&'a str, ShapeId>,
    /// The old and new names, by [`sketch`].
    sketches: [u32; 32],
}

impl<'a> Index<'a> {
    pub fn new(api: &'a Api, changes: &'a [Change]) -> Self {
        let ids = api.operations.iter().enumerate().filter(|(_, op)| words::split(&op.id).len() > 1);
        let mut index = Self {
            api,
            changes,
            outlines: Vec::new(),
            changed: FxHashMap::default(),
            called: FxHashMap::default(),
            olds: FxHashMap::default(),
            spellings: OnceCell::new(),
            meanings: RefCell::default(),
            sketches: [0; 32],
            by_name: api.shapes.iter().enumerate().map(|(at, shape)| (shape.name.as_str(), at)).collect(),
            routes: Routes::new(&[], &api.operations),
            operation_ids: ids.map(|(at, op)| (letters(&op.id).collect(), at)).collect(),
        };
        index.outline_shapes();
        index.mark(|operation| &operation.returns, |outline| &mut outline.replied);
        index.mark(|operation| &operation.takes, |outline| &mut outline.sent);
        index.name_shapes();
        index.outline_queries();
        index.list_changed();
        index
    }

    pub fn is_old(&self, name: &str) -> bool {
        self.may_be_changed(name) && self.changed.contains_key(name)
    }

    /// The old names that a key is, or was before a repair.
    pub fn olds_of(&self, name: &str) -> &[&'a str] {
        self.may_be_changed(name).then(|| self.olds.get(name)).flatten().map_or(&[], Vec::as_slice)
    }

    /// Rules out most names without hashing them.
    fn may_be_changed(&self, name: &str) -> bool {
        let (at, bit) = sketch(name);
        self.sketches[at] & bit != 0
    }

    /// How the API spells a field that code has in another case: `tagList` for `tag_list`.
    pub fn spelling(&self, name: &str) -> Option<&str> {
        let fields = self.api.shapes.iter().flat_map(|shape| &shape.fields);
        let spellings = self
            .spellings
            .get_or_init(|| fields.map(|it| (letters(&it.name).collect(), it.name.clone())).collect());
        // A rename may be one of case alone.
        spellings
            .get(&letters(name).collect::<String>())
            .map(String::as_str)
            .filter(|_| self.olds_of(name).is_empty())
    }

    pub fn shape_named(&self, name: &str) -> Option<ShapeId> {
        self.by_name.get(name).copied()
    }

    /// The change to a shape's field, if it has one.
    pub fn change(&self, shape: ShapeId, name: &str) -> Option<usize> {
        let holders = &self.changed.get(name)?.holders;
        holders.binary_search_by_key(&shape, |holder| holder.0).ok().and_then(|at| holders[at].1)
    }

    /// The operation that a generated client's function is named after.
    pub fn operation_named(&self, name: &str, scratch: &mut String) -> Option<usize> {
        // Every id here has several words, so a name with one is none of them.
        if !name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'_') {
            return None;
        }
        scratch.clear();
        scratch.extend(letters(name));
        let hook =
            scratch.strip_prefix("use").map(|s| s.trim_end_matches("query").trim_end_matches("mutation"));
        hook.and_then(|hook| self.operation_ids.get(hook))
            .or_else(|| self.operation_ids.get(scratch))
            .copied()
    }

    fn outline_shapes(&mut self) {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        for field in self.api.shapes.iter().flat_map(|shape| &shape.fields) {
            *counts.entry(&field.name).or_default() += 1;
        }
        let everywhere = (self.api.shapes.len() / 4).max(8);
        let weight =
            |name, count| if count > everywhere || words::rarity(name) == Rarity::Common { 1 } else { 3 };
        let weights: FxHashMap<_, _> = counts.into_iter().map(|(name, n)| (name, weight(name, n))).collect();
        for shape in &self.api.shapes {
            let keys = shape.fields.iter().map(|field| {
                (field.name.as_str(), Key { value: Some(&field.value), weight: weights[field.name.as_str()] })
            });
            let (keys, size) = (keys.collect(), shape.fields.len());
            self.outlines.push(Outline { keys, size, label: &shape.name, ..Outline::default() });
        }
        for change in self.changes {
            let keys = &mut self.outlines[change.shape].keys;
            if let (Some(new), Some(&key)) = (&change.new, keys.get(change.old.as_str())) {
                keys.entry(new).or_insert(key);
            }
        }
    }

    /// Sets a flag on every shape that one side of an operation holds.
    fn mark(
        &mut self,
        side: fn(&Operation) -> &Value,
        flag: for<'o> fn(&'o mut Outline<'a>) -> &'o mut bool,
    ) {
        let mut waiting: Vec<_> = self.api.operations.iter().flat_map(|op| &side(op).shapes).collect();
        while let Some(&shape) = waiting.pop() {
            if !std::mem::replace(flag(&mut self.outlines[shape]), true) {
                waiting.extend(self.api.shapes[shape].fields.iter().flat_map(|field| &field.value.shapes));
            }
        }
    }

    fn call(&mut self, name: String, shape: ShapeId, how: Called) {
        if !name.is_empty() && !words::is_vague(&name) {
            let shapes = self.called.entry(name).or_default();
            if shapes.last() != Some(&(shape, how)) {
                shapes.push((shape, how));
            }
        }
    }

    fn name_shapes(&mut self) {
        let api = self.api;
        for (at, shape) in api.shapes.iter().enumerate() {
            let nouns = words::nouns(shape.name.rsplit('.').next().unwrap_or_default());
            let core = words::core(&nouns);
            self.call(nouns.concat(), at, Called::Exactly);
            self.call(core.concat(), at, Called::Loosely);
            match core[..] {
                [_, .., last] => self.call(last.into(), at, Called::Partly),
                [long] if long.len() >= 10 => {
                    (3..=4).for_each(|end| self.call(long[..end].into(), at, Called::Partly))
                }
                _ => {}
            }
            for field in &shape.fields {
                for &held in &field.value.shapes {
                    self.call(words::nouns(&field.name).concat(), held, Called::Exactly);
                    if self.outlines[held].label.is_empty() {
                        self.outlines[held].label = &field.name;
                    }
                }
            }
        }
        // An inline reply goes by the name of its resource.
        for operation in &api.operations {
            let resource =
                operation.path.rsplit('/').find(|segment| !segment.contains('{')).unwrap_or_default();
            for &shape in operation.returns.shapes.iter().chain(&operation.takes.shapes) {
                if api.shapes[shape].name.is_empty() {
                    self.call(words::nouns(resource).concat(), shape, Called::Loosely);
                }
            }
        }
    }

    /// A query parameter keeps its name, so a set of them is a rival of the shape that lost it.
    fn outline_queries(&mut self) {
        for operation in &self.api.operations {
            if operation.query.iter().any(|name| self.changes.iter().any(|change| change.old == *name)) {
                let keys = operation.query.iter().map(|name| (name.as_str(), Key { value: None, weight: 2 }));
                let (keys, size) = (keys.collect(), operation.query.len());
                self.outlines.push(Outline { keys, size, is_query: true, ..Outline::default() });
                for name in ["query", "param", "filter", "search", "criteria", "config", "option"] {
                    self.call(name.into(), self.outlines.len() - 1, Called::Exactly);
                }
            }
        }
    }

    fn list_changed(&mut self) {
        let by_field: FxHashMap<_, _> = self
            .changes
            .iter()
            .enumerate()
            .map(|(at, change)| ((change.shape, change.old.as_str()), at))
            .collect();
        for change in self.changes {
            let old = change.old.as_str();
            for name in change.new.iter().chain([&change.old]) {
                let (at, bit) = sketch(name);
                self.sketches[at] |= bit;
                let olds = self.olds.entry(name).or_default();
                if !olds.contains(&old) {
                    olds.push(old);
                }
            }
            self.changed.entry(old).or_insert_with(|| {
                let holders = self.outlines.iter().enumerate().filter_map(|(shape, outline)| {
                    let change = by_field.get(&(shape, old)).copied();
                    (change.is_some() || outline.keys.contains_key(old)).then_some((shape, change))
                });
                Changed { rarity: words::rarity(old), holders: holders.collect() }
            });
        }
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase().into())
}

/// A name's first letter as an index, and its length as a bit.
fn sketch(name: &str) -> (usize, u32) {
    (usize::from(name.bytes().next().unwrap_or(0) % 32), 1 << (name.len() % 32))
}
