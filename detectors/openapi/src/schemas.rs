//! Builds the graph of schemas. A queue stands in for recursion, so no cycle or chain overflows the stack.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    Field, Kinds, Schema, SchemaId,
    references::{Files, MAX_HOPS, Node},
};

/// Counted after `allOf` is merged in, which can multiply them.
const MAX_PARTS: usize = 1_000_000;
/// Keywords that shape an object or a list, where others only annotate or narrow.
const SHAPING: [&str; 9] = [
    "$ref",
    "allOf",
    "oneOf",
    "anyOf",
    "properties",
    "items",
    "additionalProperties",
    "patternProperties",
    "required",
];
const CONSTRAINTS: [&str; 5] = ["pattern", "minLength", "maxLength", "minimum", "maximum"];

pub struct Schemas<'a> {
    pub files: Files<'a>,
    pub all: Vec<Schema>,
    /// Whether any schema says `nullable`, which only OpenAPI 3.0 defines.
    pub says_nullable: bool,
    ids: HashMap<*const Value, SchemaId>,
    names: HashMap<String, usize>,
    queue: VecDeque<(SchemaId, Node<'a>)>,
    parts: usize,
}

/// A schema while its parts are merged.
#[derive(Default)]
struct Draft<'a> {
    schema: Schema,
    fields: IndexMap<&'a str, Field>,
    required: HashSet<&'a str>,
    merged: HashSet<*const Value>,
}

impl<'a> Schemas<'a> {
    pub fn new(files: Files<'a>) -> Self {
        let (ids, names, queue) = Default::default();
        Self { files, all: Vec::new(), says_nullable: false, ids, names, queue, parts: 0 }
    }

    /// The schema at `node`, called `place` unless it has a name. [`Self::finish`] fills it in.
    pub fn intern(&mut self, node: Node<'a>, place: &str) -> SchemaId {
        self.field(node, place).schema
    }

    pub fn finish(&mut self) -> Result<(), String> {
        while let Some((id, node)) = self.queue.pop_front() {
            let mut draft = Draft { schema: self.all[id].clone(), ..Draft::default() };
            self.merge(id, &mut draft, node, 0);
            if self.parts > MAX_PARTS {
                return Err(format!("it has more than the limit of {MAX_PARTS} fields and parts of schemas"));
            }
            let Draft { schema, fields, required, .. } = draft;
            let fields = fields.into_iter().map(|(name, field)| Field {
                name: name.to_owned(),
                required: field.required || required.contains(name),
                ..field
            });
            self.all[id] = with_implied_kinds(Schema { fields: fields.collect(), ..schema });
        }
        Ok(())
    }

    /// Looks through references and wrappers, gathering what they say on the way. The outermost wins.
    fn field(&mut self, mut node: Node<'a>, place: &str) -> Field {
        let (mut field, mut name) = (Field::default(), node.name);
        for _ in 0..MAX_HOPS {
            self.annotate(&mut field, node);
            let inner = match wrapped(node) {
                Some(inner) if inner.identity() != node.identity() => Some(inner),
                Some(_) => node.text("$ref").and_then(|reference| self.files.follow(node, reference)),
                None => return Field { schema: self.id(node, name, place), ..field },
            };
            let Some(inner) = inner else { return Field { schema: self.unresolved(place), ..field } };
            // A file's name serves only where the spec gives no other.
            let whole_file = node.text("$ref").is_some_and(|reference| !reference.contains('#'));
            name = if whole_file { name.or(inner.name) } else { inner.name.or(name) };
            node = inner;
        }
        self.files.note_circle(node);
        Field { schema: self.unresolved(place), ..field }
    }

    fn annotate(&mut self, field: &mut Field, node: Node<'a>) {
        let notes = node.list("allOf").filter(|part| !says_something(*part));
        for node in [node].into_iter().chain(notes) {
            self.says_nullable |= node.flag("nullable");
            field.nullable |= allows_null(node) || branches(node).any(allows_null);
            field.read_only |= node.flag("readOnly");
            field.write_only |= node.flag("writeOnly") || node.text("format") == Some("password");
            field.required |= node.flag("required");
            if field.description.is_empty() {
                field.description = node.text("description").unwrap_or_default().to_owned();
            }
            if field.example.is_none() {
                let example = node.get("example").or_else(|| node.list("examples").next());
                field.example =
                    example.map(|example| example.value).filter(|value| is_scalar(value)).cloned();
            }
        }
    }

    fn id(&mut self, node: Node<'a>, name: Option<&str>, place: &str) -> SchemaId {
        if let Some(&id) = self.ids.get(&node.identity()) {
            return id;
        }
        let id = self.add(name.unwrap_or(place), Schema { named: name.is_some(), ..Schema::default() });
        self.ids.insert(node.identity(), id);
        self.queue.push_back((id, node));
        id
    }

    fn unresolved(&mut self, place: &str) -> SchemaId {
        self.add(place, Schema { unresolved: true, ..Schema::default() })
    }

    fn add(&mut self, name: &str, schema: Schema) -> SchemaId {
        let count = self.names.entry(name.to_owned()).or_default();
        *count += 1;
        let name = if *count == 1 { name.to_owned() } else { format!("{name} ({count})") };
        self.all.push(Schema { name, ..schema });
        self.all.len() - 1
    }

    fn merge(&mut self, id: SchemaId, draft: &mut Draft<'a>, node: Node<'a>, depth: usize) {
        self.parts += 1;
        if !draft.merged.insert(node.identity()) || self.parts > MAX_PARTS {
            return;
        }
        if depth > MAX_HOPS {
            let reason = format!("its allOf is nested deeper than the limit of {MAX_HOPS}");
            self.files.unresolved.insert(draft.schema.name.clone(), reason);
            draft.schema.unresolved = true;
            return;
        }
        if let Some(reference) = node.text("$ref") {
            match self.files.follow(node, reference) {
                Some(target) => self.merge(id, draft, target, depth + 1),
                None => draft.schema.unresolved = true,
            }
        }
        for part in node.list("allOf") {
            self.merge(id, draft, part, depth + 1);
        }
        self.merge_variants(id, draft, node, depth);
        self.merge_contents(draft, node);
        merge_scalar(&mut draft.schema, node);
    }

    fn merge_variants(&mut self, id: SchemaId, draft: &mut Draft<'a>, node: Node<'a>, depth: usize) {
        let mut nodes: Vec<_> = branches(node).filter(|&branch| says_something(branch)).collect();
        if let [only] = nodes[..] {
            return self.merge(id, draft, only, depth + 1);
        }
        if nodes.is_empty() && depth == 0 {
            let mapping = node.get("discriminator").and_then(|discriminator| discriminator.get("mapping"));
            let targets = mapping.into_iter().flat_map(Node::entries).filter_map(|(_, to)| to.value.as_str());
            nodes =
                targets.filter(|to| to.contains('#')).filter_map(|to| self.files.follow(node, to)).collect();
        }
        let place = |index: usize| format!("{} variant {}", draft.schema.name, index + 1);
        let mut variants: Vec<_> =
            nodes.iter().enumerate().map(|(i, &node)| self.intern(node, &place(i))).collect();
        // A child that extends its parent is not also each of its siblings.
        if depth == 0 || !variants.contains(&id) {
            variants.retain(|&variant| variant != id);
            draft.schema.variants.extend(variants);
        }
    }

    fn merge_contents(&mut self, draft: &mut Draft<'a>, node: Node<'a>) {
        let owner = draft.schema.name.clone();
        draft.required.extend(node.list("required").filter_map(|name| name.value.as_str()));
        for (name, property) in node.get("properties").into_iter().flat_map(Node::entries) {
            self.parts += 1;
            match draft.fields.get_mut(name) {
                Some(inherited) if !says_something(property) => self.annotate(inherited, property),
                _ => {
                    let field = self.field(property, &format!("{owner}.{name}"));
                    draft.fields.insert(name, Field { declaration: property.identity().addr(), ..field });
                }
            }
        }
        if let Some(items) = node.get("items").filter(|items| items.value.is_object()) {
            draft.schema.items = Some(self.intern(items, &format!("{owner}[]")));
        }
        let patterned = node.get("patternProperties").and_then(|patterns| Some(patterns.entries().next()?.1));
        if let Some(others) = node.get("additionalProperties").filter(|it| it.value != false).or(patterned) {
            draft.schema.others = Some(self.intern(others, &format!("{owner}.*")));
        }
    }
}

fn merge_scalar(schema: &mut Schema, node: Node) {
    let types = node.get("type").into_iter().chain(node.list("type")).filter_map(|name| name.value.as_str());
    let kinds = types.map(Kinds::named).fold(Kinds::ANY, Kinds::or);
    if !kinds.is_any() {
        schema.kinds = kinds;
    }
    let choices = node.list("enum").chain(node.get("const")).map(|choice| choice.value);
    let choices: Vec<_> = choices.filter(|choice| is_scalar(choice)).cloned().collect();
    if !choices.is_empty() {
        schema.choices = choices;
    }
    if let Some(format) = node.text("format") {
        schema.format = format.to_owned();
    }
    for (key, limit) in CONSTRAINTS.iter().filter_map(|key| Some((key, node.value.get(key)?))) {
        schema.constraints += &format!("{key}={limit} ");
    }
}

fn with_implied_kinds(mut schema: Schema) -> Schema {
    if schema.kinds.is_any() {
        schema.kinds = match &schema {
            Schema { items: Some(_), .. } => Kinds::ARRAY,
            Schema { fields, others, .. } if !fields.is_empty() || others.is_some() => Kinds::OBJECT,
            Schema { choices, .. } => choices.iter().map(Kinds::of).fold(Kinds::ANY, Kinds::or),
        };
    }
    schema
}

/// What `node` only wraps: itself if it is a bare reference, or its one part or one branch that is not null.
fn wrapped(node: Node) -> Option<Node> {
    let mut shaping =
        SHAPING.iter().filter(|key| node.value.get(key).is_some_and(|value| !value.is_boolean()));
    let (Some(&key), None) = (shaping.next(), shaping.next()) else { return None };
    if node.get("enum").or(node.get("const")).is_some() {
        return None;
    }
    if key == "$ref" {
        return node.text(key).map(|_| node);
    }
    let mut parts = node.list(key).filter(|&part| says_something(part) || part.get("required").is_some());
    match (key, parts.next(), parts.next()) {
        ("allOf" | "oneOf" | "anyOf", Some(only), None) => Some(only),
        _ => None,
    }
}

fn branches(node: Node) -> impl Iterator<Item = Node> {
    node.list("oneOf").chain(node.list("anyOf"))
}

/// Whether it describes a value other than null.
fn says_something(node: Node) -> bool {
    let not_null = |value: &Value| !value.is_null() && value != "null";
    let stated = |key| match node.value.get(key) {
        Some(Value::Array(values)) => values.iter().any(not_null),
        value => value.is_some_and(not_null),
    };
    let only_null = node.get("enum").is_some() && !stated("enum");
    !only_null
        && SHAPING.into_iter().filter(|&key| key != "required").chain(["type", "enum", "const"]).any(stated)
}

fn allows_null(node: Node) -> bool {
    let mut types = node.get("type").into_iter().chain(node.list("type"));
    node.flag("nullable")
        || node.flag("x-nullable")
        || types.any(|name| name.value.is_null() || name.value == "null")
        || node.list("enum").chain(node.get("const")).any(|choice| choice.value.is_null())
}

pub fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}
