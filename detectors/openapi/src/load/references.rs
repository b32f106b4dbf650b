//! Follows `$ref` within and between files, reading each file once and only when it is needed.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use typed_arena::Arena;

use super::document;
use crate::address::join;

const MAX_FILES: usize = 5_000;
/// Longer chains of references are circles.
pub const MAX_HOPS: usize = 64;

/// A value and the file that it is in.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub value: &'a Value,
    file: usize,
    /// Its name, if a reference to a named definition led here.
    pub name: Option<&'a str>,
    /// The outermost schema on the way here that sets a `$dynamicAnchor`, and its file.
    scope: Option<(&'a Value, usize)>,
}

/// A generic schema is another one in each scope.
pub type Identity = (*const Value, Option<*const Value>);

impl<'a> Node<'a> {
    pub fn get(self, key: &str) -> Option<Self> {
        self.value.get(key).map(|value| self.child(value))
    }

    pub fn text(self, key: &str) -> Option<&'a str> {
        self.value.get(key)?.as_str()
    }

    pub fn flag(self, key: &str) -> bool {
        self.value.get(key).and_then(Value::as_bool) == Some(true)
    }

    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.value
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .map(move |value| self.child(value))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value
            .as_object()
            .into_iter()
            .flatten()
            .map(move |(key, value)| (key.as_str(), self.child(value)))
    }

    pub fn identity(self) -> Identity {
        (self.value, self.scope.map(|(scope, _)| std::ptr::from_ref(scope)))
    }

    pub fn reference(self) -> Option<&'a str> {
        self.text("$ref").or_else(|| self.text("$dynamicRef"))
    }

    /// Whether it says what a `$dynamicRef` within it stands for.
    pub fn binds_anchor(self) -> bool {
        let mut definitions = self.get("$defs").into_iter().flat_map(Self::entries);
        self.get("$dynamicAnchor").is_some() || definitions.any(|(_, it)| it.get("$dynamicAnchor").is_some())
    }

    /// Itself, as the scope of what it holds if it is the first to bind an anchor.
    pub fn entered(self) -> Self {
        Self { scope: self.scope.or_else(|| self.binds_anchor().then_some((self.value, self.file))), ..self }
    }

    fn child(self, value: &'a Value) -> Self {
        Self { value, name: None, ..self }
    }
}

#[derive(Default)]
struct Anchors<'a> {
    /// Of two with one name, the first counts.
    by_name: HashMap<&'a str, &'a Value>,
    by_id: HashMap<&'a str, &'a Value>,
}

pub struct Files<'a> {
    arena: &'a Arena<Value>,
    read: &'a mut dyn FnMut(&str) -> Result<String, String>,
    opened: HashMap<String, Result<Node<'a>, String>>,
    /// The anchors and `$id`s within a file or a scope, found when the first is asked for.
    anchors: HashMap<*const Value, Anchors<'a>>,
    pub names: Vec<String>,
    pub unresolved: BTreeMap<String, String>,
}

impl<'a> Files<'a> {
    pub fn new(arena: &'a Arena<Value>, read: &'a mut dyn FnMut(&str) -> Result<String, String>) -> Self {
        let (opened, anchors, names, unresolved) = Default::default();
        Self { arena, read, opened, anchors, names, unresolved }
    }

    pub fn open(&mut self, name: &str) -> Result<Node<'a>, String> {
        if let Some(known) = self.opened.get(name) {
            return known.clone();
        }
        if self.opened.len() >= MAX_FILES {
            return Err(format!("the spec has more than the limit of {MAX_FILES} files"));
        }
        let root = (self.read)(name).and_then(|text| document::parse(&text)).map(|value| {
            self.names.push(name.to_owned());
            Node { value: self.arena.alloc(value), file: self.names.len() - 1, name: None, scope: None }
        });
        self.opened.insert(name.to_owned(), root.clone());
        root
    }

    /// Follows references until a value that is none.
    pub fn resolve(&mut self, mut node: Node<'a>) -> Option<Node<'a>> {
        for _ in 0..MAX_HOPS {
            if node.text("$ref").is_none() {
                return Some(node);
            }
            node = self.follow(node, node.text("$ref")?)?;
        }
        self.note_circle(node);
        None
    }

    pub fn note_circle(&mut self, node: Node) {
        let reference = format!("{}{}", self.names[node.file], node.text("$ref").unwrap_or("#"));
        self.unresolved.insert(reference, "the references go round in a circle".into());
    }

    /// Takes one step. A reference that leads nowhere is noted in `unresolved`.
    pub fn follow(&mut self, from: Node<'a>, reference: &'a str) -> Option<Node<'a>> {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if let Some((scope, file)) = from.scope.filter(|_| from.text("$dynamicRef") == Some(reference))
            && let Some(&value) = self.anchors(scope).by_name.get(fragment)
        {
            return Some(Node { value, file, name: None, scope: None });
        }
        let name = join(&self.names[from.file], file);
        let pointer = percent_decode_str(fragment).decode_utf8_lossy();
        let found = self.root(from, file, &name).and_then(|root| {
            let value = match pointer.chars().next() {
                None | Some('/') => root.value.pointer(pointer.trim_end_matches('/')),
                Some(_) => self.anchors(root.value).by_name.get(&*pointer).copied(),
            };
            Ok(root.child(value.ok_or("there is nothing at that place")?))
        });
        match found {
            Ok(node) => {
                let scope =
                    from.scope.filter(|_| descendants(node.value).any(|it| it["$dynamicRef"].is_string()));
                Some(Node { name: definition_name(file, fragment), scope, ..node })
            }
            Err(reason) => {
                self.unresolved.insert(format!("{name}#{fragment}"), reason);
                None
            }
        }
    }

    /// The schema in the same file whose `$id` is `file`, or else the file `name`.
    fn root(&mut self, from: Node<'a>, file: &str, name: &str) -> Result<Node<'a>, String> {
        let own = self.open(&self.names[from.file].clone())?;
        if file.is_empty() {
            return Ok(own);
        }
        match self.anchors(own.value).by_id.get(file) {
            Some(&value) => Ok(own.child(value)),
            None => self.open(name),
        }
    }

    fn anchors(&mut self, root: &'a Value) -> &Anchors<'a> {
        self.anchors.entry(root).or_insert_with(|| {
            let mut found = Anchors::default();
            for value in descendants(root) {
                if let Some(name) = value["$anchor"].as_str().or(value["$dynamicAnchor"].as_str()) {
                    found.by_name.entry(name).or_insert(value);
                }
                found.by_id.extend(value["$id"].as_str().map(|id| (id, value)));
            }
            found
        })
    }
}

/// The value and all that it holds, in the order of the text.
fn descendants(root: &Value) -> impl Iterator<Item = &Value> {
    let mut left = vec![root];
    std::iter::from_fn(move || {
        let value = left.pop()?;
        let fields = value.as_object().into_iter().flat_map(|map| map.values());
        left.extend(fields.chain(value.as_array().into_iter().flatten()).rev());
        Some(value)
    })
}

fn definition_name<'a>(file: &'a str, fragment: &'a str) -> Option<&'a str> {
    let mut steps = fragment.rsplit('/').filter(|step| !step.is_empty());
    match (steps.next(), steps.next()) {
        (None, _) => file.rsplit('/').next()?.rsplit_once('.').map(|(stem, _)| stem),
        (name, None | Some("schemas" | "definitions" | "$defs" | "responses" | "requestBodies")) => name,
        _ => None,
    }
}
