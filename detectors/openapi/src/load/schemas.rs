//! Builds the graph of schemas. A queue stands in for recursion, so no cycle or chain overflows the stack.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use indexmap::{IndexMap, IndexSet};

use super::{
    keywords::{
        allows_null, branches, deprecation, is_scalar, merge_scalar, says_something, sentence_as_title,
        with_implied_kinds, wrapped,
    },
    references::{Files, Identity, MAX_HOPS, Node},
};
use crate::{
    kinds::Kinds,
    schema::{Discriminator, Field, Schema, SchemaId},
};

/// Counted after `allOf` is merged in, which can multiply them.
const MAX_PARTS: usize = 1_000_000;

pub struct Schemas<'a> {
    pub files: Files<'a>,
    pub all: Vec<Schema>,
    /// Whether any schema says `nullable`, which only OpenAPI 3.0 defines.
    pub says_nullable: bool,
    /// The entry file's schemas by name, which is how a discriminator may refer to them.
    pub declared: HashMap<&'a str, SchemaId>,
    /// Each `type` that JSON does not have, and the first schema that names it.
    pub unknown_types: BTreeMap<&'a str, String>,
    blank: Option<SchemaId>,
    ids: HashMap<Identity, SchemaId>,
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
    merged: HashSet<Identity>,
}

impl<'a> Schemas<'a> {
    pub fn new(files: Files<'a>) -> Self {
        let (declared, unknown_types, ids, names, queue) = Default::default();
        Self {
            files,
            all: Vec::new(),
            says_nullable: false,
            declared,
            unknown_types,
            blank: None,
            ids,
            names,
            queue,
            parts: 0,
        }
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
        self.complete_discriminators();
        Ok(())
    }

    /// A discriminator with no variants chooses among the schemas that extend its own. A variant that
    /// its mapping leaves out goes by the values that its own field allows, or else by its name.
    fn complete_discriminators(&mut self) {
        let mut children = HashMap::<_, Vec<_>>::new();
        for (id, schema) in self.all.iter().enumerate().filter(|(_, schema)| schema.named) {
            schema.parents.iter().for_each(|&parent| children.entry(parent).or_default().push(id));
        }
        for id in 0..self.all.len() {
            let Some(mut discriminator) = self.all[id].discriminator.take() else { continue };
            if self.all[id].variants.is_empty() {
                self.all[id].variants = children.remove(&id).unwrap_or_default();
            }
            let mapped: HashSet<_> = discriminator.mapping.iter().map(|&(_, variant)| variant).collect();
            for &variant in self.all[id].variants.iter().filter(|variant| !mapped.contains(variant)) {
                let schema = &self.all[variant];
                let tags =
                    schema.field(&discriminator.field).map_or(&[][..], |it| &self.all[it.schema].choices);
                let tag = match tags {
                    [only] => only.as_str(),
                    [] => schema.named.then_some(schema.name.as_str()),
                    _ => tags.iter().filter_map(|tag| tag.as_str()).find(|&tag| tag == schema.name),
                };
                discriminator.mapping.extend(tag.map(|tag| (tag.to_owned(), variant)));
            }
            self.all[id].discriminator = Some(discriminator);
        }
    }

    /// Looks through references and wrappers, gathering what they say on the way. The outermost wins.
    pub fn field(&mut self, mut node: Node<'a>, place: &str) -> Field {
        let (mut field, mut name) = (Field::default(), node.name);
        for _ in 0..MAX_HOPS {
            self.annotate(&mut field, node);
            let inner = match wrapped(node) {
                Some(inner) if inner.identity() != node.identity() => Some(inner),
                Some(_) => node.reference().and_then(|reference| self.files.follow(node, reference)),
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

    pub fn annotate(&mut self, field: &mut Field, node: Node<'a>) {
        let notes = node.list("allOf").filter(|part| !says_something(*part));
        for node in [node].into_iter().chain(notes) {
            self.says_nullable |= node.flag("nullable");
            field.nullable |= allows_null(node) || branches(node).any(allows_null);
            field.read_only |= node.flag("readOnly");
            field.write_only |= node.flag("writeOnly");
            field.required |= node.flag("required");
            if field.description.is_empty() {
                field.description = node
                    .text("description")
                    .or_else(|| sentence_as_title(node))
                    .unwrap_or_default()
                    .to_owned();
            }
            field.default = field
                .default
                .take()
                .or_else(|| node.value.get("default").filter(|it| !it.is_null()).cloned());
            field.deprecation = field.deprecation.take().or_else(|| deprecation(node));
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

    /// A schema that the spec does not write as one.
    pub fn implied(&mut self, place: &str, schema: Schema) -> SchemaId {
        self.add(place, with_implied_kinds(schema))
    }

    /// Whether it stands for a body that has no schema.
    pub fn is_blank(&self, id: SchemaId) -> bool {
        self.blank == Some(id)
    }

    /// The schema of every body that has none.
    pub fn blank(&mut self) -> SchemaId {
        let id = self.blank.unwrap_or_else(|| self.add("any body", Schema::default()));
        *self.blank.insert(id)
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
        let node = node.entered();
        if let Some(reference) = node.reference() {
            match self.files.follow(node, reference) {
                Some(target) => {
                    // A generic parent has no meaning outside the schema that fills it in.
                    if let (Some(name), (_, None)) = (target.name, target.identity()) {
                        draft.schema.parents.push(self.intern(target, name));
                    }
                    self.merge(id, draft, target, depth + 1);
                }
                None => draft.schema.unresolved = true,
            }
        }
        for part in node.list("allOf") {
            self.merge(id, draft, part, depth + 1);
        }
        self.merge_variants(id, draft, node, depth);
        self.merge_contents(draft, node);
        merge_scalar(&mut draft.schema, node);
        if let Some(name) =
            node.text("type").filter(|name| Kinds::named(name).is_any() && !["null", "file"].contains(name))
        {
            self.unknown_types.entry(name).or_insert_with(|| draft.schema.name.clone());
        }
    }

    fn merge_variants(&mut self, id: SchemaId, draft: &mut Draft<'a>, node: Node<'a>, depth: usize) {
        let nodes: Vec<_> = branches(node).filter(|&branch| says_something(branch)).collect();
        if let [only] = nodes[..] {
            return self.merge(id, draft, only, depth + 1);
        }
        let place = |index: usize| format!("{} variant {}", draft.schema.name, index + 1);
        let mut variants: Vec<_> =
            nodes.iter().enumerate().map(|(i, &node)| self.intern(node, &place(i))).collect();
        // A child that extends its parent is not also each of its siblings.
        if depth > 0 && (variants.is_empty() || variants.contains(&id)) {
            return;
        }
        if let Some(discriminator) = self.discriminator(node) {
            if variants.is_empty() {
                variants.extend(IndexSet::<_>::from_iter(
                    discriminator.mapping.iter().map(|&(_, variant)| variant),
                ));
            }
            draft.schema.discriminator = Some(discriminator);
        }
        variants.retain(|&variant| variant != id);
        draft.schema.variants.extend(variants);
        draft.schema.exclusive |= node.get("oneOf").is_some();
    }

    fn discriminator(&mut self, node: Node<'a>) -> Option<Discriminator> {
        let declared = node.get("discriminator")?;
        let field = declared.value.as_str().or(declared.text("propertyName"))?.to_owned();
        let mut mapping = Vec::new();
        for (tag, target) in declared.get("mapping").into_iter().flat_map(Node::entries) {
            let Some(target) = target.value.as_str() else { continue };
            let variant = match self.declared.get(target) {
                Some(&variant) => Some(variant),
                None if target.contains(['#', '/', '.']) => {
                    self.files.follow(node, target).map(|variant| self.intern(variant, target))
                }
                None => None,
            };
            mapping.extend(variant.map(|variant| (tag.to_owned(), variant)));
        }
        Some(Discriminator { field, mapping })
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
                    draft.fields.insert(name, Field { declaration: property.identity().0.addr(), ..field });
                }
            }
        }
        if let Some(items) = node.get("items").filter(|items| items.value.is_object()) {
            let items = self.field(items, &format!("{owner}[]"));
            (draft.schema.items, draft.schema.holds_null) = (Some(items.schema), items.nullable);
        }
        let patterned = node.get("patternProperties").and_then(|patterns| Some(patterns.entries().next()?.1));
        let free = node.get("additionalProperties").or(node.get("unevaluatedProperties"));
        if let Some(others) = free.filter(|it| it.value != false).or(patterned) {
            let others = self.field(others, &format!("{owner}.*"));
            (draft.schema.others, draft.schema.holds_null) = (Some(others.schema), others.nullable);
        }
    }
}
