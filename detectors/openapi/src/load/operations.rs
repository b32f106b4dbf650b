//! Reads a spec's operations, webhooks and callbacks.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    keywords::{deprecation, is_scalar},
    references::Node,
    schemas::Schemas,
};
use crate::{
    change::Place,
    operation::{Message, Operation, Parameter},
    schema::{Field, Schema},
};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const FORM: &str = "application/x-www-form-urlencoded";

pub struct Operations<'s, 'a> {
    schemas: &'s mut Schemas<'a>,
    root: Node<'a>,
    /// Whether a reference in the operation that is being read led nowhere.
    unresolved: bool,
    unresolved_paths: Vec<String>,
}

impl<'s, 'a> Operations<'s, 'a> {
    /// The operations, the webhooks, and the paths that cannot be read.
    pub fn read(
        schemas: &'s mut Schemas<'a>,
        root: Node<'a>,
    ) -> (Vec<Operation>, Vec<Operation>, Vec<String>) {
        let mut reader = Self { schemas, root, unresolved: false, unresolved_paths: Vec::new() };
        let (mut operations, mut webhooks) = (Vec::new(), Vec::new());
        for (path, item) in reader.entries(root.get("paths")).into_iter().filter(|it| it.0.starts_with('/')) {
            for (operation, node) in reader.path_item(path, item) {
                for (name, callback) in node.get("callbacks").into_iter().flat_map(Node::entries) {
                    let name = format!("{name} of {}", operation.name());
                    let callback = reader.schemas.files.resolve(callback);
                    for (_, item) in callback.into_iter().flat_map(Node::entries) {
                        webhooks.extend(reader.path_item(&name, item).into_iter().map(|it| it.0));
                    }
                }
                operations.push(operation);
            }
        }
        for (name, item) in reader.entries(root.get("webhooks").or(root.get("x-webhooks"))) {
            webhooks.extend(reader.path_item(name.trim_start_matches('/'), item).into_iter().map(|it| it.0));
        }
        (operations, webhooks, reader.unresolved_paths)
    }

    fn entries(&mut self, paths: Option<Node<'a>>) -> Vec<(&'a str, Node<'a>)> {
        let resolved = paths.and_then(|paths| self.schemas.files.resolve(paths));
        self.unresolved_paths.extend((paths.is_some() && resolved.is_none()).then(String::new));
        resolved.into_iter().flat_map(Node::entries).collect()
    }

    fn path_item(&mut self, path: &str, item: Node<'a>) -> Vec<(Operation, Node<'a>)> {
        let Some(item) = self.schemas.files.resolve(item) else {
            self.unresolved_paths.push(path.to_owned());
            return Vec::new();
        };
        let usual = item.entries().filter(|(method, _)| METHODS.contains(method));
        let mut found = Vec::new();
        for (method, node) in
            usual.chain(item.get("additionalOperations").into_iter().flat_map(Node::entries))
        {
            match self.schemas.files.resolve(node) {
                Some(node) => found.push((self.operation(method, path, item, node), node)),
                None => self.unresolved_paths.push(path.to_owned()),
            }
        }
        found
    }

    fn operation(&mut self, method: &str, path: &str, item: Node<'a>, node: Node<'a>) -> Operation {
        let prose = ["summary", "description"].into_iter().filter_map(|key| node.text(key));
        let mut operation = Operation {
            method: method.to_uppercase(),
            path: path.to_owned(),
            id: node.text("operationId").unwrap_or_default().to_owned(),
            description: prose.collect::<Vec<_>>().join("\n"),
            server: server(node)
                .or_else(|| server(item))
                .filter(|own| Some(own) != server(self.root).as_ref()),
            deprecation: deprecation(node),
            stability: node.text("x-stability-level").map(str::to_lowercase),
            security: self.security(node),
            ..Operation::default()
        };
        let name = operation.name();
        self.request(&mut operation, item, node);
        let replies = node.get("responses").and_then(|replies| self.resolve(replies));
        let replies: Vec<_> =
            replies.into_iter().flat_map(Node::entries).filter(|it| !it.0.starts_with("x-")).collect();
        for &(status, reply) in &replies {
            let status = if status == "default" && replies.len() == 1 {
                "2XX".into()
            } else {
                status.replace('x', "X")
            };
            let media_types = self.media_types(node, "produces");
            let Some(message) = self.message(reply, &format!("{name} {status}"), &media_types) else {
                continue;
            };
            if let Some(body) = self.with_data(&message, false) {
                if status.starts_with('2') && operation.media_type.is_empty() {
                    operation.media_type = body.name.clone();
                }
                operation.replies.push((status.clone(), body.schema));
            }
            operation.gives.push((status, message));
        }
        operation.unresolved = std::mem::take(&mut self.unresolved);
        operation
    }

    /// Swagger 2.0 lists the body, or each field of a form, among the parameters.
    fn request(&mut self, operation: &mut Operation, item: Node<'a>, node: Node<'a>) {
        let name = operation.name();
        let (place, media_types) = (format!("{name} request"), self.media_types(node, "consumes"));
        let mut form = Vec::new();
        for declared in item.list("parameters").chain(node.list("parameters")) {
            let Some(resolved) = self.resolve(declared) else { continue };
            match resolved.text("in") {
                Some("body") => operation.takes = self.message(resolved, &place, &media_types),
                Some("formData") => form.push(Field {
                    declaration: resolved.identity().0.addr(),
                    ..self.parameter(resolved, &place).field
                }),
                _ => {
                    let new = self.parameter(resolved, &name);
                    operation.parameters.retain(|old| (&old.name, old.place) != (&new.name, new.place));
                    operation.parameters.push(new);
                }
            }
        }
        if let Some(declared) = node.get("requestBody") {
            operation.takes = self.message(declared, &place, &media_types);
        } else if !form.is_empty() {
            let required = form.iter().any(|field| field.required);
            let schema = self.schemas.implied(&place, Schema { fields: form, ..Schema::default() });
            let name = media_types.into_iter().find(|name| name.contains("form")).unwrap_or(FORM).to_owned();
            let bodies = vec![Field { name, schema, ..Field::default() }];
            operation.takes = Some(Message { required, bodies, headers: Vec::new() });
        }
        operation.request =
            operation.takes.as_ref().and_then(|it| self.with_data(it, true)).map(|it| it.schema);
    }

    /// `media_types` are those of Swagger 2.0, where one schema serves for all.
    fn message(&mut self, node: Node<'a>, place: &str, media_types: &[&'a str]) -> Option<Message> {
        let node = self.resolve(node)?;
        let place = node.name.unwrap_or(place);
        let mut holders: Vec<_> = match (node.get("content"), node.get("schema")) {
            (Some(content), _) => content.entries().collect(),
            (None, Some(_)) => media_types.iter().map(|&name| (name, node)).collect(),
            (None, None) => Vec::new(),
        };
        holders.sort_by_key(|(name, _)| media_rank(name));
        let mut message = Message { required: node.flag("required"), ..Message::default() };
        for (name, holder) in holders {
            let Some(holder) = self.resolve(holder) else { continue };
            let schema = holder.get("schema").or(holder.get("itemSchema"));
            let body = match schema.filter(|schema| schema.text("type") != Some("file")) {
                Some(schema) => self.schemas.field(schema, place),
                None => Field { schema: self.schemas.blank(), ..Field::default() },
            };
            message.bodies.push(Field { name: name.to_owned(), required: false, ..body });
        }
        for (name, header) in node.get("headers").into_iter().flat_map(Node::entries) {
            let Some(header) = self.resolve(header) else { continue };
            message.headers.push(self.value(header, name, &format!("{place} header {name}")));
        }
        Some(message)
    }

    /// Its JSON body, or with `forms` its form too.
    fn with_data<'m>(&self, message: &'m Message, forms: bool) -> Option<&'m Field> {
        // Swagger 2.0 gives a schema only to data, whatever it says of media types.
        let worst = media_rank(if self.root.get("swagger").is_some() {
            ""
        } else if forms {
            FORM
        } else {
            "*/*"
        });
        message
            .bodies
            .iter()
            .find(|body| media_rank(&body.name) <= worst && !self.schemas.is_blank(body.schema))
    }

    fn media_types(&self, node: Node<'a>, key: &str) -> Vec<&'a str> {
        let holder = if node.get(key).is_some() { node } else { self.root };
        let mut names: Vec<_> = holder.list(key).filter_map(|name| name.value.as_str()).collect();
        if names.is_empty() {
            names.push("application/json");
        }
        names
    }

    fn parameter(&mut self, node: Node<'a>, owner: &str) -> Parameter {
        let (name, written) = (node.text("name").unwrap_or_default(), node.text("in").unwrap_or_default());
        let place = serde_json::from_value(written.into()).unwrap_or_default();
        let files = &mut self.schemas.files;
        let schema = node.get("schema").and_then(|schema| files.resolve(schema));
        let listed = node.get("examples").and_then(|examples| {
            let first = files.resolve(examples.entries().next()?.1)?;
            first.get("value").or(first.get("dataValue"))
        });
        let stated = |node: Node<'a>| {
            let keyed = ["example", "x-example", "default"].into_iter().filter_map(move |key| node.get(key));
            keyed.chain(node.list("examples")).chain(node.list("enum"))
        };
        let mut examples = listed.into_iter().chain([node].into_iter().chain(schema).flat_map(stated));
        let scalar =
            |value: &Value| Some(value.get(0).unwrap_or(value)).filter(|value| is_scalar(value)).cloned();
        let example = examples.find_map(|example| scalar(example.value));
        let field = self.value(node, name, &format!("{owner} {written} {name}"));
        let required = field.required || place == Place::Path;
        Parameter { place, style: style(node, schema, place), field: Field { example, required, ..field } }
    }

    /// A parameter's or a header's value. In Swagger 2.0 it is its own schema.
    fn value(&mut self, node: Node<'a>, name: &str, place: &str) -> Field {
        let in_content = || node.get("content")?.entries().next()?.1.get("schema");
        let mut field = self.schemas.field(node.get("schema").or_else(in_content).unwrap_or(node), place);
        field.description = node.text("description").map_or(field.description, str::to_owned);
        field.deprecation = deprecation(node).or(field.deprecation);
        Field { name: name.to_owned(), required: node.flag("required"), ..field }
    }

    /// Credentials go by what a client sends, since a scheme's name is only the spec's.
    fn security(&mut self, node: Node<'a>) -> Vec<BTreeSet<String>> {
        let root = self.root;
        let schemes = root
            .get("components")
            .and_then(|it| it.get("securitySchemes"))
            .or(root.get("securityDefinitions"));
        let mut ways = Vec::new();
        for way in if node.get("security").is_some() { node } else { root }.list("security") {
            let mut needs = BTreeSet::new();
            for (name, scopes) in way.entries() {
                let scheme = schemes.and_then(|schemes| self.schemas.files.resolve(schemes.get(name)?));
                let said = |key| scheme.and_then(|scheme| scheme.text(key));
                let credential = match (said("in"), said("name"), said("scheme").or(said("type"))) {
                    (Some(place), Some(name), _) if said("type") == Some("apiKey") => {
                        format!("{place} {name}")
                    }
                    (_, _, kind) => kind.unwrap_or(name).to_owned(),
                };
                let credential = credential.to_lowercase();
                let scopes = scopes.value.as_array().into_iter().flatten().filter_map(Value::as_str);
                needs.extend(scopes.map(|scope| format!("{credential} scope {scope}")));
                needs.insert(credential);
            }
            ways.push(needs);
        }
        if ways.is_empty() { vec![BTreeSet::new()] } else { ways }
    }

    fn resolve(&mut self, node: Node<'a>) -> Option<Node<'a>> {
        let resolved = self.schemas.files.resolve(node);
        self.unresolved |= resolved.is_none();
        resolved
    }
}

pub fn server(node: Node) -> Option<String> {
    servers(node).next().or_else(|| node.text("basePath").map(str::to_owned))
}

/// The address of each server, with its variables at their defaults.
pub fn servers(node: Node) -> impl Iterator<Item = String> {
    node.list("servers").filter_map(|server| {
        let variables = server.get("variables").into_iter().flat_map(Node::entries);
        Some(variables.fold(server.text("url")?.to_owned(), |url, (name, variable)| {
            url.replace(&format!("{{{name}}}"), variable.text("default").unwrap_or_default())
        }))
    })
}

/// Lower for a media type that a client is likelier to read as data.
fn media_rank(name: &str) -> usize {
    let is_stream = ["stream", "ndjson", "jsonl", "seq"].iter().any(|part| name.contains(part));
    let ranks = [
        name.starts_with("application/json") && !is_stream,
        name.contains("json") && !is_stream,
        name.contains("json"),
        name == "*/*",
        name.contains("form"),
    ];
    ranks.iter().position(|&holds| holds).unwrap_or(ranks.len())
}

/// In OpenAPI 3's words, whichever version the spec has.
fn style(node: Node, schema: Option<Node>, place: Place) -> String {
    let usual = if matches!(place, Place::Query | Place::Cookie) { "form" } else { "simple" };
    let (style, explode) = match (schema.unwrap_or(node).text("type"), schema, node.text("collectionFormat"))
    {
        (Some("array" | "object"), Some(_), _) => {
            let style = node.text("style").unwrap_or(usual);
            (style, node.value["explode"].as_bool().unwrap_or(style == "form"))
        }
        (Some("array"), None, Some("multi")) => (usual, true),
        (Some("array"), None, Some("ssv")) => ("spaceDelimited", false),
        (Some("array"), None, Some("pipes")) => ("pipeDelimited", false),
        (Some("array"), None, _) => (usual, false),
        _ => return String::new(),
    };
    if explode { format!("{style}, exploded") } else { style.to_owned() }
}
