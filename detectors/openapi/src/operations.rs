//! Loads a spec: its dialect, its named schemas and its operations.

use serde_json::Value;
use typed_arena::Arena;

use crate::{
    Operation, Parameter, SchemaId, Spec,
    references::{Files, Node, is_url, join, split_origin},
    schemas::{Schemas, is_scalar},
};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Counted once unions within unions are opened, which can multiply them.
const MAX_VARIANTS: usize = 1_000_000;

impl Spec {
    /// Loads Swagger 2.0 or OpenAPI 3 from a path or a URL. `read` is asked once for each of its files.
    pub fn load(source: &str, mut read: impl FnMut(&str) -> Result<String, String>) -> Result<Self, String> {
        let arena = Arena::new();
        let entry = if is_url(source) { source.to_owned() } else { join("", &source.replace('%', "%25")) };
        load(Files::new(&arena, &mut read), &entry)
            .map_err(|why| format!("cannot read the spec {source}: {why}"))
    }
}

fn load(mut files: Files, entry: &str) -> Result<Spec, String> {
    let root = files.open(entry)?;
    let version = version(root)?;
    let mut schemas = Schemas::new(files);

    let named = root.get("components").and_then(|all| all.get("schemas")).or(root.get("definitions"));
    for (name, mut node) in
        named.and_then(|named| schemas.files.resolve(named)).into_iter().flat_map(Node::entries)
    {
        node.name = Some(name);
        schemas.intern(node, name);
    }
    let mut operations = Vec::new();
    let paths = root.get("paths").and_then(|paths| schemas.files.resolve(paths));
    for (path, item) in paths.into_iter().flat_map(Node::entries).filter(|(path, _)| path.starts_with('/')) {
        let Some(item) = schemas.files.resolve(item) else { continue };
        for (method, node) in item.entries().filter(|(method, _)| METHODS.contains(method)) {
            let Some(node) = schemas.files.resolve(node) else { continue };
            operations.push(operation(&mut schemas, method, path, item, node));
        }
    }
    schemas.finish()?;
    if operations.is_empty() && schemas.all.is_empty() {
        return Err("it has no operations and no schemas".into());
    }

    let mixed = schemas.says_nullable && !version.starts_with("3.0");
    let warning = format!("{entry} is version {version} but uses 3.0's `nullable`, which was read as in 3.0");
    let spec = Spec {
        schemas: schemas.all,
        operations,
        base_path: base_path(root),
        files: schemas.files.names,
        unresolved: schemas.files.unresolved.into_iter().collect(),
        warnings: mixed.then_some(warning).into_iter().collect(),
    };
    let within =
        |sum: usize, id| Some(sum + spec.alternatives(id).len() - 1).filter(|&sum| sum <= MAX_VARIANTS);
    match (0..spec.schemas.len()).try_fold(0, within) {
        Some(_) => Ok(spec),
        None => Err(format!("its unions have more than the limit of {MAX_VARIANTS} variants")),
    }
}

fn version(root: Node) -> Result<String, String> {
    let stated = root.get("openapi").or(root.get("swagger")).or(root.get("swaggerVersion"));
    let stated = stated.ok_or("it is not an OpenAPI document: it has no `openapi` or `swagger` key")?.value;
    let version = stated.as_str().map_or_else(|| stated.to_string(), str::to_owned);
    match version.split('.').next() {
        Some("2" | "3") => Ok(version),
        _ => Err(format!("its version is {version}, and only Swagger 2.0 and OpenAPI 3 can be read")),
    }
}

fn base_path(root: Node) -> String {
    let Some(server) = root.list("servers").next() else {
        return root.text("basePath").unwrap_or_default().trim_end_matches('/').to_owned();
    };
    let mut url = server.text("url").unwrap_or_default().to_owned();
    for (name, variable) in server.get("variables").into_iter().flat_map(Node::entries) {
        url = url.replace(&format!("{{{name}}}"), variable.text("default").unwrap_or_default());
    }
    let path = split_origin(&url).1.trim_end_matches('/');
    if path.starts_with('/') { path.to_owned() } else { String::new() }
}

fn operation<'a>(
    schemas: &mut Schemas<'a>,
    method: &str,
    path: &str,
    item: Node<'a>,
    node: Node<'a>,
) -> Operation {
    let mut operation = Operation {
        method: method.to_uppercase(),
        path: path.to_owned(),
        id: node.text("operationId").unwrap_or_default().to_owned(),
        ..Operation::default()
    };
    let name = operation.name();
    let request = format!("{name} request");
    for declared in item.list("parameters").chain(node.list("parameters")) {
        let Some(declared) = schemas.files.resolve(declared) else { continue };
        if declared.text("in") == Some("body") {
            operation.request = body(schemas, declared, &request, false).map(|body| body.0);
        } else {
            let new = parameter(&mut schemas.files, declared);
            operation.parameters.retain(|old| (&old.name, &old.place) != (&new.name, &new.place));
            operation.parameters.push(new);
        }
    }
    if let Some(declared) = node.get("requestBody") {
        operation.request = body(schemas, declared, &request, true).map(|body| body.0);
    }
    let replies: Vec<_> = node.get("responses").into_iter().flat_map(Node::entries).collect();
    for &(status, reply) in replies.iter().filter(|(status, _)| !status.starts_with("x-")) {
        let status =
            if status == "default" && replies.len() == 1 { "2XX".into() } else { status.replace('x', "X") };
        let Some((schema, media_type)) = body(schemas, reply, &format!("{name} {status}"), false) else {
            continue;
        };
        if status.starts_with('2') && operation.media_type.is_empty() {
            operation.media_type = media_type.to_owned();
        }
        operation.replies.push((status, schema));
    }
    operation
}

/// The schema and media type of a JSON body, or with `forms` of a form too.
fn body<'a>(
    schemas: &mut Schemas<'a>,
    node: Node<'a>,
    place: &str,
    forms: bool,
) -> Option<(SchemaId, &'a str)> {
    let node = schemas.files.resolve(node)?;
    let media = |part| node.get("content")?.entries().find(|(name, _)| name.contains(part));
    let (media_type, holder) = match node.get("content") {
        Some(_) => media("json").or(media("*/*")).or(media("form").filter(|_| forms))?,
        None => ("application/json", node),
    };
    let schema = holder.get("schema").filter(|schema| schema.text("type") != Some("file"))?;
    Some((schemas.intern(schema, node.name.unwrap_or(place)), media_type))
}

fn parameter<'a>(files: &mut Files<'a>, node: Node<'a>) -> Parameter {
    let schema = node.get("schema").and_then(|schema| files.resolve(schema));
    let listed =
        node.get("examples").and_then(|examples| files.resolve(examples.entries().next()?.1)?.get("value"));
    let stated = |node: Node<'a>| {
        let keyed = ["example", "x-example", "default"].into_iter().filter_map(move |key| node.get(key));
        keyed.chain(node.list("examples")).chain(node.list("enum"))
    };
    let mut examples = listed.into_iter().chain([node].into_iter().chain(schema).flat_map(stated));
    let scalar =
        |value: &Value| Some(value.get(0).unwrap_or(value)).filter(|value| is_scalar(value)).cloned();
    Parameter {
        name: node.text("name").unwrap_or_default().to_owned(),
        place: node.text("in").unwrap_or_default().to_owned(),
        required: node.flag("required"),
        example: examples.find_map(|example| scalar(example.value)),
    }
}
