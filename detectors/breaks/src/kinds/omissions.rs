//! Requests that lack what is now required, or what has a new default.

use thymus_openapi::change::{Change, Direction, Kind as Happened, Part, Place as In};
use thymus_openapi::{Schema, SchemaId, Spec};
use thymus_syntax::{Kind, Language, Node, Role};
use thymus_uses::spelling::letters;
use thymus_uses::{Doubt, Evidence, Verdict};

use super::removed::called;
use super::sent::Parameter;
use crate::api::OperationId;
use crate::app::Place;
use crate::calls::requests::{self, Position, Request};
use crate::calls::slots::Slot;
use crate::calls::{Call, Via};
use crate::code::nodes::{Syntax, has_word, spells};
use crate::tracing::Tracing;

pub fn trace(tracing: &Tracing, change: &Change) -> Vec<Place> {
    let mut places = Vec::new();
    for operation in tracing.api.carriers(change, Direction::Request) {
        for call in
            tracing.calls.to(operation).iter().filter(|it| it.send().is_none_or(|it| it.request.is_some()))
        {
            for request in requests::of(tracing.code, call) {
                places.extend(match &change.part {
                    Part::Field { schema, name } => {
                        let is_whole =
                            |id: &SchemaId| tracing.api.spec.operations[operation].request == Some(*id);
                        let Some(id) = tracing.api.schema(schema) else { continue };
                        let keys = keys_holding(tracing.api.spec, operation, id);
                        let owner =
                            Owner { schema: &tracing.api.spec.schemas[id], is_whole: is_whole(&id), keys };
                        field(tracing, call, &request, &owner, name)
                    }
                    Part::Parameter { .. } => {
                        Vec::from_iter(parameter(tracing, call, &request, &change.part))
                    }
                    _ => Vec::from_iter(body(tracing, call, &request)),
                });
            }
        }
    }
    if let Part::Field { schema, name } = &change.part {
        places.extend(constructions(tracing, schema, name));
    }
    // An app may well be content with a new default.
    let is_default = matches!(change.kind, Happened::DefaultChanged { .. });
    places.retain(|it| it.is_sure() || !is_default);
    places.into_iter().map(|it| Place { clears: it.clears && !is_default, ..it }).collect()
}

/// The schema that has the field, and where it stands in an operation's body.
struct Owner<'s> {
    schema: &'s Schema,
    is_whole: bool,
    /// The keys that hold it, or a list of it.
    keys: Vec<&'s str>,
}

fn keys_holding(spec: &Spec, operation: OperationId, id: SchemaId) -> Vec<&str> {
    let schemas = spec.operations[operation].request.into_iter().flat_map(|it| spec.reachable(it));
    let fields = schemas.flat_map(|it| &spec.schemas[it].fields);
    fields
        .filter(|it| it.schema == id || spec.items(it.schema) == Some(id))
        .map(|it| it.name.as_str())
        .collect()
}

fn at_site<'a>(tracing: &Tracing<'_, 'a>, call: &Call<'a>, request: &Request<'a>, is_seen: bool) -> Place {
    let site = request.site.last_name().filter(|_| request.site != call.node).unwrap_or(call.shown);
    let place = Place { client: called(tracing, call).client, ..tracing.code.place(site, call.verdict()) };
    // A function that is handed on gets its arguments elsewhere.
    let is_handed_on = matches!(call.via, Via::Function(_))
        && !call.node.is(Kind::Call)
        && call.node.tree.language != Language::Ruby;
    if is_seen && !is_handed_on { place } else { Place { verdict: Verdict::Doubt(Doubt::Untraced), ..place } }
}

fn parameter<'a>(
    tracing: &Tracing<'_, 'a>,
    call: &Call<'a>,
    request: &Request<'a>,
    part: &Part,
) -> Option<Place> {
    let parameter = Parameter::of(tracing, part).filter(|it| it.place != In::Path)?;
    if !parameter.in_request(tracing, request).is_empty()
        || has_typed_member(tracing, request, parameter.name)
    {
        return None;
    }
    // A header, and some parameters, are set once for every request.
    let shared =
        tracing.code.texts_with(parameter.name).into_iter().filter(|&it| !tracing.code.is_generated(it));
    if parameter.place != In::Query && { shared }.any(|it| it.text().eq_ignore_ascii_case(parameter.name)) {
        return None;
    }
    let path = &tracing.api.spec.operations[parameter.operation].path;
    let is_positional = matches!(call.via, Via::Function(_))
        && call.node.arguments().filter(|it| !matches!(it.kind(), Kind::Pair | Kind::Map)).count()
            > path.matches('{').count();
    let hides = |(_, at): &(Node, Position)| at.under.is_none() && at.slot == Slot::Query;
    let is_seen = !is_positional
        && !request.opaque.iter().any(hides)
        && !has_unknown_spread(request, None)
        && !is_set_on_client(tracing, parameter.name);
    Some(at_site(tracing, call, request, is_seen))
}

/// Whether a client may add a parameter to every request, by its defaults or by an interceptor.
fn is_set_on_client(tracing: &Tracing, name: &str) -> bool {
    let sets_up = |it: Node| {
        let head =
            it.get(Role::Target).or(it.get(Role::Callee)).or(it.get(Role::Name)).map_or("", Node::text);
        it.is(Kind::Assignment) && head.ends_with(".params")
            || head.ends_with("axios.create")
            || !head.contains('(')
                && has_word(head, &["defaults", "intercept", "interceptor", "interceptors"])
    };
    let mentions = tracing.code.spelt(name).into_iter().chain(tracing.code.texts_with(name));
    mentions
        .filter(|&it| it.text() == name && !tracing.code.is_generated(it))
        .any(|it| it.ancestors().any(sets_up))
}

fn body<'a>(tracing: &Tracing<'_, 'a>, call: &Call<'a>, request: &Request<'a>) -> Option<Place> {
    let may_be_body = |(node, at): &(Node, Position)| {
        at.slot == Slot::Body || at.slot == Slot::Unknown && !is_options(*node)
    };
    let has_one = request.objects.iter().chain(&request.opaque).any(may_be_body)
        || request.keys.iter().any(|it| it.name.text() == "body");
    (!has_one).then(|| at_site(tracing, call, request, true))
}

/// `{ method: "POST", headers }`
fn is_options(object: Node) -> bool {
    object.is(Kind::Map)
        && object.arguments().any(|it| matches!(it.callee_name(), "method" | "headers" | "url"))
}

fn field<'a>(
    tracing: &Tracing<'_, 'a>,
    call: &Call<'a>,
    request: &Request<'a>,
    owner: &Owner,
    name: &str,
) -> Vec<Place> {
    let (schema, is_whole) = (owner.schema, owner.is_whole);
    let is_held =
        |at: &Position| at.under.is_some_and(|under| owner.keys.iter().any(|key| spells(under, key)));
    let is_in_body = |at: &Position| {
        matches!(at.slot, Slot::Body | Slot::Unknown) || at.slot == Slot::Query && call.send().is_none()
    };
    let objects = request.objects.iter().filter(|(object, at)| {
        is_in_body(at) && is_payload(*object, schema, is_whole && at.under.is_none() || is_held(at))
    });
    let objects: Vec<_> = objects.collect();
    let is_level = |at: &Position| {
        objects.iter().any(|it| it.1.under == at.under)
            || objects.is_empty()
            || at.under.is_none() && is_whole
    };
    let is_set = request.keys.iter().any(|key| spells(key.name.text(), name) && is_level(&key.at));
    if is_set || has_typed_member(tracing, request, name) && objects.iter().all(|it| !is_closed(it.0)) {
        return Vec::new();
    }
    let place = |object: Node<'a>| {
        let is_seen = !has_unknown_spread(request, Some(object)) && !is_positional(object);
        let place = tracing
            .code
            .place(object, if is_seen { call.verdict() } else { Verdict::Doubt(Doubt::Untraced) });
        Place { client: called(tracing, call).client, ..place }
    };
    let mut places: Vec<_> = objects.iter().map(|it| place(it.0)).collect();
    // What a helper is given with the generated type is made elsewhere, and found there by that type.
    let is_passed_on =
        request.types.iter().any(|it| letters(it.text()) == letters(&schema.name)) && objects.is_empty();
    let is_far = |it: &&(Node, Position)| !request.site.holds(it.0);
    if objects.iter().any(is_far) || objects.is_empty() && is_whole && !is_passed_on {
        let is_seen = if objects.is_empty() {
            request.opaque.is_empty() && request.objects.iter().all(|it| is_closed(it.0))
        } else {
            places.iter().any(Place::is_sure)
        };
        places.push(at_site(tracing, call, request, is_seen));
    } else if objects.is_empty() && !is_passed_on && request.opaque.iter().any(|it| is_held(&it.1)) {
        places.push(at_site(tracing, call, request, false));
    }
    places
}

/// Whether an object stands for a schema, by its type or by its keys.
fn is_payload(object: Node, schema: &Schema, is_in_its_place: bool) -> bool {
    let keys: Vec<_> = object.arguments().filter(|it| it.is(Kind::Pair)).map(Syntax::callee_name).collect();
    let known =
        keys.iter().filter(|key| schema.fields.iter().any(|it| letters(&it.name) == letters(key))).count();
    let is_named = !object.is(Kind::Map) && letters(object.callee_name()) == letters(&schema.name);
    is_named || known * 2 >= keys.len() && known > usize::from(!is_in_its_place) && !is_options(object)
}

/// A literal, all of whose keys are written in it.
fn is_closed(object: Node) -> bool {
    !object.is(Kind::Call) && object.arguments().all(|it| it.is(Kind::Pair))
}

fn is_positional(object: Node) -> bool {
    !object.is(Kind::Map) && object.arguments().any(|it| !matches!(it.kind(), Kind::Pair | Kind::Spread))
}

fn has_unknown_spread(request: &Request, object: Option<Node>) -> bool {
    let spreads = request.opaque.iter().filter_map(|it| {
        it.0.held_by(Kind::Spread, Role::Value).or(it.0.parent().filter(|it| it.is(Kind::Parameter)))
    });
    { spreads }.any(|it| it.is(Kind::Spread) && object.is_none_or(|object| it.parent() == Some(object)))
        || object.is_some_and(|it| {
            it.arguments().any(|it| it.is(Kind::Spread))
                && !request.opaque.is_empty()
                && request.opaque.iter().any(|it| it.0.is(Kind::Parameter))
        })
}

/// Whether one of the app's own types that a request is given has a member of that name.
fn has_typed_member<'a>(tracing: &Tracing<'_, 'a>, request: &Request<'a>, name: &str) -> bool {
    let has_it = |class: Node| {
        class
            .descendants()
            .any(|it| matches!(it.kind(), Kind::Field | Kind::Text) && spells(it.callee_name(), name))
    };
    request.types.iter().flat_map(|it| own_classes(tracing, it.text())).any(has_it)
}

fn own_classes<'a>(tracing: &Tracing<'_, 'a>, name: &str) -> Vec<Node<'a>> {
    let names = tracing.code.named(name).into_iter().filter(|&it| !tracing.code.is_generated(it));
    names.filter_map(|it| it.held_by(Kind::Class, Role::Name)).collect()
}

/// The objects that are made with the schema's own type, and that type if the app wrote it.
fn constructions(tracing: &Tracing, schema: &str, name: &str) -> Vec<Place> {
    let code = tracing.code;
    let is_read_too = tracing.api.schema(schema).is_some_and(|it| tracing.api.is_in_replies(it));
    let mut places = Vec::new();
    for mention in code
        .spelt(schema)
        .into_iter()
        .filter(|&it| !code.is_generated(it) && !is_read_too && it.text().starts_with(char::is_uppercase))
    {
        let holder = mention.held_by(Kind::Type, Role::Name).and_then(Node::parent).or(mention.called());
        let made = holder.and_then(|it| {
            if it.is(Kind::Variable) { it.get(Role::Value).filter(|it| it.is(Kind::Map)) } else { Some(it) }
        });
        let made = made.filter(|it| {
            matches!(it.kind(), Kind::Map | Kind::Construction | Kind::Call)
                && it.arguments().all(|it| it.is(Kind::Pair))
        });
        let Some(node) = made.or(mention.held_by(Kind::Class, Role::Name).filter(|it| {
            it.get(Role::Base).is_none_or(|it| it.text().contains(['{', '.']) || it.text() == "BaseModel")
        })) else {
            continue;
        };
        let around =
            node.ancestors().find(|it| it.is(Kind::Function)).filter(|_| made.is_some()).unwrap_or(node);
        let is_set = around.descendants().any(|it| {
            matches!(it.kind(), Kind::Name | Kind::Text)
                && it.text().split(['"', ',']).any(|it| spells(it, name))
                && !it.held_by(Kind::Member, Role::Name).is_some_and(|it| it.role() == Role::Value)
        });
        if !is_set {
            places.push(
                code.place(made.unwrap_or(mention), Verdict::Use(Evidence::Type(mention.text().to_owned()))),
            );
        }
    }
    places
}
