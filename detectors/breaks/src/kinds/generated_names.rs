//! An operation or a schema has a new name, and so has what is generated from it.

use thymus_openapi::change::Endpoint;
use thymus_syntax::{Kind, Node, Role};
use thymus_uses::spelling::letters;
use thymus_uses::{Client, Evidence, Verdict};

use super::names::{rename, respell};
use crate::app::{Place, Remedy};
use crate::calls::Via;
use crate::calls::generated::{is_of_client, origin};
use crate::code::nodes::{Syntax, has_word};
use crate::code::scope::Binding;
use crate::tracing::Tracing;

pub fn operation<'a>(tracing: &Tracing<'_, 'a>, old: &Endpoint, new: &str) -> Vec<Place> {
    let (Some(operation), code, routes) = (tracing.api.operation(old), tracing.code, &tracing.api.routes)
    else {
        return Vec::new();
    };
    let mut calls = tracing.calls.to(operation);
    calls.retain(|it| it.route == operation && routes.of_function(it.shown.text()) == Some(operation));
    let Some(client) =
        calls.iter().find_map(|it| if let Via::Function(client) = &it.via { Some(client) } else { None })
    else {
        return Vec::new();
    };
    let old_names = routes.names(operation);
    let new_names = tracing
        .api
        .routes_of(operation)
        .map(|it| routes.names(it))
        .find(|it| it.first().is_some_and(|it| it == new))
        .unwrap_or_default();
    let renamed = |name: Node| {
        let pairs = [(old_names.first(), new_names.first()), (old_names.last(), new_names.last())];
        pairs.into_iter().find_map(|(old, new)| respell(name.text(), old?, new?))
    };
    let is_called = |name: Node<'a>| calls.iter().find(|it| it.shown == name).map(|it| it.verdict.clone());
    let is_sure = calls.iter().any(|it| matches!(it.verdict, Verdict::Use(_)));
    // Its declarations, its imports, its stand-ins and the types that are named after it.
    let follows = |name: Node<'a>| {
        let is_type =
            routes.of_type(name.text()) == Some(operation) && name.text().starts_with(char::is_uppercase);
        let is_called_here = || {
            calls.iter().any(|it| std::ptr::eq(it.shown.tree, name.tree) && it.shown.text() == name.text())
        };
        let is_taken = (name.enclosing(Kind::Import).is_some() || name.is_in_pattern()) && is_called_here();
        let is_stand_in = code.is_stub(name) && name.held_by(Kind::Function, Role::Name).is_some();
        is_sure
            && (code.is_generated(name)
                || is_taken
                || is_stand_in
                || is_type && origin(code, expression(name)).is_some())
    };
    let names = code.names_where(|it| routes.of_function(it).or(routes.of_type(it)) == Some(operation));
    let place = |name: Node<'a>| {
        Some((is_called(name).or(follows(name).then_some(Verdict::Use(Evidence::Follows)))?, renamed(name)))
    };
    let mut places = Vec::new();
    for name in names {
        let Some((verdict, new)) = place(name).filter(|it| it.1.as_deref() != Some(name.text())) else {
            continue;
        };
        let place = Place { client: client.clone(), ..code.place(name, verdict) };
        places.push(place.edited(new.map(|new| code.replace(name, new))));
    }
    unless_a_file_has_it(tracing, places, &old.id)
}

pub fn schema(tracing: &Tracing, old: &str, new: &str) -> Vec<Place> {
    let code = tracing.code;
    let mut names = code.spelt(old);
    names.retain(|it| {
        it.text().starts_with(char::is_uppercase) && it.text().contains(char::is_lowercase) && is_type(*it)
    });
    let is_here =
        names.iter().any(|&it| code.is_generated(it) && it.held_by(Kind::Class, Role::Name).is_some());
    let (generated, own): (Vec<_>, Vec<_>) = names.into_iter().partition(|&it| code.is_generated(it));
    let mut used: Vec<_> = own.into_iter().filter(|&it| is_generated_type(tracing, it, is_here)).collect();
    // openapi-typescript's `components["schemas"]["Invoice"]`
    let keys = code.texts_with(old).into_iter().filter(|it| {
        it.text() == old && it.written().before().trim_end_matches(['[', ']', '"', '\'']).ends_with("schemas")
    });
    used.extend(keys);
    if used.iter().all(|&it| code.is_generated(it)) {
        return Vec::new();
    }
    let is_here = !generated.is_empty();
    let mut places = Vec::new();
    for name in used.into_iter().chain(generated) {
        let written = name.text().to_owned();
        let client = if is_here { Client::Generated } else { Client::Outside(String::new()) };
        if respell(&written, old, new).is_some_and(|it| it != written) {
            let place = Place { client, ..code.place(name, Verdict::Use(Evidence::Type(written))) };
            places.push(place.edited(rename(code, name, old, new)));
        }
    }
    unless_a_file_has_it(tracing, places, old)
}

fn expression(name: Node) -> Node {
    name.held_by(Kind::Member, Role::Name).unwrap_or(name)
}

/// Whether a name can be a type's, unlike a field or a key that is spelt the same.
fn is_type(name: Node) -> bool {
    let is_member = name.held_by(Kind::Member, Role::Name).is_some_and(|it| {
        it.receiver().is_some_and(|it| {
            !has_word(it.callee_name(), &["api", "client", "models", "types", "sdk", "schemas"])
        })
    });
    let is_declared = name.role() == Role::Name
        && name.parent().is_some_and(|it| matches!(it.kind(), Kind::Field | Kind::Variant | Kind::Function));
    let is_keyed_type = is_declared && name.ancestors().any(|it| it.callee_name() == "schemas");
    is_keyed_type || !is_member && !is_declared && name.keyed_pair().is_none()
}

/// Whether a type's name stands for the generated type, and not for the app's own or a library's.
fn is_generated_type<'a>(tracing: &Tracing<'_, 'a>, name: Node<'a>, is_here: bool) -> bool {
    let code = tracing.code;
    let import = name
        .enclosing(Kind::Import)
        .or_else(|| code.reaching(name).first().map(|it| it.by).filter(|it| it.is(Kind::Import)));
    let qualifier = name.parent().filter(|it| it.is(Kind::Type)).and_then(|it| it.get(Role::Source));
    let source = import.and_then(|it| it.get(Role::Source)).or(qualifier).map_or("", Node::text);
    let is_from_client =
        has_word(source, &["api", "client", "sdk", "generated", "gen", "openapi", "swagger"])
            || is_of_client(code, expression(name));
    let is_own = |it: &Node<'a>| !code.is_generated(*it) && it.held_by(Kind::Class, Role::Name).is_some();
    let is_declared = code.spelt(name.text()).iter().filter(|it| it.text() == name.text()).any(is_own);
    let is_local = Binding::of(name).is_some_and(|it| !it.by.is(Kind::Import))
        || code.reaching(name).iter().any(|it| !it.by.is(Kind::Import));
    !is_local && !is_declared && (is_from_client || is_here && (source.is_empty() || source.contains("./")))
}

/// A patch cannot rename a file, so a client that has one of the old name has to be generated again.
fn unless_a_file_has_it(tracing: &Tracing, mut places: Vec<Place>, old: &str) -> Vec<Place> {
    let has_file = tracing.code.generated_stems().any(|stem| letters(stem) == letters(old));
    if has_file {
        places.retain(|it| {
            tracing.code.node_at(&it.path, it.offset).is_some_and(|it| !tracing.code.is_generated(it))
        });
        places.iter_mut().for_each(|place| place.remedy = Remedy::ByHand);
    }
    places
}
